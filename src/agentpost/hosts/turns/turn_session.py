"""The session in which a turn takes place: the stored one, or a new one if that cannot go on."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable

from agentpost.errors import Error
from agentpost.extensions.sessions import turns
from agentpost.extensions.sessions.rows import digest
from agentpost.extensions.sessions.turns import HostSession
from agentpost.hosts import brief
from agentpost.hosts.events import Usage
from agentpost.hosts.program import Outage, SessionLost, Stopped, TurnFailed
from agentpost.hosts.turns.diagnosis import Diagnosis, DiedWhileIdle
from agentpost.hosts.turns.live_session import LiveSession
from agentpost.hosts.turns.probe import probe
from agentpost.hosts.turns.setup import Setup
from agentpost.hosts.turns.takeover import TakenOver
from agentpost.office.values.model import Claimed
from agentpost.value import replace
from agentpost.worker.job import Job
from agentpost.worker.results import Result

_MOST_FAILURES_TO_OPEN = 3

Conversation = Callable[[LiveSession, bool], Result]
"""Has the turn in an open session. It is also told whether that was open before the turn."""


class TurnSession:
    """Takes sessions from the pool for one turn on `mail`, and hands them back."""

    def __init__(
        self, setup: Setup, mail: Claimed, stored: HostSession, told: brief.Brief, job: Job
    ) -> None:
        self._setup, self._mail, self._brief, self._job = setup, mail, told, job
        self._pool, self._experience = setup.pool, setup.experience
        #: The session as the turn is to regard it. Without a `host_id` it has no history.
        self.stored = stored
        #: What it knows of the brief.
        self.known = brief.Known.parse(stored.brief)
        #: What the turn has used so far, in all its sessions.
        self.used: Usage | None = None
        #: A session that was replaced for refusing this mail, and holds no trace of it.
        self.replaced: HostSession | None = None
        #: Whether the open session can take another prompt. The conversation says so.
        self.is_reusable = False

    def hold(self, conversation: Conversation, on_tick: Callable[[], None]) -> Result:
        """Tries the stored session, and replaces it once if it cannot go on."""
        if self.stored.host_id:
            self._probe_after_refusal(on_tick)
        try:
            try:
                return self._try(conversation)
            except DiedWhileIdle:
                self._pool.clear()
                return self._try(conversation)
        except SessionLost:
            self.stored = replace(self.stored, host_id=None, is_ours=False)
            return self._try(conversation)

    def learn(self, diagnosis: Diagnosis, is_prompt_kept: bool) -> None:
        """Notes what a failure means for the next try, in this turn or a later one."""
        if diagnosis.at_fault == "provider" and isinstance(diagnosis.error, Outage):
            # A host that takes a refused prompt back needs no probe.
            self._experience.is_refusing = is_prompt_kept
            self._experience.refused_until = diagnosis.error.until
        elif diagnosis.at_fault == "session":
            self.replaced = None if is_prompt_kept else self.stored
        elif diagnosis.at_fault == "mail" and self.replaced:
            self._setup.desk.call(turns.restore_session, self.replaced)
            self.known = brief.Known.parse(self.replaced.brief)

    def check_takeover(self) -> None:
        """Raises `TakenOver` if a person wants the session."""
        if self.stored.id in self._setup.takeover.sessions():
            self._job.interrupted.set()
            raise TakenOver("A person has taken the session over.")

    def note_compaction(self, live: LiveSession) -> None:
        """A summary keeps neither a brief that was in a prompt, nor mail that is to be retried."""
        if live.was_compacted:
            live.was_compacted, self.known = False, self.known.after_summary()
            self.stored = replace(self.stored, refused=())

    def note_renaming(self, live: LiveSession) -> None:
        """Stores the id that the host has given the session."""
        with contextlib.suppress(Error):  # The next turn says it again.
            self._note_open(live, is_new=False)

    def take_usage(self, live: LiveSession) -> bool:
        """Adds to `used` what the session has stated since the last call. True if it has any."""
        if more := live.take_usage():
            self.used = self.used + more if self.used else more
        return more is not None

    def _probe_after_refusal(self, on_tick: Callable[[], None]) -> None:
        experience, stored = self._experience, self.stored
        until = experience.refused_until
        was_refused = experience.is_refusing or (stored.refused and stored.interrupted)
        if not was_refused or (until is not None and until <= time.time()):
            return
        live = self._pool.take(None, self._brief)
        try:
            probe(self._setup.host, live, self._job, on_tick)
        except Outage as outage:
            experience.refused_until = outage.until
            raise
        finally:
            self.take_usage(live)
            self._pool.discard(live)
        experience.is_refusing = False

    def _try(self, conversation: Conversation) -> Result:
        live = self._pool.take(self.stored, self._brief)
        was_waiting, self.is_reusable = live.is_open, False
        try:
            self._open(live)
            # `attach` leaves its note before it asks who has the session, and we do the reverse.
            self.check_takeover()
            result = conversation(live, was_waiting)
            self._experience.is_refusing, self._experience.refused_until = False, None
            return result
        finally:
            self.take_usage(live)
            self._hand_back(live)

    def _hand_back(self, live: LiveSession) -> None:
        """Only the end of its process ends all the commands that a broken turn has started."""
        if self.is_reusable:
            self._pool.keep(live, self.stored.id)
        elif self._job.interrupted.is_set():
            # The mail's return tells the person that the work has stopped, so that comes after.
            live.session.hurry.set()
            self._pool.discard(live, self.stored.id).join()
        else:
            self._pool.discard(live, self.stored.id)

    def _open(self, live: LiveSession) -> None:
        stored, failures = self.stored, self._experience.failures_to_open
        try:
            live.wait_until_open(self._setup.host.name(), self._job.stop.is_set)
        except Stopped:
            raise
        except TurnFailed as error:
            if stored.host_id:
                failures[stored.id] += 1
                # If the fault is not the session's, a new one fails too, and this one is kept.
                if isinstance(error, SessionLost) or failures[stored.id] >= _MOST_FAILURES_TO_OPEN:
                    del failures[stored.id]
                    raise SessionLost(error.message) from None
            raise error if isinstance(error, Outage) else Outage(error.message) from None
        del failures[stored.id]
        if not stored.host_id:
            self.known = brief.Known()
            if live.driver.takes_brief:
                self.known = brief.Known.at_start(live.brief, self._brief)
            self.stored = replace(stored, interrupted=False, refused=())
        self._note_open(live, is_new=not stored.host_id)

    def _note_open(self, live: LiveSession, is_new: bool) -> None:
        setup, mail = self._setup, self._mail
        can_attach = live.host_id and setup.host.opener(live.host_id)
        setup.desk.call(
            turns.note_open_session,
            self.stored.id,
            setup.waker,
            live.host_id,
            digest(live.tools.secret),
            f"agentpost attach {mail.recipient} {mail.id}" if can_attach else "",
            is_new,
        )
