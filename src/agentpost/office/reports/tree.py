"""A request with its subtasks, to any depth."""

from __future__ import annotations

from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import DeliveryRow, MessageRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.mail import status
from agentpost.office.tasks import subtasks
from agentpost.office.values import ids, validation
from agentpost.office.values.model import ANSWERS, Mail
from agentpost.value import Value


class Tree(Value):
    """A request and its subtasks, with an item for each recipient. Parents come before their parts.

    - `more`: There are more items than the limit allowed.
    """

    tasks: tuple[Mail, ...]
    more: bool


@operation("read", access="agent")
def task_tree(tx: Transaction, id: str, whole: bool = True, limit: int = 200) -> Tree:
    """Return a request with all its subtasks, as far as the caller may read them.

    `id` may also be that of its answer. With `whole`, the tree begins at the topmost request.
    """
    validation.count(limit, "The limit")
    root = tx.message(id)
    if root.purpose in ANSWERS and not subtasks.is_request(tx, root):
        root = tx.find_message(root.reply_to or 0, tx.reader) or root
    if whole:
        root = topmost(tx, root)
    found: list[DeliveryRow] = []
    unvisited = [root.id] if subtasks.is_request(tx, root) else []
    parents = set(unvisited)
    while unvisited and len(found) < limit:
        request = unvisited.pop()
        found += (
            copy
            for copy in tx.copies(request)
            if copy.asker and tx.reader in (None, copy.asker, copy.agent) and not copy.stepped_aside
        )
        if request in parents:
            rows = tx.rows("tasks.children", parent=request, reader=tx.reader, limit=limit)
            children = [child for (child,) in rows]
            unvisited += reversed(children)
            parents |= _with_children(tx, children)
            tx.load_outlines(children)
            # One message to a large group may fill the page, so those are read one at a time.
            tx.load_all_copies(id for id in children if "," not in tx.outline(id).recipients)
    return Tree(tasks=status.as_mail(tx, found), more=bool(unvisited))


@operation("read", access="agent")
def with_subtasks(tx: Transaction, requests: tuple[str, ...]) -> tuple[str, ...]:
    """Return those of the requests that have a subtask which the caller may read."""
    validation.count(len(requests), "The number of requests", least=0)
    return tuple(map(ids.show, sorted(_with_children(tx, list(map(ids.parse, requests))))))


def _with_children(tx: Transaction, requests: list[int]) -> set[int]:
    rows = tx.rows("tasks.with_children", ids=requests, reader=tx.reader) if requests else []
    return {id for (id,) in rows}


def topmost(tx: Transaction, request: MessageRow) -> MessageRow:
    """Find the highest request of which this one is a part, as far as the caller may read."""
    while request.parent and request.parent < request.id:
        if not (parent := tx.find_message(request.parent, tx.reader)):
            break
        request = parent
    return request
