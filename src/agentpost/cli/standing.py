"""How each recipient's copy of a message stands, in words."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from agentpost.cli import output, views
from agentpost.office.values.model import Delivery, Mail, Status

Copies = Mapping[str, Sequence[Mail]]
"""The copies of each request that are known, by its id."""


def by_id(tasks: Iterable[Mail]) -> Copies:
    """Gather each request's copies. Of one that is given twice, the last counts."""
    found: dict[str, dict[str, Mail]] = defaultdict(dict)
    for task in tasks:
        found[task.message.id][task.delivery.recipient] = task
    return {id: list(copies.values()) for id, copies in found.items()}


def is_open(copy: Delivery) -> bool:
    """Whether it has yet to end."""
    return copy.state in ("unread", "in_progress", "held")


def facts(copy: Delivery, known: Copies) -> list[str]:
    """What there is to say besides its status. `known` turns the awaited ids into names."""
    found = ["deferred"] if copy.deferred else []
    if copy.state == "in_progress" and not copy.deferred:
        found.append(f"in hand {output.since(copy.changed_at)}")
    found += _waits(copy, known)
    if copy.answer:
        guess = " (a guess)" if copy.guessed else ""
        found.append(f"answer {copy.answer}{guess}")
    if copy.attempts > 1 or (copy.attempts and copy.reason):
        found.append(output.count(copy.attempts, "attempt"))
    if copy.code == "no_result":
        found.append("no result")
    if copy.reason:
        found.append(output.line(copy.reason[-200:]))
    return found


def _waits(copy: Delivery, known: Copies) -> list[str]:
    awaited: list[str] = []
    ended: list[str] = []
    for id in copy.waiting_for:
        busy = [task.delivery for task in known.get(id, ()) if is_open(task.delivery)]
        if busy:
            joint = " or " if busy[0].any else " and "
            awaited.append(f"{views.some([each.recipient for each in busy], joint)} ({id})")
        else:
            (ended if id in known else awaited).append(id)
    found = [f"waiting for {views.some(awaited)}"] if awaited else []
    if ended:
        found.append(f"has yet to deal with what came of {views.some(ended)}")
    return found


def status(found: Status, known: Copies | None = None) -> str:
    """A message's status, and a line for each recipient."""
    rows = [
        (
            each.recipient,
            each.status,
            output.ago(each.changed_at),
            "; ".join(facts(each, known or {})),
        )
        for each in found.deliveries
    ]
    lines = [f"{found.id}: {found.status}", output.table(rows, indent="  ")]
    states = {each.state for each in found.deliveries}
    if "held" in states:
        lines.append(f"A person can deliver it: agentpost release {found.id}")
    is_gone = all(each.code == "terminal_closed" for each in found.deliveries)
    if states & {"dead", "expired"} and not is_gone:
        lines.append(f"To try again: agentpost retry {found.id}")
    return "\n".join(lines)
