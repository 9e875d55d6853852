"""What a prompt's failure means for the mail, and for the session that it was in."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from agentpost.extensions.sessions.turns import TurnEnding
from agentpost.hosts.failures import failure
from agentpost.hosts.program import Interrupted, Outage, SessionLost, TurnFailed
from agentpost.hosts.turns.exchange import Died, TimedOut


class DiedWhileIdle(TurnFailed):
    """The host had died or hung between turns, which is no fault of this one."""


@dataclass(frozen=True)
class Symptoms:
    """How things stood when the prompt failed."""

    #: What the host is called where its errors are quoted.
    host: str
    retries_in_silence: bool
    #: Whether the session has no history, and whether it was open before this turn.
    is_new: bool
    was_waiting: bool
    #: Whether it has taken the place of one that had refused this mail.
    is_replacement: bool
    #: Whether the model had said or done anything, and whether the turn has used tokens.
    has_begun: bool
    has_cost: bool
    is_prompt_kept: bool
    is_prompt_long: bool
    is_retry: bool


@dataclass(frozen=True)
class Diagnosis:
    """The `error` to raise, and how the turn leaves its session if that is not as usual.

    `at_fault` names what the failure is put down to, where later steps depend on that.
    """

    error: TurnFailed
    ending: TurnEnding | None = None
    at_fault: Literal["provider", "session", "mail"] | None = None


def diagnose(error: TurnFailed, seen: Symptoms) -> Diagnosis:
    """Tells an outage from a failed attempt, and both from a session that cannot go on."""
    is_full, is_refusal = isinstance(error, SessionLost), False
    if isinstance(error, Died):
        if seen.was_waiting and not seen.has_begun:
            return Diagnosis(DiedWhileIdle(error.message))
        words = f"It ended before it had answered. {error}"
        error = failure(seen.host, words, is_outage=not seen.has_begun)
    elif isinstance(error, TimedOut) and not seen.has_begun and seen.retries_in_silence:
        words = "It was stopped at the timeout, and its model had not said a word."
        error = failure(seen.host, words, is_outage=True)
    elif isinstance(error, Interrupted):
        return Diagnosis(error)
    else:
        is_refusal = isinstance(error, Outage)
    if isinstance(error, Outage):
        return Diagnosis(error, _after_outage(seen), "provider" if is_refusal else None)
    if seen.is_new and seen.is_replacement and not seen.has_begun:  # A new one refuses it too.
        return Diagnosis(TurnFailed(error.message), "unused", at_fault="mail")
    if seen.is_new and (seen.is_prompt_long or is_full):  # It holds more than the model takes.
        return Diagnosis(TurnFailed(error.message), "abandoned")
    if not (seen.is_new or seen.has_begun) and (seen.is_retry or is_full):
        # Its history may be what the provider refuses.
        return Diagnosis(SessionLost(error.message), at_fault="session")
    return Diagnosis(error)


def _after_outage(seen: Symptoms) -> TurnEnding | None:
    if seen.is_new and not seen.has_cost:
        return "abandoned"
    return "refused" if seen.is_prompt_kept else None
