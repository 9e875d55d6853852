"""The commands `pause` and `resume`."""

from __future__ import annotations

import time

from agentpost.cli import options, output, views
from agentpost.cli.options import Arguments, Parser, Run
from agentpost.office.desk.protocol import Desk
from agentpost.office.limits import pausing

_TIME_TO_STOP = 5.0


def pause(parser: Parser) -> Run:
    """Stop waking agents, and keep their mail until `resume`. Whoever writes to them is told.

    A turn that is under way goes on to its end. With --now it is stopped, and its mail comes again
    after `resume`, without using an attempt. --all leaves out persons.

    agentpost pause dev tester
    agentpost pause --all --now
    """
    _add_agents(parser)
    parser.add_argument("--now", action="store_true", help="also stop the turns under way")

    def run(arguments: Arguments) -> None:
        desk = options.desk(arguments)
        paused = desk.call(pausing.pause, _names(parser, arguments), arguments.all, arguments.now)
        if not paused.agents:
            output.confirm(arguments.json, paused, "There is no agent to pause.")
            return
        lines = [f"Paused {views.some(paused.agents)}. Mail is kept."]
        which = "--all" if arguments.all else " ".join(arguments.names)
        if arguments.now and paused.working:
            were_working, paused = paused.working, _when_stopped(desk, paused)
            if stopped := [name for name in were_working if name not in paused.working]:
                lines.append(f"Stopped the work of {views.some(stopped)}.")
            if paused.working:
                lines.append(
                    f"Not stopped yet: {views.some(paused.working)}. A terminal stops at its next "
                    "tool call, and a program that takes its own mail cannot be interrupted."
                )
        elif paused.working:
            lines.append(
                f"Still at work: {views.some(paused.working)}. "
                f"To stop that too: agentpost pause {which} --now"
            )
        lines.append(f"To go on: agentpost resume {which}")
        output.confirm(arguments.json, paused, "\n".join(lines))

    return run


def resume(parser: Parser) -> Run:
    """Let agents have their mail again.

    This ends a pause, closes an agent's circuit breaker, and stops waiting for the reset of its
    provider's limit.
    """
    _add_agents(parser)

    def run(arguments: Arguments) -> None:
        names = _names(parser, arguments)
        resumed = options.desk(arguments).call(pausing.resume, names, arguments.all).agents
        text = f"Resumed {views.some(resumed)}." if resumed else "None of them was paused."
        # `resumed` has what was asked for, and `agents` those for whom it has changed something.
        output.confirm(arguments.json, {"resumed": ",".join(names), "agents": resumed}, text)

    return run


def _add_agents(parser: Parser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="agents or @groups")
    parser.add_argument("--all", action="store_true", help="every agent")


def _names(parser: Parser, arguments: Arguments) -> tuple[str, ...]:
    if bool(arguments.names) == arguments.all:
        parser.error("give names, or else --all alone")
    return tuple(arguments.names)


def _when_stopped(desk: Desk, paused: pausing.Paused) -> pausing.Paused:
    """Waits a little for the turns to give their mail back, which they do once they have ended."""
    working, give_up = paused.working, time.monotonic() + _TIME_TO_STOP
    while working and time.monotonic() < give_up:
        time.sleep(0.05)
        working = desk.call(pausing.still_working, working)
    return pausing.Paused(agents=paused.agents, working=working)
