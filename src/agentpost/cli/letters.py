"""The command `letters`, which works on a shared mailbox's files and needs no post office."""

from __future__ import annotations

import argparse
import os
import shlex
import stat
import sys
from collections.abc import Callable
from contextlib import closing
from datetime import datetime
from typing import Any

from agentpost import text
from agentpost.cli import options, output, pipes
from agentpost.cli.options import Arguments, Parser, Run
from agentpost.errors import Error, Invalid
from agentpost.extensions.folders.files import read_status
from agentpost.extensions.folders.files.boxes import MAX_LETTER_BYTES, within_limit
from agentpost.extensions.folders.files.letters import Letter, is_letter_name, subject_for
from agentpost.extensions.folders.files.mailbox import DEFAULT_FOLDER, Mailbox, Route
from agentpost.extensions.folders.files.portable import Missing
from agentpost.office.values.names import checked

_Action = Callable[[Arguments, Mailbox], int | None]
_Place = tuple[Route, str]


def letters(parser: Parser) -> Run:
    """Read and write a shared folder of Markdown letters. This needs no post office.

    With nothing to show, it prints nothing and exits with 0, so it suits cron.

    agentpost letters init hermes chanel
    agentpost letters send chanel "Is the build green?" --as hermes --subject Build --type request
    agentpost letters read --as chanel
    """
    actions = parser.add_subparsers(metavar="ACTION", required=True)
    where = f"the mailbox (default: {DEFAULT_FOLDER})"
    parser.add_argument("--mailbox", default=DEFAULT_FOLDER, metavar="FOLDER", help=where)

    def add(action: _Action) -> Parser:
        about = action.__doc__
        sub = actions.add_parser(action.__name__.lstrip("_"), help=about, description=about)
        sub.set_defaults(action=action)
        sub.add_argument("--mailbox", default=argparse.SUPPRESS, metavar="FOLDER", help=where)
        options.add_shared(sub, nested=True)
        return sub

    init, send = add(_init), add(_send)
    init.add_argument("names", nargs="+", metavar="NAME", help="two agents or more")
    init.add_argument("--language", choices=("zh", "en"), help="default: that of the locale")
    send.add_argument("to", metavar="TO")
    send.add_argument("body", metavar="BODY", help="the text, or - for standard input")
    send.add_argument("--subject", default="", metavar="S", help="default: the first words")
    send.add_argument("--type", type=_type, help="notice (the default), request or reply")
    send.add_argument("--language", choices=("zh", "en"), help="default: that of the README")
    add(_unread)
    read, mark, archive = add(_read), add(_mark), add(_archive)
    named = "a letter's name or path"
    read.add_argument("letters", nargs="*", metavar="LETTER", help=f"{named} (default: all unread)")
    read.add_argument("--peek", action="store_true", help="do not mark them as read")
    mark.add_argument("letters", nargs="+", metavar="LETTER", help=named)
    archive.add_argument(
        "letters", nargs="*", metavar="LETTER", help=f"{named} (default: all read)"
    )
    add(_watch)

    def run(arguments: Arguments) -> int | None:
        action: _Action = arguments.action
        return action(arguments, Mailbox(arguments.mailbox))

    return run


def _init(arguments: Arguments, mailbox: Mailbox) -> None:
    """Create a mailbox, or add the boxes that these agents lack."""
    from agentpost.extensions.folders.files.mailbox_readme import README

    locale = os.environ.get("LC_ALL") or os.environ.get("LANG", "")
    chinese = locale.startswith("zh") or not "".join(arguments.names).isascii()
    names = [checked(name) for name in arguments.names]
    mailbox.create(names, README[arguments.language or ("zh" if chinese else "en")])
    boxes = [route.box.name for route in mailbox.routes()]
    at = "" if arguments.mailbox == DEFAULT_FOLDER else f" --mailbox {shlex.quote(mailbox.path)}"
    said = (
        f"The mailbox at {mailbox.path} has the boxes {', '.join(boxes)}.\n"
        f'To write: agentpost letters send {names[1]} "Hello" --as {names[0]}{at}'
    )
    output.show(arguments.json, {"path": mailbox.path, "boxes": boxes}, said)
    if sys.platform != "win32" and os.stat(mailbox.path).st_mode & (stat.S_IROTH | stat.S_IWOTH):
        output.warn(f"Other users can open it. To stop that: chmod 700 {shlex.quote(mailbox.path)}")


def _send(arguments: Arguments, mailbox: Mailbox) -> None:
    """Write a letter, and print its path."""
    sender, recipient = _me(arguments, mailbox), mailbox.agent(arguments.to)
    body = arguments.body
    if body == "-":
        raw = sys.stdin.buffer.read(MAX_LETTER_BYTES + 1) if sys.stdin else b""
        body = text.decode_standard_input(within_limit(raw))
    if not (body + arguments.subject).strip():
        raise Invalid("The letter is empty.", "Give a text or a subject.", code="empty_letter")
    letter = Letter(
        subject=subject_for(arguments.subject, body),
        body=body if body.strip() else arguments.subject,
        type=arguments.type or "notice",
        time=datetime.now(),
        sender=sender,
        recipient=recipient,
        language=arguments.language or mailbox.language(arguments.subject + body),
    )
    route = Route(box=mailbox.box(sender, recipient), sender=sender, recipient=recipient)
    described = _describe((route, mailbox.send(route.box, letter)))
    output.show(arguments.json, described, described["path"])


def _unread(arguments: Arguments, mailbox: Mailbox) -> None:
    """Print the path of each unread letter."""
    _list(arguments, _unread_in(arguments, mailbox))


def _read(arguments: Arguments, mailbox: Mailbox) -> int:
    """Print letters, and mark them as read."""
    places = _named(arguments, mailbox) if arguments.letters else _unread_in(arguments, mailbox)
    found, status = [], 0
    for route, name in places:
        try:
            if letter := route.box.read(name):
                found.append(((route, name), letter))
        except Error as error:  # One bad file keeps no one from the rest.
            output.warn(f"error: {output.line(str(error))}")
            status = 1
    if arguments.json:
        output.say_json([_describe(place, letter) for place, letter in found])
    elif found and not arguments.peek and pipes.is_pipe():
        _read_into_pipe(mailbox, found)
        return status
    elif found:
        output.say("\n\n".join(_shown(place, letter) for place, letter in found))
    if not arguments.peek:  # Only now: what could not be printed stays unread.
        _mark_read(mailbox, [place for place, _ in found])
    return status


def _read_into_pipe(mailbox: Mailbox, found: list[tuple[_Place, Letter]]) -> None:
    """Marks the letters that were taken. Where that cannot be known, all that are printed count."""
    shown: list[_Place] = []
    outcome: pipes.Taken = "taken"
    try:
        for place, letter in found:
            text = f"\n{_shown(place, letter)}" if shown else _shown(place, letter)
            if outcome == "unknown":
                output.say(text)
            elif (outcome := pipes.hand_over(text)) == "refused":
                break
            shown.append(place)
    finally:
        _mark_read(mailbox, shown)


def _mark(arguments: Arguments, mailbox: Mailbox) -> None:
    """Mark letters as read."""
    _mark_read(mailbox, places := _named(arguments, mailbox))
    if arguments.json:
        _list(arguments, places)


def _archive(arguments: Arguments, mailbox: Mailbox) -> None:
    """Move letters to their box's archive."""
    places = _named(arguments, mailbox)
    if not arguments.letters:
        for route in mailbox.routes_to(_me(arguments, mailbox)):
            read = mailbox.read_names(route.box).intersection(route.box.names())
            places += [(route, name) for name in sorted(read)]
    paths = [os.path.join(route.box.archive_path, route.box.archive(n)) for route, n in places]
    if arguments.json:
        output.say_json(
            [_describe(p) | {"path": path} for p, path in zip(places, paths, strict=True)]
        )


def _watch(arguments: Arguments, mailbox: Mailbox) -> None:
    """Print the path of each unread letter, and of each new one as soon as it is finished."""
    from agentpost.extensions.folders.files.watching import watch

    options.stop_on_sigterm()
    with closing(watch(mailbox, _me(arguments, mailbox))) as found:
        for route, file in found:
            described = _describe((route, file.name), file.reading.letter if file.reading else None)
            if file.problem:
                output.warn(output.line(f"error: {described['path']} {file.problem}."))
            else:
                output.show(arguments.json, described, _one_path(described["path"]))


def _type(word: str) -> str:
    from agentpost.extensions.folders.files.letter_types import type_named

    if type := type_named(word):
        return type
    raise argparse.ArgumentTypeError("use notice, request or reply (通知, 请求, 回复)")


def _me(arguments: Arguments, mailbox: Mailbox) -> str:
    if name := options.speaker(arguments):
        return mailbox.agent(name)
    hint = f"Add --as NAME, or set AGENTPOST_AGENT. The agents are {', '.join(mailbox.agents())}."
    raise Invalid("This needs to know whose mail it is.", hint, code="no_agent")


def _unread_in(arguments: Arguments, mailbox: Mailbox) -> list[_Place]:
    routes = mailbox.routes_to(_me(arguments, mailbox))
    read = read_status.read(mailbox.status_path)
    found = [(r, name) for r in routes for name in r.box.finished(read.get(r.box.name, ()))]
    return sorted(found, key=lambda place: place[1])


def _named(arguments: Arguments, mailbox: Mailbox) -> list[_Place]:
    """The letters on the command line. A path says which box is meant; else --as narrows it."""
    places: list[_Place] = []
    for given in dict.fromkeys(arguments.letters):
        folder, name = os.path.split(given)
        if folder:
            routes = [r for r in mailbox.routes() if r.box.name == os.path.basename(folder)]
        else:
            routes = (
                mailbox.routes_to(me) if (me := options.speaker(arguments)) else mailbox.routes()
            )
        holding = [route for route in routes if os.path.lexists(route.box.path_of(name))]
        if not holding or not is_letter_name(name):
            hint = "`agentpost letters unread` lists the new ones."
            raise Missing(f'There is no letter "{given}" in {mailbox.path}.', hint)
        if len(holding) > 1:
            hint = f"Say which, as in {holding[0].box.name}/{name}"
            raise Invalid(f'Several boxes hold "{name}".', hint, code="ambiguous_letter")
        places.append((holding[0], name))
    return places


def _mark_read(mailbox: Mailbox, places: list[_Place]) -> None:
    names: dict[str, list[str]] = {}
    for route, name in places:
        names.setdefault(route.box.name, []).append(name)
    if names:
        read_status.mark_in_boxes(mailbox.status_path, names)


def _list(arguments: Arguments, places: list[_Place]) -> None:
    described = [_describe(place) for place in places]
    if described or arguments.json:
        output.show(arguments.json, described, "\n".join(_one_path(d["path"]) for d in described))


def _one_path(path: str) -> str:
    """A name with a line end in it must not pass for two paths."""
    return path.replace("\n", "\\n")


def _describe(place: _Place, letter: Letter | None = None) -> dict[str, Any]:
    route, name = place
    where = {"name": name, "path": route.box.path_of(name), "box": route.box.name}
    said = {key: getattr(letter, key) for key in ("subject", "type", "time", "body") if letter}
    said |= _references(letter) if letter else {}
    return {**where, "sender": route.sender, "recipient": route.recipient, **said}


def _references(letter: Letter) -> dict[str, str]:
    """The ids that its header gives, which are not in its body."""
    given = {"id": letter.id or letter.own_id, "thread": letter.thread}
    return {name: id for name, id in (given | {"in_reply_to": letter.in_reply_to}).items() if id}


def _shown(place: _Place, letter: Letter) -> str:
    route, name = place
    at = f" at {letter.time:%Y-%m-%d %H:%M}" if letter.time else ""
    references = _references(letter)
    what = f"{letter.type or 'letter'} {references.pop('id', '')}".strip()
    named = "".join(f", {name} {id}" for name, id in references.items())
    head = f"{what} from {route.sender}{at}{named}: {letter.subject}"
    return "\n".join(
        [output.line(head), _one_path(route.box.path_of(name)), output.quoted(letter.body)]
    )
