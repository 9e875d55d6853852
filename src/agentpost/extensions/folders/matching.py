"""Finding the conversation that a letter or record belongs to, since files carry no thread."""

from __future__ import annotations

from agentpost.extensions.folders import wording
from agentpost.extensions.folders.model import Found, Step
from agentpost.formats.letters import subject_for
from agentpost.office.engine.rows import DeliveryRow, MessageRow, with_message
from agentpost.office.engine.transaction import Transaction
from agentpost.office.rules import turns

Request = tuple[DeliveryRow, MessageRow]

_ACTIVE = 3_600_000
"""For this long after its last message, a pair's thread goes on."""

_LATE = 600_000
"""Agents often put a request away first, and answer it afterwards."""


def request_for(
    tx: Transaction, link: int, found: Found, sender: str, asker: str
) -> Request | None:
    """The request from `asker` that this answers: that of the same subject, else the oldest."""
    if found.intent not in ("reply", "unknown"):
        return None
    rows = tx.rows("folders.open_requests", link=link, agent=sender, asker=asker)
    waiting = sorted(map(with_message, rows), key=lambda request: request[1].id)
    asked = [each for each in waiting if each[1].kind != "collaborate"]
    exchanges = [
        (delivery, turn)
        for delivery, turn in reversed(waiting)
        if turn.kind == "collaborate" and (found.intent == "reply" or _is_active(tx, turn))
    ]
    put_away = [
        (step, (delivery, message))
        for step, (delivery, message) in (
            _latest(tx, asker, sender) if found.intent == "reply" else ()
        )
        if delivery.asker and delivery.state == "done" and not delivery.answer
    ]
    late = [r for step, r in put_away if step == "settled" and tx.now - r[0].changed_at < _LATE]
    named = _by_subject(found.subject, asked + exchanges + [request for _, request in put_away])
    return named or next(iter(asked + exchanges + late), None)


def thread_for(tx: Transaction, one: str, other: str) -> int | None:
    """The pair's thread, if it has been active within the hour and has not been closed."""
    passed = [
        message
        for pair in ((one, other), (other, one))
        for _, (delivery, message) in _latest(tx, *pair)
        if delivery.state != "held"
    ]
    newest = max(passed, key=lambda message: message.id, default=None)
    return newest.thread if newest and _is_active(tx, newest) else None


def _is_active(tx: Transaction, message: MessageRow) -> bool:
    recent = tx.now - message.sent_at < _ACTIVE
    return recent and not turns.thread_row(tx, message.thread).closed_at


def _latest(tx: Transaction, sender: str, agent: str) -> list[tuple[Step, Request]]:
    rows = tx.rows("folders.latest", sender=sender, agent=agent, limit=10)
    return [(row[0], with_message(row[1:])) for row in rows]


def _by_subject(subject: str, requests: list[Request]) -> Request | None:
    """The first with this very subject, else with the longest that this one contains."""
    gist = wording.gist(subject)
    theirs = [(wording.gist(subject_for(r[1].subject, r[1].body)), r) for r in requests]
    within = [(len(each), request) for each, request in theirs if each and each in gist]
    return max(within, key=lambda pair: pair[0])[1] if within else None
