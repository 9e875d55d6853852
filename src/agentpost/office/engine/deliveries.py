"""A delivery's state machine. Nothing else adds or changes a delivery.

Each transition says which states it starts from, keeps its agent's counts right, and rings the
doorbells. Whether it may happen is decided by its caller, and what follows by `mail/endings.py`.

Some mail is read where the post office cannot hold a lease, as in a linked folder. It is
`outside`: open, but with no due time, so that no reader here gets it and no timer takes it back.
"""

from __future__ import annotations

from typing import get_args

from agentpost.office.engine.head import NEVER
from agentpost.office.engine.rows import AgentRow, DeliveryRow, MessageRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.values import ids
from agentpost.office.values.model import State

READY = 0
"""The due time of mail that can be claimed."""

_ANY: tuple[State, ...] = get_args(State)
_OPEN: tuple[State, ...] = ("unread", "in_progress")
_CLAIMABLE_LATE: tuple[State, ...] = (*_OPEN, "dead", "expired")
"""A claim whose lease has run out stays good until the mail is claimed again."""
CANCELLABLE: tuple[State, ...] = (*_OPEN, "held", "dead")
_STOPPED: tuple[State, ...] = ("dead", "expired", "cancelled")
_PLACE = {name: place for place, name in enumerate(DeliveryRow._fields)}
_STATE, _CHANGED_AT = _PLACE["state"], _PLACE["changed_at"]
_DUE_AT, _REPORT_AT = _PLACE["due_at"], _PLACE["report_at"]


def add(
    tx: Transaction,
    message: MessageRow,
    agent: str,
    state: State = "unread",
    *,
    half_turn: int = 1,
    due_at: int | None = READY,
    reason: str = "",
    not_before: int | None = None,
    for_any: int = 0,
) -> DeliveryRow:
    """Give a recipient its copy: `unread`, `held`, or `done` if it is only recorded."""
    unread = state == "unread"
    columns = (
        message.id,
        agent,
        state,
        message.priority,
        due_at if unread else None,
        message.expires_at,
        message.deadline if unread else None,  # report_at
        message.sender if message.expects_reply else None,  # asker
        half_turn,
        0,  # attempts
        0,  # claims
        None,  # token
        None,  # lease
        None,  # answer
        tx.now,  # changed_at
        reason,
        not_before,
        None,  # serves
        for_any,
    )
    row = tuple.__new__(DeliveryRow, columns)  # By name, it takes five times as long.
    restore(tx, row)
    return row


def restore(tx: Transaction, row: DeliveryRow) -> None:
    """Store a delivery as it stands, as an import does."""
    tx.session.put("deliveries.add", row)
    if tx.is_distant:
        _make_known(tx, row)
    if row.state in _OPEN:
        _enter(tx, tx.agent(row.agent), row)


def claim(tx: Transaction, row: DeliveryRow, lease: int) -> DeliveryRow:
    """A reader takes it, under a new token."""
    return _change(
        tx,
        row,
        ("unread",),
        "in_progress",
        due_at=tx.now + lease,
        attempts=row.attempts + 1,
        claims=row.claims + 1,
        token=ids.new_token(),
        lease=lease,
    )


def renew(tx: Transaction, row: DeliveryRow, lease: int) -> DeliveryRow:
    """Its reader's lease starts afresh."""
    return _change(tx, row, _CLAIMABLE_LATE, "in_progress", due_at=tx.now + lease, lease=lease)


def lapse(tx: Transaction, row: DeliveryRow, reason: str) -> DeliveryRow:
    """Its lease has run out. The token stays, so that a slow reader may still finish."""
    return _change(tx, row, ("in_progress",), "unread", due_at=READY, reason=reason)


def put_back(
    tx: Transaction, row: DeliveryRow, *, attempts: int, due_at: int, reason: str
) -> DeliveryRow:
    """Its reader has failed it or given it back, and it is to be tried again."""
    return _change(
        tx, row, _OPEN, "unread", due_at=due_at, attempts=attempts, token=None, reason=reason
    )


def finish(
    tx: Transaction, row: DeliveryRow, answer: int | None = None, failure: str = ""
) -> DeliveryRow:
    """Its reader is done with it. An answer may also come late, to what was done without one."""
    return _change(tx, row, (*_CLAIMABLE_LATE, "done"), "done", answer=answer, reason=failure)


def collect(tx: Transaction, row: DeliveryRow) -> DeliveryRow:
    """An answer has reached its asker by another way than the inbox."""
    return _change(tx, row, ("unread", "held"), "done", token=None, reason="")


def bury(tx: Transaction, row: DeliveryRow, reason: str) -> DeliveryRow:
    """It has used its attempts."""
    return _change(tx, row, _OPEN, "dead", reason=reason)


def end_claim(tx: Transaction, row: DeliveryRow, reason: str) -> DeliveryRow:
    """Its reader has failed it, and it is not to be tried again."""
    return _change(tx, row, _CLAIMABLE_LATE, row.state, token=None, reason=reason)


def expire(tx: Transaction, row: DeliveryRow) -> DeliveryRow:
    """No one took it in time."""
    return _change(tx, row, ("unread",), "expired")


def cancel(tx: Transaction, row: DeliveryRow, reason: str = "") -> DeliveryRow:
    """It is withdrawn."""
    return _change(tx, row, CANCELLABLE, "cancelled", reason=reason or row.reason)


def step_aside(tx: Transaction, row: DeliveryRow, reason: str) -> DeliveryRow:
    """Any one recipient was to do it, and that is another."""
    return _change(tx, row, (*CANCELLABLE, "expired"), "cancelled", token=None, reason=reason)


def step_in(tx: Transaction, row: DeliveryRow, deadline: int | None) -> DeliveryRow:
    """That other recipient has not done it."""
    return _change(tx, row, ("cancelled",), "unread", due_at=READY, report_at=deadline, reason="")


def defer(tx: Transaction, row: DeliveryRow) -> DeliveryRow:
    """Its claim gives up the lease, and stays good."""
    return _change(tx, row, _CLAIMABLE_LATE, "in_progress", due_at=None, lease=None, reason="")


def resume(tx: Transaction, row: DeliveryRow, reason: str) -> DeliveryRow:
    """What was deferred has nothing left to wait for. It has used no attempt."""
    attempts = max(row.attempts - 1, 0)
    return _change(
        tx, row, ("in_progress",), "unread", due_at=READY, attempts=attempts, reason=reason
    )


def serve(tx: Transaction, row: DeliveryRow, request: int) -> DeliveryRow:
    """Another of its recipient's requests waits for it to be read."""
    return _change(tx, row, _OPEN, row.state, serves=request)


def requeue(tx: Transaction, row: DeliveryRow, deadline: int | None) -> DeliveryRow:
    """Stopped mail starts afresh, after what is left of its delay."""
    return _change(
        tx,
        row,
        ("held", "dead", "expired"),
        "unread",
        due_at=after_delay(tx, row),
        expires_at=None,
        report_at=deadline,
        attempts=0,
        token=None,
        reason="",
    )


def schedule(tx: Transaction, row: DeliveryRow, due_at: int | None = READY) -> DeliveryRow:
    """Unread mail is due at another time: by default now; with None, not until it is told."""
    return _change(tx, row, ("unread",), "unread", due_at=due_at)


def reopen(tx: Transaction, row: DeliveryRow) -> DeliveryRow:
    """What counted as done, though no reader claimed it, goes to the inbox after all."""
    return _change(tx, row, ("unread", "done"), "unread", due_at=READY)


def wait_outside(tx: Transaction, row: DeliveryRow) -> DeliveryRow:
    """From now on it waits for its reader outside."""
    return _change(tx, row, _OPEN, "unread", due_at=None, changed_at=tx.now)


def take_outside(tx: Transaction, row: DeliveryRow, *, claimed: bool) -> DeliveryRow:
    """It is being worked on outside: by its reader if `claimed`, else by whoever carries it."""
    claims = row.claims + claimed
    return _change(
        tx, row, (*_OPEN, "done"), "in_progress", due_at=None, claims=claims, token=None, reason=""
    )


def hand_over(tx: Transaction, row: DeliveryRow, until: int | None) -> DeliveryRow:
    """Its sender delivers it by other means, and is to say by `until` how that went.

    With no token it is no reader's claim, so a timer buries it rather than put it in an inbox.
    """
    sources: tuple[State, ...] = (*_OPEN, "done", "dead")
    return _change(
        tx, row, sources, "in_progress", due_at=until, token=None, answer=None, reason=""
    )


def explain(tx: Transaction, row: DeliveryRow, reason: str) -> DeliveryRow:
    """Say why it stands as it does."""
    return _change(tx, row, _ANY, row.state, reason=reason)


def drop_deadline(tx: Transaction, row: DeliveryRow) -> DeliveryRow:
    """It need not be reported as overdue: it has been, or its sender sees that for itself."""
    return _change(tx, row, _ANY, row.state, report_at=None)


def move_deadline(tx: Transaction, row: DeliveryRow, at: int) -> DeliveryRow:
    """Its time is up at another moment than its message says."""
    return _change(tx, row, _OPEN, row.state, report_at=at)


def after_delay(tx: Transaction, row: DeliveryRow) -> int:
    """When it is due if nothing but its sender's delay keeps it."""
    return row.not_before if row.not_before and row.not_before > tx.now else READY


def _change(
    tx: Transaction, old: DeliveryRow, sources: tuple[State, ...], state: State, **changes: object
) -> DeliveryRow:
    was, agent = old.state, tx.agent(old.agent)
    if was not in sources:
        raise AssertionError(f"A delivery that is {was} cannot become {state} in this way.")
    if was == "in_progress":
        agent.in_progress -= 1
    elif was == "unread":
        agent.unread -= 1
        agent.ready -= old.due_at == READY
    columns: list[object] = [*old]
    for name in changes:
        columns[_PLACE[name]] = changes[name]
    if state != was:
        columns[_STATE], columns[_CHANGED_AT] = state, tx.now
    if state not in _OPEN:
        columns[_DUE_AT] = columns[_REPORT_AT] = None
    new, key = tuple.__new__(DeliveryRow, columns), (old.message, agent.name)
    tx.session.put("deliveries.save", new)
    if state == "in_progress":
        tx.head.claimed[key] = new
    elif was == "in_progress":
        tx.head.claimed.pop(key, None)
    if tx.is_distant:
        _make_known(tx, new)
    if state in _OPEN:
        _enter(tx, agent, new)
    elif old.asker:
        tx.ring(old.asker)
    if state != was and (old.asker or old.serves or old.for_any or state in _STOPPED):
        tx.changed[key] = (tx.changed.get(key, (was,))[0], new)
    return new


def _make_known(tx: Transaction, row: DeliveryRow) -> None:
    tx.session.remember("deliveries.get", {"message": row.message, "agent": row.agent}, [row])


def _enter(tx: Transaction, agent: AgentRow, row: DeliveryRow) -> None:
    """Count an open delivery, note its timers, and ring if it waits."""
    due_at, expires_at, report_at = row.due_at, row.expires_at, row.report_at
    if row.state == "in_progress":
        agent.in_progress += 1
    else:
        agent.unread += 1
        agent.ready += due_at == READY
        tx.ring(agent.name)
    if due_at or expires_at or report_at:
        head = tx.head
        head.next_timer = min(
            head.next_timer, due_at or NEVER, expires_at or NEVER, report_at or NEVER
        )
