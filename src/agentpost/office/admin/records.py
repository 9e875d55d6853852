"""The lines of an export. They also read earlier formats, so a new field needs a default.

To export another table, declare its `TableRecord` here, or in its extension's `stored.py`.
"""

from __future__ import annotations

import functools
import importlib
import importlib.util
import pkgutil
from typing import Annotated, ClassVar

from msgspec import Meta, Raw, Struct, field
from msgspec.json import decode

from agentpost.office.admin.tables import (
    Count,
    Id,
    Name,
    Record,
    SettingValue,
    Short,
    Summary,
    TableRecord,
    Time,
)
from agentpost.office.agents import caps, pins
from agentpost.office.approvals.denials import Cause
from agentpost.office.engine.transaction import Transaction
from agentpost.office.usage import stored
from agentpost.office.values import ids, validation
from agentpost.office.values.model import Kind, Origin, Priority, Purpose, State
from agentpost.office.values.reasons import Reason

FORMAT = 3
"""That of the exports that this release writes. It reads all earlier ones too."""

Depth = Annotated[int, Meta(ge=-(2**31), le=2**31)]


class _Part(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Start(Record, frozen=True, tag="agentpost"):
    """The first line."""

    format: int


class End(Record, frozen=True, tag="end"):
    """The last line, without which a file was cut short. It counts the `records` between."""

    records: int | None = None


class Agent(TableRecord, frozen=True, tag="agent"):
    """Its counts of mail are left out, for they follow from the deliveries."""

    table = "agents"

    name: str
    about: Annotated[str, Meta(max_length=1000)]
    joined_at: Time
    seen_at: Time | None
    handling: Id | None
    failing: tuple[Id, ...]
    paused_until: Time | None
    muted_at: Time | None
    folder: str | None
    down_since: Time | None = None
    down_reason: Short = ""
    left_at: Time | None = None
    down_until: Time | None = None
    person: bool | None = None
    paused_at: Time | None = None
    interrupted_at: Time | None = None
    host: Short = ""
    model: Short = ""
    workdir: Annotated[str, Meta(max_length=4096)] = ""
    terminal: Short | None = None
    is_terminal: bool = False
    down_details: Short = ""

    def __post_init__(self) -> None:
        values = decode(self.down_details or "{}", type=dict[str, str | int])
        try:
            validation.text(Reason("outage", values).sentence, "The cause of an outage")
        except KeyError as missing:
            raise ValueError(f"The cause of an outage lacks the value {missing}") from None


class AgentRole(TableRecord, frozen=True, tag="agent_role"):
    """What a connected agent was last set up with. Its waker states it again when it starts."""

    table = "agent_roles"
    backup_only = True

    agent: Name
    instructions: str
    may_edit: bool | None
    may_run: str | None
    mail_tools_only: bool
    approvals: bool


class Member(TableRecord, frozen=True, tag="member"):
    """An agent's membership of a group."""

    table = "members"
    key_fields = 2

    team: str = field(name="group")
    agent: Name


class Setting(TableRecord, frozen=True, tag="setting"):
    """A rule that differs from its default. One agent's cap is named `RULE AGENT`."""

    table = "settings"

    name: str
    value: SettingValue


class Attachment(_Part, frozen=True):
    """Its content is in base64."""

    name: str
    media_type: str
    content: bytes


class Delivery(_Part, frozen=True):
    """One recipient's copy. It is `ready` to be claimed, or will be at `due_at`.

    `reason` has only an agent's own words. Why it stands so is its `code`, with the `values`. It
    `owes_report` if a person's mail has become a request by starting a turn.
    """

    recipient: Name
    state: State
    ready: bool
    due_at: Time | None
    expires_at: Time | None
    report_at: Time | None
    half_turn: Count = field(name="speech")
    attempts: Depth
    claims: Count
    token: Annotated[str, Meta(pattern=r"^[a-z0-9]{1,32}\Z")] | None
    lease_ms: Annotated[int, Meta(ge=0, le=2**39)] | None
    answer: Id | None
    changed_at: Time
    reason: str
    not_before: Time | None = None
    serves: Id | None = None
    for_any: bool = False
    code: Short = ""
    values: dict[str, str | int] = field(default_factory=dict)
    told: Id | None = None
    owes_report: bool = False


class Message(TableRecord, frozen=True, tag="message"):
    """A message with its deliveries and attachments, which has its own export and import."""

    table = "messages"
    pruned_with = "id"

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
    parent: Id | None = None
    follows: tuple[Id, ...] = ()
    guessed: bool = False
    counted: bool = True
    by_model: bool = False
    by_person: bool = False
    typed: bool = False


class Thread(TableRecord, frozen=True, tag="thread"):
    """A thread that differs from the default."""

    table = "threads"
    pruned_with = "id"

    id: Id
    max_turns: Count | None
    closed_at: Time | None
    closed_by: Name | None
    reason: str
    muted_at: Time | None
    base_turn: Count = 0


class Chain(TableRecord, frozen=True, tag="chain"):
    """What a chain has used of its budgets."""

    table = "chains"
    imported_with = "id"

    id: Id
    messages: Count
    echoes: Count
    base_depth: Depth
    renewed: Id
    budget: Count | None = None
    revisited: str = ""
    cancelled: Id = Id(ids.show(0))


class Prerequisite(TableRecord, frozen=True, tag="prerequisite"):
    """A request for whose result a message waits."""

    table = "prerequisites"
    key_fields = 2
    pruned_with = "message"

    message: Id
    request: Id


class Approval(TableRecord, frozen=True, tag="approval"):
    """The tool call that an approval asks about."""

    table = "approvals"
    page_size = 20
    pruned_with = "id"

    id: Id
    claimed: Id
    request: Id
    tool: str
    action: str


class Denial(TableRecord, frozen=True, tag="denial"):
    """A tool call that was denied or put to a person, in the work on a request."""

    table = "denials"
    key_fields = 3
    pruned_with = "request"

    request: Id
    holder: Name
    id: Id
    agent: Name
    tool: str
    action: str
    approval: Id | None
    code: Cause
    words: str


class Pin(TableRecord, frozen=True, tag="pin"):
    """A standing rule, or one that has been unpinned."""

    table = "pins"

    id: Id
    rule: Annotated[str, Meta(min_length=1, max_length=pins.LONGEST_PIN)]
    recipients: str
    author: Name | None
    pinned_at: Time
    unpinned_at: Time | None


class Key(TableRecord, frozen=True, tag="key"):
    """An idempotency key."""

    table = "keys"
    key_fields = 2
    imported_with = "message"

    sender: Name
    key: Short
    fingerprint: str
    message: Id
    thread: Id
    sent_at: Time


class Event(TableRecord, frozen=True, tag="event"):
    """One line of the history."""

    table = "events"
    page_size = 500
    imported_with = "message"

    id: Id
    at: Time
    type: Short
    agent: Name | None
    message: Id | None
    detail: str


class Usage(TableRecord, frozen=True, tag="usage"):
    """What one turn used. The totals are left out, for they follow from these."""

    table = "usage"
    key_fields = 2

    agent: Name
    key: Short
    at: Time
    message: Id | None
    thread: Id | None
    chain: Id | None
    request: Id | None
    millis: Annotated[int, Meta(ge=0, le=stored.MOST_SECONDS * 1000)] | None
    tokens: Annotated[int, Meta(ge=0, le=stored.MOST_TOKENS)] | None
    usd: Annotated[float, Meta(ge=0, le=stored.MOST_USD)] | None

    def add(self, tx: Transaction, summary: Summary) -> None:
        """Only an agent that is known can have had a turn."""
        tx.agent(self.agent)
        super().add(tx, summary)

    @classmethod
    def after_import(cls, tx: Transaction) -> None:
        """The totals are added up afresh."""
        tx.rows("importing.forget_usage_totals")
        tx.rows("importing.add_usage_totals", period=caps.PERIOD)


class Pruned(TableRecord, frozen=True, tag="pruned"):
    """A message that has been pruned, and that no import may bring back."""

    table = "pruned"

    message: Id
    at: Time


class Token(TableRecord, frozen=True, tag="token"):
    """For backups only: importing an old export must not bring a revoked token back."""

    table = "tokens"
    backup_only = True

    digest: Short
    id: Short
    agent: Name | None
    operator: bool
    note: str
    created_at: Time
    revoked_at: Time | None


class Awaited(TableRecord, frozen=True, tag="awaited"):
    """Something that an open request waited for, in format 2."""

    table = "awaited"
    key_fields = 3
    last_format: ClassVar[int] = 2

    request: Id
    recipient: Name
    agent: Name
    parent: Id
    ending: Id | None


DROPPED = (Awaited,)
"""The records that only exports of earlier formats have."""


@functools.cache
def tables(*, backup: bool = False) -> tuple[type[TableRecord], ...]:
    """The records of this module and then of each extension, in the order of an export."""
    package = importlib.import_module("agentpost.extensions")
    extensions = (
        f"{package.__name__}.{each.name}.stored" for each in pkgutil.iter_modules(package.__path__)
    )
    return tuple(
        kind
        for module in (__name__, *filter(importlib.util.find_spec, extensions))
        for kind in vars(importlib.import_module(module)).values()
        if isinstance(kind, type) and issubclass(kind, TableRecord) and kind.__module__ == module
        if kind not in DROPPED and (backup or not kind.backup_only)
    )
