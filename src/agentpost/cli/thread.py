"""The command `thread`."""

from __future__ import annotations

from agentpost.cli import options, output, views
from agentpost.cli.options import Arguments, Parser, Run
from agentpost.office.desk.protocol import Desk
from agentpost.office.mail import threads
from agentpost.office.values.model import Thread


def thread(parser: Parser) -> Run:
    """Show a conversation, oldest message first.

    agentpost thread 7hq2m4xkd9ta --markdown > review.md
    """
    parser.add_argument("id", metavar="ID", help="any message in it")
    parser.add_argument("--markdown", action="store_true", help="the whole of it, as a transcript")
    options.add_page(parser, 200)

    def run(arguments: Arguments) -> None:
        desk = options.desk(arguments)
        found = desk.call(threads.thread, arguments.id, arguments.after, arguments.limit)
        if arguments.markdown and not arguments.json:
            _transcript(desk, arguments.id, found)
            return
        text = "\n\n".join([_heading(found), *map(views.message, found.messages)])
        output.show(arguments.json, found.messages, text)
        if found.more:
            views.more(f"thread {arguments.id}", found.messages[-1].id)

    return run


def _heading(found: Thread) -> str:
    muted = ", muted" if found.muted else ""
    text = f"Thread {found.id}, {found.standing}{muted}."
    if found.closed:
        text += f" Closed by {found.closed_by or 'a person'}"
        text += f": {output.line(found.reason)}" if found.reason else "."
    return text


def _transcript(desk: Desk, id: str, first: Thread) -> None:
    from agentpost.formats import transcript

    output.say(transcript.heading(first))
    page: Thread | threads.ThreadPage = first
    while True:
        for message in page.messages:
            output.say(f"\n{transcript.entry(message)}")
        if not page.more:
            return
        page = desk.call(threads.thread_page, id, page.messages[-1].id)
