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
    """A file to attach to a message. If `media_type` is empty, it is guessed from the name."""

    name: str
    content: bytes
    media_type: str = ""


class Attachment(Value):
    """Describes a file that is attached to a message. Its content is fetched by name."""

    name: str
    size: int
    media_type: str


class Draft(Value):
    """A message that has not been sent yet. Durations are in seconds from now.

    - `to`: Names of agents, `@groups`, or `*` for everyone else.
    - `kind`: What the sender expects: nothing, an answer, a result, or the next turn.
    - `data`: A JSON object for programs to read.
    - `delay`: How long to keep it back before it is delivered.
    - `expires`: It is withdrawn if no one has claimed it by then.
    - `deadline`: The sender is told if there is no result by then.
    - `key`: A second send with the same key returns the first message.
    - `thread`: The id of any message in the thread that it continues.
    - `max_turns`: The turn limit, if it starts a thread.
    - `cause`: The claim on the mail that the sender is working on.
    - `new_chain`: It has no cause, so the loop rules count from zero.
    - `any`: Only the first recipient to claim it does it.
    - `after`: Ids of the sender's requests. It is delivered once they all have a good result.
    - `budget`: It starts a chain that may have this many messages.
    - `discuss`: The recipients speak in turn, and then the first gives one result.
    - `rounds`: The most rounds of that discussion.
    - `by_model`: A model wrote it, so the loop rules are stricter with it.
    - `typed`: It was typed at a terminal or into a page. This counts only for a person.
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
    """A message that has been sent. It never changes.

    - `purpose`: `answer` or `failure` for the result of a request, `progress` for a note on one,
      `silence` for a marker that reached no inbox, `notice` for mail from postmaster, `approval`
      for a question about a tool call, `turn` for a turn of a discussion, and otherwise `message`.
    - `thread`: The id of the first message in its thread.
    - `reply_to`: The id of the message that it replies to.
    - `cause`: The id of the message that its sender was working on.
    - `origin`: Whether it came from this store's own users, over HTTP, or from a linked folder.
    - `parent`: If it is a subtask, the id of the request that it is a part of.
    - `after`: The ids of the requests whose results it waits for.
    - `guessed`: An earlier release took this letter for an answer by a guess.
    - `by_person`: It was sent in a person's name, and not by a model or through a linked folder.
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
    """A `Message` as its sender gets it back.

    - `held`: A rule has stopped it, so it is stored but not delivered.
    - `duplicate`: Its key had been used, so this is the earlier message.
    - `warnings`: What the sender should know, such as that a recipient is down.
    """

    held: bool
    duplicate: bool
    warnings: tuple[str, ...]


class Claimed(Message):
    """A `Message` as its reader gets it.

    - `claim`: The text with which the reader replies to it or finishes it.
    - `attempt`: Which attempt this is, counted from 1.
    - `lease`: For how many seconds the claim lasts.
    - `turn`: Its turn in the thread, which may have `max_turns`.
    - `serves`: If a request of the reader's was waiting for this mail, the claim on that request.
    - `results`: The answers to the requests that it was sent `after`.
    - `resumed`: It was deferred, and has come back because its subtasks have ended.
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
    """The mail that a reader has just claimed.

    - `more`: How many further messages are due.
    - `note`: Why no mail is being given out, if something prevents that.
    """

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
    """The first messages that are due for an agent, unclaimed, and how many `more` there are."""

    agent: str
    mail: tuple[Message, ...]
    more: int

    @property
    def ready(self) -> bool:
        """Whether there is mail."""
        return bool(self.mail)


class Delivery(Value):
    """The state of a message for one of its recipients.

    - `status`: What the sender is shown. `state` is what is stored.
    - `code`: Why it is in this state, or how it ended. `values` has the details.
    - `reason`: The same in English.
    - `answer`: The id of the reply.
    - `deferred`: It is open, and no one holds it while its subtasks are being done.
    - `waiting_for`: The ids of its open subtasks or, while it is unread, of the requests that it
      was sent `after`.
    - `session`: The command that opens the host's session in which it was handled.
    - `any`: Only one of the message's recipients is to do it.
    - `guessed`: Its answer is marked as `guessed`.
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
    """What each recipient has done with a message.

    - `status`: With several recipients, it is the one that most needs attention.
    """

    id: str
    status: StatusName
    deliveries: tuple[Delivery, ...]


class Cancellation(Status):
    """The `Status` of a message that has just been cancelled.

    - `cancelled`: How many messages were cancelled, with its subtasks.
    - `begun`: Work on some of them had begun. What was done is not undone.
    """

    cancelled: int
    begun: bool = False


class Answer(Value):
    """One recipient's answer to a question, or the reason why there is none.

    - `status`: While it is `pending` or `delivered`, the answer may still come to the inbox.
    - `message`: The answer.
    - `paused`: The recipient gets no mail at present. If the `code` is `paused`, a person has
      paused it, and otherwise its circuit breaker is open.
    - `interruption`: Mail that the asker must deal with first: a question if the `code` is
      `asked_back`, or a letter if it is `unconfirmed_answer`.
    - `away`: A model has asked a person who is not listening.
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
    """The answers to a question so far, one for each recipient.

    - `question`: The id of the question.
    - `complete`: No further answer can come.
    - `asked_back`: The id of a question that a recipient has sent in return.
    """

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
    """An item in a list of mail: a message, with its state for one recipient.

    - `progress`: The latest note on how the work goes.
    - `abridged`: The list has this large message whole in an earlier item. This one has only the
      start of the body, no data, and one recipient.
    - `wait`: Why it waits, if it is open and no one is working on it.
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
    """A tool call for which an agent has asked a person's permission.

    - `request`: The id of the request that the agent is working on.
    - `action`: The whole command or edit. Invisible characters are spelt out, as in ⟨U+202E⟩.
    - `state`: It is `lapsed` if no answer came by the `deadline`, or the turn ended first.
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
    """A message that an agent is working on. `summary` is its subject, or how its body begins."""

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
    """An agent, as the others see it.

    - `listening`: Some process is waiting for its mail.
    - `paused_until`: Its circuit breaker is open until then.
    - `folder`: The linked folder in which it reads its mail, if any.
    - `activity`: It is `waiting` if all its work is deferred, and `down` from an outage until it
      next handles mail.
    - `working_on`: Its newest jobs, of those that the caller may read.
    - `waiting_for`: The agents for whom its deferred work waits.
    - `down_values`: The parts of `down_reason`, for translation.
    - `down_until`: When its provider's limit ends. It is not woken before then.
    - `capped`: The daily cap that keeps it from being woken, if any.
    - `caps`: Its daily caps, which only it and an operator are shown.
    - `person`: A human uses this name.
    - `paused_since`: It is set from `pause` until `resume`.
    - `host`, `model`, `workdir`: Empty if it is not known.
    - `terminal`: It is set while a person has the agent open in a terminal.
    - `is_terminal`: Its address exists only for that terminal.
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
    """A conversation, with one page of its messages.

    - `more`: There are later messages. Ask for those `after` the last one.
    - `discussion_turns`: The turns of the discussion that it began with. `turn` leaves them out.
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
    """A page of the history, oldest first. Pass its `cursor` as `after` to get the next."""

    events: tuple[Event, ...]
    cursor: str

    @property
    def ready(self) -> bool:
        """Whether anything has happened."""
        return bool(self.events)
