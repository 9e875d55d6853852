"""A request's tree as a person reads it: indented, in brief, and with what each part has cost."""

from __future__ import annotations

from agentpost.office.engine.operation import operation
from agentpost.office.engine.transaction import Transaction
from agentpost.office.reports import tree, windows
from agentpost.office.reports.receipts import Entry, receipt
from agentpost.office.usage.cost import Cost, request_cost
from agentpost.office.values import ids
from agentpost.value import Value


class Branch(Entry):
    """A copy of a request, `depth` below the first. It `waits_for` these agents' answers.

    The first copy of each request has what it has `spent` with all its subtasks.
    """

    depth: int = 0
    waits_for: tuple[str, ...] = ()
    spent: Cost | None = None


class Outline(Value):
    """Every request before its subtasks. There may be `more`."""

    branches: tuple[Branch, ...]
    more: bool


@operation("read", access="agent")
def outline(tx: Transaction, id: str, limit: int = 200) -> Outline:
    """The whole tree of which this message is a part."""
    found = tree.task_tree(tx, id, limit=limit)
    depths: dict[str | None, int] = {}
    branches = []
    for task in found.tasks[:limit]:
        message, number = task.message, ids.parse(task.message.id)
        (copy,) = tx.deliveries("deliveries.get", message=number, agent=task.delivery.recipient)
        is_first = message.id not in depths
        depths[message.id] = depths.get(message.parent, -1) + 1
        if is_first or not copy.for_any:
            branches.append(
                Branch(
                    message=windows.brief(tx, number),
                    delivery=receipt(tx, copy, tx.message(number).deadline),
                    progress=task.progress[:400] if copy.is_open else "",
                    depth=depths[message.id],
                    waits_for=_owing(tx, task.delivery.waiting_for),
                    spent=request_cost(tx, message.id) if is_first else None,
                )
            )
    return Outline(branches=tuple(branches), more=found.more or len(found.tasks) > limit)


def _owing(tx: Transaction, requests: tuple[str, ...]) -> tuple[str, ...]:
    """Who has yet to end these requests, of those that the caller may read."""
    names = {
        copy.agent
        for number in map(ids.parse, requests)
        if (request := tx.find_message(number, tx.reader)) and request.expects_reply
        for copy in tx.deliveries("deliveries.of", message=number)
        if copy.is_pending and tx.reader in (None, request.sender, copy.agent)
    }
    return tuple(sorted(names))
