"""Deletes old, finished mail. A thread goes whole or stays whole, so its turns stay counted."""

from __future__ import annotations

from agentpost.office.engine.operation import operation
from agentpost.office.engine.transaction import Transaction
from agentpost.office.values import ids, validation
from agentpost.office.values.units import milliseconds, say_duration
from agentpost.value import Value, replace

_WINDOW = 200
_KEYS = 2000
_RETRY = "retry:"
_A_DAY = 86_400_000
_AHEAD = 60_000
"""How far an id may be ahead of its message's time, as after the clock was set back."""

_OF_A_MESSAGE = (
    "pruning.messages",
    "pruning.attachments",
    "pruning.deliveries",
    "pruning.sent_event",
    "pruning.events",
    "pruning.tracked",
    "pruning.a2a_requests",
    "pruning.threads",
    "search.remove",
)


class Pruning(Value):
    """How many `messages` and `threads` have gone, with `seen` of `total` old ones looked at."""

    messages: int = 0
    threads: int = 0
    seen: int = 0
    total: int = 0
    after: str | None = None
    finished: bool = False


@operation("read", access="operator")
def plan_pruning(tx: Transaction, older_than: float) -> Pruning:
    """The start of a pruning, for `prune_mail` to go on from."""
    end = ids.earliest(tx.now - milliseconds(older_than) + _AHEAD)
    ((total,),) = tx.rows("pruning.count", end=end)
    return Pruning(total=total)


@operation("write", access="operator")
def prune_mail(
    tx: Transaction, older_than: float, so_far: Pruning, dry_run: bool = False
) -> Pruning:
    """Take one short step, so that no sender waits long. Repeat it until it has `finished`."""
    cutoff, after = tx.now - milliseconds(older_than), ids.parse(so_far.after or ids.show(0))
    end = ids.earliest(cutoff + _AHEAD)
    ((seen, last),) = tx.rows("pruning.window", after=after, end=end, limit=_WINDOW)
    doomed: list[tuple[int, int]] = []
    threads = 0
    for id, chain, replies in tx.rows(
        "pruning.finished", after=after, last=last or 0, cutoff=cutoff
    ):
        rest = tx.rows("pruning.rest", thread=id, cutoff=cutoff) if replies else []
        if not any(keeps for _, _, keeps in rest):
            doomed += [(id, chain), *(row[:2] for row in rest)]
            threads += 1
    now = replace(
        so_far,
        messages=so_far.messages + len(doomed),
        threads=so_far.threads + threads,
        seen=so_far.seen + seen,
        after=ids.show(last or after),
        finished=seen < _WINDOW,
    )
    if not dry_run:
        _delete(tx, doomed, now, older_than)
    return now


def _delete(
    tx: Transaction, doomed: list[tuple[int, int]], now: Pruning, older_than: float
) -> None:
    for query in _OF_A_MESSAGE:
        tx.session.run_many(query, ({"message": id} for id, _ in doomed))
    tx.session.run_many("pruning.chains", ({"chain": each} for each in {c for _, c in doomed}))
    if now.finished:
        tx.rows("pruning.conversations")
    # New ids follow the newest event. If that has just gone, another must take its place.
    if (now.finished and now.messages) or tx.rows("pruning.newest_event") != [(tx.last_id,)]:
        detail = f"{now.messages:,} messages older than {say_duration(older_than)}"
        tx.record("pruned", None, None, detail)


@operation("write", access="operator")
def prune_retry_keys(
    tx: Transaction, older_than: float, agent: str, after: str | None = None
) -> str | None:
    """Delete some of the old keys that an agent's HTTP client made. Returns where to go on."""
    cutoff = tx.now - max(milliseconds(older_than), _A_DAY)  # A younger one may yet be retried.
    sender, after = tx.agent(agent).name, max(validation.text(after or "", "The key", 600), _RETRY)
    page = tx.rows("pruning.retry_keys", sender=sender, after=after, cutoff=cutoff, limit=_KEYS)
    tx.session.run_many(
        "pruning.keys", ({"sender": sender, "key": key} for key, old in page if old)
    )
    return str(page[-1][0]) if len(page) == _KEYS else None
