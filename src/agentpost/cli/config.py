"""The command `config`."""

from __future__ import annotations

from agentpost.cli import options, output
from agentpost.cli.options import Arguments, Parser, Run
from agentpost.office.admin import configure
from agentpost.office.values.settings import CAPS, MEANINGS
from agentpost.office.values.units import say_size


def config(parser: Parser) -> Run:
    """Show or set the rules. They are kept in the post office, and apply at once to every process.

    agentpost config
    agentpost config operator me
    agentpost config allow 'manager:*, *:manager, @team:@team'
    agentpost config daily_usd 20 --agent manager
    """
    parser.add_argument("name", nargs="?", metavar="RULE", help="default: show all")
    parser.add_argument("value", nargs="?", metavar="VALUE", help="such as 10, 15m or 2MiB")
    parser.add_argument("--reset", action="store_true", help="restore the rule's default")
    about = "show or set a daily cap for this agent alone; the VALUE off frees it from that cap"
    parser.add_argument("--agent", dest="subject", metavar="NAME", help=about)

    def run(arguments: Arguments) -> None:
        if arguments.reset and (arguments.name is None or arguments.value is not None):
            parser.error("--reset takes a RULE, and no VALUE")
        desk, agent = options.desk(arguments), arguments.subject
        everything = list(MEANINGS if agent is None else CAPS)
        chosen = [configure.known(arguments.name)] if arguments.name else everything
        if arguments.reset or arguments.value is not None:
            desk.call(configure.configure, arguments.name, arguments.value, agent)
        rules = desk.call(configure.rules, agent)
        values = {name: getattr(rules, name) for name in chosen}
        rows = [(name, shown(name, value), MEANINGS[name]) for name, value in values.items()]
        if agent is None and not arguments.json and not values.keys().isdisjoint(CAPS):
            rows += [
                (own.rule, shown(own.rule, own.value), f"for {own.agent} alone")
                for own in desk.call(configure.own_caps)
                if own.rule in values
            ]
        output.show(arguments.json, values, output.table(rows))

    return run


def shown(name: str, value: object) -> str:
    """Write the value of a rule as a person would type it."""
    if name in CAPS:
        return "off" if value is None else str(value).removesuffix(".0")
    if name in (*configure.SIZES, *configure.QUOTAS) and isinstance(value, int):
        return say_size(value)
    if isinstance(value, float):
        return f"{value:g}s"
    return (", ".join(value) if isinstance(value, tuple) else str(value)) or "(none)"
