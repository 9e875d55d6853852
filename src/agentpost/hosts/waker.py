"""Wakes one connected agent's host for each message, and makes its final message the reply."""

from __future__ import annotations

import asyncio
import contextlib
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from agentpost.client.address import open_desk, resolve
from agentpost.errors import Error, NotFound
from agentpost.extensions.sessions.turns import HostSession, TurnStart, begin_session_turn
from agentpost.extensions.terminals.addresses import sessions_in_terminals
from agentpost.hosts import profile, sessions
from agentpost.hosts.catalogue import host_of
from agentpost.hosts.connecting import describe
from agentpost.hosts.connection import Connection, load, state_of
from agentpost.hosts.program import Outage, TurnFailed
from agentpost.hosts.turns.pool import Pool
from agentpost.hosts.turns.setup import Experience, Setup
from agentpost.hosts.turns.takeover import TakenOver, Takeover
from agentpost.hosts.turns.turn import Turn
from agentpost.office.admin import configure
from agentpost.office.agents import confinement
from agentpost.office.desk.threads import to_the_end
from agentpost.office.mail import claims
from agentpost.office.turns import wake_policy
from agentpost.office.turns.wake_policy import Arrival, Arrivals
from agentpost.office.usage import recording
from agentpost.office.values.model import Claimed, Inbox
from agentpost.worker.job import Job
from agentpost.worker.results import Report, Result
from agentpost.worker.worker import LEASE, Worker

# How soon mail that was left to a terminal or to another waker is looked at again.
_RECHECK = 1.0
_LONGEST_BACKOFF = 60.0
_ATTACH_POLL = 0.25


@dataclass(frozen=True)
class Options:
    """How to serve. `senders` may wake from outside, besides the connection's own.

    An agent's own `workers` and `timeout` come before `slots` and `timeout`.
    """

    senders: tuple[str, ...] = ()
    slots: int = 1
    timeout: float | None = None  # for a whole turn; by default, one that notes progress goes on
    once: bool = False
    only: str | None = None  # of the mail that is already there, the one message to handle
    on_report: Callable[[Report], None] = lambda _: None
    on_trouble: Callable[[str], None] = lambda _: None


class Waker:
    """A worker whose handler is a host's turn.

    It takes mail only while `is_current` says that the connection has not been changed.
    """

    def __init__(
        self,
        connection: Connection,
        options: Options,
        is_current: Callable[[], bool] = lambda: True,
    ) -> None:
        self._host, self._options, self._is_current = host_of(connection), options, is_current
        self._desk = open_desk(connection.url, connection.token).speaking_as(connection.agent)
        self._pool = Pool(self._host, self._desk, self._in_terminals, not options.once)
        self._takeover, self._experience = Takeover(connection), Experience()
        self._senders = (*connection.senders, *options.senders)
        self._backoff, self._backing_off_until = 0.0, 0.0
        self._worker: Worker | None = None
        self._in_hand: dict[str, tuple[Setup, HostSession]] = {}
        self._session_freed = asyncio.Event()
        self._stopped, self._began = False, time.monotonic()

    def run(self) -> None:
        """Serves until `stop`, or with `once` until no mail is due. No host outlives it."""
        with contextlib.closing(self._desk), contextlib.closing(self._pool):
            self._key = sessions.key_of(self._host.connection, self._desk)
            self._host.mark = self._desk.call(confinement.mark_for, "turn")
            profile.publish(self._desk, self._host.connection)
            self._worker = Worker(
                self._desk,
                self._handle,
                slots=self._host.connection.role.workers or self._options.slots,
                once=self._options.once,
                lease=min(LEASE, self._desk.call(configure.rules).lease),
                source=self._next,
                on_report=self._on_report,
                on_trouble=self._options.on_trouble,
            )
            if not self._stopped:
                self._worker.run(before_leaving=self._pool.close)

    def stop(self) -> None:
        """Ends the turns under way, and gives their mail back. Safe from any thread."""
        self._stopped = True
        if self._worker:
            self._worker.stop()

    def _in_terminals(self) -> tuple[str, ...]:
        try:
            return self._desk.call(sessions_in_terminals)
        except Error:  # The worker reports a post office that cannot be reached.
            return ()

    async def _next(self, seconds: float, lease: float) -> Inbox:
        """Claims the first message that may wake the host, and whose session is free.

        To claim one whose session is busy would hold a slot for nothing, and would hide a
        correction from the turn in that session.
        """
        agent, deadline = self._host.connection.agent, time.monotonic() + seconds
        nothing = Inbox(agent=agent, mail=(), more=0)
        if (pause := self._backing_off_until - time.monotonic()) > 0:
            await asyncio.sleep(min(pause, seconds))
            return nothing
        passed: tuple[str, ...] = ()
        # Mail must not overtake earlier mail of its thread, whose session has just become free.
        busy: set[str] = set()
        self._session_freed.clear()
        while True:
            found = await self._arrivals(max(deadline - time.monotonic(), 0), passed, bool(busy))
            if not found.mail:
                return Inbox(agent=agent, mail=(), more=0, note=found.note)
            if self._backing_off_until > time.monotonic():  # Another slot's turn has met an outage.
                return nothing
            if not self._is_current():
                await asyncio.sleep(min(_RECHECK, seconds))
                return nothing
            for arrival in found.mail:
                passed += (arrival.id,)
                if arrival.thread in busy or not (start := await self._claim(arrival, lease)):
                    continue
                if start.inbox.mail or start.inbox.note:
                    return start.inbox
                if start.is_busy:
                    busy.add(arrival.thread)
            deadline = min(deadline, time.monotonic() + _RECHECK)

    async def _arrivals(self, seconds: float, passed: tuple[str, ...], is_busy: bool) -> Arrivals:
        """Waits for mail. If some was passed over as busy, a freed session ends the wait."""
        arriving = self._desk.wait_async(wake_policy.arrivals, seconds, self._senders, passed)
        if not is_busy:
            return await arriving
        mail, freed = asyncio.create_task(arriving), asyncio.create_task(self._session_freed.wait())
        try:
            await asyncio.wait([mail, freed], return_when=asyncio.FIRST_COMPLETED)
            return mail.result() if mail.done() else Arrivals(mail=())
        finally:
            mail.cancel()
            freed.cancel()

    async def _claim(self, arrival: Arrival, lease: float) -> TurnStart | None:
        # Whoever wrote since we began was told that someone listens.
        is_backlog = arrival.age > time.monotonic() - self._began
        if is_backlog and self._options.only not in (None, arrival.id):
            return None
        assert self._worker
        setup = Setup(
            host=self._host,
            desk=self._desk,
            pool=self._pool,
            takeover=self._takeover,
            experience=self._experience,
            waker=self._worker.id,
            senders=self._senders,
            timeout=self._host.connection.role.timeout or self._options.timeout,
            lease=lease,
            loop=asyncio.get_running_loop(),
        )
        busy = tuple(session.id for _, session in list(self._in_hand.values()))
        busy += tuple(self._takeover.sessions())
        started: list[TurnStart] = []

        def claim() -> None:
            with contextlib.suppress(NotFound):  # It has been pruned.
                asked = (self._key, arrival.id, lease, setup.waker, busy)
                started.append(self._desk.call(begin_session_turn, *asked))

        try:
            await to_the_end(claim)
        except asyncio.CancelledError:
            for mail in started[0].inbox.mail if started else ():
                self._desk.call(recording.end_turn, mail.claim, started=False)
                self._desk.call(claims.give_back, (mail.claim,))
            raise
        if started and started[0].session:
            self._in_hand[started[0].inbox.mail[0].claim] = setup, started[0].session
        return started[0] if started else None

    def _handle(self, mail: Claimed, job: Job) -> Result:
        setup, session = self._in_hand[mail.claim]
        try:
            result = Turn(setup, mail, session, job).run()
        except TakenOver as taken:
            # The claim is kept meanwhile, or the mail would wake the person's terminal.
            while session.id in self._takeover.sessions() and not job.stop.wait(_ATTACH_POLL):
                pass
            return Result(kind="outage", text=taken.message)
        except Outage as outage:
            # The post office waits out a limit whose end is stated.
            if not job.stop.is_set() and (outage.until or 0) <= time.time():
                # Or a backlog would start the host again and again, once for each message.
                self._backoff = min(self._backoff * 2 or 1, _LONGEST_BACKOFF)
                self._backing_off_until = time.monotonic() + self._backoff
            reason = self._host.without_secrets(str(outage))
            return Result(kind="outage", text=reason, until=outage.until)
        except TurnFailed as error:
            return Result(kind="failure", text=self._host.without_secrets(str(error)))
        self._backoff = 0
        return result

    def _on_report(self, report: Report) -> None:
        # Its session is free only now, since the next turn is told what has become of the request.
        setup, _ = self._in_hand.pop(report.mail.claim)
        setup.loop.call_soon_threadsafe(self._session_freed.set)
        self._options.on_report(report)


def wake_once(host: str, url: str, agent: str, message_id: str) -> None:
    """Runs one turn for the message if it is due, and for any mail that comes meanwhile.

    An agent that is not connected is taken to be the profile of that name in `host`, whose
    settings are not changed. Raises `Unavailable` if that host is not installed, and `Outage`
    if it cannot work.
    """
    url = resolve(url)
    found = load(state_of(url, agent)) or describe(
        host, url, agent, folder=Path.cwd(), profile=agent
    )
    reports: list[Report] = []
    Waker(found, Options(once=True, only=message_id, on_report=reports.append)).run()
    if reports and reports[-1].ending == "outage":
        raise Outage(reports[-1].detail)
