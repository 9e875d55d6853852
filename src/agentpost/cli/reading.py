"""The commands of a reader: `inbox`, and what it does with its claims."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Sequence

from agentpost.cli import options, output, views
from agentpost.cli.options import Arguments, Parser, Run, duration
from agentpost.errors import Invalid, NotFound
from agentpost.formats import file_names
from agentpost.office.agents import directory
from agentpost.office.desk.protocol import Desk
from agentpost.office.mail import claims, status
from agentpost.office.values.model import Inbox, Message
from agentpost.office.values.units import say_duration


def inbox(parser: Parser) -> Run:
    """Claim the next message and show it.

    Finish the claim with `reply`, `done` or `fail`, or the message comes again when its lease ends.
    When a person reads at a terminal, mail that expects no answer is finished by being shown. With
    --wait, the exit status is 3 if nothing came.

    agentpost inbox --as bob --wait 5m
    """
    add = parser.add_argument
    add("--wait", type=duration, default=0.0, metavar="D", help="wait this long for mail")
    add("--limit", type=int, metavar="N", help="take up to N (default: 1, or 20 with --peek)")
    add("--lease", type=duration, metavar="D", help="how long the claim lasts (default: 15m)")
    add("--peek", action="store_true", help="only look; claim nothing")

    def run(arguments: Arguments) -> int:
        desk = options.desk(arguments)
        if arguments.wait:
            options.stop_on_sigterm()
        got_mail = (_peek if arguments.peek else _claim)(desk, arguments)
        return 3 if arguments.wait and not got_mail else 0

    return run


def _claim(desk: Desk, arguments: Arguments) -> bool:
    limit = 1 if arguments.limit is None else arguments.limit
    found = desk.wait(claims.receive, arguments.wait, limit, arguments.lease)
    notes = tuple(mail.claim for mail in found.mail if not mail.expects_reply)
    is_watched = not arguments.json and os.isatty(1)
    read = notes if notes and is_watched and desk.call(directory.whoami).person else ()
    try:
        text = "" if arguments.json else _inbox_text(desk, found, read)
        output.show(arguments.json, found.mail, text)
    except BaseException:
        desk.call(claims.give_back, tuple(mail.claim for mail in found.mail))
        raise
    if read:
        desk.call(claims.done, read)
    return found.ready


def _inbox_text(desk: Desk, found: Inbox, read: tuple[str, ...]) -> str:
    if not found.mail:
        return f"No mail for {found.agent} at {desk.location}. {found.note}".strip()
    asked, shown = _requests_answered(desk, found.mail), []
    for mail in found.mail:
        view = views.read if mail.claim in read else views.claimed
        shown.append(view(mail, asked.get(mail.id)))
    if found.more:
        shown.append(f"{found.more:,} more waiting: agentpost inbox --as {found.agent}")
    return "\n\n".join(shown)


def _requests_answered(desk: Desk, inbox: Sequence[Message]) -> dict[str, Message]:
    """Find what each notice, or reply with no subject, is about, so that they can be told apart."""
    found = {}
    for mail in inbox:
        about = mail.cause if mail.purpose == "notice" else not mail.subject and mail.reply_to
        if about:
            with contextlib.suppress(NotFound):
                found[mail.id] = desk.call(status.message, about)
    return found


def _peek(desk: Desk, arguments: Arguments) -> bool:
    found = desk.wait(
        claims.peek, arguments.wait, 20 if arguments.limit is None else arguments.limit
    )
    footer = f"Not claimed. To claim: agentpost inbox --as {found.agent}"
    if found.more:
        footer = f"{found.more:,} more waiting. {footer}"
    asked = {} if arguments.json else _requests_answered(desk, found.mail)
    text = "\n\n".join([*(views.message(mail, asked.get(mail.id)) for mail in found.mail), footer])
    empty = f"No mail for {found.agent} at {desk.location}."
    output.show(arguments.json, found.mail, text if found.mail else empty)
    return found.ready


def done(parser: Parser) -> Run:
    """Finish claims without an answer. If one is stale, none is finished."""
    about = "as `inbox` showed it, or the id that --peek showed"
    parser.add_argument("claims", nargs="+", metavar="CLAIM", help=about)

    def run(arguments: Arguments) -> None:
        options.desk(arguments).call(claims.done, tuple(arguments.claims))
        text = f"Finished {output.count(len(arguments.claims), 'message')}."
        output.confirm(arguments.json, {"done": arguments.claims}, text)

    return run


def fail(parser: Parser) -> Run:
    """Give up this attempt. The message comes again after a pause, or is dead after the last.

    To report that a task cannot be done, use `reply --failed` instead.
    """
    _add_claim(parser)
    parser.add_argument("--reason", default="", metavar="T", help="what went wrong")
    parser.add_argument("--outage", action="store_true", help="something is down: use no attempt")

    def run(arguments: Arguments) -> None:
        desk = options.desk(arguments)
        after = desk.call(claims.fail, arguments.claim, arguments.reason, arguments.outage)
        fate = "comes again after a pause" if after.state == "unread" else f"is {after.state}"
        output.confirm(arguments.json, after, f"Failed. The message {fate}.")

    return run


def extend(parser: Parser) -> Run:
    """Renew a claim's lease, so that the message does not go to another reader."""
    _add_claim(parser)
    parser.add_argument("--lease", type=duration, metavar="D", help="default: as long as before")
    return lambda given: _lasts(
        given, options.desk(given).call(claims.extend, given.claim, given.lease)
    )


def accept(parser: Parser) -> Run:
    """Take a task on. The history shows it, and the claim lasts until the task's deadline."""
    from agentpost.office.mail import replies

    _add_claim(parser)
    parser.add_argument("--lease", type=duration, metavar="D", help="keep it this long instead")
    return lambda given: _lasts(
        given, options.desk(given).call(replies.accept, given.claim, given.lease)
    )


def progress(parser: Parser) -> Run:
    """Note how a task goes, and renew its lease. The sender sees it in `tasks` and `thread`."""
    from agentpost.office.mail import replies

    _add_claim(parser)
    parser.add_argument("body", metavar="BODY", help="the note, or - for standard input")

    def run(arguments: Arguments) -> None:
        desk = options.desk(arguments)
        note = desk.call(replies.progress, arguments.claim, options.body(arguments.body, desk))
        output.confirm(arguments.json, note, "Noted. The claim stays open.")

    return run


def defer(parser: Parser) -> Run:
    """Keep a task or question open while other agents work on its subtasks.

    The claim needs no lease meanwhile, and stays good for `reply`. The subtasks' answers come to
    your inbox. If you finish the last of them without replying, the request returns to your inbox.

    agentpost send dev "Write the parser." --kind delegate --cause 7hq2m4xkd9ta.c3p8wz
    agentpost defer 7hq2m4xkd9ta.c3p8wz "dev is writing the parser."
    """
    _add_claim(parser)
    about = "how it goes, for its sender; - for standard input"
    parser.add_argument("note", nargs="?", default="", metavar="NOTE", help=about)

    def run(arguments: Arguments) -> None:
        from agentpost.client.drafts import IN_WOKEN_TURN
        from agentpost.office.turns import deferring

        desk = options.desk(arguments)
        after = desk.call(deferring.defer, arguments.claim, options.body(arguments.note, desk))
        inbox = f"be in: agentpost inbox --as {after.recipient} --wait 5m"
        onward = "wake you, so you may end your turn." if IN_WOKEN_TURN else inbox
        awaited = views.some(after.waiting_for)
        if len(after.waiting_for) >= deferring.MOST_WAITS:
            awaited = f"{deferring.MOST_WAITS} or more requests"
        text = (
            f"Deferred. It waits for {awaited}.\n"
            f"What comes of that will {onward}\n"
            f"The claim stays good: agentpost reply {arguments.claim} RESULT"
        )
        output.confirm(arguments.json, after, text)

    return run


def attachment(parser: Parser) -> Run:
    """Save a message's attachments. No existing file is replaced.

    agentpost attachment 7hq2m4xkd9ta report.csv --to - | wc -l
    """
    parser.add_argument("id", metavar="ID", help="the message")
    parser.add_argument("names", nargs="*", metavar="NAME", help="default: all of them")
    parser.add_argument(
        "--to", default=".", metavar="FOLDER", help="default: here; - is standard output"
    )

    def run(arguments: Arguments) -> None:
        if arguments.json and arguments.to == "-":
            parser.error("--to - writes the files themselves, so it cannot go with --json")
        desk = options.desk(arguments)
        mail = desk.call(status.message, arguments.id)
        names = arguments.names or [file.name for file in mail.attachments]
        if not names:
            raise NotFound(f"Message {mail.id} has no attachments.", code="unknown_attachment")
        contents = {name: desk.call(status.attachment, mail.id, name) for name in names}
        if arguments.to != "-":
            files = file_names.for_saving(names)
            paths = [_save(arguments.to, files[name], each) for name, each in contents.items()]
            output.confirm(arguments.json, paths, "\n".join(f"Saved {path}" for path in paths))
        elif sys.stdout and sys.stdout.isatty():
            output.say(b"".join(contents.values()).decode(errors="replace"))
        else:
            output.write_bytes(b"".join(contents.values()))

    return run


def _save(folder: str, name: str, content: bytes) -> str:
    path = os.path.join(folder, name)
    try:
        os.makedirs(folder, exist_ok=True)
        with open(path, "xb") as file:
            file.write(content)
    except OSError as error:
        hint = "Choose another folder with --to."
        raise Invalid(f"Cannot save {path}: {error.strerror}.", hint, code="cannot_save") from None
    return path


def _add_claim(parser: Parser) -> None:
    parser.add_argument("claim", metavar="CLAIM", help="as `inbox` showed it")


def _lasts(arguments: Arguments, lease: float) -> None:
    text = f"The claim now lasts {say_duration(lease)}."
    output.confirm(arguments.json, {"claim": arguments.claim, "lease": lease}, text)
