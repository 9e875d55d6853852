"""Threads as a person reads them: the latest first, and one of them with all that surrounds it."""

from __future__ import annotations

from agentpost.office.engine.operation import operation
from agentpost.office.engine.transaction import Transaction
from agentpost.office.mail import status, threads
from agentpost.office.reports import windows
from agentpost.office.reports.receipts import Receipt, receipt
from agentpost.office.rules import turns
from agentpost.office.values import ids, validation
from agentpost.office.values.model import Kind, Message, StatusName, Thread
from agentpost.value import Value

MOST_COUNTED = 100
"""A longer thread is listed as having this many messages."""

_STEPS = 12


class Heading(Value):
    """A thread in a list. Its `first` and `last` messages are in brief.

    The `receipt` is that of the copy which gives the thread its `status`, if it has any.
    """

    first: Message
    last: Message
    count: int
    status: StatusName
    closed: bool
    muted: bool
    receipt: Receipt | None = None


class Headings(Value):
    """A page of threads. The next is `before` `older`; if `partial`, the window ended this one."""

    threads: tuple[Heading, ...]
    older: str | None
    partial: bool


class Line(Value):
    """A message in its thread. `turn` is 0 for one that uses none."""

    message: Message
    receipts: tuple[Receipt, ...]
    turn: int


class Transcript(Value):
    """A stretch of a thread, oldest first, with the messages that led to it and that it led to.

    `earlier` and `later` are messages to ask for, to get the stretches on either side.
    """

    thread: Thread
    lines: tuple[Line, ...]
    earlier: str | None
    later: str | None
    causes: tuple[Message, ...]
    effects: tuple[Message, ...]
    more_effects: bool


@operation("read", access="agent")
def latest_threads(
    tx: Transaction,
    agent: str | None = None,
    kind: Kind | None = None,
    before: str | None = None,
    limit: int = 30,
) -> Headings:
    """The threads that were active last. Notices are listed only for the `agent` postmaster."""
    validation.count(limit, "The limit")
    if kind is not None:
        validation.kind(kind)
    if agent is not None:
        agent = tx.name_of(agent)
    end = ids.parse(before) if before else ids.END
    (floor,) = tx.one("windows.message_floor", before=end, window=windows.WINDOW) or (0,)
    wanted = {"agent": agent, "kind": kind, "reader": tx.reader, "before": end}
    found: list[Heading] = []
    for thread, newest in tx.rows("windows.threads", floor=floor, **wanted):
        if before and tx.one("windows.listed_earlier", thread=thread, **wanted):
            continue
        if len(found) == limit:
            return Headings(threads=tuple(found), older=ids.show(newest + 1), partial=False)
        found.append(_heading(tx, thread))
    older = ids.show(floor + 1) if floor else None
    return Headings(threads=tuple(found), older=older, partial=bool(floor))


@operation("read", access="agent")
def transcript(tx: Transaction, id: str, limit: int = 25) -> Transcript:
    """The end of a thread; or, if `id` is a reply far from the end, the stretch up to it."""
    validation.count(limit, "The limit", 500)
    asked = tx.message(id)
    thread = threads.thread(tx, id, limit=1)
    opening, place = thread.messages[0], {"thread": asked.thread, "reader": tx.reader}
    following = tx.rows("windows.later_replies", after=asked.id, limit=limit, **place)
    at_end = asked.id == asked.thread or len(following) < limit
    shown = _newest(tx, asked.thread, ids.END if at_end else asked.id + 1, limit + 1)
    earlier = None
    if len(shown) > limit and shown[-1] != asked.thread:
        earlier = ids.show(shown.pop())
    effects = tx.rows(
        "windows.effects",
        chain=tx.message(opening.id).chain,
        window=windows.OPEN_WINDOW,
        limit=_STEPS + 1,
        **place,
    )
    return Transcript(
        thread=thread,
        lines=tuple(_line(tx, number) for number in reversed(shown)),
        earlier=earlier,
        later=None if at_end else ids.show(following[-1][0]),
        causes=threads.trace(tx, opening.id, _STEPS + 1)[:-1],
        effects=tuple(map(windows.brief_of, effects[:_STEPS])),
        more_effects=len(effects) > _STEPS,
    )


def _newest(tx: Transaction, thread: int, before: int, limit: int) -> list[int]:
    """The ids that the caller may read in a thread, newest first."""
    rows = tx.rows("windows.replies", thread=thread, before=before, reader=tx.reader, limit=limit)
    found = [number for (number,) in rows]
    if len(found) < limit and tx.find_message(thread, tx.reader):
        found.append(thread)
    return found


def _heading(tx: Transaction, thread: int) -> Heading:
    numbers = _newest(tx, thread, ids.END, MOST_COUNTED)
    opener = thread if numbers[-1] == thread or tx.find_message(thread, tx.reader) else numbers[-1]
    first, last = windows.brief(tx, opener), windows.brief(tx, numbers[0])
    # After an answer, a note or a marker, what counts is how the request stands.
    telling = last.id if last.purpose == "message" else last.reply_to or last.id
    if not tx.find_message(ids.parse(telling), tx.reader):
        telling = last.id
    row, told = turns.thread_row(tx, thread), tx.message(telling)
    stands = status.status(tx, telling)
    whose = next((d.recipient for d in stands.deliveries if d.status == stands.status), "")
    copy = tx.delivery(told.id, whose)
    return Heading(
        first=first,
        last=last,
        count=len(numbers),
        status=stands.status,
        receipt=receipt(tx, copy, told.deadline) if copy else None,
        closed=row.closed_at is not None,
        muted=row.muted_at is not None,
    )


def _line(tx: Transaction, number: int) -> Line:
    row = tx.message(number)
    copies = tx.deliveries("deliveries.of", message=number)
    copies = [copy for copy in copies if tx.reader in (None, row.sender, copy.agent)]
    return Line(
        message=row.message(),
        receipts=tuple(receipt(tx, copy, row.deadline) for copy in copies),
        turn=max((copy.turn for copy in copies), default=0),
    )
