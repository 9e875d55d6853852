"""The end of a turn: where its last words go, and how a request stays open until its result."""

from __future__ import annotations

from typing import Literal

from agentpost.errors import Invalid, Refused
from agentpost.office.agents import directory, presence
from agentpost.office.approvals import denials
from agentpost.office.engine import claim_lookup, deliveries
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import DeliveryRow, MessageRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.limits import breaker
from agentpost.office.mail import claims, replies, sending, status
from agentpost.office.tasks import corrections, discussions, subtasks
from agentpost.office.values import ids, silence, validation
from agentpost.office.values.model import PRIORITIES, Delivery, Draft, Mail, Message
from agentpost.office.values.reasons import NONE, Reason
from agentpost.value import Value

Ending = Literal["done", "failed", "question", "unconfirmed"]
"""How a model says that its turn has ended. It is `unconfirmed` if the model would not say."""

MOST_WAITS = 100
"""`defer` names no more than so many of the requests that it waits for."""
_MOST_SHOWN = 50
_TURN_OVER = Reason("turn_over")


class Destination(Value):
    """Where a turn's last words go as things stand, and `to` whom.

    They are the `result` of the `request`, a note on its `progress`, the next `turn` of a
    conversation, or go `nowhere` but into the history. Only a result `needs_ending`. The mail that
    the sender has added and the reader has left `unread` keeps a result back until it is read.
    """

    use: Literal["result", "progress", "turn", "nowhere"]
    to: str | None = None
    request: str | None = None
    needs_ending: bool = False
    unread: tuple[str, ...] = ()


class Briefing(Value):
    """What a reader should know besides the mail that it has claimed.

    `request` is the open request that the mail belongs to, which may be the mail itself, and
    `claim` the claim on that. It waits for `outstanding`, and for `more_outstanding` others. The
    mail `is_resumed` if it is back from being deferred, and `is_retry` if an earlier turn on it
    was cut off or failed, for `last_failure` if that is known. If the request is a turn of a
    discussion, `topic_by_person` says whether a person began that.
    """

    request: Message | None
    claim: str | None
    outstanding: tuple[Mail, ...]
    more_outstanding: int
    destination: Destination
    is_resumed: bool
    is_retry: bool
    last_failure: str
    topic_by_person: bool = False

    @property
    def gives_result(self) -> bool:
        """Whether the reader's last words reach anyone."""
        return self.destination.use != "nowhere"


class Conclusion(Value):
    """How a turn's end left its request. `warnings` are those of what it sent."""

    outcome: Literal["replied", "held", "done", "deferred", "asked", "unconfirmed"]
    warnings: tuple[str, ...] = ()


@operation("synced", access="agent")
def defer(tx: Transaction, claim: str, note: str = "") -> Delivery:
    """Keep a request open, with no lease, until its subtasks have ended.

    The claim stays good for `reply`. `note` tells the sender how the work goes. The result names up
    to 100 of the subtasks, and `status` names all of them.
    """
    request = claim_lookup.unfinished(claim_lookup.find(tx, claim))
    id = ids.show(request.message)
    if request.asker is None:
        raise Invalid(
            f"Message {id} expects no answer, so there is nothing to defer.",
            "Finish it instead. A request that it serves stays deferred by itself.",
            code="not_a_request",
        )
    if not subtasks.is_waiting(tx, request):
        raise Refused(
            f"Message {id} has nothing to wait for.",
            "First send a task or a question while handling it, or else reply to it.",
            code="nothing_to_wait_for",
        )
    _note(tx, request, validation.text(note, "The note"))
    return status.describe(tx, _defer(tx, request, NONE), MOST_WAITS)


@operation("read", access="agent")
def briefing(tx: Transaction, claim: str, senders: tuple[str, ...] = ()) -> Briefing:
    """What a model's turn on a claim is for, and where its last words will go.

    Of the mail that was added from outside, only that of `senders` counts, as in `conclude`.
    """
    handled = claim_lookup.find(tx, claim)
    served = subtasks.open_request_served(tx, handled)
    outstanding, more = _outstanding(tx, served, handled.message) if served else ((), 0)
    resumed = handled.code == "resumed"
    request = tx.message(served.message) if served else None
    topic = request.parent if request and request.purpose == "turn" else None
    return Briefing(
        request=request.message() if request else None,
        claim=served.claim if served else None,
        outstanding=outstanding,
        more_outstanding=more,
        destination=_destination(tx, handled, True, senders)[0],
        is_resumed=resumed,
        is_retry=handled.claims > 1 and not resumed,
        last_failure="" if resumed else handled.reason,
        topic_by_person=bool(topic and tx.outline(topic).by_person),
    )


@operation("synced", access="agent", for_turns=False)
def conclude(
    tx: Transaction,
    claim: str,
    text: str,
    remark: str = "",
    by_model: bool = False,
    senders: tuple[str, ...] = (),
    ending: Ending = "done",
) -> Conclusion:
    """End a worker's turn on a claim, with its last words. Repeating it is harmless.

    They go to their `Destination`, but for two endings that count though subtasks are open:
    `failed` is a bad result, and a `question` goes to the request's sender. Where there is no
    reply, `remark` goes into the history and the sender's notice.
    """
    handled = claim_lookup.find(tx, claim)
    # A second call may find that nothing is outstanding, and must not make a result of a note.
    if handled.code in ("turn_over", "asked_back"):
        return Conclusion(outcome="deferred" if handled.is_open else "done")
    if handled.asker:
        claim_lookup.unfinished(handled)
    is_silent = not text.strip() or silence.is_silent(text)
    where, request, added = _destination(tx, handled, by_model, senders)
    if handled.asker is None:
        if where.use == "progress" and ending not in ("failed", "question") and not is_silent:
            _answer_person(tx, handled, text)
        claims.done(tx, (claim,), text or remark)
        if request:
            deliveries.explain(tx, tx.current(handled), _TURN_OVER)
    # With no words, a request that this mail served returns to the inbox for a turn of its own.
    if request is None or (is_silent and handled.asker is None):
        return Conclusion(outcome="done")
    for mail in added:
        if not mail.serves:
            deliveries.serve(tx, mail, request.message)
    message = tx.message(request.message)
    if ending == "question" and not _is_turn(message) and not is_silent:
        return _ask_back(tx, request, message, text)
    failed = ending == "failed" and message.kind != "collaborate"
    if added or (where.use == "progress" and not failed):
        _note(tx, request, "" if is_silent else text)
        if by_model and subtasks.is_waiting(tx, request):
            _defer(tx, request, _TURN_OVER)
        return Conclusion(outcome="deferred")
    if ending == "unconfirmed" and where.use == "result":
        return _end_unconfirmed(tx, request, text or remark)
    if not text.strip() and not failed:
        remark = denials.with_remark(tx, request, remark) if by_model else remark
        claims.finish(tx, request, note=validation.note(remark))
        return Conclusion(outcome="done")
    draft = Draft(body=text, subject=message.subject, by_model=by_model)
    sent = replies.answer(tx, request, message, draft, failed=failed)
    if tx.current(request).is_open:  # It has only acknowledged the task.
        return Conclusion(outcome="deferred")
    if sent.purpose == "silence":
        return Conclusion(outcome="done")
    return Conclusion(outcome="held" if sent.held else "replied", warnings=sent.warnings)


def _destination(
    tx: Transaction, handled: DeliveryRow, by_model: bool, senders: tuple[str, ...]
) -> tuple[Destination, DeliveryRow | None, list[DeliveryRow]]:
    """Where last words go, the request that they go to, and what its sender has added to that.

    A model's request is deferred by itself while it waits for anything, and the turn that reads
    the last such mail gives its result. A program's is deferred only if the program says so.
    """
    request: DeliveryRow | None = handled
    if handled.asker is None:
        served = subtasks.served_by(tx, handled) if by_model else None
        request = served if served and served.was_deferred else None
    if request is None or request.state in ("done", "cancelled"):
        return Destination(use="nowhere"), None, []
    message = tx.outline(request.message)
    additions = corrections.additions(tx, request, message, senders) if by_model else []
    added = [mail for mail in additions if mail.message != handled.message]
    use: Literal["result", "progress", "turn"] = "result"
    if (handled.was_deferred and handled.asker) or (
        by_model and subtasks.is_waiting(tx, request, but=handled.message)
    ):
        use = "progress"
    elif _is_turn(message):
        use = "turn"
    where = Destination(
        use=use,
        to=message.sender,
        request=ids.show(message.id),
        needs_ending=use == "result",
        unread=tuple(ids.show(mail.message) for mail in added if not mail.claims),
    )
    return where, request, added


def _is_turn(request: MessageRow) -> bool:
    return request.kind == "collaborate" or discussions.is_speech(request)


def _answer_person(tx: Transaction, handled: DeliveryRow, text: str) -> None:
    """A person who adds a note to a deferred request hears back now, and gets its result later."""
    note = tx.outline(handled.message)
    if note.by_person and subtasks.may_correct(note) and handled.is_open:
        draft = Draft(to=(note.sender,), body=text, subject=note.subject, by_model=True)
        sending.post(tx, tx.agent(handled.agent), draft, original=note)


def _ask_back(tx: Transaction, request: DeliveryRow, message: MessageRow, text: str) -> Conclusion:
    """Send a turn's question as a subtask, so that its answer gives the request another turn."""
    asked, operator = message.sender, tx.rules.operator
    can_answer = (
        message.by_model
        or message.origin == "folder"
        or directory.is_person(tx, asked)
        or presence.waiting_ask(tx, asked, message.id)
    )
    has_closed = (sender := tx.find_agent(asked)) and sender.terminal == "closed"
    if (has_closed or not can_answer) and operator and operator != request.agent:
        asked = operator
    draft = Draft(
        to=(asked,),
        body=text,
        subject=message.subject,
        kind="query",
        priority=PRIORITIES[message.priority],
        cause=request.claim,
        by_model=True,
    )
    sent = sending.post(tx, tx.agent(request.agent), draft, asker=asked)
    _defer(tx, request, Reason("asked_back", {"id": sent.id}))
    tx.ring(message.sender)
    return Conclusion(outcome="asked", warnings=sent.warnings)


def _end_unconfirmed(tx: Transaction, request: DeliveryRow, words: str) -> Conclusion:
    """End a request as unconfirmed. The work may be done, so it is not tried again."""
    _note(tx, request, words)  # The notice has room only for the end of very long words.
    words = validation.note(denials.with_remark(tx, request, words))
    claims.finish(tx, request, why=Reason("unconfirmed", words=words), note=words)
    return Conclusion(outcome="unconfirmed")


def _defer(tx: Transaction, request: DeliveryRow, why: Reason) -> DeliveryRow:
    if not request.is_deferred:
        tx.record("deferred", request.agent, request.message)
    elif why.code != "asked_back" and request.code:  # An open question is the better reason.
        why = request.why
    breaker.succeeded(tx, tx.agent(request.agent))
    return deliveries.defer(tx, request, why)


def _note(tx: Transaction, request: DeliveryRow, note: str) -> None:
    if note.strip():
        original = tx.outline(request.message)
        draft = Draft(to=(original.sender,), body=note)
        sending.post(tx, tx.agent(request.agent), draft, original=original, purpose="progress")


def _outstanding(tx: Transaction, request: DeliveryRow, but: int) -> tuple[tuple[Mail, ...], int]:
    """Some of what a request waits for besides the mail `but`, and how much more there is."""
    first = subtasks.waits(tx, [request.key], _MOST_SHOWN + 1)
    shown = [wait for wait in first if wait.ending != but][:_MOST_SHOWN]
    more = 0
    if len(first) > _MOST_SHOWN:
        more = tx.rows_for("tasks.count_waits", [request.key], but=but)[0][0] - len(shown)
    keys = []
    for wait in shown:
        if wait.ending == wait.request:  # What a sender has added is the reader's own mail.
            keys.append((wait.request, request.agent))
        elif wait.recipient:
            keys.append((wait.request, wait.recipient))
        else:
            keys += (copy.key for copy in tx.copies(wait.request) if not copy.stepped_aside)
    tx.load_copies(keys)
    copies = [copy for key in dict.fromkeys(keys) if (copy := tx.delivery(*key))]
    return status.as_mail(tx, copies), more
