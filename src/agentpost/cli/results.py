"""The command `results`."""

from __future__ import annotations

from agentpost.cli import options, output
from agentpost.cli.options import Arguments, Parser, Run
from agentpost.office.reports import results as reports
from agentpost.office.usage import cost


def results(parser: Parser) -> Run:
    """List your latest requests, each with its result and its cost; without --as, everyone's.

    The newest comes last. It claims nothing, and also shows results that you have read.

    agentpost results --failed --as me
    """
    add = parser.add_argument
    about = "only those that have a bad result or none, are dead, or have expired"
    add("--failed", action="store_true", help=about)
    add("--limit", type=int, default=30, metavar="N", help="show up to N (default: 30)")
    add("--before", metavar="ID", help="show those that are older than this one")

    def run(arguments: Arguments) -> None:
        asked = (arguments.failed, arguments.before, arguments.limit)
        page = options.desk(arguments).call(reports.results, *asked)
        output.show(arguments.json, page.requests, _text(page, only_failed=arguments.failed))
        if page.older:
            output.warn(f"For older ones, add: --before {page.older}")

    return run


def _text(page: reports.Results, *, only_failed: bool) -> str:
    if not page.requests:
        return "No request has failed." if only_failed else "There are no requests."
    steps = "To read one whole: agentpost thread ID\nTo see its subtasks: agentpost trace ID"
    return "\n\n".join([*map(_entry, reversed(page.requests)), steps])


def _entry(request: reports.RequestResult) -> str:
    route = f"{request.sender} → {request.recipient}"
    heading = f"{request.id}  {route}  {request.status}  {output.clock(request.sent_at)}"
    details = [f'"{output.line(request.summary, 80)}"', output.line(request.outcome, 200)]
    if request.cost.turns:
        details.append(cost.say(request.cost))
    lines = [heading, *(output.wrapped(each, "  ") for each in details if each)]
    if request.question:
        lines.append(f"  To answer: agentpost reply {request.question} TEXT --as {request.sender}")
    elif request.answer and request.status == "failed":
        lines.append(f"  To follow up: agentpost reply {request.answer} TEXT --as {request.sender}")
    return "\n".join(lines)
