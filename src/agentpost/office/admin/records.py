"""The lines of an export. What is released here can be imported for ever, so only add to it.

But for messages, a record's fields are its table's columns, in their order.
"""

from __future__ import annotations

from datetime import datetime
from typing import Annotated, Literal, NewType

from msgspec import Meta, Raw, Struct

from agentpost.office.values.model import Kind, Origin, Priority, Purpose, State

FORMAT = 1

Id = NewType("Id", str)
"""A message's id as it is shown; a number in the store."""
Name = NewType("Name", str)
"""An agent's name, which the importing post office may spell in another letter case."""
Time = Annotated[datetime, Meta(tz=True)]
Count = Annotated[int, Meta(ge=0, le=2**53)]
Depth = Annotated[int, Meta(ge=-(2**31), le=2**31)]
Short = Annotated[str, Meta(max_length=600)]


class _Part(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Record(_Part, frozen=True, tag_field="record"):
    """One line."""


class Start(Record, frozen=True, tag="agentpost"):
    """The first line."""

    format: int


class End(Record, frozen=True, tag="end"):
    """The last line, without which a file was cut short. It counts the `records` between."""

    records: int | None = None


class Agent(Record, frozen=True, tag="agent"):
    """Its counts of mail are left out, for they follow from the deliveries."""

    name: str
    about: Annotated[str, Meta(max_length=1000)]
    joined_at: Time
    seen_at: Time | None
    handling: Id | None
    failing: tuple[Id, ...]
    paused_until: Time | None
    muted_at: Time | None
    folder: str | None


class Member(Record, frozen=True, tag="member"):
    """An agent's place in a group."""

    group: str
    agent: Name


class Setting(Record, frozen=True, tag="setting"):
    """A rule that differs from its default."""

    name: str
    value: int | float | str | tuple[str, ...]


class Attachment(_Part, frozen=True):
    """Its content is in base64."""

    name: str
    media_type: str
    content: bytes


class Delivery(_Part, frozen=True):
    """One recipient's copy. It is `ready` to be claimed, or will be at `due_at`."""

    recipient: Name
    state: State
    ready: bool
    due_at: Time | None
    expires_at: Time | None
    report_at: Time | None
    speech: Count
    attempts: Depth
    claims: Count
    token: Annotated[str, Meta(pattern=r"^[a-z0-9]{1,32}\Z")] | None
    lease_ms: Annotated[int, Meta(ge=0, le=2**39)] | None
    answer: Id | None
    changed_at: Time
    reason: str
    not_before: Time | None = None


class Message(Record, frozen=True, tag="message"):
    """A message with all that belongs to it alone."""

    id: Id
    sent_at: Time
    sender: Name
    recipients: Annotated[tuple[Name, ...], Meta(min_length=1)]
    kind: Kind
    subject: str
    body: str
    data: Raw
    purpose: Purpose
    origin: Origin
    priority: Priority
    expects_reply: bool
    thread: Id
    reply_to: Id | None
    cause: Id | None
    chain: Id
    depth: Depth
    expires_at: Time | None
    deadline: Time | None
    deliveries: tuple[Delivery, ...]
    attachments: tuple[Attachment, ...]


class Thread(Record, frozen=True, tag="thread"):
    """A thread that differs from the default."""

    id: Id
    max_turns: Count | None
    closed_at: Time | None
    closed_by: Name | None
    reason: str
    muted_at: Time | None


class Chain(Record, frozen=True, tag="chain"):
    """What a chain has used of its budgets."""

    id: Id
    messages: Count
    echoes: Count
    base_depth: Depth
    renewed: Id


class Key(Record, frozen=True, tag="key"):
    """An idempotency key."""

    sender: Name
    key: Short
    fingerprint: str
    message: Id
    thread: Id
    sent_at: Time


class Event(Record, frozen=True, tag="event"):
    """One line of the history."""

    id: Id
    at: Time
    type: Short
    agent: Name | None
    message: Id | None
    detail: str


class Link(Record, frozen=True, tag="link"):
    """A folder that is linked, or once was."""

    id: Count
    path: str
    format: Literal["letters", "roles"]
    machine: str
    linked: bool
    history_until_ms: Count | None
    deliver: bool
    notes: str


class FolderMail(Record, frozen=True, tag="folder_mail"):
    """A letter or record that the courier has carried."""

    link: Count
    box: str
    name: str
    digest: str
    step: Literal[
        "writing", "unread", "read", "closing", "to_mark", "settled", "history", "skipped"
    ]
    message: Id
    sender: Name
    agent: Name
    since: Time


class Conversation(Record, frozen=True, tag="conversation"):
    """A conversation of the agent-bridge drop-in."""

    id: Short
    source: Name
    target: Name
    max_turns: Count
    context: Raw
    started_at: Time
    ended_at: Time | None
    reason: str
    thread: Id | None


class Tracked(Record, frozen=True, tag="tracked"):
    """An entry in the tracker of the agent-bridge drop-in."""

    number: Count
    agent: Name
    run_id: Short
    target: Name
    session_key: str
    message: Id | None
    conversation: Short | None
    carried: bool
    sent_at: Time
    retries: Count
    body: str | None
    status: Literal["pending", "delivered", "replied", "failed", "timeout", "cancelled"] | None
    delivered_at: Time | None
    replied_at: Time | None
    reply: str | None
    error: str | None


class A2ARequest(Record, frozen=True, tag="a2a_request"):
    """A message that is part of an A2A task."""

    message: Id
    task: Id
    client: Name
    agent: Name
    context: str


class Token(Record, frozen=True, tag="token"):
    """For backups only: importing an old export must not bring a revoked token back."""

    digest: Short
    id: Short
    agent: Name | None
    operator: bool
    note: str
    created_at: Time
    revoked_at: Time | None
