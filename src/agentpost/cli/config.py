"""The command `config`."""

from __future__ import annotations

from agentpost.cli import options, output
from agentpost.cli.options import Arguments, Parser, Run
from agentpost.office.admin import configure
from agentpost.office.values.settings import MEANINGS, Rules
from agentpost.office.values.units import say_size


def config(parser: Parser) -> Run:
    """Show or set the rules. They live in the post office, and hold at once for every process.

    agentpost config
    agentpost config operator me
    agentpost config allow 'manager:*, *:manager, @team:@team'
    """
    parser.add_argument("name", nargs="?", metavar="RULE", help="default: show all")
    parser.add_argument("value", nargs="?", metavar="VALUE", help="such as 10, 15m or 2MiB")
    parser.add_argument("--reset", action="store_true", help="restore the rule's default")

    def run(arguments: Arguments) -> None:
        if arguments.reset and (arguments.name is None or arguments.value is not None):
            parser.error("--reset takes a RULE, and no VALUE")
        desk = options.desk(arguments)
        chosen = [configure.known(arguments.name)] if arguments.name else list(MEANINGS)
        if arguments.reset or arguments.value is not None:
            desk.call(configure.configure, arguments.name, arguments.value)
        rules = desk.call(configure.rules)
        text = output.table([(name, _value(rules, name), MEANINGS[name]) for name in chosen])
        output.show(arguments.json, {name: getattr(rules, name) for name in chosen}, text)

    return run


def _value(rules: Rules, name: str) -> str:
    value = getattr(rules, name)
    if name in configure.SIZES:
        return say_size(value)
    if isinstance(value, float):
        return f"{value:g}s"
    return (", ".join(value) if isinstance(value, tuple) else str(value)) or "(none)"
