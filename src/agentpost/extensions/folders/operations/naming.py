"""What a letter or record names: a request by its id or its subject, or a thread."""

from __future__ import annotations

import re
from functools import cached_property

from agentpost.extensions.folders import wording
from agentpost.extensions.folders.model import Found
from agentpost.extensions.folders.operations import requests
from agentpost.extensions.folders.operations.requests import Request
from agentpost.office.engine.rows import MessageRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.values import ids
from agentpost.office.values.names import fold
from agentpost.store.interface import Row

NEW_THREAD = "new"
"""What writers give as the thread of a letter that begins one."""

_ID = re.compile(r"(?<![a-z0-9])[2-9a-km-np-z]{12}(?![a-z0-9])")
_MOST_IDS = 50
_UNIQUE_NAME = 10
"""A name that is shorter may occur in a text, or in other agents' mail, by chance."""


class Names:
    """Looks up what `writer`, in its mail to `asker`, refers to."""

    def __init__(self, tx: Transaction, link: int, found: Found, writer: str, asker: str) -> None:
        self._tx, self._link, self._found = tx, link, found
        self._writer, self._asker = writer, asker
        self.begins_thread = fold(wording.name_in(found.thread)) == NEW_THREAD
        self._thread = "" if self.begins_thread else wording.name_in(found.thread)
        # As in e-mail, `Reply-To` may also say to whom a reply should go.
        parent = wording.name_in(found.in_reply_to)
        self._parent = "" if fold(parent) in (fold(writer), fold(asker), NEW_THREAD) else parent

    @property
    def thread_label(self) -> str:
        """The stored form of the thread that it names, by which later mail joins that thread."""
        return wording.label(self._thread or self._parent)

    @property
    def unknown(self) -> dict[str, str]:
        """The fields whose names lead to no mail that is known."""
        found, fields = self._found, {}
        if self._thread and self.thread is None:
            fields["thread"] = found.thread
        if self._parent and not (self.parent or self.by_id or self.by_subject):
            fields["in_reply_to"] = found.in_reply_to
        return fields

    @property
    def names_something_gone(self) -> bool:
        """Whether, naming no request, it has "Re:" before the subject of mail that was pruned."""
        subject, pair = self._found.subject, {"sender": self._asker, "agent": self._writer}
        if wording.is_generic(subject) or not wording.is_reply(subject):
            return False
        return bool(self._tx.one("folders.has_topic", topic=wording.topic(subject), **pair))

    @cached_property
    def parent(self) -> MessageRow | None:
        """The mail that its field `in_reply_to` names."""
        return self._mail_named(self._parent)

    @cached_property
    def thread_start(self) -> MessageRow | None:
        """The mail that its field `thread` names, if that is no mere label."""
        return self._mail_named(self._thread)

    @cached_property
    def thread(self) -> int | None:
        """The thread of the mail that it names, or of earlier mail that has named the same."""
        if named := self.parent or self.thread_start:
            return named.thread
        for name in (self._thread or self._parent, self._found.own_id):
            if label := wording.label(name):
                rows = self._tx.rows("folders.naming", link=self._link, label=label)
                if other := self._closest(rows, name):
                    return other.thread
        return None

    @cached_property
    def by_id(self) -> list[Request]:
        """The requests that it gives as `in_reply_to`, or whose id or file name it quotes."""
        if self.parent:
            return [request] if (request := self.request(self.parent.id)) else []
        text = self._found.text.lower()
        if self.thread_start:  # That field names a thread, which may hold several requests.
            text = text.replace(self._thread.lower(), " ", 1)
        numbers = list(dict.fromkeys(_ID.findall(text)))[:_MOST_IDS]
        found = [request for id in numbers if (request := self.request(ids.parse(id)))]
        # A reply may well have its request's own name, so only what it says counts for those.
        said = text.partition("\n")[2]
        return requests.unique(found + [each for each in self.recent if _quotes_name(said, each)])

    @cached_property
    def by_subject(self) -> list[Request]:
        """The requests whose subject it repeats. Only a reply may lengthen or shorten a subject."""
        found = self._found
        for subject in (found.subject, self._parent, *found.mentions):
            if wording.is_generic(subject):
                continue
            refers = wording.is_reply(subject) or subject != found.subject
            older = self._possible(self._load("on_topic", topic=wording.topic(subject)))
            known = [
                each
                for each in requests.unique([*self.recent, *older])
                if refers or self._has_its_own_subject(each)
            ]
            gist = wording.gist(subject)
            if same := [each for each in known if wording.gist(each.subject) == gist]:
                return same
            if refers or found.intent == "reply":
                named = _most_specific([r for r in known if wording.repeats(subject, r.subject)])
                # A reply's own subject may have a word in common with an old one by chance.
                if any(refers or self.is_owed(each) for each in named):
                    return named
        return []

    @cached_property
    def owed(self) -> list[Request]:
        """The requests to which the writer owes a reply, oldest first.

        Of turns for which no one waits, only the last is owed, and only while its thread is active.
        """
        asked = [r for r in self._load("owed") if r.delivery.asker and not r.delivery.answer]
        turns = [r for r in self.latest if r.is_turn and r.delivery.asker]
        last = [r for r in turns[:1] if self._is_live(r)]
        waited_for = [r for r in turns if not r.is_small_talk and self._is_live(r)]
        questions = [each for each in asked if not each.is_turn]
        everything = self._possible(requests.unique([*questions, *last, *waited_for]))
        return sorted(everything, key=lambda each: each.id)

    def is_owed(self, request: Request) -> bool:
        """Whether it is among `owed`."""
        return any(each.id == request.id for each in self.owed)

    @cached_property
    def latest(self) -> list[Request]:
        """The last mail that the writer has had from the asker, newest first."""
        return self._load("latest")

    @cached_property
    def recent(self) -> list[Request]:
        """The requests that are owed a reply, and the rest of the latest mail."""
        return requests.unique([*self.owed, *self._possible(self.latest)])

    def request(self, message: int) -> Request | None:
        """Returns the mail with this id, if the writer has had it from the asker."""
        return next(iter(self._load("with_id", message=message)), None)

    def _is_live(self, turn: Request) -> bool:
        return turn.is_awaited(self._tx.now) and requests.is_active(self._tx, turn.message)

    def _has_its_own_subject(self, request: Request) -> bool:
        """Whether a request chose its own subject, and did not just repeat the writer's."""
        asks = request.message.expects_reply and not request.message.reply_to
        return bool(asks) or request.is_awaited(self._tx.now)

    def _mail_named(self, name: str) -> MessageRow | None:
        if not name:
            return None
        if _ID.fullmatch(name.lower()):
            for ends in ((self._asker, self._writer), (self._writer, self._asker)):
                if found := requests.load(self._tx, "with_id", *ends, message=ids.parse(name)):
                    return found[0].message
        names = {"name": name, "file_name": f"{name}.md", "label": wording.label(name)}
        return self._closest(self._tx.rows("folders.named", link=self._link, **names), name)

    def _closest(self, rows: list[Row], name: str) -> MessageRow | None:
        """Prefers mail to the writer from the asker, then the writer's own, then that of others."""
        ends = [(self._asker, self._writer), (self._writer, self._asker)]
        numbers = [message for pair in ends for *each, message in rows if tuple(each) == pair]
        if len(name) >= _UNIQUE_NAME:
            numbers += [message for _, _, message in rows]
        return next(filter(None, map(self._tx.find_message, numbers)), None)

    def _possible(self, found: list[Request]) -> list[Request]:
        """Drops the requests that came after the reply was written, and ended exchanges."""
        is_reply = self._found.intent == "reply"
        return [
            each
            for each in found
            if not (each.file.ours and each.file.modified > self._found.changed)
            and (is_reply or not each.is_turn or requests.is_active(self._tx, each.message))
        ]

    def _load(self, query: str, **more: object) -> list[Request]:
        return requests.load(self._tx, query, self._asker, self._writer, **more)


def _most_specific(named: list[Request]) -> list[Request]:
    """Drops the requests whose subject is only part of another's, as "Build" is of "Build docs"."""
    gists = {wording.gist(each.subject) for each in named}
    whole = {gist for gist in gists if not any(gist in other for other in gists - {gist})}
    return [each for each in named if wording.gist(each.subject) in whole]


def _quotes_name(text: str, request: Request) -> bool:
    name = request.file.name.removesuffix(f"/{ids.show(request.id)}")
    return len(name) >= _UNIQUE_NAME and name.lower() in text
