"""The worker: claims an agent's mail while it has a free slot, and hands it to a handler."""

from __future__ import annotations

import asyncio
import contextlib
import os
import threading
import time
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from agentpost.client.failures import needs_restart
from agentpost.client.lease import LeaseKeeper
from agentpost.errors import Error, Unavailable
from agentpost.office.agents import presence
from agentpost.office.desk.protocol import Desk
from agentpost.office.limits import pausing
from agentpost.office.turns import wake_policy
from agentpost.office.values.model import Claimed, Inbox
from agentpost.worker import results
from agentpost.worker.job import Job
from agentpost.worker.recorder import Recorder
from agentpost.worker.results import Ending, Report, Result

Handler = Callable[[Claimed, Job], Result]
"""Works on one message, in a thread of its own."""

Source = Callable[[float, float], Awaitable[Inbox]]
"""Waits so many seconds for one message, and claims it for so long a lease. It may be cancelled."""

LEASE = 20.0
"""Short, so that a killed worker's mail soon returns. It is renewed four times in each length."""

_WAIT = 50.0
_LONGEST_PAUSE = 5.0
_BRIEF_WORK = 0.1
"""Seconds before a job begins to listen for an order to stop, which brief work does without."""
_SUMMARY = 200
_OUTAGES_IN_A_ROW = 4
"""After more than these, a backlog is no longer thrown at whatever is down at full speed."""


class Worker:
    """Serves the agent for whom `desk` speaks, with `slots` messages in hand at the most.

    With `once` it ends when no mail is due, or outages go on. `on_report` hears how each claim
    ended, and `on_trouble` why no mail can be had; they are called from several threads.
    """

    def __init__(
        self,
        desk: Desk,
        handler: Handler,
        *,
        slots: int = 1,
        once: bool = False,
        lease: float = LEASE,
        source: Source | None = None,
        on_report: Callable[[Report], None] = lambda _: None,
        on_trouble: Callable[[str], None] = lambda _: None,
    ) -> None:
        self._desk, self._handler, self._slots, self._once = desk, handler, slots, once
        self._lease, self._source = lease, source or self._any_mail
        self._on_report, self._on_trouble = on_report, on_trouble
        #: The name under which it is listed as listening.
        self.id = os.urandom(8).hex()
        self._in_hand: dict[str, Job] = {}
        self._recorder = Recorder(desk, self._gives_up)
        self._stopping = False
        self._interrupt: Callable[[], object] = lambda: None
        self._trouble = ""
        self._has_worked, self._is_stalled = True, False
        self._outages = 0
        self._fatal: Error | None = None

    def run(self, before_leaving: Callable[[], None] = lambda: None) -> None:
        """Work until `stop` or Ctrl-C, then give unfinished mail back.

        A post office that cannot be used at the start is an error. Later, it is waited for,
        unless it has been replaced or upgraded past this release. `before_leaving` is called
        when all work is over, while the worker is still listed.
        """
        self._desk.call(presence.listen, self.id, self._slots)
        ended = threading.Event()
        heartbeat = threading.Thread(target=self._stay_listed, args=(ended,), daemon=True)
        heartbeat.start()
        try:
            # Only an async wait can be called off from outside without stranding a claim.
            asyncio.run(self._serve())
        finally:
            before_leaving()
            self._recorder.flush()
            ended.set()
            heartbeat.join()
            with contextlib.suppress(Error):
                self._desk.call(presence.leave, self.id)
        if self._fatal:
            raise self._fatal

    def stop(self) -> None:
        """Make `run` return. It may be called from any thread, and from a signal handler."""
        self._stopping = True
        with contextlib.suppress(RuntimeError):  # The loop has ended already.
            self._interrupt()

    async def _serve(self) -> None:
        loop, running = asyncio.get_running_loop(), set[asyncio.Future[None]]()
        with ThreadPoolExecutor(self._slots, "handler") as pool:
            taking = asyncio.create_task(self._take(pool, running))
            self._interrupt = lambda: loop.call_soon_threadsafe(taking.cancel)
            try:
                with contextlib.suppress(asyncio.CancelledError):
                    await taking
            finally:
                self._stopping = True
                for job in list(self._in_hand.values()):
                    job.stop.set()
        await asyncio.gather(*running)

    async def _take(self, pool: ThreadPoolExecutor, running: set[asyncio.Future[None]]) -> None:
        while not self._stopping:
            for work in [work for work in running if work.done()]:
                running.remove(work)
                work.result()
            down = self._outages > _OUTAGES_IN_A_ROW
            if down and not self._once:
                await asyncio.sleep(_LONGEST_PAUSE)
            # To the deadlock rule a waiter is a free reader, so a full worker must not wait.
            if len(running) < self._slots and not (down and self._once):
                inbox = await self._next()
                running.update(self._start(pool, mail) for mail in inbox.mail)
                if inbox.mail or not self._once:
                    continue
            if not running:
                return
            await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)

    def _start(self, pool: ThreadPoolExecutor, mail: Claimed) -> asyncio.Future[None]:
        job = self._in_hand[mail.claim] = Job(mail.claim, self._recorder)
        work = asyncio.get_running_loop().run_in_executor(pool, self._work, mail, job)
        listening = asyncio.create_task(self._await_stop_order(mail.claim, job))
        work.add_done_callback(lambda _: listening.cancel())
        return work

    async def _await_stop_order(self, claim: str, job: Job) -> None:
        await asyncio.sleep(_BRIEF_WORK)
        pauses = _pauses()
        while not job.stop.is_set():
            try:
                order = await self._desk.wait_async(pausing.must_stop, _WAIT, claim)
            except Error as error:  # The lease's keeper finds out whether the claim is lost.
                self._gives_up(error)
                await asyncio.sleep(next(pauses))
                continue
            if order.reason == "paused":
                job.interrupt()
            elif order.reason:
                job.stop.set()

    async def _next(self) -> Inbox:
        pauses = _pauses()
        while True:
            # Work may have opened the breaker or reached a cap. A call that does not wait says so.
            seconds = 0 if self._once or self._has_worked or self._trouble else _WAIT
            self._has_worked = False
            try:
                inbox = await self._source(seconds, self._lease)
            except Unavailable as error:
                if self._once or needs_restart(error):
                    raise
                self._note_outage(error)
                await asyncio.sleep(next(pauses))
                continue
            if self._trouble:
                self._trouble = ""
                self._on_trouble("The post office is back.")
            if inbox.note and not self._is_stalled:
                self._on_trouble(inbox.note)
            self._is_stalled = bool(inbox.note)
            return inbox

    async def _any_mail(self, seconds: float, lease: float) -> Inbox:
        return await self._desk.wait_async(
            wake_policy.receive_within_caps, seconds, lease=lease, in_hand=tuple(self._in_hand)
        )

    def _note_outage(self, error: Unavailable) -> None:
        if self._trouble != error.code:
            self._trouble = error.code
            self._on_trouble(f"{error.message} Trying again.")

    def _work(self, mail: Claimed, job: Job) -> None:
        began = time.monotonic()
        about = mail.body if mail.reply_to else mail.subject or mail.body
        job.record("start", about[:_SUMMARY], mail.sender)
        keeper = LeaseKeeper(
            self._desk,
            mail.claim,
            self._lease,
            fixed=True,
            on_lost=lambda error: self._on_lost(error, job.stop),
        )
        try:
            try:
                result = self._handler(mail, job)
            except Unavailable as error:
                self._gives_up(error)
                result = Result(kind="outage", text=str(error))
            except Exception as error:
                name = "" if isinstance(error, Error) else f"{type(error).__name__}: "
                result = Result(kind="failure", text=f"{name}{error}")
            # Work that we cut short is not the mail's fault. Work that was completed still counts.
            is_interrupted = job.interrupted.is_set()
            cut_short = (self._stopping or is_interrupted) and result.kind != "answer"
            ending, detail = self._settle(mail, None if cut_short else result)
            if cut_short and is_interrupted:
                detail = detail or "A person has interrupted it."
        finally:
            keeper.stop()
            del self._in_hand[mail.claim]
        # What a handler has answered is in its tail already.
        job.record(
            "end", "" if detail == result.text and result.kind == "answer" else detail, ending
        )
        self._has_worked = True
        self._outages = self._outages + 1 if ending == "outage" else 0
        seconds = time.monotonic() - began
        self._on_report(Report(mail=mail, ending=ending, detail=detail, seconds=seconds))

    def _settle(self, mail: Claimed, result: Result | None) -> tuple[Ending, str]:
        pauses = _pauses()
        while True:
            last_try = self._stopping
            try:
                return results.settle(self._desk, mail, result)
            except Unavailable as error:
                if self._gives_up(error):
                    return "lost", error.message
                if last_try:
                    return "lost", f"{error.message} It comes again when its lease runs out."
                self._note_outage(error)
                until = time.monotonic() + next(pauses)
                while time.monotonic() < until and not self._stopping:
                    time.sleep(0.05)

    def _on_lost(self, error: Error, stop: threading.Event) -> None:
        if not self._gives_up(error) and not results.is_finished(error):
            stop.set()

    def _stay_listed(self, ended: threading.Event) -> None:
        """A worker with no free slot is not waiting for mail, but it still listens."""
        while not ended.wait(presence.LIFETIME / 4):
            try:
                self._desk.call(presence.listen, self.id, self._slots)
            except Error as error:
                self._gives_up(error)

    def _gives_up(self, error: Error) -> bool:
        """If only a new process can get past `error`, stop all work, and have `run` raise it."""
        if needs_restart(error):
            self._fatal = error
            self.stop()
        return needs_restart(error)


def _pauses() -> Iterator[float]:
    pause = 0.1
    while True:
        yield pause
        pause = min(pause * 2, _LONGEST_PAUSE)
