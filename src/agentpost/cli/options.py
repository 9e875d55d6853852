"""What the commands' arguments have in common: the parser, shared options, and their types."""

from __future__ import annotations

import argparse
import contextlib
import os
import sys
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any, NoReturn

from agentpost.errors import Error, Invalid
from agentpost.office.values import marks
from agentpost.office.values.units import seconds

if TYPE_CHECKING:
    from agentpost.office.desk.protocol import Desk

Arguments = argparse.Namespace
Run = Callable[[Arguments], int | None]

_REFUSED_OR_UNKNOWN = ("forbidden", "busy", "unreachable", "interrupted")
"""After any other error, the post office cannot be the one that has woken this process."""


class Usage(Error):
    """The command line is wrong."""

    code = "usage"


class Parser(argparse.ArgumentParser):
    """Takes no abbreviations, which a later option would break, and raises `Usage`."""

    def __init__(self, **options: Any) -> None:
        layout = argparse.RawDescriptionHelpFormatter
        super().__init__(**{"formatter_class": layout, "allow_abbrev": False, **options})

    def add_argument(self, *names: str, **options: Any) -> argparse.Action:
        """Add it through its group. The parser itself would build a help formatter each time,
        and import shutil for it, and from Python 3.14 on dataclasses too."""
        group = self._optionals if names[0].startswith("-") else self._positionals
        return group.add_argument(*names, **options)

    def read(self, words: list[str]) -> Arguments:
        """Parse a command's words. Options may stand between its other arguments."""
        arguments, extra = self.parse_known_args(words)
        if extra and "--" not in words:
            with contextlib.suppress(TypeError):  # Not for a command with subcommands.
                arguments, extra = self.parse_known_intermixed_args(words)
        elif extra and getattr(arguments, "command", None) == []:
            # Older Pythons leave it empty if an option stands between it and the argument before.
            arguments, extra = self.parse_known_args(words[: words.index("--")])
            arguments.command = words[words.index("--") + 1 :]
        if extra:
            self.error(f"unrecognized arguments: {' '.join(extra)}")
        return arguments

    def _parse_optional(self, word: str) -> Any:
        # argparse would take "---", "->x" and "-hello there" for options, the last for -h.
        name = word.partition("=")[0]
        if name not in self._option_string_actions and (
            name.startswith("-h") or not name.lstrip("-").replace("-", "_").isidentifier()
        ):
            return None
        return super()._parse_optional(word)

    def error(self, message: str) -> NoReturn:
        """Raise `Usage`."""
        hint = f"See: {self.prog} --help"
        if "required: BODY" in message:
            hint = f'Put "--" before a text that starts with a dash. {hint}'
        elif message.startswith("unrecognized arguments") and ": -" not in message:
            hint = f"Put quotes around a text that has spaces. {hint}"
        raise Usage(f"{message[:1].upper()}{message[1:300]}.", hint)


def add_shared(parser: argparse.ArgumentParser, *, nested: bool = False) -> None:
    """Add --as, --url and --json. A subcommand's `nested` parser keeps its parent's values."""
    group = parser.add_argument_group("shared options")
    unset: dict[str, Any] = {"default": argparse.SUPPRESS} if nested else {}
    taken = parser._option_string_actions
    if "--as" not in taken:
        about = "the agent that speaks (default: $AGENTPOST_AGENT)"
        group.add_argument("--as", dest="agent", metavar="NAME", help=about, **unset)
    if "--url" not in taken:
        about = "the post office (default: $AGENTPOST_URL, this folder's team's, or ~/.agentpost)"
        group.add_argument("--url", help=about, **unset)
    if "--json" not in taken:
        group.add_argument("--json", action="store_true", help="print JSON", **unset)


def add_page(parser: argparse.ArgumentParser, limit: int) -> None:
    """Add --limit and --after, for a list that is paged."""
    about = f"show up to N (default: {limit})"
    parser.add_argument("--limit", type=int, default=limit, metavar="N", help=about)
    parser.add_argument("--after", metavar="ID", help="go on from a page that ended with this id")


def speaker(arguments: Arguments) -> str | None:
    """Return the name in --as or AGENTPOST_AGENT."""
    return arguments.agent or os.environ.get("AGENTPOST_AGENT") or None


def desk(arguments: Arguments) -> Desk:
    """Open the desk that the shared options name. It is closed when the command ends."""
    from agentpost.client.address import open_desk

    opened = open_desk(arguments.url)
    arguments.cleanup.callback(opened.close)
    return opened.speaking_as(speaker(arguments))


def refuse_in_turn(url: str | None, command: str) -> None:
    """Have the post office refuse the command, if a turn of its own has started this process."""
    if marks.is_in_turn():
        from agentpost.client.address import open_desk
        from agentpost.office.agents import confinement

        with contextlib.closing(open_desk(url)) as desk:
            try:
                desk.call(confinement.refuse_to_turns, command)
            except Error as error:
                if error.code in _REFUSED_OR_UNKNOWN:
                    raise


def stop_on_sigterm() -> None:
    """Let a waiting command clean up on SIGTERM as it does on Ctrl-C."""
    import signal

    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))


def duration(text: str) -> float:
    """Read an argument such as `90`, `15m` or `2h` as seconds."""
    try:
        return seconds(text)
    except Invalid as error:
        raise argparse.ArgumentTypeError(str(error).rstrip(".")) from None


def moment(text: str) -> datetime:
    """Read an argument that is a date, a date and time (local by default), or a duration ago."""
    try:
        return datetime.fromisoformat(text.strip().replace("/", "-")).astimezone()
    except (ValueError, OverflowError):
        pass
    try:
        # A bare number might be meant as a year or as days, so it is not taken for seconds.
        return datetime.now(UTC) - timedelta(seconds=seconds("" if text.isdecimal() else text))
    except Invalid:
        raise argparse.ArgumentTypeError(
            f"{text[:40]!r} is not a time. Write it like 2026-04-15, '2026-04-15 09:30', "
            "or 2h for two hours ago"
        ) from None


def body(text: str, desk: Desk) -> str:
    """Read a BODY argument.

    `-` is read from standard input, but no further than the limit allows.
    """
    if text != "-":
        return text
    from agentpost.office.admin import configure
    from agentpost.office.values import validation
    from agentpost.text import decode_standard_input

    rules = desk.call(configure.rules)
    most = rules.max_body * 2 + 3  # UTF-16 shrinks to half at the most, and loses its mark.
    try:
        raw = sys.stdin.buffer.read(most + 1) if sys.stdin else None
    except OSError:
        raw = None
    if raw is None:
        raise Usage("The body is -, but standard input cannot be read.", "Give the text instead.")
    if len(raw) > most:
        raise validation.too_large("The body", "max_body", rules)
    return decode_standard_input(raw)
