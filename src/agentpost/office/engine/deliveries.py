"""A delivery's state machine. Nothing else adds or changes a delivery.

Each transition says which states it starts from, keeps its agent's counts right, and rings the
doorbells. Whether it may happen is decided by its caller, and what follows by `tasks/endings.py`.

Some mail is read where the post office cannot hold a lease, as in a linked folder. It is
`outside`: open, but with no due time, so that no reader here gets it and no timer takes it back.
"""

from __future__ import annotations

import json
from typing import Any, get_args

from agentpost.office.engine.rows import AgentRow, DeliveryRow, MessageRow
from agentpost.office.engine.snapshot import NEVER
from agentpost.office.engine.transaction import Transaction
from agentpost.office.values import ids, reasons
from agentpost.office.values.model import State
from agentpost.office.values.reasons import NONE, Reason

READY = 0
"""The due time of mail that can be claimed."""

_ANY: tuple[State, ...] = get_args(State)
_OPEN: tuple[State, ...] = ("unread", "in_progress")
_CLAIMABLE_LATE: tuple[State, ...] = (*_OPEN, "dead", "expired")
"""A claim whose lease has run out stays good until the mail is claimed again."""
CANCELLABLE: tuple[State, ...] = (*_OPEN, "held", "dead")
_STOPPED: tuple[State, ...] = ("dead", "expired", "cancelled")
_OF_ONE_CLAIM = ("turn_over", "kept_for_resume", *reasons.WAITS_FOR_PROMPT, *reasons.INTERRUPTIONS)
"""The codes that say nothing about the next claim."""
_ANSWERED, _NO_RESULT, _CANCELLED = Reason("answered"), Reason("no_result"), Reason("cancelled")
_PLACE = {name: place for place, name in enumerate(DeliveryRow._fields)}


def add(
    tx: Transaction,
    message: MessageRow,
    agent: str,
    state: State = "unread",
    *,
    half_turn: int = 1,
    due_at: int | None = READY,
    why: Reason | None = None,
    not_before: int | None = None,
    for_any: int = 0,
) -> DeliveryRow:
    """Give a recipient its copy: `unread`, `held`, or `done` if it is only recorded."""
    unread = state == "unread"
    row = DeliveryRow(
        message.id,
        agent,
        state,
        message.priority,
        due_at if unread else None,
        message.expires_at,
        message.deadline if unread else None,  # report_at
        message.sender if message.expects_reply else None,  # asker
        half_turn,
        changed_at=tx.now,
        not_before=not_before,
        for_any=for_any,
        parent=message.parent,
    )
    if why:
        row = row._replace(**_columns(why))
    restore(tx, row)
    tx.known_copies[message.id, agent] = row
    return row


def restore(tx: Transaction, row: DeliveryRow) -> None:
    """Store a delivery as it stands, as an import does."""
    tx.session.put("deliveries.add", row)
    if row.state in _OPEN:
        _enter(tx, tx.agent(row.agent), row)


def claim(tx: Transaction, row: DeliveryRow, lease: int) -> DeliveryRow:
    """A reader takes it, under a new token. From now on it cannot expire."""
    return _change(
        tx,
        row,
        ("unread",),
        "in_progress",
        NONE if row.code in _OF_ONE_CLAIM else None,
        due_at=tx.now + lease,
        expires_at=None,
        attempts=row.attempts + 1,
        claims=row.claims + 1,
        token=ids.new_token(),
        lease=lease,
    )


def renew(tx: Transaction, row: DeliveryRow, lease: int) -> DeliveryRow:
    """Its reader's lease starts afresh."""
    return _change(tx, row, _CLAIMABLE_LATE, "in_progress", due_at=tx.now + lease, lease=lease)


def lapse(tx: Transaction, row: DeliveryRow, why: Reason) -> DeliveryRow:
    """Its lease has run out. The token stays, so that a slow reader may still finish."""
    return _change(tx, row, ("in_progress",), "unread", why, due_at=READY)


def put_back(
    tx: Transaction, row: DeliveryRow, *, attempts: int, due_at: int, why: Reason | None = None
) -> DeliveryRow:
    """Its reader has failed it or given it back, and it is to be tried again."""
    return _change(tx, row, _OPEN, "unread", why, due_at=due_at, attempts=attempts, token=None)


def finish(
    tx: Transaction, row: DeliveryRow, answer: int | None = None, why: Reason | None = None
) -> DeliveryRow:
    """Its reader is done with it. An answer may also come late, to what was done without one.

    Unless `why` says otherwise, an answer is a good result, and a request without one has none.
    """
    if why is None and answer:
        why = _ANSWERED
    elif why is None and row.asker:
        why = _NO_RESULT
    elif why is None and row.code:
        why = NONE
    return _change(tx, row, (*_CLAIMABLE_LATE, "done"), "done", why, answer=answer)


def collect(tx: Transaction, row: DeliveryRow) -> DeliveryRow:
    """An answer or a notice has reached its asker by another way than the inbox."""
    why = _NO_RESULT if row.asker else NONE
    return _change(tx, row, ("unread", "held"), "done", why, token=None)


def bury(tx: Transaction, row: DeliveryRow, why: Reason) -> DeliveryRow:
    """It has used its attempts."""
    return _change(tx, row, _OPEN, "dead", why)


def end_claim(tx: Transaction, row: DeliveryRow, why: Reason) -> DeliveryRow:
    """Its reader has failed it, and it is not to be tried again."""
    return _change(tx, row, _CLAIMABLE_LATE, row.state, why, token=None)


def expire(tx: Transaction, row: DeliveryRow) -> DeliveryRow:
    """No one took it in time."""
    return _change(tx, row, ("unread",), "expired", Reason("expired"))


def cancel(tx: Transaction, row: DeliveryRow, why: Reason = _CANCELLED) -> DeliveryRow:
    """It is withdrawn."""
    return _change(tx, row, CANCELLABLE, "cancelled", why)


def withdraw(tx: Transaction, row: DeliveryRow, why: Reason = _CANCELLED) -> DeliveryRow:
    """The same, with its line of the history."""
    tx.record("cancelled", row.agent, row.message, why.text)
    return cancel(tx, row, why)


def step_aside(tx: Transaction, row: DeliveryRow) -> DeliveryRow:
    """Any one recipient was to do it, and that is another."""
    why = Reason("left_out" if row.state == "held" else "stands_by")
    sources: tuple[State, ...] = (*CANCELLABLE, "expired")
    return _change(tx, row, sources, "cancelled", why, token=None, expires_at=None)


def step_in(tx: Transaction, row: DeliveryRow, deadline: int | None) -> DeliveryRow:
    """That other recipient has not done it."""
    return _change(tx, row, ("cancelled",), "unread", NONE, due_at=READY, report_at=deadline)


def defer(tx: Transaction, row: DeliveryRow, why: Reason = NONE) -> DeliveryRow:
    """Its claim gives up the lease, and stays good."""
    # One that had returned to the inbox was given its attempt back, and will be again.
    attempts = row.attempts + 1 if row.was_deferred and not row.is_deferred else row.attempts
    return _change(
        tx, row, _CLAIMABLE_LATE, "in_progress", why, due_at=None, lease=None, attempts=attempts
    )


def resume(tx: Transaction, row: DeliveryRow) -> DeliveryRow:
    """What was deferred has nothing left to wait for. It has used no attempt."""
    why, attempts = Reason("resumed"), max(row.attempts - 1, 0)
    return _change(tx, row, ("in_progress",), "unread", why, due_at=READY, attempts=attempts)


def serve(tx: Transaction, row: DeliveryRow, request: int) -> DeliveryRow:
    """It belongs to another of its recipient's requests, which waits for it to be read."""
    return _change(tx, row, _OPEN, row.state, serves=request)


def make_request(
    tx: Transaction, row: DeliveryRow, asker: str, *, serves: int | None
) -> DeliveryRow:
    """Its message expects no answer, but this recipient owes one all the same."""
    return _change(tx, row, ("in_progress",), "in_progress", asker=asker, serves=serves)


def requeue(
    tx: Transaction, row: DeliveryRow, message: MessageRow, *, may_expire: bool = False
) -> DeliveryRow:
    """Stopped mail is opened again. It is due after its delay, or after its prerequisites."""
    return _change(
        tx,
        row,
        ("held", *_STOPPED),
        "unread",
        NONE,
        due_at=None if message.follows else after_delay(tx, row),
        expires_at=row.expires_at if may_expire else None,
        report_at=message.deadline,
        attempts=0,
        token=None,
        told=None,
    )


def schedule(tx: Transaction, row: DeliveryRow, due_at: int | None = READY) -> DeliveryRow:
    """Unread mail is due at another time: by default now; with None, not until it is told."""
    return _change(tx, row, ("unread",), "unread", due_at=due_at)


def reopen(tx: Transaction, row: DeliveryRow) -> DeliveryRow:
    """What counted as done, though no reader claimed it, goes to the inbox after all."""
    return _change(tx, row, ("unread", "done"), "unread", NONE, due_at=READY)


def wait_outside(tx: Transaction, row: DeliveryRow) -> DeliveryRow:
    """From now on it waits for its reader outside."""
    return _change(tx, row, _OPEN, "unread", due_at=None, changed_at=tx.now)


def take_outside(tx: Transaction, row: DeliveryRow, *, claimed: bool) -> DeliveryRow:
    """It is being worked on outside: by its reader if `claimed`, else by whoever carries it."""
    return _change(
        tx,
        row,
        (*_OPEN, "done"),
        "in_progress",
        None if row.code in reasons.INTERRUPTIONS else NONE,
        due_at=None,
        expires_at=None,
        claims=row.claims + 1 if claimed else row.claims,
        token=None,
    )


def hand_over(tx: Transaction, row: DeliveryRow, until: int | None) -> DeliveryRow:
    """Its sender delivers it by other means, and is to say by `until` how that went.

    With no token it is no reader's claim, so a timer buries it rather than put it in an inbox.
    """
    sources: tuple[State, ...] = (*_OPEN, "done", "dead")
    return _change(tx, row, sources, "in_progress", NONE, due_at=until, token=None, answer=None)


def explain(tx: Transaction, row: DeliveryRow, why: Reason) -> DeliveryRow:
    """Say why it stands as it does."""
    return _change(tx, row, _ANY, row.state, why)


def call_off(tx: Transaction, row: DeliveryRow) -> DeliveryRow:
    """A finished request keeps its result, but nothing more is to be done on its behalf."""
    why = row.why._replace(values={**row.why.values, "cancelled_at": tx.now})
    return _change(tx, row, ("done",), "done", why)


def mark_told(tx: Transaction, row: DeliveryRow, notice: int) -> DeliveryRow:
    """Its ending has been reported, and is not reported again unless it is retried."""
    return _change(tx, row, _ANY, row.state, told=notice)


def drop_deadline(tx: Transaction, row: DeliveryRow) -> DeliveryRow:
    """It need not be reported as overdue: it has been, or its sender sees that for itself."""
    return _change(tx, row, _ANY, row.state, report_at=None)


def move_deadline(tx: Transaction, row: DeliveryRow, at: int) -> DeliveryRow:
    """Its time is up at another moment than its message says."""
    return _change(tx, row, _OPEN, row.state, report_at=at)


def after_delay(tx: Transaction, row: DeliveryRow) -> int:
    """When it is due if nothing but its sender's delay keeps it."""
    return row.not_before if row.not_before and row.not_before > tx.now else READY


def _columns(why: Reason) -> dict[str, Any]:
    details = json.dumps(dict(why.values), ensure_ascii=False) if why.values else ""
    return {"code": why.code, "details": details, "words": why.words}


def _change(
    tx: Transaction,
    old: DeliveryRow,
    sources: tuple[State, ...],
    state: State,
    why: Reason | None = None,
    **changes: Any,
) -> DeliveryRow:
    was, agent, key = old.state, tx.agent(old.agent), (old.message, old.agent)
    if was not in sources:
        raise AssertionError(f"A delivery that is {was} cannot become {state} in this way.")
    if was == "in_progress":
        agent.in_progress -= 1
    elif was == "unread":
        agent.unread -= 1
        if old.due_at == READY:
            agent.ready -= 1
    if why is not None:
        changes.update(_columns(why))
    columns: list[object] = [*old]  # `_replace` takes twice as long.
    for name in changes:
        columns[_PLACE[name]] = changes[name]
    if state != was:
        columns[_PLACE["state"]], columns[_PLACE["changed_at"]] = state, tx.now
    if state not in _OPEN:
        columns[_PLACE["due_at"]] = columns[_PLACE["report_at"]] = None
    new = tx.known_copies[key] = DeliveryRow._make(columns)
    tx.session.put("deliveries.save", new)
    if state == "in_progress":
        tx.snapshot.claimed[key] = new
    elif was == "in_progress":
        tx.snapshot.claimed.pop(key, None)
    if state in _OPEN:
        _enter(tx, agent, new)
    elif old.asker:
        tx.ring(old.asker)
    if state in _STOPPED and (was == "in_progress" or agent.folder):
        tx.ring(agent.name)  # Its turn is to stop, or its letter is to be taken back.
    has_ended = state in _STOPPED or (state == "done" and (old.asker or old.serves))
    if state != was and (has_ended or old.for_any):
        tx.changed.setdefault(key, was)
    return new


def _enter(tx: Transaction, agent: AgentRow, row: DeliveryRow) -> None:
    """Count an open delivery, note its timers, and ring if it waits."""
    due_at, expires_at, report_at = row.due_at, row.expires_at, row.report_at
    if row.state == "in_progress":
        agent.in_progress += 1
    else:
        agent.unread += 1
        if due_at == READY:
            agent.ready += 1
        if agent.terminal == "closed":  # No one will read it here, so it is passed on or ended.
            tx.changed.setdefault(row.key, "unread")
        tx.ring(agent.name)
    if due_at or expires_at or report_at:
        snapshot = tx.snapshot
        snapshot.next_timer = min(
            snapshot.next_timer, due_at or NEVER, expires_at or NEVER, report_at or NEVER
        )
