"""Prompts an open session and follows its events until the model's final message."""

from __future__ import annotations

import contextlib
import queue
from collections.abc import Callable
from dataclasses import dataclass

from agentpost.hosts import events, prompt
from agentpost.hosts.failures import failure
from agentpost.hosts.host import Host
from agentpost.hosts.program import Interrupted, Outage, Stopped, TurnFailed
from agentpost.hosts.turns.live_session import LiveSession
from agentpost.office.values.model import Message
from agentpost.worker.job import Job
from agentpost.worker.stopwatch import Stopwatch

PING_AFTER = 5.0
"""Seconds of silence after which the host is asked for a sign of life."""
HUNG = 30.0
"""Seconds in which it must give one, before its model has begun. Later it gets four times that."""
SILENCE = 600.0
"""Seconds for which a living host may report nothing, unless a tool runs or a person is asked."""

_TICK = 0.1
_TIME_TO_STOP = 2.0
_TIME_TO_STOP_IN_A_HURRY = 0.6


class Died(TurnFailed):
    """The host's process has ended or hung."""


class TimedOut(Interrupted):
    """The turn has used up its time."""


@dataclass(frozen=True)
class Correction:
    """Mail has come that bears on the work under way."""

    mail: tuple[Message, ...]


@dataclass(frozen=True)
class Observer:
    """What the turn does about the session's events. It is called in the turn's own thread."""

    #: Gets every event of the host.
    on_event: Callable[[events.Event], None]
    #: Gets the mail that the model has been shown whole by steering.
    on_shown: Callable[[list[Message]], None]
    #: Is called ten times a second, and raises an `Interrupted` to end the turn.
    on_tick: Callable[[], None]
    is_asking_person: Callable[[], bool]


class Exchange:
    """One turn's dealings with an open session, which may take several prompts."""

    def __init__(self, host: Host, live: LiveSession, job: Job, observer: Observer) -> None:
        self._host, self._live, self._job, self._observer = host, live, job, observer
        self._events = queue.SimpleQueue[events.Event | Correction]()
        self._steering: dict[str, list[Message]] = {}
        self._open_calls: set[str] = set()
        self._now = Stopwatch().read
        self._heard = self._ticked = self._answered_ping = self._now()
        self._pinged: float | None = None
        #: Whether the model has said or done anything.
        self.has_begun = False
        #: Whether the first prompt is known to be in the session's history.
        self.is_prompt_kept = False
        #: The tokens that the host has stated since the latest prompt.
        self.tokens = 0
        #: Whether the latest prompt has had its answer, so that the session can take another.
        self.is_sound = True

    def __enter__(self) -> Exchange:
        self._live.listen(self._events.put)
        return self

    def __exit__(self, *_: object) -> None:
        self._live.listen(None)

    def correct(self, mail: tuple[Message, ...]) -> None:
        """Has the model shown this mail as soon as its host can. Safe from any thread."""
        self._events.put(Correction(mail))

    def ask(self, text: str) -> str:
        """The model's final message in answer to `text`. Raises `TurnFailed` if there is none."""
        self.tokens, self._heard, self.is_sound = 0, self._now(), False
        self._live.session.prompt(text)
        try:
            end = self._next_end(prompted=True)
        except (Interrupted, Outage):
            self._interrupt()
            raise
        assert end
        self.is_prompt_kept |= end.prompt_kept or not end.error
        if end.error:
            raise end.error
        self.is_sound = True
        return end.text

    def await_job(self, seconds: float) -> str | None:
        """The final message of the turn that follows a background job, if one comes in time."""
        self.is_sound = False
        end = self._next_end(prompted=False, until=self._now() + seconds)
        if end and end.error:
            raise end.error
        self.is_sound = True
        return end.text if end else None

    def _next_end(self, prompted: bool, until: float | None = None) -> events.End | None:
        is_running = prompted
        while True:
            self._check(is_running)
            try:
                event = self._events.get(timeout=_TICK)
            except queue.Empty:
                if not is_running and until is not None and self._now() > until:
                    return None
                continue
            if isinstance(event, Correction):
                self._steer(event.mail)
                continue
            self._take(event)
            is_running |= isinstance(event, events.Text | events.ToolCall)
            if isinstance(event, events.End) and (event.prompted or not prompted):
                self._open_calls.clear()
                self._steering.clear()
                return event

    def _take(self, event: events.Event) -> None:
        self._observer.on_event(event)
        self._pinged, self._answered_ping = None, self._now()
        if not isinstance(event, events.Alive):
            self._heard = self._now()
        match event:
            case events.Text():
                self.has_begun = True
            case events.ToolCall():
                self.has_begun = True
                self._open_calls.add(event.id)
            case events.ToolResult():
                self._open_calls.discard(event.id)
            case events.Usage():
                self.tokens += event.tokens
            case events.Steered():
                self._observer.on_shown(self._steering.pop(event.text, []))
            case events.Limit():
                raise failure(self._host.name(), event.reason, is_outage=True, until=event.until)
            case events.Closed():
                raise Died(event.reason)

    def _steer(self, mail: tuple[Message, ...]) -> None:
        text, whole = prompt.corrections(mail, self._host.triggers)
        self._steering[text] = whole
        self._live.session.steer(text)

    def _check(self, is_running: bool) -> None:
        if self._job.stop.is_set():
            raise Stopped("The turn was stopped.")
        now = self._now()
        if now - self._ticked < _TICK:
            return
        self._ticked = now
        self._observer.on_tick()
        if self._pinged is None and now - self._answered_ping > PING_AFTER:
            self._answered_ping = now
            self._pinged = now if self._live.session.ping() else None
        limit = HUNG * 4 if self.has_begun else HUNG
        if self._pinged is not None and now - self._pinged > limit:
            raise Died(f"It hangs: it has given no sign of life for {limit:g} s.")
        if not is_running or self._open_calls or self._observer.is_asking_person():
            self._heard = now
        elif now - self._heard > SILENCE:
            words = f"{self._host.name()}: It has reported nothing for {SILENCE:g} s."
            raise Interrupted(words) if self.has_begun else Outage(words)

    def _interrupt(self) -> None:
        """Lets the host close its history and state what it has used, before it is ended."""
        if is_urgent := self._job.interrupted.is_set():
            self._live.session.hurry.set()  # Some hosts can only be interrupted by closing them.
        self._live.session.interrupt()
        give_up = self._now() + (_TIME_TO_STOP_IN_A_HURRY if is_urgent else _TIME_TO_STOP)
        with contextlib.suppress(queue.Empty):
            while (left := give_up - self._now()) > 0:
                event = self._events.get(timeout=left)
                if isinstance(event, events.End):
                    self.is_prompt_kept |= event.prompt_kept
                if isinstance(event, events.End | events.Closed):
                    return
