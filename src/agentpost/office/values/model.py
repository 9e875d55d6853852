"""The values that go into the post office and come out of it."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime
from typing import Any, Literal

from agentpost.value import Value, replace

Kind = Literal["notify", "query", "delegate", "collaborate"]
Priority = Literal["urgent", "normal", "low"]
Purpose = Literal[
    "message", "answer", "failure", "progress", "silence", "notice", "approval", "turn"
]
Origin = Literal["local", "http", "folder"]
State = Literal["unread", "in_progress", "done", "held", "dead", "expired", "cancelled"]
StatusName = Literal[
    "held", "failed", "timeout", "pending", "delivered", "expired", "cancelled", "replied", "done"
]
Activity = Literal["idle", "working", "waiting", "needs_approval", "down"]
ApprovalState = Literal["waiting", "approved", "refused", "lapsed"]

ANSWERS: tuple[Purpose, ...] = ("answer", "failure")
KINDS: tuple[Kind, ...] = ("notify", "query", "delegate", "collaborate")
PRIORITIES: tuple[Priority, ...] = ("urgent", "normal", "low")


class Caller(Value):
    """Who asks for an operation. Whoever can open the store is an operator, and sees all."""

    agent: str | None = None
    operator: bool = True
    origin: Origin = "local"


class File(Value):
    """Something to attach. Without a `media_type`, the name decides it."""

    name: str
    content: bytes
    media_type: str = ""


class Attachment(Value):
    """What a message says of one of its files. The content is fetched by name."""

    name: str
    size: int
    media_type: str


class Draft(Value):
    """A message that is not yet sent. Durations are seconds from now.

    With `any`, one of its recipients does it. It is not due until the requests in `after` have
    their results. A `budget` starts a chain of up to so many messages. Interfaces set `by_model` on
    what a model writes, since the loop rules trust it less than a program. They set `typed`
    on what was typed at a terminal or into a page, which counts only if its sender is a person.
    With `discuss`, it is a task whose recipients speak in turn for some `rounds`.
    """

    to: tuple[str, ...] = ()
    body: str
    subject: str = ""
    kind: Kind = "notify"
    data: dict[str, Any] | None = None
    files: tuple[File, ...] = ()
    priority: Priority = "normal"
    delay: float | None = None
    expires: float | None = None
    deadline: float | None = None
    key: str | None = None
    thread: str | None = None
    max_turns: int | None = None
    cause: str | None = None
    new_chain: bool = False
    any: bool = False
    after: tuple[str, ...] = ()
    budget: int | None = None
    discuss: bool = False
    rounds: int | None = None
    by_model: bool = False
    typed: bool = False


class Message(Value):
    """What was sent. It never changes.

    `purpose` is `answer` or `failure` for the result of a query or task, `progress` for a note on
    one, `silence` for a marker that reached no inbox, `notice` from postmaster, `approval` for a
    woken turn's question whether it may make a tool call, else `message`. A request's `parent` is
    the request that its sender was working on. An answer is `guessed` if it came from a folder
    without saying what it answers. It is `by_person` if it was sent in a person's name, and
    neither by a model nor through a linked folder.
    """

    id: str
    sender: str
    recipients: tuple[str, ...]
    kind: Kind
    purpose: Purpose
    subject: str
    body: str
    data: dict[str, Any]
    attachments: tuple[Attachment, ...]
    priority: Priority
    thread: str
    reply_to: str | None
    cause: str | None
    expects_reply: bool
    origin: Origin
    sent_at: datetime
    expires_at: datetime | None
    deadline: datetime | None
    parent: str | None = None
    after: tuple[str, ...] = ()
    guessed: bool = False
    by_person: bool = False


def data_to_show(message: Message) -> dict[str, Any]:
    """A message's data for a reader who also sees its body, and so needs no denied call twice."""
    denied = message.data.get("denied")
    if isinstance(denied, list) and denied and all(str(line) in message.body for line in denied):
        return {name: value for name, value in message.data.items() if name != "denied"}
    return message.data


class Sent(Message):
    """A message as its sender gets it back. `duplicate` means that its key had been used."""

    held: bool
    duplicate: bool
    warnings: tuple[str, ...]


class Claimed(Message):
    """A message as a reader gets it: with its claim, and its place in the thread.

    If it ends something that another of the reader's requests waits for, `serves` is the claim on
    that request. `results` are the answers to the requests that it was sent `after`. A request
    is `resumed` if it is back from being deferred.
    """

    recipient: str
    claim: str
    attempt: int
    lease: float
    turn: int
    max_turns: int
    thread_closed: bool
    serves: str | None = None
    results: tuple[Message, ...] = ()
    resumed: bool = False


class Outcome(Value):
    """The result of an operation that can be waited for."""

    @property
    def ready(self) -> bool:
        """Whether the wait is over."""
        raise NotImplementedError

    def claims_taken(self) -> tuple[str, ...]:
        """What must be given back if the wait is interrupted before its caller has this."""
        return ()


class Inbox(Outcome):
    """What a reader got, and how much `more` is due. `note` says why none is given out."""

    agent: str
    mail: tuple[Claimed, ...]
    more: int
    note: str = ""

    @property
    def ready(self) -> bool:
        """Whether there is mail."""
        return bool(self.mail)

    def claims_taken(self) -> tuple[str, ...]:
        """The claims on that mail."""
        return tuple(each.claim for each in self.mail)


class Waiting(Outcome):
    """The first of the messages that are due for an agent, unclaimed, and how many `more` are."""

    agent: str
    mail: tuple[Message, ...]
    more: int

    @property
    def ready(self) -> bool:
        """Whether there is mail."""
        return bool(self.mail)


class Delivery(Value):
    """How one recipient's copy stands. `answer` is the id of its reply.

    `code` says why it stands so or how it ended, with its `values`, and `reason` says the same in
    English. `waiting_for` has the ids of the requests that it waits for: its subtasks, or while it
    is unread its prerequisites. `session` says how to open the host conversation that handled it.
    With `any`, only one recipient is to do it. `guessed` is said of its answer.
    """

    recipient: str
    status: StatusName
    state: State
    attempts: int
    reason: str
    code: str
    values: dict[str, str | int]
    answer: str | None
    changed_at: datetime
    deferred: bool = False
    waiting_for: tuple[str, ...] = ()
    session: str = ""
    any: bool = False
    guessed: bool = False


class Status(Value):
    """The sender's view. With several recipients, `status` is the one that most needs a look."""

    id: str
    status: StatusName
    deliveries: tuple[Delivery, ...]


class Cancellation(Status):
    """A message's status once it is cancelled, and how many messages were `cancelled` in all.

    If work on any of them had `begun`, what was done is not undone.
    """

    cancelled: int
    begun: bool = False


class Answer(Value):
    """What one recipient made of a question: its `message`, or else the `status` and `reason`.

    While it is `pending` or `delivered`, the answer may yet come, to the inbox. `paused` means
    that the recipient gets no mail: its circuit breaker is open, or, with the `code` `paused`, a
    person has paused it. An `interruption` is mail that the asker must
    deal with first: with the `code` `asked_back` a question, with `unconfirmed_answer` a letter.
    A person is `away` if a model has asked, and no one is there to read the question.
    """

    recipient: str
    status: StatusName
    reason: str
    message: Message | None
    paused: bool
    code: str = ""
    interruption: Message | None = None
    away: bool = False


class Answers(Outcome):
    """What each recipient has made of `question` so far. One may have `asked_back`."""

    question: str
    answers: tuple[Answer, ...]
    complete: bool
    asked_back: str | None = None

    @property
    def ready(self) -> bool:
        """Whether no further answer can come, or none until the asker has answered."""
        if self.complete or self.asked_back is not None:
            return True
        return any(each.interruption for each in self.answers)


class WaitReason(Value):
    """Why no one works on open mail at this moment: a `code` with `values`, and that in English.

    It is `stuck` if it needs a person, or an agent that cannot work now. If the time is known at
    which it goes on by itself, that is `until`.
    """

    code: str
    values: dict[str, str | int]
    reason: str
    until: datetime | None
    stuck: bool


class Mail(Value):
    """One delivery with its message, as lists show it. `progress` is the latest note on a task.

    A list that would repeat too much of one message has it whole only at first. After that it is
    `abridged`: with the opening of its body, no data, and only this recipient. Open mail that
    no one is working on says why it has to `wait`.
    """

    message: Message
    delivery: Delivery
    progress: str = ""
    abridged: bool = False
    wait: WaitReason | None = None


def unabridged(listed: Iterable[Mail]) -> list[Mail]:
    """A list in which all copies of a message share its first, whole value."""
    whole: dict[str, Message] = {}
    return [
        replace(each, message=whole.setdefault(each.message.id, each.message), abridged=False)
        for each in listed
    ]


class Approval(Outcome):
    """A tool call that `agent` has put to `person`, while it works on `request`.

    `action` is the whole command or edit, with what could not be seen spelt out, as in ⟨U+202E⟩.
    It has `lapsed` if no answer came by the `deadline`, or its turn ended first.
    """

    id: str
    agent: str
    person: str
    request: str
    tool: str
    action: str
    state: ApprovalState
    reason: str
    code: str
    values: dict[str, str | int]
    asked_at: datetime
    deadline: datetime

    @property
    def ready(self) -> bool:
        """Whether it has been decided, or has lapsed."""
        return self.state != "waiting"


class Denial(Value):
    """A tool call that `agent` was not allowed to make. `action` is only how the call begins."""

    agent: str
    tool: str
    action: str
    reason: str
    code: str
    values: dict[str, str | int]


class Job(Value):
    """Mail that an agent has in hand. `summary` is its subject, or how its body begins."""

    id: str
    sender: str
    summary: str
    since: datetime
    session: str


class Cap(Value):
    """A daily `rule`, and how much of its `limit` an agent has `used` in the last 24 hours.

    It is not `effective` if none of those turns has stated the figure that it limits. Then `used`
    is None, the cap cannot stop the agent, and `instead` names a rule that would.
    """

    rule: str
    limit: float
    used: float | None
    effective: bool = True
    instead: str = ""


class AgentInfo(Value):
    """An agent as others see it. `paused_until` is set while its circuit breaker is open.

    It is `waiting` if all that it has taken is deferred, for the agents in `waiting_for`. It
    `needs_approval` while a turn waits for a person's yes, and is `down` from an outage until it
    next handles mail, and is not woken before `down_until`. `working_on` has its newest jobs, of
    those that the caller may read. `capped` names the daily cap that keeps it from being woken.
    Its `caps` are shown only to itself and to an operator.
    It is a `person` if no program or model reads and writes under its name. `paused_since` is set
    from `pause` until `resume`. `host`, `model` and `workdir` say what it runs in, where that is
    known. `terminal` is set while a person has it open in one, and it `is_terminal` if its address
    exists only for that terminal. `down_values` has the parts of `down_reason`, for translation.
    """

    name: str
    about: str
    groups: tuple[str, ...]
    listening: bool
    last_seen: datetime | None
    unread: int
    in_progress: int
    paused_until: datetime | None
    muted: bool
    folder: str | None
    activity: Activity = "idle"
    working_on: tuple[Job, ...] = ()
    waiting_for: tuple[str, ...] = ()
    down_since: datetime | None = None
    down_reason: str = ""
    down_values: dict[str, str | int] | None = None
    down_until: datetime | None = None
    capped: str = ""
    capped_until: datetime | None = None
    caps: tuple[Cap, ...] = ()
    person: bool = False
    paused_since: datetime | None = None
    host: str = ""
    model: str = ""
    workdir: str = ""
    terminal: Literal["idle", "working"] | None = None
    is_terminal: bool = False

    @property
    def has_only_ineffective_caps(self) -> bool:
        """Whether it has daily caps, and none of them can stop it."""
        return bool(self.caps) and not any(cap.effective for cap in self.caps)


class Thread(Value):
    """A conversation, and one page of its messages. If there are `more`, ask for those after it.

    If it began with a discussion, that has had `discussion_turns`, which `turn` does not count.
    """

    id: str
    turn: int
    max_turns: int
    closed: bool
    closed_by: str | None
    reason: str
    muted: bool
    messages: tuple[Message, ...]
    more: bool
    discussion_turns: int = 0

    @property
    def standing(self) -> str:
        """How far it has come, in English."""
        if self.discussion_turns:
            return f"turn {self.discussion_turns} of a discussion"
        return f"turn {self.turn} of {self.max_turns}"


class Event(Value):
    """One line of the history. `summary` is the subject, or how the body begins."""

    id: str
    at: datetime
    type: str
    agent: str | None
    detail: str
    message: str | None
    thread: str | None
    sender: str | None
    recipients: tuple[str, ...]
    kind: Kind | None
    summary: str
    guessed: bool = False


class Events(Outcome):
    """A page of the history, oldest first. What is after `cursor` follows without a gap."""

    events: tuple[Event, ...]
    cursor: str

    @property
    def ready(self) -> bool:
        """Whether anything has happened."""
        return bool(self.events)
