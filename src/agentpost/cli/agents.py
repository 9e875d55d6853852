"""The commands `join`, `leave` and `agents`."""

from __future__ import annotations

import argparse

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

    Its history stays, and `join` brings it back. While mail to it or a request of its own is
    unfinished, this is refused.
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
    """List the agents: what each is for, what it is doing, and how much mail it has.

    An agent is idle, working, waiting (it has deferred all that it has taken), needs approval (of a
    tool call), or is down (its host or model had an outage). Below the list stands what those that
    are not idle have in hand.
    """

    def run(arguments: Arguments) -> None:
        found = options.desk(arguments).call(registry.agents)
        head = ("NAME", "DOING", "LISTENING", "LAST SEEN", "UNREAD", "IN PROGRESS", "ABOUT")
        text = output.table([head, *map(_row, found)])
        if busy := [agent for agent in found if agent.activity != "idle" or agent.capped]:
            text += "\n\n" + "\n".join(line for agent in busy for line in activity.lines(agent))
        text += activity.cap_warnings(found)
        output.show(arguments.json, found, text if found else "No agents yet: agentpost join NAME")

    return run


def _row(agent: AgentInfo) -> tuple[str, ...]:
    flags = ["(muted)"] * agent.muted + ["(breaker open)"] * (agent.paused_until is not None)
    flags += ["(capped)"] * bool(agent.capped)
    if agent.person:
        flags.insert(0, "(person)")
    return (
        agent.name,
        agent.activity.replace("_", " "),
        "in a folder" if agent.folder else "yes" if agent.listening else "no",
        output.ago(agent.last_seen) if agent.last_seen else "never",
        str(agent.unread),
        str(agent.in_progress),
        " ".join([*flags, output.line(agent.about, 80), *(f"@{group}" for group in agent.groups)]),
    )
