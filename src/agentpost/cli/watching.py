"""The commands `watch` and `tail`."""

from __future__ import annotations

from collections.abc import Iterable

from agentpost.cli import options, output
from agentpost.cli.options import Arguments, Parser, Run
from agentpost.errors import Invalid, NotFound
from agentpost.extensions.tails import reading
from agentpost.extensions.tails.model import STREAMED, TurnEvent
from agentpost.office.values import ids

_FIRST_PAGE = 20
_LONGEST_LINE_IN_WATCH = 200


def watch(parser: Parser) -> Run:
    """Follow what agents say and which tools they call, as it happens. Ctrl-C ends it.

    It begins with the latest few events. A program under `run` shows what it prints. With --json,
    each event is one line. To read a turn that is over, use `tail`.

    agentpost watch
    agentpost watch dev
    """
    parser.add_argument("name", nargs="?", metavar="NAME", help="only this agent (default: all)")

    def run(arguments: Arguments) -> None:
        desk, screen = options.desk(arguments), _Screen(_LONGEST_LINE_IN_WATCH)
        options.stop_on_sigterm()
        page = desk.call(reading.watch, arguments.name, limit=_FIRST_PAGE)
        if not (page.events or arguments.json):
            output.warn("No turn has been taken yet. Watching; Ctrl-C ends it.")
        try:
            while True:
                if arguments.json:
                    for event in page.events:
                        output.say_json(event)
                else:
                    screen.show(page.events)
                page = desk.wait(reading.watch, 50.0, arguments.name, page.cursor)
        finally:
            screen.end_line()

    return run


def tail(parser: Parser) -> Run:
    """Show what is kept of the turns on a message, or of an agent's latest turn.

    That is the last 32,000 characters of what each turn said and did, and how it ended. They are
    kept for the last ten turns on a message, until the message is pruned.

    agentpost tail 7hq2m4xkd9ta
    agentpost tail dev
    """
    parser.add_argument("which", metavar="ID|NAME", help="a message, or an agent")

    def run(arguments: Arguments) -> None:
        desk, which = options.desk(arguments), arguments.which
        try:
            found = desk.call(reading.tail, agent=which)
        except (NotFound, Invalid):
            if not _has_form_of_id(which):
                raise
            found = desk.call(reading.tail, which)
        if arguments.json:
            output.say_json_list(found)
        elif found:
            screen = _Screen(None)
            screen.show(found)
            screen.end_line()
        else:
            output.say(f"No turn is kept for {which}. Turns are kept where `run` serves the agent.")

    return run


def _has_form_of_id(text: str) -> bool:
    try:
        ids.parse(text)
    except NotFound:
        return False
    return True


class _Screen:
    """Prints events, each line behind its time and agent, so that no text can pose as an event.

    A tool call or an ending is cut to `width` characters.
    """

    def __init__(self, width: int | None) -> None:
        self._width = width
        #: The claim and the type of the text whose line has been begun and not ended.
        self._open: tuple[str, str] | None = None

    def show(self, events: Iterable[TurnEvent]) -> None:
        for event in events:
            margin = f"{event.at.astimezone():%H:%M:%S} {event.agent}"
            if event.type in STREAMED:
                self._stream(event, f"{margin} {'│' if event.type == 'text' else '┆'} ")
            else:
                self.end_line()
                output.say(f"{margin} {self._line(event)}")

    def end_line(self) -> None:
        if self._open:
            self._open = None
            output.say("")

    def _stream(self, event: TurnEvent, margin: str) -> None:
        if self._open != (event.claim, event.type):
            self.end_line()
        *whole, rest = event.text.split("\n")
        for line in whole:
            output.say(("" if self._open else margin) + line.removesuffix("\r"))
            self._open = None
        if rest:
            output.say(("" if self._open else margin) + rest, end="")
            self._open = event.claim, event.type

    def _line(self, event: TurnEvent) -> str:
        label, text = output.line(event.label), output.line(event.text, self._width)
        head = {
            "start": f"begins {event.message} from {label} on {event.at.astimezone():%Y-%m-%d}",
            "tool": f"calls {label}",
            "denied": f"is denied {label}",
            "skipped": "says more than can be kept",
            "end": f"ends {event.message}, {label}",
        }[event.type]
        return f"{head}: {text}" if text else head
