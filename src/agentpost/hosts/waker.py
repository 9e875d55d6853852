"""Wakes one connected agent's host for each message, and makes its last words the reply."""

from __future__ import annotations

import asyncio
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from agentpost.client.address import open_desk, resolve
from agentpost.hosts import prompt
from agentpost.hosts.catalogue import host_of
from agentpost.hosts.connecting import describe
from agentpost.hosts.connection import Connection, load, state_of
from agentpost.hosts.host import SessionLost, Turn
from agentpost.hosts.program import Cutoff, Outage, alone
from agentpost.hosts.sessions import Sessions
from agentpost.office.admin import configure
from agentpost.office.desk.local import to_the_end
from agentpost.office.mail import claims, wake_policy
from agentpost.office.mail.wake_policy import Arrival
from agentpost.office.values.model import Claimed, Inbox
from agentpost.worker.results import Report, Result
from agentpost.worker.worker import LEASE, Worker

TIMEOUT = 1800.0
"""Seconds for a turn, unless told otherwise."""

# A quick answer can beat the hook that says which session asked.
_HOOK_DELAY = 5.0
# How soon mail that was left to a terminal is looked at again, in case that has closed.
_RECHECK = 2.0
_LONGEST_PAUSE = 60.0


@dataclass(frozen=True)
class Options:
    """How to serve. `senders` may wake from outside, besides the connection's own."""

    senders: tuple[str, ...] = ()
    slots: int = 1
    timeout: float = TIMEOUT
    once: bool = False
    only: str | None = None  # of the mail that is already there, the one message to handle
    on_report: Callable[[Report], None] = lambda _: None
    on_trouble: Callable[[str], None] = lambda _: None


class Waker:
    """A worker whose handler is a host's turn."""

    def __init__(self, connection: Connection, options: Options) -> None:
        self._host, self._options = host_of(connection), options
        self._desk = open_desk(connection.url, connection.token).speaking_as(connection.agent)
        self._sessions = Sessions(connection, self._desk)
        self._senders = (*connection.senders, *options.senders)
        self._pause, self._paused_until = 0.0, 0.0
        self._worker: Worker | None = None
        self._stopped, self._began = False, time.monotonic()

    def run(self) -> None:
        """Serves until `stop`, or with `once` until no mail is due."""
        try:
            self._worker = Worker(
                self._desk,
                self._handle,
                slots=self._options.slots,
                once=self._options.once,
                lease=min(LEASE, self._desk.call(configure.rules).lease),
                source=self._next,
                on_report=self._options.on_report,
                on_trouble=self._options.on_trouble,
            )
            if not self._stopped:
                with self._sessions.waking():
                    self._worker.run()
        finally:
            self._desk.close()

    def stop(self) -> None:
        """Ends the turns under way, and gives their mail back. Safe from any thread."""
        self._stopped = True
        if self._worker:
            self._worker.stop()

    async def _next(self, seconds: float, lease: float) -> Inbox:
        """Claims the first message that may wake the host and is not for an open session."""
        agent, deadline = self._host.connection.agent, time.monotonic() + seconds
        nothing = Inbox(agent=agent, mail=(), more=0)
        if (pause := self._paused_until - time.monotonic()) > 0:
            await asyncio.sleep(min(pause, seconds))
            return nothing
        passed: tuple[str, ...] = ()
        while True:
            left = max(deadline - time.monotonic(), 0)
            wait = min(left, _RECHECK) if passed else left
            found = await self._desk.wait_async(wake_policy.arrivals, wait, self._senders, passed)
            if not found.mail:
                return Inbox(agent=agent, mail=(), more=0, note=found.note)
            for arrival in found.mail:
                if (inbox := await self._claim(arrival, lease)) and inbox.mail:
                    return inbox
                passed += (arrival.id,)

    async def _claim(self, arrival: Arrival, lease: float) -> Inbox | None:
        taken: list[Inbox] = []

        def claim() -> None:
            if self._is_ours(arrival):
                taken.append(self._desk.call(claims.pick, arrival.id, lease))

        try:
            await to_the_end(claim)
        except asyncio.CancelledError:
            if taken and taken[0].mail:
                self._desk.call(claims.give_back, (taken[0].mail[0].claim,))
            raise
        return taken[0] if taken else None

    def _is_ours(self, arrival: Arrival) -> bool:
        # Whoever wrote since we began was told that someone listens.
        is_backlog = arrival.age > time.monotonic() - self._began
        if is_backlog and self._options.only not in (None, arrival.id):
            return False
        if not self._sessions.any_open():
            return True
        session, source = self._sessions.of(arrival.thread)
        if self._sessions.holder(session):
            return False
        is_known = session is not None and source == arrival.thread
        return is_known or not arrival.is_reply or arrival.age > _HOOK_DELAY

    def _handle(self, mail: Claimed, stop: threading.Event) -> Result:
        try:
            answer = self._in_its_session(mail, Cutoff(self._options.timeout, stop))
        except Outage as outage:
            # Or a backlog would start the host again and again, once for each message.
            self._pause = min(self._pause * 2 or 1, _LONGEST_PAUSE)
            self._paused_until = time.monotonic() + self._pause
            return Result(kind="outage", text=str(outage))
        self._pause = 0
        return Result(kind="answer", text=answer)

    def _in_its_session(self, mail: Claimed, cutoff: Cutoff) -> str:
        """Hosts let two turns run in one session, and then garble its history."""
        sessions = self._sessions
        while True:
            session, source = sessions.of(mail.thread)
            with alone(sessions.lock(session or source), cutoff):
                if sessions.of(mail.thread)[0] != session:
                    continue  # The turn that we waited for has begun or renamed it.
                turn = self._turn(mail, session, cutoff)
                if session and turn.session != session:
                    sessions.rename(session, turn.session)
                sessions.bind(mail.thread, turn.session)
                return turn.answer

    def _turn(self, mail: Claimed, session: str | None, cutoff: Cutoff) -> Turn:
        host = self._host
        text = prompt.for_mail(mail, host.tools() if host.connection.edits else "", host.triggers)
        try:
            return host.turn(text, session, cutoff)
        except SessionLost:
            return host.turn(text, None, cutoff)


def wake_once(host: str, url: str, agent: str, message_id: str) -> None:
    """Runs one turn for the message if it is due, and for any mail that comes meanwhile.

    An agent that is not connected is taken to be the profile of that name in `host`, whose
    settings are not changed. Raises `Unavailable` if that host is not installed.
    """
    url = resolve(url)
    found = load(state_of(url, agent)) or describe(
        host, url, agent, folder=Path.cwd(), profile=agent
    )
    Waker(found, Options(once=True, only=message_id)).run()
