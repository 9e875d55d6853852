"""The commands `join`, `leave` and `agents`."""

from __future__ import annotations

import argparse
import os
from collections.abc import Sequence

from agentpost.cli import activity, options, output
from agentpost.cli.options import Arguments, Parser, Run
from agentpost.office.agents import directory as registry
from agentpost.office.values.model import AgentInfo


def join(parser: Parser) -> Run:
    """Register agents, and create the post office if need be. Joining again updates an agent.

    agentpost join reviewer --about "Reviews pull requests" --group team
    agentpost join anna --person
    """
    parser.add_argument("names", nargs="+", metavar="NAME", help="letters or digits, and - _ .")
    parser.add_argument("--about", metavar="TEXT", help="what the agent is for; others see it")
    parser.add_argument(
        "--group", action="append", default=[], metavar="G", help="join the group @G (repeatable)"
    )
    parser.add_argument(
        "--leave-group", action="append", default=[], metavar="G", help="leave it (repeatable)"
    )
    about = "it is a person, who is always heard and answered (default: the operator and `me`)"
    parser.add_argument("--person", action=argparse.BooleanOptionalAction, help=about)

    def run(arguments: Arguments) -> None:
        # All are checked first, so that a bad name leaves nothing behind.
        names = [registry.joinable(name) for name in arguments.names]
        groups = tuple(map(registry.group_name, arguments.group))
        leave = tuple(map(registry.group_name, arguments.leave_group))
        about = arguments.about and registry.description(arguments.about)
        desk = options.desk(arguments)
        joined = [
            desk.call(registry.join, name, about, groups, leave, arguments.person) for name in names
        ]
        text = (
            f"Joined the post office at {desk.location}: {', '.join(a.name for a in joined)}.\n"
            f"To wait for mail: agentpost inbox --as {joined[-1].name} --wait 60"
        )
        output.confirm(arguments.json, joined, text)

    return run


def leave(parser: Parser) -> Run:
    """Retire an agent: it leaves the list and its groups, and its tokens are revoked.

    Its history stays, and `join` brings it back. This is refused while the agent has unfinished
    mail or open requests of its own, unless you add --cancel.
    """
    parser.add_argument("name", metavar="NAME", help="the agent")
    parser.add_argument("--cancel", action="store_true", help="cancel its unfinished mail")

    def run(arguments: Arguments) -> None:
        from agentpost.office.admin import retiring

        name = arguments.name
        cancelled = options.desk(arguments).call(retiring.retire, name, arguments.cancel)
        text = f"{name} has left. Its history stays. To bring it back: agentpost join {name}"
        if cancelled:
            text = f"Cancelled its unfinished mail ({cancelled:,}).\n{text}"
        output.confirm(arguments.json, {"left": name, "cancelled": cancelled}, text)

    return run


def agents(parser: Parser) -> Run:
    """List the agents: what each is doing, its mail, and its host, model, folder and terminal.

    An agent is idle, working, waiting for its subtasks, in need of an approval, or down because its
    host or model has an outage. Below the list are the jobs of those that are not idle.
    """

    def run(arguments: Arguments) -> None:
        found = options.desk(arguments).call(registry.agents)
        text = _table(found)
        if busy := [agent for agent in found if activity.is_worth_telling(agent)]:
            text += "\n\n" + "\n".join(line for agent in busy for line in activity.lines(agent))
        text += activity.cap_warnings(found)
        output.show(arguments.json, found, text if found else "No agents yet: agentpost join NAME")

    return run


def _table(agents: Sequence[AgentInfo]) -> str:
    """A column on what agents run in is left out if it is empty."""
    head = ["NAME", "DOING", "LISTENING", "LAST SEEN", "UNREAD", "IN PROGRESS"]
    head += ["HOST", "MODEL", "FOLDER", "TERMINAL", "ABOUT"]
    columns = zip(head, *map(_row, agents), strict=True)
    filled = [column for column in columns if any(column[1:]) or column[0] == "ABOUT"]
    return output.table(list(zip(*filled, strict=True)))


def _row(agent: AgentInfo) -> tuple[str, ...]:
    flags = {
        "(person)": agent.person,
        "(paused)": agent.paused_since,
        "(muted)": agent.muted,
        "(breaker open)": agent.paused_until,
        "(capped)": agent.capped,
    }
    about = [flag for flag, applies in flags.items() if applies]
    about += [output.line(agent.about, 80), *(f"@{group}" for group in agent.groups)]
    return (
        agent.name,
        agent.activity.replace("_", " "),
        "in a folder" if agent.folder else "yes" if agent.listening else "no",
        output.ago(agent.last_seen) if agent.last_seen else "never",
        str(agent.unread),
        str(agent.in_progress),
        agent.host,
        agent.model,
        _short_path(agent.workdir),
        "open" if agent.terminal else "",
        " ".join(about),
    )


def _short_path(path: str) -> str:
    home = os.path.expanduser("~")
    return f"~{path.removeprefix(home)}" if f"{path}{os.sep}".startswith(home + os.sep) else path
