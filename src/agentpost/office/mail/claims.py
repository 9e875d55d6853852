"""Claims: taking mail under a lease, and the ways in which a claim ends."""

from __future__ import annotations

import json
from collections.abc import Sequence

from agentpost.errors import Invalid, Refused, StaleClaim, excerpt
from agentpost.office import notices
from agentpost.office.agents import presence
from agentpost.office.engine import claim_lookup, deliveries
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import AgentRow, DeliveryRow, MessageRow, with_message
from agentpost.office.engine.transaction import Transaction
from agentpost.office.limits import breaker, thread_limits
from agentpost.office.mail.status import describe
from agentpost.office.tasks import prerequisites, subtasks
from agentpost.office.values import ids, validation
from agentpost.office.values.model import Claimed, Delivery, Inbox, Waiting
from agentpost.office.values.reasons import Reason
from agentpost.office.values.units import milliseconds, say_duration
from agentpost.store.interface import Row
from agentpost.value import adopt

_LONGEST_BACKOFF = 300.0
_LONGEST_DOWN_REASON = 300
_LONGEST_OUTAGE = 7 * 86_400_000
_FAILURES = {"attempt_failed": set(), "exit_status": {"n"}, "timed_out": {"time"}}
"""The codes that a reader can give for a failed attempt, each with the names of its values."""


@operation("write", access="agent", waits="mail")
def receive(tx: Transaction, limit: int = 1, lease: float | None = None) -> Inbox:
    """Claim up to `limit` of the messages that are due: by priority, then in the order sent."""
    agent = reader(tx)
    validation.count(limit, "The limit")
    if agent.paused_at:
        from agentpost.office.limits import pausing

        return Inbox(agent=agent.name, mail=(), more=agent.ready, note=pausing.explanation(agent))
    if not agent.ready:
        due = []
    elif agent.paused_until is None:
        due = tx.rows("deliveries.ready", agent=agent.name, limit=limit)
    else:  # Choosing a probe reads the whole backlog, so it waits until one may go out.
        due = [] if breaker.is_open(tx, agent) else tx.rows("deliveries.probe", agent=agent.name)
    return hand_out(tx, agent, due, lease)


@operation("write", access="agent")
def pick(tx: Transaction, id: str, lease: float | None = None) -> Inbox:
    """Claim this message if it is due for the caller; else nothing."""
    agent, message = tx.me, tx.message(id)
    delivery = tx.delivery(message.id, agent.name)
    is_due = delivery and delivery.due_at == 0 and not agent.folder
    due = [with_thread(tx, delivery, message)] if delivery and is_due else []
    return hand_out(tx, agent, due, lease)


@operation("read", access="agent", waits="news")
def peek(tx: Transaction, limit: int = 20) -> Waiting:
    """Return the messages that `receive` would give, without claiming them."""
    agent = tx.me
    due = tx.rows("deliveries.ready", agent=agent.name, limit=validation.count(limit, "The limit"))
    mail = tuple(with_message(row)[1].message() for row in due)
    return Waiting(agent=agent.name, mail=mail, more=agent.ready - len(mail))


@operation("read", access="agent")
def claimed(tx: Transaction, claim: str) -> Claimed:
    """The mail of a claim that is still good, such as the one that an answer `serves`."""
    delivery = claim_lookup.unfinished(claim_lookup.find(tx, claim))
    lease = delivery.lease or default_lease(tx)
    message = tx.message(delivery.message)
    return _as_claimed(tx, delivery, message, lease, *with_thread(tx, delivery, message)[-2:])


@operation("write", access="agent")
def done(tx: Transaction, claims: tuple[str, ...], note: str = "") -> None:
    """Finish claims without an answer. If one is stale, none is finished. It is safe to repeat."""
    validation.count(len(claims) or 1, "The number of claims")
    claim_lookup.load(tx, claims)
    for claim in claims:
        delivery = find_or_take(tx, claim)
        if delivery.state != "done":
            finish(tx, delivery, note=validation.note(note) if note else "")


@operation("write", access="agent")
def fail(
    tx: Transaction,
    claim: str,
    reason: str = "",
    outage: bool = False,
    resets_in: float | None = None,
    code: str = "attempt_failed",
    values: dict[str, str | int] | None = None,
) -> Delivery:
    """Give up this attempt. The mail comes again after a pause, or is dead after its last attempt.

    An `outage` uses no attempt, and `resets_in` says in how many seconds it will be over. `code`
    may be `exit_status` with the value `n`, or `timed_out` with the value `time`, so that the
    dashboard can give the reason in its own language.
    """
    delivery = claim_lookup.unfinished(claim_lookup.find(tx, claim))
    agent, why = tx.agent(delivery.agent), _failure(code, values or {}, reason)
    if delivery.state in ("dead", "expired"):  # Its lease ran out, and that was its end.
        return describe(tx, deliveries.end_claim(tx, delivery, why))
    if outage:
        delivery = _wait_out(tx, agent, delivery, why, resets_in)
    else:
        delivery = _use_attempt(tx, agent, delivery, why)
    if delivery.for_any:  # Another recipient may take over, and then it is not dead.
        from agentpost.office.tasks import endings

        endings.settle(tx)
    return describe(tx, tx.current(delivery))


def _failure(code: str, values: dict[str, str | int], words: str) -> Reason:
    if _FAILURES.get(code) != values.keys():
        hint = "Use exit_status with the value n, timed_out with the value time, or neither."
        raise Invalid(f"{excerpt(code)} with these values is not a failure's code.", hint)
    for value in values.values():
        if not validation.text(str(value), "A failure's value", 40).isprintable():
            raise Invalid("A failure's value is not one line of text.", "Put it in the reason.")
    return Reason(code, values, validation.note(words))


def _use_attempt(tx: Transaction, agent: AgentRow, copy: DeliveryRow, why: Reason) -> DeliveryRow:
    attempts = max(copy.attempts - 1, 0) if breaker.excuses(agent, copy) else copy.attempts
    agent.end_outage()
    tx.record("failed", agent.name, copy.message, why.text)
    if attempts >= tx.rules.attempts:
        copy = bury(tx, deliveries.end_claim(tx, copy, why), why)
    else:
        due_at = _due_in(tx, _backoff(tx, attempts))
        copy = deliveries.put_back(tx, copy, attempts=attempts, due_at=due_at, why=why)
    breaker.failed(tx, agent, copy)
    return copy


def _wait_out(
    tx: Transaction, agent: AgentRow, copy: DeliveryRow, why: Reason, resets_in: float | None
) -> DeliveryRow:
    """Put the mail back at no attempt's cost. The operator is told once of an outage that lasts."""
    since = agent.down_since = agent.down_since or tx.now
    why = Reason("outage", {"cause": why.code, **why.values} if why.sentence else {}, why.words)
    agent.down_until, agent.down_reason = None, why.words[-_LONGEST_DOWN_REASON:]
    agent.down_details = json.dumps(why.values) if why.values else ""
    pause = _backoff(tx, copy.claims)
    outage = "has been failing for over five minutes, as when a login has expired"
    if resets_in:
        pause = min(milliseconds(resets_in), _LONGEST_OUTAGE)
        agent.down_until = tx.now + pause
        outage = f"is at a limit, which resets in {say_duration(pause / 1000)}"
    elif not presence.has_stayed_down(tx, agent):
        pause = min(pause, since + presence.LONG_OUTAGE - tx.now)  # So it is reported on time.
    tx.record("outage", agent.name, copy.message, why.text)
    attempts = max(copy.attempts - 1, 0)
    copy = deliveries.put_back(tx, copy, attempts=attempts, due_at=_due_in(tx, pause), why=why)
    if presence.has_stayed_down(tx, agent):
        notices.tell(
            tx,
            "down",
            tx.outline(copy.message),
            agent.name,
            rule="outage",
            why=why,
            to=(tx.rules.operator,),
            once=f"down/{agent.name}/{since}",
            outage=outage,
        )
    return copy


def _backoff(tx: Transaction, tries: int) -> int:
    doublings = min(max(tries - 1, 0), 30)
    return int(min(tx.rules.backoff * 2**doublings, _LONGEST_BACKOFF) * 1000)


def _due_in(tx: Transaction, pause: int) -> int:
    return tx.now + pause if pause else deliveries.READY


@operation("write", access="agent")
def give_back(tx: Transaction, claims: tuple[str, ...]) -> None:
    """Return claimed mail to the inbox at once, using no attempt. Stale claims are skipped."""
    validation.count(len(claims) or 1, "The number of claims")
    claim_lookup.load(tx, claims)
    for claim in claims:
        try:
            delivery = claim_lookup.find(tx, claim)
        except StaleClaim:
            continue
        if delivery.is_open and not delivery.was_deferred:
            deliveries.put_back(tx, delivery, attempts=delivery.attempts - 1, due_at=0)
            tx.record("returned", delivery.agent, delivery.message)


@operation("write", access="agent")
def extend(tx: Transaction, claim: str, lease: float | None = None) -> float:
    """Renew a claim for `lease` seconds, or for as long as before. Returns that length."""
    return prolong(tx, claim_lookup.unfinished(claim_lookup.find(tx, claim)), lease)


def reader(tx: Transaction) -> AgentRow:
    """Return the caller. One who reads in a folder is refused, since mail is read in one place."""
    agent = tx.me
    if agent.folder:
        raise Refused(
            f"{agent.name} reads its mail in the linked folder {agent.folder}.",
            "To read it here instead, leave it out of: agentpost link FOLDER --reads-here NAMES",
            code="reads_elsewhere",
        )
    return agent


def with_thread(tx: Transaction, delivery: DeliveryRow, message: MessageRow) -> Row:
    """Return the row that the query `deliveries.with_thread` has for these."""
    thread = thread_limits.thread_row(tx, message.thread)
    return (*delivery, *message, thread.max_turns, thread.closed_at)


def hand_out(tx: Transaction, agent: AgentRow, due: Sequence[Row], lease: float | None) -> Inbox:
    """Claim these rows `with_thread`: none while the breaker is open, and one as its probe."""
    length = default_lease(tx) if lease is None else _lease_length(lease)
    if agent.paused_until is not None and breaker.is_open(tx, agent):
        note = (
            f"{agent.name} kept failing, so it gets no mail for another "
            f"{say_duration((agent.paused_until - tx.now) / 1000)}. "
            f"Once it is fixed: agentpost resume {agent.name}"
        )
        return Inbox(agent=agent.name, mail=(), more=agent.ready, note=note)
    if agent.paused_until is not None and due:
        breaker.pause(tx, agent)
        due = due[:1]
    found, mail = [with_message(row) for row in due], []
    corrected = _load_for_claims(tx, agent, found) if found else {}
    for (delivery, message), row in zip(found, due, strict=True):
        if corrected and not delivery.serves and subtasks.may_correct(message):
            delivery = delivery._replace(serves=corrected.get(message.thread))
        delivery = deliveries.claim(tx, delivery, length)
        tx.record("claimed", delivery.agent, message.id)
        mail.append(_as_claimed(tx, delivery, message, length, row[-2], row[-1]))
        agent.handling, agent.seen_at = message.id, tx.now
    return adopt(Inbox, {"agent": agent.name, "mail": tuple(mail), "more": agent.ready, "note": ""})


def _load_for_claims(
    tx: Transaction, agent: AgentRow, found: list[tuple[DeliveryRow, MessageRow]]
) -> dict[int, int]:
    """Read what comes with this mail. Returns the deferred requests that it adds to, by thread."""
    if served := [(copy.serves, copy.agent) for copy, _ in found if copy.serves]:
        tx.load_copies(served)
    if followers := [message for _, message in found if message.follows]:
        prerequisites.load_results(tx, followers)
    if not agent.in_progress:
        return {}
    return subtasks.deferred_in_threads(tx, agent, (message for _, message in found))


def _as_claimed(
    tx: Transaction,
    delivery: DeliveryRow,
    message: MessageRow,
    lease: int,
    max_turns: int | None,
    closed_at: int | None,
) -> Claimed:
    fields = message.fields(Claimed)
    fields["recipient"] = delivery.agent
    fields["expects_reply"] = delivery.asker is not None
    fields["claim"] = f"{fields['id']}.{delivery.token}"
    fields["attempt"] = delivery.attempts
    fields["lease"] = lease / 1000
    fields["turn"] = delivery.turn
    fields["max_turns"] = max_turns or tx.rules.max_turns
    fields["thread_closed"] = closed_at is not None
    fields["resumed"] = delivery.code == "resumed"
    if delivery.serves:
        fields["serves"] = _claim_served(tx, delivery)
    if message.follows:
        fields["results"] = prerequisites.results(tx, message)
    return adopt(Claimed, fields)


def _claim_served(tx: Transaction, delivery: DeliveryRow) -> str | None:
    served = subtasks.served_by(tx, delivery)
    return served.claim if served and served.is_open else None


def find_or_take(tx: Transaction, claim: str) -> DeliveryRow:
    """Return a claim's delivery. Mail that its reader has only peeked at is claimed by its id."""
    try:
        return claim_lookup.find(tx, claim)
    except StaleClaim as error:
        if error.code != "not_claimed" or tx.caller.agent is None or ids.token_of(claim):
            raise
        if not (taken := pick(tx, claim).mail):
            raise
        return claim_lookup.find(tx, taken[0].claim)


def finish(
    tx: Transaction,
    delivery: DeliveryRow,
    *,
    answer: int | None = None,
    why: Reason | None = None,
    note: str = "",
) -> None:
    """Mark a delivery done. A request that gets no answer has the `note` as its last words."""
    if why is None and note and delivery.asker and not answer:
        why = Reason("no_result", words=note)
    deliveries.finish(tx, delivery, answer, why)
    tx.record("replied" if answer else "done", delivery.agent, delivery.message, note)
    breaker.succeeded(tx, tx.agent(delivery.agent))


def prolong(tx: Transaction, delivery: DeliveryRow, lease: float | None = None) -> float:
    """Start a claim's lease afresh, and return its length in seconds. A deferred one needs none."""
    length = _lease_length(lease) if lease is not None else delivery.lease
    length = length or default_lease(tx)
    if not delivery.was_deferred:
        deliveries.renew(tx, delivery, length)
    return length / 1000


def bury(tx: Transaction, delivery: DeliveryRow, why: Reason) -> DeliveryRow:
    """Make a dead letter of a delivery that has used its attempts."""
    delivery = deliveries.bury(tx, delivery, why)
    tx.record("dead", delivery.agent, delivery.message, why.text)
    return delivery


def default_lease(tx: Transaction) -> int:
    """Return the length of a lease that its reader did not choose, in milliseconds."""
    return round(tx.rules.lease * 1000)


def _lease_length(seconds: float) -> int:
    if length := milliseconds(seconds):
        return length
    raise Invalid("A lease cannot be 0.", "Give the time that the work may take, such as 15m.")
