"""One woken turn, from claimed mail to its result: its prompt, its events, and what is kept."""

from __future__ import annotations

import asyncio
import contextlib
import time
from collections.abc import Iterator

from agentpost.errors import Error, NotFound, StaleClaim
from agentpost.extensions.sessions import briefing, routing, turns
from agentpost.extensions.sessions.turns import HostSession, TurnEnding
from agentpost.hosts import brief, events, prompt
from agentpost.hosts.program import Outage, Stopped, TurnFailed
from agentpost.hosts.turns import diagnosis, showing
from agentpost.hosts.turns.approvals import Approver
from agentpost.hosts.turns.awake import keeping_awake
from agentpost.hosts.turns.deadline import Deadline
from agentpost.hosts.turns.exchange import Exchange, Observer
from agentpost.hosts.turns.final_message import FinalMessage
from agentpost.hosts.turns.live_session import LiveSession
from agentpost.hosts.turns.other_mail import OtherMail
from agentpost.hosts.turns.setup import Setup
from agentpost.hosts.turns.turn_session import TurnSession
from agentpost.mcp.turn import Turn as ToolTurn
from agentpost.office.agents import profiles
from agentpost.office.mail import claims, status
from agentpost.office.tasks import corrections
from agentpost.office.turns import deferring
from agentpost.office.values.model import Claimed, Message
from agentpost.office.values.reasons import Reason
from agentpost.value import replace
from agentpost.worker.job import Job
from agentpost.worker.results import Result

_WAIT, _PAUSE = 50.0, 2.0
_SETTLED_AFTER = 1.0
"""Seconds after which a turn keeps the machine awake, and has a spare opened beside it."""


class Turn:
    """The turn on `mail`, in the `stored` session. It ends early once its `job` is to stop."""

    def __init__(self, setup: Setup, mail: Claimed, stored: HostSession, job: Job) -> None:
        self._setup, self._mail, self._job = setup, mail, job
        self._host, self._desk, self._pool = setup.host, setup.desk, setup.pool
        self._began = time.monotonic()
        connection = self._host.connection
        self._brief = brief.of(self._host, self._desk.call(briefing.surroundings))
        self._session = TurnSession(setup, mail, stored, self._brief, job)
        wait = connection.approval_timeout if connection.approvals else 0
        self._approver = Approver(self._desk, mail.claim, wait, connection.role.rights_for_model())
        self._other_mail = OtherMail(self._desk, setup.lease)
        self._briefing = self._desk.call(deferring.briefing, mail.claim, setup.senders)
        self._request = self._briefing.request or mail
        self._deadline = Deadline(
            self._desk, mail, self._request, setup.timeout, self._approver.waited
        )
        self._awake: contextlib.ExitStack | None = None
        self._ending: TurnEnding = "interrupted" if stored.interrupted else "unused"
        self._is_prompt_long = False

    def run(self) -> Result:
        """The result. Raises `TurnFailed` if there is none. Its cost is recorded either way."""
        started = True
        try:
            result = self._session.hold(self._in_session, self._deadline.check)
            return replace(result, senders=self._setup.senders)
        except Outage as outage:
            # Or a night's tries at a host that is down would use up its daily turns.
            started = isinstance(outage, Stopped) or self._has_cost()
            if not isinstance(outage, Stopped):
                self._pool.clear()  # A host reads a new login only when it starts.
            raise
        finally:
            self._approver.close()
            self._other_mail.settle(has_answered=self._ending == "answered")
            self._record(started)
            if self._awake:
                self._awake.close()

    def _in_session(self, live: LiveSession, was_waiting: bool) -> Result:
        observer = Observer(
            lambda event: self._on_event(live, event),
            self._on_shown,
            lambda: self._on_tick(live),
            self._approver.is_asking,
        )
        with Exchange(self._host, live, self._job, observer) as exchange:
            try:
                result = self._converse(live, exchange)
            except TurnFailed as error:
                self._session.take_usage(live)
                found = diagnosis.diagnose(error, self._symptoms(live, exchange, was_waiting))
                self._session.learn(found, exchange.is_prompt_kept)
                self._ending = found.ending or self._ending
                raise found.error from None
        self._ending = "answered"
        self._note_model(live)
        # At the end of a job that is left running, the host would call its model unminded.
        self._session.is_reusable = exchange.is_sound and not live.session.has_background_work()
        return result

    def _symptoms(
        self, live: LiveSession, exchange: Exchange, was_waiting: bool
    ) -> diagnosis.Symptoms:
        return diagnosis.Symptoms(
            host=self._host.name(),
            retries_in_silence=live.driver.retries_in_silence,
            is_new=not self._session.stored.host_id,
            was_waiting=was_waiting,
            is_replacement=self._session.replaced is not None,
            has_begun=exchange.has_begun,
            has_cost=self._has_cost(),
            is_prompt_kept=exchange.is_prompt_kept,
            is_prompt_long=self._is_prompt_long,
            is_retry=self._mail.attempt > 1,
        )

    def _converse(self, live: LiveSession, exchange: Exchange) -> Result:
        self._session.note_compaction(live)
        triggers = self._host.triggers
        ahead = [self._session.known.news(self._brief, triggers)]
        if not self._session.stored.host_id:
            past = self._desk.call(briefing.past_exchanges, self._mail.id)
            ahead.append(brief.past(past, triggers))
        wake = prompt.for_mail(self._mail, self._situation(), triggers)
        self._is_prompt_long = len(wake) > prompt.ROOM_ON_RETRY
        final_message = FinalMessage(
            self._host,
            exchange,
            self._needs_line,
            self._approver.take_refusals,
            live.session.has_background_work,
        )
        before, self._ending = self._ending, "interrupted"
        try:
            with self._serving(live, exchange):
                return final_message.to("\n\n".join(filter(None, [*ahead, wake])))
        finally:
            if not (exchange.has_begun or exchange.is_prompt_kept):
                self._ending = before
            if exchange.is_prompt_kept:
                self._session.known = self._session.known.after(self._brief)
            self._session.note_compaction(live)

    def _situation(self) -> prompt.Situation:
        stored, mail = self._session.stored, self._mail
        if stored.host_id:
            return prompt.Situation(
                self._briefing,
                is_new=False,
                interrupted=stored.interrupted,
                has_mail=mail.id in stored.refused,
                asked_about=self._asked_about(),
            )
        earlier: dict[str, Message] = {}
        if mail.cause or mail.thread != mail.id:
            earlier = {each.id: each for each in self._desk.call(routing.session_recap, mail.id)}
        if self._request.id != mail.id:
            earlier[self._request.id] = self._request
        in_order = tuple(sorted(earlier.values(), key=lambda each: each.sent_at))
        return prompt.Situation(self._briefing, earlier=in_order, asked_about=self._asked_about())

    def _asked_about(self) -> Message | None:
        mail = self._mail
        if mail.kind == "query" and mail.purpose == "message" and mail.parent:
            with contextlib.suppress(NotFound):
                task = self._desk.call(status.message, mail.parent)
                return task if task.sender == mail.recipient else None
        return None

    @contextlib.contextmanager
    def _serving(self, live: LiveSession, exchange: Exchange) -> Iterator[None]:
        """Opens the mail tools to the session, and watches for corrections."""
        setup = self._setup
        live.access.turn = ToolTurn(self._mail.claim, True, setup.senders, self._other_mail.hold)
        watching = asyncio.run_coroutine_threadsafe(self._watch(exchange), setup.loop)
        try:
            yield
        finally:
            live.access.turn = None
            watching.cancel()

    async def _watch(self, exchange: Exchange) -> None:
        claim, senders, wait = self._mail.claim, self._setup.senders, self._desk.wait_async
        passed: tuple[str, ...] = ()
        while True:
            try:
                found = await wait(corrections.corrections, _WAIT, claim, senders, passed)
            except Error:
                await asyncio.sleep(_PAUSE)
                continue
            if found.mail:
                exchange.correct(found.mail)
                passed += tuple(each.id for each in found.mail)

    def _needs_line(self) -> bool:
        """The model may have handed work on, read the last answer, or replied by its tool."""
        self._other_mail.settle(has_answered=True, is_over=False)
        try:
            now = self._desk.call(deferring.briefing, self._mail.claim, self._setup.senders)
        except StaleClaim:
            return False
        except Error:  # The post office is away, and finished work must not be lost for that.
            now = self._briefing
        return now.destination.needs_ending and not now.destination.unread

    def _on_event(self, live: LiveSession, event: events.Event) -> None:
        showing.show(event, self._job, self._host, live.tools.secret)
        match event:
            case events.PermissionRequest():
                self._approver.take(showing.with_denial_shown(event, self._job))
            case events.Denied():
                self._approver.record_denial(
                    event.tool, event.action, Reason("", words=event.reason)
                )
            case events.Renamed():
                self._session.note_renaming(live)

    def _on_shown(self, shown: list[Message]) -> None:
        """A note that the model has been shown needs no turn of its own."""
        for mail in shown:
            # What is urgent in another thread must also reach the session of that thread.
            threads = (self._mail.thread, self._request.thread, mail.id)
            if not mail.expects_reply and mail.thread in threads:
                with contextlib.suppress(Error):
                    for taken in self._desk.call(claims.pick, mail.id).mail:
                        self._other_mail.hold(taken.claim)

    def _on_tick(self, live: LiveSession) -> None:
        session = self._session
        self._deadline.check()
        session.check_takeover()
        self._note_model(live)
        if session.take_usage(live) and (used := session.used):
            with contextlib.suppress(Error):
                self._desk.call(turns.note_session_usage, session.stored.id, used.tokens, used.usd)
        if self._awake is None and time.monotonic() - self._began > _SETTLED_AFTER:
            self._pool.prepare_spare(live)
            self._awake = contextlib.ExitStack()
            self._awake.enter_context(keeping_awake())

    def _note_model(self, live: LiveSession) -> None:
        if (model := live.session.model) and model != self._setup.experience.model:
            self._setup.experience.model = model
            with contextlib.suppress(Error):
                self._desk.call(profiles.set_model, model)

    def _has_cost(self) -> bool:
        return bool(self._session.used and self._session.used.tokens)

    def _record(self, started: bool) -> None:
        used = self._session.used
        with contextlib.suppress(Error):  # The answer matters more.
            self._desk.call(
                turns.end_session_turn,
                self._session.stored.id,
                self._mail.claim,
                self._ending,
                self._session.known.serialize(),
                used.tokens if used else None,
                used.usd if used else None,
                time.monotonic() - self._began,
                started,
            )
