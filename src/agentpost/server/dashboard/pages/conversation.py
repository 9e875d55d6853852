"""The page of one request or thread: its conversation, its tree, and its turns."""

from __future__ import annotations

import itertools
from typing import cast, get_args

from agentpost.extensions.tails import reading
from agentpost.extensions.tails.model import TurnEvent
from agentpost.office.approvals import approvals
from agentpost.office.reports import outline, threads
from agentpost.office.reports.outline import Outline
from agentpost.office.reports.threads import Line, Transcript
from agentpost.office.values.model import ANSWERS
from agentpost.server.dashboard import composer
from agentpost.server.dashboard.visit import PAGE, Page, Shown, Visit

_MESSAGES = 25
_GROWN = 100
"""A page that is kept open grows to this many messages, so that none leaves it."""
_MOST_OPEN = 5
_TURNS_SHOWN = 3


def conversation(visit: Visit) -> Shown:
    """Show a message in its thread, beside the tree of the request that it belongs to."""
    desk, given, me = visit.desk, visit.given, visit.viewer.agent
    start, size = (given["from"], _GROWN) if given["from"] else (given["id"], _MESSAGES)
    onward = bool(given["from"] or given["onward"])
    shown = desk.call(threads.transcript, start, size, onward, me, given["whole"] or None)
    only = given["only"] if given["only"] in get_args(outline.Filter) else "all"
    skip, first = given.number("skip") or 0, shown.thread.messages[0]
    beside = tuple(line.message.id for line in shown.lines if line.message.expects_reply)
    which = cast(outline.Filter, only)
    tree = desk.call(outline.outline, given["id"], me, which, PAGE, skip, beside)
    lines = _with_questions(shown, tree)
    is_approval = first.purpose == "approval"
    return "conversation.html", {
        "id": given["id"],
        "transcript": shown,
        "lines": lines,
        "growing": bool(given["from"]) or not shown.later,
        "whole_id": given["whole"],
        "outline": tree,
        "only": only,
        "skip": skip,
        "to_answer": [line.message.id for line in lines if _is_to_answer(line, me)],
        "unseen": _unseen(visit, lines),
        "approval": desk.call(approvals.approval, first.id) if is_approval else None,
        "approvals": {each.id: each for each in desk.call(approvals.approvals)},
        "composer": None if is_approval else composer.for_thread(visit, shown.thread, tree),
        **_turns(visit, tree),
    }


def _with_questions(shown: Transcript, tree: Outline) -> list[Line]:
    """A question to the request's sender has a thread of its own, but is read as part of this."""
    start, end = shown.lines[0].message.sent_at, shown.lines[-1].message.sent_at
    questions = (
        line
        for line in tree.questions
        if line.message.thread != shown.thread.id
        if start <= line.message.sent_at and (not shown.later or line.message.sent_at <= end)
    )
    return sorted((*shown.lines, *questions), key=lambda line: line.message.sent_at)


def _is_to_answer(line: Line, me: str | None) -> bool:
    is_question = line.message.expects_reply and line.message.purpose != "approval"
    return is_question and _is_unread(line, me)


def _is_unread(line: Line, me: str | None) -> bool:
    return any(each.recipient == me and each.ready for each in line.receipts)


def _unseen(visit: Visit, lines: list[Line]) -> dict[str, bool]:
    """Find the unread endings of the person's own requests here, and whether each is good.

    The page marks them as read. A program's mail is left alone, since it would then never get it.
    """
    me = visit.viewer.agent
    if me not in visit.viewer.persons:
        return {}
    results = {
        line.message.id: line.message.purpose == "answer"
        for line in lines
        if line.message.purpose in ANSWERS and _is_unread(line, me)
    }
    own = (receipt for line in lines if line.message.sender == me for receipt in line.receipts)
    return results | {each.unseen: False for each in own if each.unseen and not each.answer}


def _turns(visit: Visit, tree: Outline) -> dict[str, object]:
    """Read the latest turns of the parts that the person has opened."""
    desk = visit.desk
    parts = {f"{part.message.id}.{part.delivery.recipient}": part for part in tree.parts}
    opened = [key for key in visit.given["open"].split(",") if key in parts][-_MOST_OPEN:]
    is_live = any(parts[key].delivery.state == "in_progress" for key in opened)
    # First, so that whatever the page misses lies after the cursor.
    cursor = desk.call(reading.watch, limit=1).cursor if is_live else ""
    turns: dict[str, list[list[TurnEvent]]] = {}
    for key in opened:
        events = desk.call(reading.tail, parts[key].message.id, parts[key].delivery.recipient)
        by_claim = itertools.groupby(events, lambda event: event.claim)
        turns[key] = [list(turn) for _, turn in by_claim][-_TURNS_SHOWN:]
    return {"turns": turns, "turns_cursor": cursor}


PAGES: dict[str, Page] = {"tasks/{id}": conversation, "threads/{id}": conversation}
