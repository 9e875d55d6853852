"""Threads as a person reads them: the latest first, and one of them with all that surrounds it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence

from agentpost.office.approvals import denials
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import DeliveryRow, MessageRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.limits import thread_limits
from agentpost.office.mail import threads
from agentpost.office.reports import windows
from agentpost.office.reports.receipts import Receipt, most_pressing, receipts, visible_copies
from agentpost.office.tasks import discussions, waiting
from agentpost.office.values import ids, validation
from agentpost.office.values.model import Denial, Kind, Message, Thread
from agentpost.value import Value

MOST_COUNTED = 100
"""A longer thread is listed as having this many messages."""

_STEPS = 12
_MESSAGES_A_THREAD = 30
_RECEIPTS = 5
_MOST_PRESSING_FIRST = ("held", "dead", "expired", "unread", "in_progress", "done", "cancelled")


class Heading(Value):
    """A thread in a list. Its `first` and `last` messages are in brief.

    The `receipt` says how the message `latest` stands: the last one, or the request it answers.
    """

    first: Message
    last: Message
    count: int
    closed: bool
    muted: bool
    latest: Message
    receipt: Receipt | None


class Headings(Value):
    """A page of threads. The next is `before` `older`; if `partial`, the window ended this one."""

    threads: tuple[Heading, ...]
    older: str | None
    partial: bool


class Line(Value):
    """A message in its thread, with the calls `denied` for it.

    `turn` is 0 if it uses none. What a speaker has said in a discussion has its `round`. Of its
    `copies`, only the few that most need a look have `receipts`.
    """

    message: Message
    receipts: tuple[Receipt, ...]
    copies: int
    turn: int
    round: int = 0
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
    wanted = {"agent": agent, "kind": kind, "reader": tx.reader, "before": end}
    # Most often a small part of the window has enough threads.
    for window in (min(_MESSAGES_A_THREAD * limit, windows.WINDOW), windows.WINDOW):
        (floor,) = tx.one("windows.message_floor", before=end, window=window) or (0,)
        found: list[int] = []
        for thread, newest in tx.rows("windows.threads", floor=floor, **wanted):
            if before and tx.one("windows.listed_earlier", thread=thread, **wanted):
                continue
            if len(found) == limit:
                next_page = ids.show(newest + 1)
                return Headings(threads=_headings(tx, found), older=next_page, partial=False)
            found.append(thread)
        if not floor:
            break
    older = ids.show(floor + 1) if floor else None
    return Headings(threads=_headings(tx, found), older=older, partial=bool(floor))


@operation("read", access="agent")
def transcript(
    tx: Transaction,
    id: str,
    limit: int = 25,
    onward: bool = False,
    person: str | None = None,
    whole: str | None = None,
) -> Transcript:
    """A stretch that has this message: from it `onward`, as always for the first of a thread.

    Otherwise it is the end of the thread, or the stretch up to a message that is far from the end.
    Every receipt is given of the message `whole`, and of any message that of the `person`.
    """
    validation.count(limit, "The limit", 500)
    asked = tx.message(id)
    if asked.purpose == "turn" and asked.parent:  # Only what was said in the turns is shown.
        asked = tx.find_message(asked.parent, tx.reader) or asked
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
        lines=lines(tx, shown, person, ids.parse(whole) if whole else None),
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


def lines(
    tx: Transaction, numbers: Sequence[int], person: str | None, whole: int | None = None
) -> tuple[Line, ...]:
    """Show these messages whole, each with how it stands. They must be known to be readable."""
    tx.load_messages(numbers)
    tx.load_all_copies(numbers)
    rows = [tx.known_messages[number] for number in numbers]

    def place(copy: DeliveryRow) -> tuple[bool, int]:
        return copy.agent != person, _MOST_PRESSING_FIRST.index(copy.state)

    visible = {number: sorted(visible_copies(tx, number), key=place) for number in numbers}
    copies = [
        c for id, found in visible.items() for c in found[: None if id == whole else _RECEIPTS]
    ]
    by_message = defaultdict(list)
    for copy, receipt in zip(copies, receipts(tx, copies), strict=True):
        by_message[copy.message].append(receipt)
    rounds = _rounds(tx, rows)
    return tuple(
        Line(
            message=row.message(),
            receipts=tuple(by_message[row.id]),
            copies=len(visible[row.id]),
            denied=denials.of_result(tx, row),
            turn=max((copy.turn for copy in tx.copies(row.id)), default=0),
            round=rounds.get(row.id, 0),
        )
        for row in rows
    )


def _rounds(tx: Transaction, messages: Sequence[MessageRow]) -> dict[int, int]:
    """Find the round of each of these messages that is a speech, or a speaker's silence."""
    replies = {m.id: m for m in messages if m.reply_to and m.purpose in ("progress", "silence")}
    tx.load_outlines(each.reply_to or 0 for each in replies.values())
    asked = (tx.find_outline(each.reply_to or 0) for each in replies.values())
    topics = {turn.parent for turn in asked if turn and turn.parent and discussions.is_speech(turn)}
    turns: dict[int | None, tuple[int, int | None]] = {}
    for topic in topics:
        had: Counter[str] = Counter()
        for turn in discussions.turns_of(tx, topic):
            had[turn.agent] += 1
            turns[turn.message] = had[turn.agent], turn.answer
    return {
        id: turns[each.reply_to][0]
        for id, each in replies.items()
        if each.reply_to in turns and (each.purpose == "silence" or turns[each.reply_to][1] == id)
    }


def _headings(tx: Transaction, numbers: Sequence[int]) -> tuple[Heading, ...]:
    listed = {thread: _newest(tx, thread, ids.END, MOST_COUNTED) for thread in numbers}
    listed = {thread: found for thread, found in listed.items() if found}
    openers = {
        thread: thread if found[-1] == thread or tx.find_message(thread, tx.reader) else found[-1]
        for thread, found in listed.items()
    }
    tx.load_outlines(found[0] for found in listed.values())
    latest = {thread: _standing_for(tx, found[0]) for thread, found in listed.items()}
    tx.load_all_copies(latest.values())
    copies = [copy for id in latest.values() for copy in visible_copies(tx, id)]
    waits = waiting.reasons(tx, copies)
    telling = most_pressing(tx, copies, waits)
    stands = dict(zip(telling, receipts(tx, list(telling.values()), waits), strict=True))
    newest = (found[0] for found in listed.values())
    messages = windows.briefs(tx, {*openers.values(), *latest.values(), *newest})
    rows = {thread: thread_limits.thread_row(tx, thread) for thread in listed}
    return tuple(
        Heading(
            first=messages[openers[thread]],
            last=messages[found[0]],
            count=len(found),
            closed=rows[thread].closed_at is not None,
            muted=rows[thread].muted_at is not None,
            latest=messages[latest[thread]],
            receipt=stands.get(latest[thread]),
        )
        for thread, found in listed.items()
    )


def _standing_for(tx: Transaction, last: int) -> int:
    """After an answer, a note, a speech or a marker, what counts is how the request stands."""
    message = tx.outline(last)
    asked = tx.find_outline(message.reply_to) if message.reply_to else None
    if asked is None or message.purpose == "message":
        return last
    request = asked.parent if asked.purpose == "turn" and asked.parent else asked.id
    return request if tx.find_message(request, tx.reader) else last
