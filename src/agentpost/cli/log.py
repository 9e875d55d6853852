"""The command `log`."""

from __future__ import annotations

from typing import Any

from agentpost.cli import options, output
from agentpost.cli.options import Arguments, Parser, Run
from agentpost.office.mail import events
from agentpost.office.values.model import Event


def log(parser: Parser) -> Run:
    """Show the latest events, oldest first: what was sent, claimed, answered, held and so on.

    agentpost log --agent bob --since 2h
    agentpost log --follow --json
    """
    add = parser.add_argument
    add("--follow", "-f", action="store_true", help="go on, showing each event as it happens")
    add("--agent", dest="involving", metavar="NAME", help="only this agent's mail")
    add("--thread", metavar="ID", help="only the thread of this message")
    add("--type", metavar="T", help="only one type, such as sent, failed, held or dead")
    add("--since", type=options.moment, metavar="TIME", help="a date, or a duration ago")
    add("--before", metavar="ID", help="the page before this event")
    options.add_page(parser, 50)

    def run(arguments: Arguments) -> None:
        desk = options.desk(arguments)
        filters: dict[str, Any] = {
            "agent": arguments.involving,
            "thread": arguments.thread,
            "type": arguments.type,
            "since": arguments.since,
        }
        page = desk.call(
            events.log, arguments.after, arguments.before, limit=arguments.limit, **filters
        )
        if not arguments.follow:
            text = "\n".join(map(_line, page.events)) or "Nothing has happened that matches."
            output.show(arguments.json, page.events, text)
            if len(page.events) == arguments.limit:
                onward = f"--after {page.cursor}"
                step = onward if arguments.after else f"--before {page.events[0].id}"
                output.warn(f"There may be more: add {step}")
            return
        options.stop_on_sigterm()
        while True:
            for event in page.events:
                output.show(arguments.json, event, _line(event))
            page = desk.wait(events.log, 60.0, page.cursor, limit=500, **filters)

    return run


def _line(event: Event) -> str:
    who, what = event.agent or "", event.detail
    if event.type == "sent":
        who, what = f"{who} → {output.line(', '.join(event.recipients), 40)}", event.summary
        what = f"(a guess) {what}" if event.guessed else what
    parts = (output.clock(event.at), f"{event.type:<10}", event.message or " " * 12, who)
    return output.wrapped("  ".join([*parts, output.line(what, 100)]).rstrip(), "", "    ")
