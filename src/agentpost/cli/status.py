"""The commands that show how mail stands: `status`, `tasks`, `thread` and `trace`."""

from __future__ import annotations

from agentpost.cli import options, output, views
from agentpost.cli.options import Arguments, Parser, Run
from agentpost.office.desk.protocol import Desk
from agentpost.office.mail import status as statuses
from agentpost.office.mail import threads
from agentpost.office.values import names
from agentpost.office.values.model import Mail, Thread


def status(parser: Parser) -> Run:
    """Show what each recipient has done with a message.

    pending, delivered (claimed), replied, done (without an answer), timeout (the answer is
    overdue), failed, expired, cancelled or held.
    """
    parser.add_argument("id", metavar="ID", help="the message")

    def run(arguments: Arguments) -> None:
        found = options.desk(arguments).call(statuses.status, arguments.id)
        output.show(arguments.json, found, views.status(found))

    return run


def tasks(parser: Parser) -> Run:
    """List the open tasks and questions that you owe or wait for; without --as, everyone's."""
    options.add_page(parser, 50)

    def run(arguments: Arguments) -> None:
        found = options.desk(arguments).call(statuses.tasks, arguments.after, arguments.limit)
        me = names.fold(options.speaker(arguments) or "")
        owed = [each for each in found if names.fold(each.delivery.recipient) == me]
        awaited = [each for each in found if names.fold(each.delivery.recipient) != me]
        sections = {"You owe:": owed, "You wait for:" if me else "Open:": awaited}
        text = "\n\n".join(f"{title}\n{_tasks(mail)}" for title, mail in sections.items() if mail)
        output.show(arguments.json, found, text or "No open tasks.")
        if len(found) >= arguments.limit:
            views.more(f"tasks --as {me}" if me else "tasks", found[-1].message.id)

    return run


def _tasks(found: list[Mail]) -> str:
    return output.table(
        [
            (
                task.message.id,
                f"{task.message.sender} → {task.delivery.recipient}",
                task.message.kind,
                task.delivery.status,
                f"due {output.ago(task.message.deadline)}" if task.message.deadline else "",
                views.summary(task.message, 40),
                f"progress: {output.line(task.progress, 60)}" if task.progress else "",
            )
            for task in found
        ]
    )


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
    text = f"Thread {found.id}, turn {found.turn} of {found.max_turns}{', muted' * found.muted}."
    if found.closed:
        text += f" Closed by {found.closed_by or 'a person'}"
        text += f": {output.line(found.reason)}" if found.reason else "."
    return text


def _transcript(desk: Desk, id: str, page: Thread) -> None:
    from agentpost.formats import transcript

    output.say(transcript.heading(page))
    while page.messages:
        for message in page.messages:
            output.say(f"\n{transcript.entry(message)}")
        page = desk.call(threads.thread, id, page.messages[-1].id)


def trace(parser: Parser) -> Run:
    """Show why a message was sent: the message that its sender was handling, and so on back."""
    parser.add_argument("id", metavar="ID", help="the message")
    parser.add_argument("--limit", type=int, default=200, metavar="N", help="default: 200")

    def run(arguments: Arguments) -> None:
        chain = options.desk(arguments).call(threads.trace, arguments.id, arguments.limit)
        output.show(arguments.json, chain, views.listing(chain))
        if chain[0].cause:
            output.warn(f"It goes further back: agentpost trace {chain[0].cause}")

    return run
