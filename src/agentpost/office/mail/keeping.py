"""Leases that a process keeps alive, and that should not end only because it could not renew.

When a laptop wakes, or a stuck writer lets go, every lease may be over at once. Whoever comes first
would hand out work that is still going on. So a keeper that is not known to be dead gets more time.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterable
from typing import Literal

from agentpost.errors import NotFound, StaleClaim
from agentpost.office.agents import presence
from agentpost.office.engine import claim_lookup, deliveries
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import CopyKey, DeliveryRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.mail import claims
from agentpost.office.values import validation
from agentpost.store.interface import Row


@operation("write", access="agent")
def keep(tx: Transaction, claim: str, lease: float | None, machine: str, pid: int) -> float:
    """Extend a lease, and record the process that promises to renew it four times in each lease."""
    delivery = claim_lookup.unfinished(claim_lookup.find(tx, claim))
    seconds = claims.prolong(tx, delivery, lease)
    process = {
        "machine": validation.text(machine, "The machine", 300),
        "pid": validation.count(pid, "The process id", 2**31 - 1),
    }
    if not keepers_of(tx, [delivery]):
        tx.rows("keepers.forget_ended", agent=delivery.agent)
    tx.rows("keepers.save", **_where(delivery), **process)
    return seconds


def excuse(tx: Transaction, delivery: DeliveryRow, keeper: Row | None) -> bool:
    """Start a lease that has run out afresh, if its keeper may yet renew it.

    That is done once, so that others can take over from a process that hangs. On the last attempt
    there is no one to take over, and a process that is merely suspended is waited for.
    """
    if not (delivery.lease and keeper):
        return False
    machine, pid, excused = keeper
    state = _state_of(pid) if machine == presence.this_machine() else "alive"
    is_last = delivery.attempts >= tx.rules.attempts
    if state == "dead" or (excused and not (state == "suspended" and is_last)):
        return False
    tx.rows("keepers.excuse", **_where(delivery))
    deliveries.renew(tx, delivery, delivery.lease)
    return True


def hold_on(tx: Transaction, in_hand: Iterable[str]) -> None:
    """Renew those of a reader's claims that have lapsed, before it is given its own work again."""
    for claim in in_hand:
        with contextlib.suppress(StaleClaim, NotFound):
            if (delivery := claim_lookup.find(tx, claim)).state == "unread":
                claims.prolong(tx, delivery)


def _where(delivery: DeliveryRow) -> dict[str, object]:
    return {"agent": delivery.agent, "message": delivery.message, "token": delivery.token}


def keepers_of(tx: Transaction, copies: Iterable[DeliveryRow]) -> dict[CopyKey, Row]:
    """The machine and process that renew each claim, and whether they have been excused."""
    rows = tx.rows_for("keepers.of", (copy.key for copy in copies if copy.token))
    return {row[:2]: row[2:] for row in rows}


def _state_of(pid: int) -> Literal["alive", "suspended", "dead"]:
    import psutil

    try:
        status = psutil.Process(pid).status()
    except psutil.NoSuchProcess:
        return "dead"
    except psutil.AccessDenied:
        return "alive"
    if status == psutil.STATUS_ZOMBIE:
        return "dead"
    return "suspended" if status == psutil.STATUS_STOPPED else "alive"
