"""Deletes old, finished mail. Usage stays.

A thread goes whole or stays whole, so its turns stay counted. So do the threads of a request and
its subtasks, or its cost would shrink and an open subtask would lose its way back.
"""

from __future__ import annotations

import re

from agentpost.office.admin import records
from agentpost.office.agents import quota
from agentpost.office.engine.operation import operation
from agentpost.office.engine.transaction import Transaction
from agentpost.office.values import ids, validation
from agentpost.office.values.units import milliseconds, say_duration
from agentpost.store.interface import Row
from agentpost.value import Value, replace

_WINDOW = 200
_KEYS = 2000
_RETRY = "retry:"
_CLIENT_KEY = re.compile(_RETRY + "[0-9a-f]{24}")
"""What a client makes up so that it can try again. A user's own key may begin in the same way."""
_A_DAY = 86_400_000

_OF_A_MESSAGE = (
    "pruning.attachments",
    "pruning.deliveries",
    "pruning.sent_event",
    "pruning.events",
    "search.remove",
)


class Pruning(Value):
    """How many `messages` and `threads` have gone, with `seen` of `total` old ones looked at.

    What is left to look at lies between the messages `after` and `last`.
    """

    messages: int = 0
    threads: int = 0
    seen: int = 0
    total: int = 0
    after: str | None = None
    last: str | None = None
    finished: bool = False


@operation("read", access="operator")
def plan_pruning(tx: Transaction, older_than: float) -> Pruning:
    """The start of a pruning, for `prune_mail` to go on from."""
    ((total, last),) = tx.rows("pruning.old", cutoff=tx.now - milliseconds(older_than))
    return Pruning(total=total, last=ids.show(last or 0))


@operation("write", access="operator")
def prune_mail(
    tx: Transaction, older_than: float, so_far: Pruning, dry_run: bool = False
) -> Pruning:
    """Take one short step, so that no sender waits long. Repeat it until it has `finished`."""
    cutoff, after = tx.now - milliseconds(older_than), ids.parse(so_far.after or ids.show(0))
    end = ids.parse(so_far.last) if so_far.last else ids.END
    ((size, old, last),) = tx.rows(
        "pruning.window", after=after, last=end, cutoff=cutoff, limit=_WINDOW
    )
    families = _Families(tx, cutoff)

    def to_delete(thread: Row) -> list[Row]:
        id, chain, is_request, replies = thread
        if (is_request or replies) and families.is_kept(id):
            return []
        return [(id, chain), *(tx.rows("pruning.rest", thread=id) if replies else ())]

    finished = tx.rows("pruning.finished", after=after, last=last or 0, cutoff=cutoff)
    tx.session.read_ahead(finished, to_delete)
    threads = list(filter(None, map(to_delete, finished)))
    deleted = [message for thread in threads for message in thread]
    now = replace(
        so_far,
        messages=so_far.messages + len(deleted),
        threads=so_far.threads + len(threads),
        seen=so_far.seen + old,
        after=ids.show(last or after),
        finished=size < _WINDOW,
    )
    if not dry_run:
        _delete(tx, deleted, now, older_than)
    return now


class _Families:
    """Which threads must stay, for their own mail or for that of one that is tied to them."""

    def __init__(self, tx: Transaction, cutoff: int) -> None:
        self._tx, self._cutoff = tx, cutoff
        self._kept: dict[int, bool] = {}
        lists = tx.rows("pruning.followed", cutoff=cutoff)
        followed = {int(id) for (follows,) in lists for id in follows.split()}
        tx.session.read_ahead(followed, tx.find_outline)
        for request in filter(None, map(tx.find_outline, followed)):
            self._kept[request.thread] = True

    def is_kept(self, thread: int) -> bool:
        tx, seen, unvisited, kept = self._tx, {thread}, [thread], False
        while unvisited and not kept:
            each = unvisited.pop()  # The newest, which is the likeliest to be needed.
            if each in self._kept:
                kept = self._kept[each]
            elif not (kept := self._is_needed(each)):
                tied = self._tied_to(each) - seen
                tx.session.read_ahead(tied, self._is_needed, self._tied_to)
                unvisited += sorted(tied)
                seen |= tied
        self._kept.update(dict.fromkeys(seen, kept))
        return kept

    def _is_needed(self, thread: int) -> bool:
        return bool(self._tx.one("pruning.needed", thread=thread, cutoff=self._cutoff))

    def _tied_to(self, thread: int) -> set[int]:
        return {other for (other,) in self._tx.rows("pruning.tied", thread=thread)}


def _delete(tx: Transaction, deleted: list[Row], now: Pruning, older_than: float) -> None:
    for query in _OF_A_MESSAGE:
        tx.session.run_many(query, ({"message": id} for id, _ in deleted))
    for table in records.tables():
        table.prune(tx, (id for id, _ in deleted))
    tx.session.run_many("pruning.chains", ({"chain": each} for each in {c for _, c in deleted}))
    if now.finished:
        cutoff = tx.now - milliseconds(older_than)
        quota.after_pruning(tx, cutoff)
        for table in records.tables():
            table.after_pruning(tx, cutoff)
    # New ids follow the newest event. If that has just gone, another must take its place.
    if (now.finished and now.messages) or tx.rows("importing.newest_event") != [(tx.last_id,)]:
        detail = f"{now.messages:,} messages older than {say_duration(older_than)}"
        tx.record("pruned", None, None, detail)


@operation("write", access="operator")
def prune_retry_keys(
    tx: Transaction, older_than: float, agent: str, after: str | None = None
) -> str | None:
    """Delete some of the old keys that an agent's client made up. Returns where to go on."""
    cutoff = tx.now - max(milliseconds(older_than), _A_DAY)  # A younger one may yet be retried.
    sender, after = tx.agent(agent).name, max(validation.text(after or "", "The key", 600), _RETRY)
    page = tx.rows("pruning.retry_keys", sender=sender, after=after, cutoff=cutoff, limit=_KEYS)
    keys = (key for key, old in page if old and _CLIENT_KEY.fullmatch(key))
    tx.session.run_many("pruning.keys", ({"sender": sender, "key": key} for key in keys))
    return str(page[-1][0]) if len(page) == _KEYS else None
