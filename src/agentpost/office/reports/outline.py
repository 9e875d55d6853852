"""A request's tree as a person reads it: indented, in brief, and with what each part has cost."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import CopyKey, DeliveryRow, MessageRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.reports import receipts, requests, threads, tree, windows
from agentpost.office.reports.receipts import Entry, Waits
from agentpost.office.reports.requests import Request
from agentpost.office.tasks import subtasks, waiting
from agentpost.office.usage.cost import Cost, figures
from agentpost.office.values import ids, validation
from agentpost.value import Value

MOST_PARTS = 5000
_MOST_QUESTIONS = 10

Filter = Literal["all", "open", "stuck", "failed"]


class Part(Entry):
    """A copy of a request, `depth` below the top of its tree. It is `started` once it was claimed.

    What its recipient has `spent` on it includes the subtasks that it has handed on.
    """

    depth: int = 0
    started: bool = False
    spent: Cost | None = None


class Outline(Value):
    """One `request`, and a page of the `parts` of the tree that it lies in.

    `counts` says how many parts pass each filter. If `partial`, the tree is larger than that. The
    `questions` are what the parts have asked the request's sender outside its thread, and the
    answers. `latest` is the newest request that the person has made in this thread.
    """

    request: Request | None = None
    parts: tuple[Part, ...] = ()
    counts: dict[str, int]
    partial: bool = False
    questions: tuple[threads.Line, ...] = ()
    latest: Request | None = None


@operation("read", access="agent")
def outline(
    tx: Transaction,
    id: str,
    person: str | None = None,
    only: Filter = "all",
    limit: int = 50,
    skip: int = 0,
    beside: tuple[str, ...] = (),
) -> Outline:
    """Outline the request that this message is, answers or adds to. Other mail has none.

    The questions of the requests `beside` it, which are shown in its thread, are given too.
    """
    validation.count(len(beside), "The number of requests", least=0)
    validation.count(limit, "The limit")
    validation.count(skip, "The offset", MOST_PARTS, least=0)
    message = tx.message(id)
    asked, latest = _request_of(tx, message), _latest_in_thread(tx, message.thread, person)
    if asked is None:
        return Outline(counts={}, latest=_summary(tx, latest))
    top = tree.topmost(tx, asked).id
    rows = tx.rows("requests.tree", top=top, reader=tx.reader, limit=MOST_PARTS)
    kinds = {message: kind for _, kind, message, *_ in rows}
    turns = {message for purpose, _, message, *_ in rows if purpose == "turn"}
    depths = dict(_depth_first([DeliveryRow._make(row[2:]) for row in rows], top, turns))
    waits = waiting.reasons(tx, depths)
    is_partial = len(rows) == MOST_PARTS
    request = _summary(tx, asked.id, None if is_partial else waits)
    passing = {
        "all": list(depths),
        "open": [copy for copy in depths if copy.is_pending],
        "stuck": [copy for copy in depths if copy.key in waits and waits[copy.key].stuck],
        "failed": [copy for copy in depths if receipts.ended_badly(copy, kinds[copy.message])],
    }
    shown = passing.get(only, [])[skip : skip + limit]
    spent = _costs(tx, shown)
    return Outline(
        request=request,
        parts=tuple(
            Part(
                **vars(entry),
                depth=depths[copy] if only == "all" else 0,
                started=copy.claims > 0,
                spent=spent.get(copy.key),
            )
            for copy, entry in zip(shown, windows.entries(tx, shown, waits), strict=True)
        ),
        counts={name: len(found) for name, found in passing.items()},
        partial=is_partial,
        questions=_questions(tx, asked, beside),
        latest=request if latest == asked.id else _summary(tx, latest),
    )


def _costs(tx: Transaction, copies: list[DeliveryRow]) -> dict[CopyKey, Cost]:
    """Mail for any one recipient is shown once, so that copy has the cost of them all."""
    shared = {copy.message: copy.key for copy in copies if copy.for_any}
    own = {copy.message for copy in copies if not copy.for_any}
    rows = tx.rows("requests.spent_by_recipient", ids=own, agent=tx.reader)
    spent = {(id, agent): Cost(**figures(tx, sums)) for id, agent, *sums in rows}
    return spent | {shared[id]: cost for id, cost in requests.costs(tx, set(shared)).items()}


def _summary(tx: Transaction, request: int | None, waits: Waits | None = None) -> Request | None:
    return next(iter(requests.summaries(tx, [request], waits)), None) if request else None


def _latest_in_thread(tx: Transaction, thread: int, sender: str | None) -> int | None:
    if sender is None:
        return None
    where = {"thread": thread, "sender": tx.name_of(sender), "reader": tx.reader}
    row = tx.one("requests.latest_in_thread", **where, window=windows.OPEN_WINDOW)
    return row[0] if row else None


def _request_of(tx: Transaction, message: MessageRow) -> MessageRow | None:
    """Go from a reply, a note, a notice or a speech to the request behind it."""
    if message.purpose == "approval":
        return None
    for number in (message.id, message.reply_to, message.thread):
        found = tx.find_message(number, tx.reader) if number else None
        if found and found.purpose == "message" and subtasks.is_request(tx, found):
            return found
    if message.purpose == "notice" and message.cause:
        about = tx.find_message(message.cause, tx.reader)
        return about if about and subtasks.is_request(tx, about) else None
    return None


def _depth_first(
    copies: list[DeliveryRow], top: int, turns: set[int]
) -> Iterator[tuple[DeliveryRow, int]]:
    """Yield each copy with its depth, before its parts.

    What was said in a discussion is in its conversation, so the turns that went well are left out.
    """
    kept = sorted(receipts.one_for_any(copies))
    keys, first = {copy.key for copy in kept}, {copy.message: copy.key for copy in reversed(kept)}
    parts: dict[CopyKey | None, list[DeliveryRow]] = defaultdict(list)
    for copy in kept:
        above = (copy.parent or 0, copy.asker or "")
        # If another recipient has taken the request over, its parts hang below that one.
        parts[above if above in keys else first.get(above[0])].append(copy)
    unvisited = [(copy, 0) for copy in reversed(kept) if copy.message == top]
    while unvisited:
        copy, depth = unvisited.pop()
        below = parts.get(copy.key, [])
        went_well = copy.state == "done" and not copy.is_called_off
        if below or not (went_well and copy.message in turns):
            yield copy, depth
        unvisited += ((part, depth + 1) for part in reversed(below))


def _questions(
    tx: Transaction, request: MessageRow, beside: tuple[str, ...]
) -> tuple[threads.Line, ...]:
    roots = {request.id, *map(ids.parse, beside)}
    asked = tx.rows(
        "requests.questions_below", ids=roots, sender=request.sender, limit=_MOST_QUESTIONS
    )
    numbers = sorted(id for pair in asked for id in pair if id)
    readable = filter(None, (tx.find_message(id, tx.reader) for id in numbers))
    return threads.lines(tx, [m.id for m in readable if m.thread != request.thread], request.sender)
