"""The commands `link`, `unlink`, `sync` and `confirm`."""

from __future__ import annotations

from agentpost.cli import options, output, progress
from agentpost.cli.options import Arguments, Parser, Run
from agentpost.extensions.folders.courier import linking
from agentpost.extensions.folders.model import Carried, Link
from agentpost.extensions.folders.operations import confirming
from agentpost.office.values import names

_FORMATS = {"letters": "a mailbox of letters", "roles": "a folder of role files"}


def link(parser: Parser) -> Run:
    """Link a mailbox of letters, or a folder of role files, to the post office.

    By default, all of the folder's agents go on reading their mail there. With --reads-here only
    those do, and the others find their unread mail in the post office. Mail that has been read is
    imported as history.

    With no FOLDER, it lists the linked folders, and the files that cannot be delivered.

    agentpost link ~/.shared-mailbox --reads-here hermes
    """
    parser.add_argument("folder", nargs="?", metavar="FOLDER", help="default: list the links")
    parser.add_argument(
        "--reads-here",
        action="append",
        metavar="NAME",
        help="an agent that stays on the files (repeatable; default: all)",
    )
    parser.add_argument(
        "--deliver-unread",
        action="store_true",
        help="also deliver the unread mail that an earlier release imported as history",
    )
    parser.add_argument(
        "--take-over", action="store_true", help="link it though another post office carries it"
    )

    def run(arguments: Arguments) -> None:
        desk = options.desk(arguments)
        if arguments.folder is None:
            if arguments.reads_here or arguments.deliver_unread or arguments.take_over:
                raise options.Usage("Name the folder.", "See: agentpost link --help")
            found = linking.linked(desk)
            text = "\n".join(map(_link_text, found))
            output.show(arguments.json, found, text or "No folder is linked: agentpost link FOLDER")
            return
        readers = arguments.reads_here and names.split(",".join(arguments.reads_here))
        with progress.shown("Taking in") as report:
            linked = linking.link(
                desk,
                arguments.folder,
                readers,
                arguments.deliver_unread,
                take_over=arguments.take_over,
                on_progress=report,
            )
        value = {"format": linked.format, "reads_in": linked.reads_in, **vars(linked.carried)}
        output.show(arguments.json, value, _linked_text(linked, desk.location))
        _warn(arguments, linked.carried)

    return run


def unlink(parser: Parser) -> Run:
    """End the link to a folder. Its files stay, and so does the history.

    The agents that read in the folder find their unread mail in the post office from then on.
    """
    parser.add_argument("folder", metavar="FOLDER", help="a linked folder")

    def run(arguments: Arguments) -> None:
        moved = linking.unlink(options.desk(arguments), arguments.folder)
        text = f"Unlinked {arguments.folder}."
        if moved:
            text += f" Unread and new mail for {', '.join(moved)} waits in the post office."
        output.show(arguments.json, {"path": arguments.folder, "agents": moved}, text)

    return run


def sync(parser: Parser) -> Run:
    """Carry mail to and from the linked folders once. It prints nothing if there was none.

    You seldom need this: `serve`, and every process that waits for mail, do it continuously.
    """

    def run(arguments: Arguments) -> None:
        with progress.shown("Taking in") as report:
            results = linking.sync(options.desk(arguments), report)
        if arguments.json:
            output.say_json(results)
        elif not results:
            output.warn("No folder is linked on this machine: agentpost link FOLDER")
        for carried in results:
            if not arguments.json and (counts := _counts(carried)):
                output.say(f"{carried.path}: {counts}")
            _warn(arguments, carried)

    return run


def confirm(parser: Parser) -> Run:
    """Accept a letter as the answer to a request that it did not name.

    Such a letter is ordinary mail, and lists the requests that it may answer. Until one is
    confirmed, they stay open.

    agentpost confirm 4kd9ta7hq2mx 7hq2m4xkd9ta
    """
    parser.add_argument("letter", metavar="LETTER", help="the id of mail from a linked folder")
    parser.add_argument("request", metavar="REQUEST", help="the id of the request that it answers")

    def run(arguments: Arguments) -> None:
        after = options.desk(arguments).call(
            confirming.confirm, arguments.letter, arguments.request
        )
        output.confirm(arguments.json, after, f"Accepted the letter as the answer to {after.id}.")

    return run


def _linked_text(linked: linking.Linked, location: str) -> str:
    carried = linked.carried
    places = {None: "the post office", carried.path: "this folder"}
    rows = [(name, places.get(place) or str(place)) for name, place in linked.reads_in.items()]
    lines = [
        f"Linked {carried.path}, {_FORMATS[linked.format]}, to the post office at {location}.",
        output.table([("AGENT", "READS IN"), *rows]),
        f"Imported {output.count(carried.imported, 'message')} as history, "
        f"and delivered {carried.posted:,} unread.",
    ]
    return "\n".join(lines)


def _link_text(found: Link) -> str:
    head = f"{found.path}: {_FORMATS[found.format]}, linked on {found.machine}"
    if found.is_copy:
        head += ", to the post office of which this is a copy. Link it again to carry"
    readers = f"  read there by: {', '.join(found.readers) or 'no one'}"
    problems = (f"  not carried: {each.place}: {each.cause}" for each in found.problems)
    return "\n".join([head, readers, *problems])


def _counts(carried: Carried) -> str:
    counts = {
        "posted from it": carried.posted,
        "written to it": carried.written,
        "withdrawn": carried.withdrawn,
        "recorded": carried.recorded + carried.imported,
    }
    return ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)


def _warn(arguments: Arguments, carried: Carried) -> None:
    for problem in () if arguments.json else carried.problems:
        output.warn(f"Not carried: {problem.within(carried.path)}")
