"""Threads as a person reads them: the latest first, and one of them with all that surrounds it."""

from __future__ import annotations

from agentpost.office.approvals import denials
from agentpost.office.engine.operation import operation
from agentpost.office.engine.transaction import Transaction
from agentpost.office.limits import thread_limits
from agentpost.office.mail import status, threads
from agentpost.office.reports import windows
from agentpost.office.reports.receipts import Receipt, receipts
from agentpost.office.values import ids, validation
from agentpost.office.values.model import Denial, Kind, Message, StatusName, Thread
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
    """A message in its thread, with the calls `denied` for it. `turn` is 0 if it uses none."""

    message: Message
    receipts: tuple[Receipt, ...]
    turn: int
    denied: tuple[Denial, ...] = ()


class Transcript(Value):
    """A stretch of a thread, oldest first, with the messages that led to it and that it led to.

    `earlier` is the message before it, and `later` the one after. The answers that are `owed` in
    the thread are delivered even if it is closed or muted.
    """

    thread: Thread
    lines: tuple[Line, ...]
    earlier: str | None
    later: str | None
    causes: tuple[Message, ...]
    effects: tuple[Message, ...]
    more_effects: bool
    newest: str
    owed: windows.MailList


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
def transcript(tx: Transaction, id: str, limit: int = 25, onward: bool = False) -> Transcript:
    """A stretch that has this message: from it `onward`, as always for the first of a thread.

    Otherwise it is the end of the thread, or the stretch up to a message that is far from the end.
    """
    validation.count(limit, "The limit", 500)
    asked = tx.message(id)
    thread = threads.thread(tx, id, limit=1)
    opening, place = thread.messages[0], {"thread": asked.thread, "reader": tx.reader}
    rows = tx.rows("windows.later_replies", after=asked.id, limit=limit, **place)
    following = [number for (number,) in rows]
    if onward or asked.id == asked.thread:
        shown, after = [asked.id, *following[: limit - 1]], following[limit - 1 :]
    else:
        after = following if len(following) == limit else []
        shown = _newest(tx, asked.thread, asked.id + 1 if after else ids.END, limit)[::-1]
    before = _newest(tx, asked.thread, shown[0], 2) if shown[0] != asked.thread else []
    if before == [asked.thread] and not onward:  # It would be alone on its page.
        shown, before = before + shown, []
    unfinished, _ = windows.copies(tx, "windows.unfinished_in_thread", thread=asked.thread)
    owed = [c for c in sorted(unfinished) if c.state != "held" and c.kind != "collaborate"]
    effects = tx.rows(
        "windows.effects",
        chain=tx.message(opening.id).chain,
        window=windows.OPEN_WINDOW,
        limit=_STEPS + 1,
        **place,
    )
    return Transcript(
        thread=thread,
        lines=tuple(_line(tx, number) for number in shown),
        earlier=ids.show(before[0]) if before else None,
        later=ids.show(after[0]) if after else None,
        causes=threads.trace(tx, opening.id, _STEPS + 1)[:-1],
        effects=tuple(map(windows.brief_of, effects[:_STEPS])),
        more_effects=len(effects) > _STEPS,
        newest=ids.show(_newest(tx, asked.thread, ids.END, 1)[0]),
        owed=windows.mail_list(tx, windows.distinct(owed), False, 3),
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
    row, told = thread_limits.thread_row(tx, thread), tx.message(telling)
    stands = status.status(tx, telling)
    whose = next((d.recipient for d in stands.deliveries if d.status == stands.status), "")
    copy = tx.delivery(told.id, whose)
    return Heading(
        first=first,
        last=last,
        count=len(numbers),
        status=stands.status,
        receipt=receipts(tx, [copy])[0] if copy else None,
        closed=row.closed_at is not None,
        muted=row.muted_at is not None,
    )


def _line(tx: Transaction, number: int) -> Line:
    row = tx.message(number)
    copies = [copy for copy in tx.copies(number) if tx.reader in (None, row.sender, copy.agent)]
    return Line(
        message=row.message(),
        receipts=tuple(receipts(tx, copies)),
        denied=denials.of_result(tx, row),
        turn=max((copy.turn for copy in copies), default=0),
    )
