"""Deletes old, finished mail. Usage stays, and so does each message's id, for imports to skip.

A thread goes whole or stays whole, so its turns stay counted. So does a family, which is the
threads of a request and of all its subtasks. Else its cost would shrink, and an open subtask would
lose its way back.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from agentpost.office.admin import records
from agentpost.office.agents import quota
from agentpost.office.engine.operation import operation
from agentpost.office.engine.transaction import Transaction
from agentpost.office.values import ids, validation
from agentpost.office.values.units import milliseconds, say_duration
from agentpost.value import Value, replace

_WINDOW = 200
_KEYS = 2000
_CLIENT_KEY = re.compile("retry:[0-9a-f]{24}")
"""What a client makes up so that it can try again. A user's own key may begin in the same way."""
_A_DAY = 86_400_000

_OF_MESSAGES = (
    "pruning.attachments",
    "pruning.deliveries",
    "pruning.sent_events",
    "pruning.events",
    "search.remove",
)


class Pruning(Value):
    """Says how many `messages` and `threads` are deleted, with `seen` of `total` old ones checked.

    What is left to look at lies between the messages `after` and `last`.
    """

    messages: int = 0
    threads: int = 0
    seen: int = 0
    total: int = 0
    after: str | None = None
    last: str | None = None
    finished: bool = False


class _Member(NamedTuple):
    """A message of a family."""

    id: int
    thread: int
    chain: int
    thread_of_parent: int | None
    is_needed: int


@operation("read", access="operator")
def plan_pruning(tx: Transaction, older_than: float) -> Pruning:
    """Count the old mail, and return the position from which `prune_mail` starts."""
    ((total, last),) = tx.rows("pruning.old", cutoff=tx.now - milliseconds(older_than))
    return Pruning(total=total, last=ids.show(last or 0))


@operation("write", access="operator")
def prune_mail(
    tx: Transaction, older_than: float, so_far: Pruning, dry_run: bool = False
) -> Pruning:
    """Prune a little of the old mail, so that no sender waits long. Repeat until `finished`."""
    cutoff, after = tx.now - milliseconds(older_than), ids.parse(so_far.after or ids.show(0))
    end = ids.parse(so_far.last) if so_far.last else ids.END
    ((size, old, last),) = tx.rows(
        "pruning.window", after=after, last=end, cutoff=cutoff, limit=_WINDOW
    )
    deleted = _finished(tx, after, last or 0, cutoff)
    now = replace(
        so_far,
        messages=so_far.messages + len(deleted),
        threads=so_far.threads + len({each.thread for each in deleted}),
        seen=so_far.seen + old,
        after=ids.show(last or after),
        finished=size < _WINDOW,
    )
    if not dry_run:
        _delete(tx, deleted, now, older_than)
    return now


@operation("write", access="operator")
def prune_keys(
    tx: Transaction, older_than: float, after: tuple[str, ...] = ()
) -> tuple[str, ...] | None:
    """Delete a page of old idempotency keys that no user gave. Returns where to go on."""
    cutoff = tx.now - max(milliseconds(older_than), _A_DAY)  # A younger one may yet be retried.
    sender, key = (validation.text(part, "The key", 600) for part in (*after, "", "")[:2])
    page = tx.rows("pruning.keys", sender=sender, key=key, cutoff=cutoff, limit=_KEYS)
    for sender, key, is_old, is_ours_for_pruned_mail in page:
        if (is_old and _CLIENT_KEY.fullmatch(key)) or (
            is_ours_for_pruned_mail and key.startswith("deferred:")
        ):
            tx.rows("pruning.key", sender=sender, key=key)
    return page[-1][:2] if len(page) == _KEYS else None


@operation("synced", access="operator")
def erase_pruned(tx: Transaction) -> None:
    """Remove what has been pruned from the store's own files too."""
    tx.session.erase_after_commit()


def _finished(tx: Transaction, after: int, last: int, cutoff: int) -> list[_Member]:
    """The messages of the families that begin between two ids, and have nothing to keep them."""
    found = tx.rows("pruning.candidates", after=after, last=last, cutoff=cutoff)
    if not found:
        return []
    lists = tx.rows("pruning.followed", cutoff=cutoff)
    followed = {int(id) for (follows,) in lists for id in follows.split()}
    return [
        member
        for family in _families(_members(tx, {thread for (thread,) in found}, cutoff))
        if all(
            each.id > after and not each.is_needed and each.id not in followed for each in family
        )
        for member in family
    ]


def _members(tx: Transaction, threads: set[int], cutoff: int) -> list[_Member]:
    """The messages of these threads, and of all that are tied to them as parents or subtasks."""
    members: list[_Member] = []
    seen: set[int] = set()
    while threads:
        seen |= threads
        rows = tx.rows("pruning.members", threads=threads, cutoff=cutoff)
        found = [_Member._make(row) for row in rows]
        below = tx.rows("pruning.threads_of_subtasks", messages=[each.id for each in found])
        above = {each.thread_of_parent for each in found if each.thread_of_parent}
        threads = (above | {thread for (thread,) in below}) - seen
        members += found
    return members


def _families(members: list[_Member]) -> Iterator[list[_Member]]:
    """Group messages by the family of their thread."""
    in_thread: dict[int, list[_Member]] = defaultdict(list)
    tied_to: dict[int, set[int]] = defaultdict(set)
    for each in members:
        in_thread[each.thread].append(each)
        if each.thread_of_parent:
            tied_to[each.thread].add(each.thread_of_parent)
            tied_to[each.thread_of_parent].add(each.thread)
    while in_thread:
        thread, family = in_thread.popitem()
        unvisited = tied_to[thread]
        while unvisited:
            if (thread := unvisited.pop()) in in_thread:
                family += in_thread.pop(thread)
                unvisited |= tied_to[thread]
        yield family


def _delete(tx: Transaction, deleted: list[_Member], now: Pruning, older_than: float) -> None:
    messages = [each.id for each in deleted]
    tx.rows("pruning.remember", messages=messages, now=tx.now)
    for query in _OF_MESSAGES:
        tx.rows(query, messages=messages)
    for table in records.tables(backup=True):
        table.prune(tx, messages)
    tx.rows("pruning.chains", chains={each.chain for each in deleted})
    if now.finished:
        cutoff = tx.now - milliseconds(older_than)
        quota.after_pruning(tx, cutoff)
        for table in records.tables(backup=True):
            table.after_pruning(tx, cutoff)
    # New ids follow the newest event. If that has just gone, another must take its place.
    if (now.finished and now.messages) or tx.rows("importing.newest_event") != [(tx.last_id,)]:
        detail = f"{now.messages:,} messages older than {say_duration(older_than)}"
        tx.record("pruned", None, None, detail)
