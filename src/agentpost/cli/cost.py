"""The commands `cost` and `usage`."""

from __future__ import annotations

from agentpost.cli import activity, options, output
from agentpost.cli.options import Arguments, Parser, Run
from agentpost.office.agents import directory
from agentpost.office.usage import cost as costs
from agentpost.office.usage.cost import Cost, CostRow
from agentpost.office.values.units import say_duration


def cost(parser: Parser) -> Run:
    """Show the turns, tokens and price that agents have used, the costliest first.

    A price is shown only where a host or a program has stated one. Tokens without a price are
    ranked as if they cost as much as the others. A daily cap that cannot stop its agent is named.

    agentpost cost --since 12h
    agentpost cost --by request
    """
    parser.add_argument(
        "--since", type=options.duration, metavar="D", help="such as 12h or 7d (default: ever)"
    )
    parser.add_argument("--by", choices=costs.GROUPINGS, default="agent", help="default: agent")
    about = "list so many, and add up the rest (default: 100)"
    parser.add_argument("--limit", type=int, default=100, metavar="N", help=about)

    def run(arguments: Arguments) -> None:
        desk = options.desk(arguments)
        rows = desk.call(costs.cost, arguments.since, arguments.by, arguments.limit)
        if rows:
            text = _table(rows, arguments.by) + activity.cap_warnings(desk.call(directory.roster))
        elif arguments.since is None:
            text = "No turn has been recorded."
        else:
            text = "No turn has been recorded in that time."
        output.show(arguments.json, rows, text)

    return run


def usage(parser: Parser) -> Run:
    """Report what one turn of a program's own model has used, for `cost` and the daily caps.

    The turns of hosts are recorded without this. Leave out what you do not know. The command prints
    nothing, so a program under `run` can call it beside its reply.

    agentpost usage --tokens 1200 --usd 0.004
    """
    about = "the mail that it was for (default: $AGENTPOST_CLAIM, else the mail in hand)"
    parser.add_argument("claim", nargs="?", metavar="CLAIM", help=about)
    parser.add_argument("--tokens", type=int, metavar="N", help="input and output together")
    parser.add_argument("--usd", type=float, metavar="X", help="its price in US dollars")
    parser.add_argument(
        "--time", type=options.duration, default=0.0, metavar="D", help="how long it took"
    )
    parser.add_argument("--key", help="a report that is repeated with this key counts once")

    def run(arguments: Arguments) -> None:
        from agentpost.client.usage import report

        figures = (arguments.tokens, arguments.usd, arguments.time)
        report(options.desk(arguments), *figures, arguments.claim, arguments.key)
        if arguments.json:  # Otherwise nothing, for under `run` the output is the reply.
            output.show(True, {"tokens": arguments.tokens, "usd": arguments.usd}, "")

    return run


def _table(rows: tuple[CostRow, ...], by: str) -> str:
    whole = costs.total(rows)
    lines = [(by, "turns", "tokens", "usd", "time", "")]
    lines += [(getattr(row, by) or "(other)", *_figures(row), row.summary) for row in rows]
    return f"{output.table(lines)}\n\nIn all: {costs.say(whole)}."


def _figures(spent: Cost) -> tuple[str, str, str, str]:
    tokens = None if spent.tokens is None else f"{spent.tokens:,}"
    price = None if spent.usd is None else costs.say_usd(spent.usd)
    return (
        f"{spent.turns:,}",
        _stated(tokens, spent.turns_without_tokens),
        _stated(price, spent.turns_without_price),
        say_duration(spent.seconds) if spent.seconds else "",
    )


def _stated(figure: str | None, missing: int) -> str:
    return "not stated" if figure is None else f"at least {figure}" if missing else figure
