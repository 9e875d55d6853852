"""The rows of the store's tables, column for column, and how a message is made of one."""

import json
from typing import Any, Literal, NamedTuple

from agentpost.office.values import ids, reasons
from agentpost.office.values.model import (
    ANSWERS,
    PRIORITIES,
    Attachment,
    Claimed,
    Kind,
    Message,
    Origin,
    Purpose,
    Sent,
    State,
)
from agentpost.office.values.reasons import Reason
from agentpost.office.values.units import moment
from agentpost.store.interface import Row
from agentpost.value import adopt


class AgentRow:
    """A row of `agents`. A transaction hands out one for each agent, and saves it if it changed."""

    folded: str
    name: str
    about: str
    joined_at: int
    seen_at: int | None
    unread: int
    ready: int
    in_progress: int
    handling: int | None
    failing: str
    paused_until: int | None
    muted_at: int | None
    folder: str | None
    down_since: int | None
    down_reason: str
    left_at: int | None
    down_until: int | None
    person: int | None
    paused_at: int | None
    interrupted_at: int | None
    host: str
    model: str
    workdir: str
    terminal: Literal["idle", "working", "closed"] | None
    is_terminal: int
    down_details: str

    def __init__(self, row: Row) -> None:
        for name, value in zip(AgentRow.__annotations__, row, strict=True):
            setattr(self, name, value)
        self.stored_counts, self.stored_standing = self.counts(), self.standing()

    @classmethod
    def new(cls, folded: str, name: str, now: int) -> "AgentRow":
        """The row of an agent that joins now."""
        given: dict[str, object] = {"folded": folded, "name": name, "joined_at": now}
        given |= dict.fromkeys(("about", "failing", "host", "model", "workdir"), "")
        given |= dict.fromkeys(("down_reason", "down_details"), "")
        given |= dict.fromkeys(("unread", "ready", "in_progress", "is_terminal"), 0)
        return cls(tuple(given.get(column) for column in cls.__annotations__))

    @property
    def has_terminal(self) -> bool:
        """Whether a person has it open in a terminal, unless that has died unnoticed."""
        return self.terminal in ("idle", "working")

    def counts(self) -> Row:
        """What changes with every message, as the query `agents.count` takes it."""
        return self.seen_at, self.unread, self.ready, self.in_progress, self.handling, self.folded

    def standing(self) -> Row:
        """All else that can change."""
        return (
            self.about,
            self.failing,
            self.paused_until,
            self.muted_at,
            self.folder,
            self.down_since,
            self.down_reason,
            self.down_until,
            self.left_at,
            self.person,
            self.paused_at,
            self.interrupted_at,
            self.host,
            self.model,
            self.workdir,
            self.terminal,
            self.is_terminal,
            self.down_details,
        )

    @property
    def outage(self) -> Reason:
        """The last failure of an agent that is down."""
        return Reason("outage", json.loads(self.down_details or "{}"), self.down_reason)

    def end_outage(self) -> None:
        """Note that the agent is no longer down."""
        self.down_since, self.down_until, self.down_reason, self.down_details = None, None, "", ""


class MessageRow(NamedTuple):
    """A row of `messages`."""

    id: int
    sender: str
    recipients: str
    kind: Kind
    purpose: Purpose
    origin: Origin
    priority: int
    expects_reply: int
    thread: int
    reply_to: int | None
    cause: int | None
    chain: int
    depth: int
    checksum: int
    sent_at: int
    expires_at: int | None
    deadline: int | None
    subject: str
    attachments: str
    data: str
    body: str
    parent: int | None = None
    follows: str = ""
    guessed: int = 0
    counted: int = 0
    by_model: int = 0
    by_person: int = 0
    typed: int = 0

    def fields(self, kind: type[Message] = Message) -> dict[str, Any]:
        """The fields of its `Message`, with the defaults of a `kind` that adds to them."""
        fields = _PLAIN[kind].copy()
        fields["id"] = fields["thread"] = ids.show(self.id)
        fields["sender"] = self.sender
        fields["recipients"] = tuple(self.recipients.split(","))
        fields["kind"] = self.kind
        fields["purpose"] = self.purpose
        fields["subject"] = self.subject
        fields["body"] = self.body
        fields["data"] = {} if self.data == "{}" else json.loads(self.data)
        fields["priority"] = PRIORITIES[self.priority]
        fields["expects_reply"] = bool(self.expects_reply)
        fields["origin"] = self.origin
        fields["sent_at"] = moment(self.sent_at)
        if self.thread != self.id:
            fields["thread"] = ids.show(self.thread)
        if self.attachments != "[]":
            listed = json.loads(self.attachments)
            fields["attachments"] = tuple(Attachment(**each) for each in listed)
        if self.reply_to or self.cause or self.parent:
            fields["reply_to"] = self.reply_to and ids.show(self.reply_to)
            fields["cause"] = self.cause and ids.show(self.cause)
            fields["parent"] = self.parent and ids.show(self.parent)
        if self.expires_at or self.deadline:
            fields["expires_at"] = self.expires_at and moment(self.expires_at)
            fields["deadline"] = self.deadline and moment(self.deadline)
        if self.follows:
            fields["after"] = tuple(map(ids.show, self.prerequisites))
        if self.guessed == 1:
            fields["guessed"] = True
        if self.by_person:
            fields["by_person"] = True
        return fields

    @property
    def prerequisites(self) -> list[int]:
        """The requests whose results it follows."""
        return [int(id) for id in self.follows.split()]

    def replying_to(self, original: "MessageRow") -> "MessageRow":
        """A reply goes no deeper, since turns limit it. An answer returns, as a function does."""
        return self._replace(
            thread=original.thread,
            reply_to=original.id,
            cause=original.id,
            chain=original.chain,
            depth=max(original.depth - 1, 0) if self.purpose in ANSWERS else original.depth,
        )

    def message(self) -> Message:
        """The row as callers see it."""
        return adopt(Message, self.fields())

    def sent(self, *, held: bool, duplicate: bool, warnings: tuple[str, ...] = ()) -> Sent:
        """The row as its sender gets it back."""
        fields = self.fields(Sent)
        fields["held"], fields["duplicate"], fields["warnings"] = held, duplicate, warnings
        return adopt(Sent, fields)


_PLAIN = {
    kind: dict.fromkeys(kind._fields) | kind._defaults | {"attachments": ()}
    for kind in (Message, Sent, Claimed)
}
"""The fields of a message that has nothing special. To copy them is quicker than to add each."""


CopyKey = tuple[int, str]
"""What names a delivery: its message and its recipient."""


class DeliveryRow(NamedTuple):
    """A row of `deliveries`."""

    message: int
    agent: str
    state: State
    priority: int
    due_at: int | None
    expires_at: int | None
    report_at: int | None
    asker: str | None
    half_turn: int
    attempts: int = 0
    claims: int = 0
    token: str | None = None
    lease: int | None = None
    answer: int | None = None
    changed_at: int = 0
    words: str = ""
    not_before: int | None = None
    serves: int | None = None
    for_any: int = 0
    code: str = ""
    details: str = ""
    parent: int | None = None
    told: int | None = None

    @property
    def key(self) -> CopyKey:
        """Its message and its recipient."""
        return self.message, self.agent

    @property
    def why(self) -> Reason:
        """Why it stands as it does, or how it ended."""
        return Reason(self.code, json.loads(self.details or "{}"), self.words)

    @property
    def reason(self) -> str:
        """The same in English. One that is done has a reason only if it has failed."""
        if self.state == "done" and self.code not in reasons.BAD_RESULTS:
            return ""
        if self.code in reasons.LAPSES:
            return f"the approval has lapsed: {self.why.text}"
        return self.why.text

    @property
    def stepped_aside(self) -> bool:
        """Whether it was cancelled only because another recipient took the mail."""
        return self.code in reasons.STEPPED_ASIDE

    @property
    def is_called_off(self) -> bool:
        """Whether nothing more is to be done for it: it was cancelled, or has a bad result."""
        if self.state == "cancelled" or self.code in reasons.BAD_RESULTS:
            return True
        return self.state == "done" and "cancelled_at" in self.why.values

    @property
    def is_open(self) -> bool:
        """Whether it is still on its way, or being worked on."""
        return self.state in ("unread", "in_progress")

    @property
    def is_pending(self) -> bool:
        """Whether its outcome is still to come: it is open, or held for a person."""
        return self.is_open or self.state == "held"

    @property
    def was_deferred(self) -> bool:
        """Whether its newest claim is still good, though it has given up its lease."""
        return self.token is not None and self.lease is None and self.is_open

    @property
    def is_deferred(self) -> bool:
        """Whether it waits for other mail, with no one holding it."""
        return self.was_deferred and self.state == "in_progress"

    @property
    def claim(self) -> str | None:
        """Its newest claim, as readers give it."""
        return self.token and f"{ids.show(self.message)}.{self.token}"

    @property
    def turn(self) -> int:
        """A turn is one side speaking, and then the other."""
        return (self.half_turn + 1) // 2


class ThreadRow(NamedTuple):
    """A row of `threads`. The defaults are those of a thread that has none."""

    id: int
    max_turns: int | None = None
    closed_at: int | None = None
    closed_by: str | None = None
    reason: str = ""
    muted_at: int | None = None
    base_turn: int = 0


class ChainRow(NamedTuple):
    """A row of `chains`. The defaults are those of a chain of one message."""

    id: int
    messages: int = 1
    echoes: int = 0
    base_depth: int = 0
    renewed: int = 0
    budget: int | None = None
    revisited: str = ""
    cancelled: int = 0


class ListenerRow(NamedTuple):
    """A row of `listeners`."""

    agent: str
    id: str
    slots: int
    busy: int
    question: int | None
    machine: str
    pid: int
    until: int
    yields: int = 0
    asked_back: int | None = None


_WIDTH = len(DeliveryRow._fields)
_END = _WIDTH + len(MessageRow._fields)


def with_message(row: Row) -> tuple[DeliveryRow, MessageRow]:
    """Split a row of the query `deliveries.with_message`, or the start of `with_thread`."""
    return DeliveryRow._make(row[:_WIDTH]), MessageRow._make(row[_WIDTH:_END])
