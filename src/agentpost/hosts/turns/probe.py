"""Asks in a session of no value whether an outage is over, since each try leaves a prompt."""

from __future__ import annotations

from collections.abc import Callable

from agentpost.hosts import events, prompt
from agentpost.hosts.failures import failure, reads_as_outage
from agentpost.hosts.host import Host
from agentpost.hosts.program import Outage, TurnFailed
from agentpost.hosts.turns.exchange import Died, Exchange, Observer, TimedOut
from agentpost.hosts.turns.live_session import LiveSession
from agentpost.worker.job import Job


def probe(host: Host, live: LiveSession, job: Job, on_tick: Callable[[], None]) -> None:
    """Raises `Outage` unless the model can be reached from the new session `live`."""
    observer = Observer(
        _deny, on_shown=lambda _: None, on_tick=on_tick, is_asking_person=lambda: False
    )
    live.wait_until_open(host.name(), job.stop.is_set)
    try:
        with Exchange(host, live, job, observer) as exchange:
            words = exchange.ask(prompt.PROBE)
    except (Died, TimedOut) as error:
        raise failure(host.name(), error.message, is_outage=True) from None
    except Outage:
        raise
    except TurnFailed:
        return  # The provider has answered, if only to reject the prompt.
    if reads_as_outage(words):
        raise failure(host.name(), words, is_outage=True)


def _deny(event: events.Event) -> None:
    if isinstance(event, events.PermissionRequest):
        event.answer(events.Decision(allowed=False, reason="This is only a check. Say OK."))
