"""Where a letter or record belongs, and whether it answers a request.

A guess is never an answer. Mail answers the request that it names. If it only says that it is a
reply, it answers only when its writer owes just one. Any other is ordinary mail, which lists the
requests that it may answer.
"""

from __future__ import annotations

import json
from functools import cached_property
from typing import NamedTuple

from agentpost.extensions.folders import wording
from agentpost.extensions.folders.model import Found
from agentpost.extensions.folders.operations import requests
from agentpost.extensions.folders.operations.naming import Names
from agentpost.extensions.folders.operations.requests import Request
from agentpost.office.engine.rows import MessageRow
from agentpost.office.engine.transaction import Transaction


class Place(NamedTuple):
    """Where mail belongs: as the answer to a request, after one, in a thread, or on its own.

    `may_answer` has the likeliest request first. `settles` is a request that has ended, and that
    is no longer owed a reply now that this has come.
    """

    answers: Request | None = None
    follows: MessageRow | None = None
    thread: int | None = None
    may_answer: tuple[Request, ...] = ()
    settles: Request | None = None

    @property
    def candidates(self) -> tuple[Request, ...]:
        """The request that it answers, or those that it may answer."""
        return (self.answers,) if self.answers else self.may_answer


class Matcher:
    """Decides where mail from `writer` to `asker` belongs, among what `asker` has sent `writer`."""

    def __init__(self, tx: Transaction, link: int, found: Found, writer: str, asker: str) -> None:
        self._tx, self._found = tx, found
        self._writer, self._asker = writer, asker
        self.names = Names(tx, link, found, writer, asker)

    @cached_property
    def place(self) -> Place:
        """Where it belongs if it is a new letter."""
        names = self.names
        if self._found.intent not in ("reply", "unknown"):
            return self.as_ordinary_mail()
        if self.named:
            return self._among_named()
        if names.parent or (names.begins_thread and self._found.intent == "unknown"):
            return self.as_ordinary_mail()
        owed = self._in_its_thread(names.owed)
        if self._found.intent == "reply" and len(owed) == 1 and self._may_mean(owed[0]):
            return self._reply_to(owed[0])
        if self._found.intent == "unknown":
            owed = [each for each in owed if each.is_awaited(self._tx.now)]
            if len(owed) == 1 and owed[0].is_small_talk:
                return Place(answers=owed[0])
            owed = [each for each in owed if not each.is_small_talk]
        return self._unconfirmed(owed) if owed else self.as_ordinary_mail()

    @cached_property
    def named(self) -> list[Request]:
        """The requests that it names. If it quotes several ids, its subject may pick among them."""
        names = self.names
        if len(names.by_id) == 1 or names.parent:
            return names.by_id
        by_subject = self._in_its_thread(names.by_subject)
        if names.by_id:
            same = {each.id for each in by_subject}
            return [each for each in names.by_id if each.id in same] or names.by_id
        if by_subject or not names.thread_start:
            return by_subject
        start = names.request(names.thread_start.id)
        others = [r for r in self._in_its_thread(names.owed) if r.id != names.thread_start.id]
        return [start] if start and all(each.is_small_talk for each in others) else []

    def as_ordinary_mail(self) -> Place:
        """Places it in the thread that it names or, if it has no known type, in an active one."""
        tx, names = self._tx, self.names
        if names.thread is not None:
            if requests.is_closed(tx, names.thread):
                return Place()
            return Place(follows=names.parent) if names.parent else Place(thread=names.thread)
        if self._found.intent not in ("unknown", "other") or self._found.thread:
            return Place()
        back = requests.load(tx, "latest", self._writer, self._asker)
        passed = [each.message for each in (*names.latest, *back) if each.delivery.state != "held"]
        newest = max(passed, key=lambda message: message.id, default=None)
        return Place(thread=newest.thread if newest and requests.is_active(tx, newest) else None)

    def _in_its_thread(self, found: list[Request]) -> list[Request]:
        """Returns the requests in the thread that it names, or all if a mere label matches none."""
        within = [each for each in found if each.message.thread == self.names.thread]
        return within if within or self.names.thread_start else found

    def _may_mean(self, request: Request) -> bool:
        """Whether it names neither another thread, nor a letter that is not known."""
        names = self.names
        if "in_reply_to" in names.unknown or names.names_something_gone:
            return False
        return names.thread in (None, request.message.thread)

    def _among_named(self) -> Place:
        named, now = self.named, self._tx.now
        due = [r for r in named if self.names.is_owed(r) or (r.is_awaited(now) and not r.is_turn)]
        if len(due) > 1:
            return self._unconfirmed(sorted(due, key=lambda each: each.id))
        if due:
            return self._reply_to(due[0])
        newest = max(named, key=lambda each: (each.message.expects_reply, each.id))
        if (
            self._found.intent == "reply"
            or self.names.thread is not None
            or newest.can_be_answered
            or requests.is_active(self._tx, newest.message)
        ):
            return self._reply_to(newest)
        return self.as_ordinary_mail()  # Or a daily letter would use up one thread's turns.

    def _reply_to(self, request: Request) -> Place:
        """Places it as the answer, or as a follow-up if the request cannot be answered any more."""
        if request.can_be_answered:
            return Place(answers=request)
        if requests.is_closed(self._tx, request.message.thread):
            return Place(settles=request)
        return Place(follows=request.message, settles=request)

    def _unconfirmed(self, owed: list[Request]) -> Place:
        """Places it in the thread of the likeliest of these requests, which come oldest first.

        Agents reply in order more often than not, and often never to what was cancelled. So a reply
        settles the oldest debt, if that request has ended.
        """
        is_late = self._found.intent == "reply" and not owed[0].is_awaited(self._tx.now)
        settles = owed[0] if is_late else None
        possible = tuple(sorted((each for each in owed if each.can_be_answered), key=self._rank))
        likeliest = possible[0] if possible else owed[0]
        place = Place(thread=likeliest.message.thread)
        if not requests.has_room_for_reply(self._tx, likeliest):
            place = self.as_ordinary_mail()
        return place._replace(may_answer=possible, settles=settles)

    def _rank(self, request: Request) -> tuple[int, ...]:
        """Returns a sort key that is lowest for the request that a reply most likely answers."""
        file, delivery, message = request
        theirs = wording.references(json.loads(message.data))
        shares_a_field = any((self._found.data or {}).get(key) == id for key, id in theirs.items())
        return (
            not shares_a_field,
            not request.is_awaited(self._tx.now),
            delivery.state == "unread" and file.step != "missing",
            message.deadline is not None and message.deadline <= self._tx.now,
            request.is_turn,
            message.id,
        )
