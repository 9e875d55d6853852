"""The command that finds messages."""

from __future__ import annotations

from agentpost.cli import options, output, progress, views
from agentpost.cli.options import Arguments, Parser, Run
from agentpost.client.search import search as find
from agentpost.office.values.model import KINDS


def search(parser: Parser) -> Run:
    """Find the messages that have all these words, newest first.

    It looks in the subject, the body, the data and the names of attachments. Words are matched
    whole. Letter case, accents and punctuation do not count, and nothing is query syntax. In
    Chinese, Japanese, Korean and Thai, any run of characters is found, even one or two.

    agentpost search build failed --agent reviewer --since 7d
    agentpost search -- "->"
    """
    add = parser.add_argument
    add("text", nargs="*", metavar="TEXT", help="without it, the options alone decide")
    add("--agent", dest="party", metavar="NAME", help="only mail from or to this agent")
    add("--kind", choices=KINDS, help="only mail of this kind")
    add("--since", type=options.moment, metavar="TIME", help="such as 2026-04-15, or 2h for ago")
    add("--until", type=options.moment, metavar="TIME", help="only mail sent before this time")
    add("--limit", type=int, default=20, metavar="N", help="show up to N (default: 20)")
    add("--before", metavar="ID", help="go on from a page that ended with this id")

    def run(arguments: Arguments) -> None:
        desk = options.desk(arguments)
        with progress.shown("Indexing") as report:
            found = find(
                desk,
                " ".join(arguments.text),
                agent=arguments.party,
                kind=arguments.kind,
                since=arguments.since,
                until=arguments.until,
                before=arguments.before,
                limit=arguments.limit,
                on_progress=report,
            )
        if not found:
            which = "more messages" if arguments.before else "messages"
            text = f"No {which} match, at {desk.location}."
        else:
            text = f"{views.listing(found)}\nTo read one: agentpost thread ID"
            if len(found) == arguments.limit:
                text += f"\nFor older ones, add: --before {found[-1].id}"
        output.show(arguments.json, found, text)

    return run
