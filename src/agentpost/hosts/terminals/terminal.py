"""One terminal that a person has open, whatever its host.

A host's hooks or its plugin report the terminal's events here, and pass on the text that comes
back. All state is in the post office, so any process or thread may have an object for a terminal.
"""

from __future__ import annotations

import contextlib
import functools
import os
import threading
from dataclasses import replace
from pathlib import Path

from agentpost.client.address import open_desk
from agentpost.client.failures import needs_restart
from agentpost.errors import NotFound, Refused, Unavailable
from agentpost.extensions.sessions import routing
from agentpost.extensions.terminals import addresses, introduction, turns
from agentpost.extensions.terminals.addresses import Handle, Opening, OpenTerminal
from agentpost.extensions.terminals.turns import How, TerminalNews
from agentpost.hosts import prompt, sessions
from agentpost.hosts.connection import Connection, load
from agentpost.hosts.host import Host
from agentpost.hosts.terminals import caption, places, wording
from agentpost.hosts.terminals.places import Place
from agentpost.hosts.terminals.places import host_at as host_at
from agentpost.hosts.turns import closing_line
from agentpost.office.agents import confinement, presence
from agentpost.office.desk.local import LocalDesk
from agentpost.office.desk.protocol import Desk
from agentpost.office.mail import status
from agentpost.office.values import names, validation
from agentpost.office.values.model import Caller

LONGEST_WAIT = 3.0
"""Seconds after which a watcher looks again, though nothing has rung."""


class Terminal:
    """An open terminal of `host`, with its `address` in the post office."""

    def __init__(self, host: Host, place: Place, key: str, found: OpenTerminal) -> None:
        self.host, self._handle = host, _handle(key)
        self._settle_in(place, found)

    def _settle_in(self, place: Place, found: OpenTerminal) -> None:
        self.address, self.found, self._place, self._watcher = found.address, found, place, ""
        self._desk = _desk_at(place.url, place.token).speaking_as(self.address)
        vars(self).pop("desk", None)

    @classmethod
    def open(
        cls,
        host: Host,
        key: str,
        *,
        folder: str | Path,
        pid: int,
        session: str | None = None,
        model: str = "",
        name: str = "",
        profile: str = "",
        wakeable: bool = True,
        place: Place | None = None,
    ) -> Terminal:
        """Give the terminal its address, or raise an error that says why it has none.

        The `key` is unique on this machine, and `pid` is the host's process. An address of its own
        begins with `name`. With the same key, or a closed terminal's session, it is that terminal.
        """
        folder = Path(folder).resolve()
        place = place or locate(host, key, folder, profile)
        resumed = whose_session(place, session)
        named, kind = resumed or place.named, host.connection.host
        opening = Opening(
            handle=_handle(key),
            pid=pid,
            host=kind,
            folder=validation.note(str(folder)),
            project=validation.note(places.project_of(folder)),
            stem=validation.note(name or f"{kind}-{folder.name}") if place.own_address else "",
            agent=named.agent if named else "",
            takes_over=place.takes_over,
            session=session,
            model=model,
            senders=(*place.senders, *(named.senders if named else ())),
            wakeable=wakeable,
        )
        found = _desk_at(place.url, place.token).call(addresses.open_terminal, opening)
        return cls(host, place, key, found)

    @classmethod
    def find(cls, host: Host, key: str, place: Place) -> Terminal | None:
        """Return the terminal with this key, if it is open."""
        try:
            found = _desk_at(place.url, place.token).call(addresses.find_terminal, _handle(key))
        except NotFound:  # There is no post office yet.
            return None
        return cls(host, place, key, found) if found else None

    def refresh(self) -> OpenTerminal | None:
        """Return how the terminal stands now, or None if it has closed."""
        found = self._desk.call(addresses.find_terminal, self._handle)
        self.found = found or self.found
        return found

    @functools.cached_property
    def desk(self) -> Desk:
        """The desk for its model, which reaches no one else's mail."""
        return confined(self._desk, self.address)

    def session_is(self, session: str | None, cleared: bool = False) -> None:
        """Say that its session has got an id or a summary, or has been `cleared` for a new one."""
        self._desk.call(addresses.note_terminal_session, self._handle, session, cleared)

    def before_turn(self, text: str = "", by_person: bool = True) -> str:
        """Say that a turn starts with this prompt, and return what is to be added to it.

        For the notice that `wait_for_notice` has given, that is the mail itself, which is claimed.
        """
        if text.startswith(prompt.MARK) and not text.startswith(wording.WAKE):
            return ""
        is_wake = wording.WAKE in text
        if is_wake and (mail := self.take_mail()):
            return mail
        pending = self._desk.call(
            turns.begin_prompted_turn, self._handle, by_person and not is_wake
        )
        told = wording.for_prompt(pending, self.host) or (wording.NO_MAIL if is_wake else "")
        return "\n\n".join(filter(None, [self.introduction(), told]))

    def take_mail(self) -> str:
        """Claim the first message that may wake the terminal, and return the text for its turn."""
        if not (wake := self._desk.call(turns.begin_mail_turn, self._handle)):
            return ""
        self.note_thread(wake.mail.id)
        return "\n\n".join(filter(None, [self.introduction(), wording.for_mail(wake, self.host)]))

    def introduction(self) -> str:
        """Return who it is and who else there is, unless its session has been told just that."""
        found = self._desk.call(introduction.introduce_terminal, self._handle)
        return wording.introduction(found, self.host)

    def after_tool(self) -> str:
        """Return what is to be added to a tool's result: word of corrections, or to stop."""
        found = self._desk.call(turns.take_interruption, self._handle)
        return wording.for_interruption(found, self.host)

    def turn_ended(self, how: How = "done", final_text: str = "") -> str:
        """Say that the turn is over. If this returns a text, the model is to be told that first."""
        words, stated = closing_line.read(final_text)
        held = self._desk.call(turns.end_terminal_turn, self._handle, how, words, stated)
        return wording.reminder(held, self.host) if held else ""

    def hold(self, claim: str) -> None:
        """Say that its model has claimed this mail."""
        self._desk.call(turns.hold_in_terminal, self._handle, claim)

    def note_thread(self, id: str) -> None:
        """Have a named agent go on with this message's thread in this session, also once closed."""
        named = self._named()
        if named and self.refresh() and (session := self.found.session):
            with contextlib.suppress(NotFound):
                key = sessions.key_of(named, self._desk)
                self._desk.call(routing.bind_session, key, id, session)

    def _named(self) -> Connection | None:
        known = (*filter(None, [self._place.named]), *self._place.colleagues)
        return next((c for c in known if names.fold(c.agent) == names.fold(self.address)), None)

    def news(self, seconds: float, flagged: bool | None = None) -> TerminalNews:
        """Wait for what the terminal's watcher should do. The first call makes this its watcher."""
        try:
            self._follow_team()
            if not self._watcher:
                watcher = f"{os.getpid()}.{os.urandom(4).hex()}"
                self._desk.call(turns.begin_watching_terminal, self._handle, watcher)
                self._watcher = watcher
            return self._desk.wait(
                turns.watch_terminal, seconds, self._handle, self._watcher, flagged
            )
        except NotFound:
            return TerminalNews(action="leave")
        except Unavailable as error:
            if needs_restart(error):
                raise
            threading.Event().wait(LONGEST_WAIT)
            return TerminalNews(action="")

    def _follow_team(self) -> None:
        """Move to the post office that `up` has given its folder, once nothing is open here."""
        host, folder = self.host, Path(self.found.folder)
        former = places.before_team(host, folder) if self.found.has_own_address else None
        if not former or former.url != self._place.url:
            return
        try:
            place = replace(places.place_of(host, folder), named=None, colleagues=())
        except Refused:  # `up` has yet to accept the file.
            return
        found = self.refresh() if place.url != former.url else None
        if found and found.state == "idle" and not self.is_waiting():
            self.close()
            moved = Terminal.open(
                host,
                self._handle.key,
                folder=folder,
                pid=found.pid,
                session=found.session,
                model=found.model,
                name=found.address,
                wakeable=found.wakeable,
                place=place,
            )
            self._settle_in(place, moved.found)

    def is_connected(self) -> bool:
        """Return whether the connection that has given it its address is still there."""
        if self.found.has_own_address:
            return load(Path(self.host.terminal_settings)) is not None
        named = self._named()
        return named is not None and load(Path(named.state)) is not None

    def caption(self) -> str:
        """Return a line for its person about the mail that has started this turn, if any has."""
        if not self.found.turn:
            return ""
        mail = self._desk.call(status.message, self.found.turn)
        return caption.of(mail.sender, mail.kind, mail.body)

    def wake_notice(self, is_queued: bool = False) -> str:
        """Return the words with which to start a turn.

        They are offered again if none starts, unless they go into a queue that the host keeps.
        """
        sender = self._desk.call(turns.offer_terminal_turn, self._handle, is_queued)
        return f"{wording.WAKE} It is from {sender}." if sender else wording.WAKE

    def wait_for_notice(self, stop: threading.Event) -> str:
        """Wait until the terminal is idle and mail may wake it, and return `wake_notice`.

        It returns nothing once it is stopped, or is closed or disconnected. Waiting is also the
        terminal's sign of life, so it should go on while the model works.
        """
        while not stop.is_set():
            action = self.news(LONGEST_WAIT).action
            if action == "leave" or not self.is_connected():
                break
            if action == "wake" and not stop.is_set():
                with contextlib.suppress(NotFound):
                    return self.wake_notice()
        return ""

    def is_waiting(self) -> bool:
        """Return whether it has unfinished mail, or requests of its own that have not ended."""
        return self._desk.call(addresses.has_open_business)

    def close(self) -> None:
        """Say that the terminal has closed."""
        self._desk.call(addresses.close_terminal, self._handle)


def locate(host: Host, key: str, folder: Path, profile: str = "") -> Place:
    """Return the terminal's place. One that is older than its folder's team may not have moved."""
    former = places.before_team(host, folder)
    if former and Terminal.find(host, key, former):
        return former
    return places.place_of(host, folder, profile)


def agents_desk(url: str, token: str, agent: str) -> Desk:
    """Return the desk for a model that speaks as a named agent, and is in no terminal."""
    return confined(_desk_at(url, token).speaking_as(agent), agent)


def confined(desk: Desk, agent: str) -> Desk:
    """Return the desk with no more than the agent's own rights, whatever token it has."""
    if isinstance(desk, LocalDesk):
        return desk.acting_for(Caller(agent=agent, operator=False))
    return desk.marked(desk.call(confinement.mark_for, "turn"))


@functools.cache
def _desk_at(url: str, token: str) -> Desk:
    """A process may hold many terminals, which share its connections to their post office."""
    return open_desk(url, token or None)


def _handle(key: str) -> Handle:
    return Handle(machine=presence.this_machine(), key=key)


def whose_session(place: Place, session: str | None) -> Connection | None:
    """Return the agent whose own session a person has resumed, if there is one."""
    for each in (*filter(None, [place.named]), *place.colleagues) if session else ():
        desk = _desk_at(each.url, each.token).speaking_as(each.agent)
        with contextlib.suppress(NotFound):
            if session and desk.call(routing.has_session, sessions.key_of(each, desk), session):
                return each
    return None
