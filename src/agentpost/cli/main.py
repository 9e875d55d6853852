"""Finds the command, runs it, and turns every error into a message and an exit status."""

from __future__ import annotations

import contextlib
import gc
import os
import sys

from agentpost import __version__
from agentpost.cli import options, output
from agentpost.cli.commands import COMMANDS, NOT_FOR_TURNS, SECTIONS, define
from agentpost.errors import Error, Timeout


def main(argv: list[str] | None = None) -> int:
    """The exit status is 0 on success, also for an empty inbox and for mail that was held. It is
    1 if the command was refused or failed, or `ask` got a bad result; 2 if the command line is
    wrong; and 3 if `ask` or `inbox --wait` timed out.

    A duration `D` is a number of seconds, or text such as `90s`, `15m`, `2h` or `7d`. Options go
    after the command, and `--` goes before a text that starts with a dash.
    """
    if "_ARGCOMPLETE" in os.environ:
        from agentpost.cli.completion import complete

        complete()
    words = sys.argv[1:] if argv is None else argv
    output.prepare()
    try:
        with contextlib.ExitStack() as cleanup:
            return _run(words, cleanup) or 0
    except Error as error:
        from agentpost.cli.hints import HINTS
        from agentpost.client import failures

        error.hint = failures.hint(error, HINTS)
        own = words[: words.index("--")] if "--" in words else words
        output.error(error, as_json="--json" in own)
        return 2 if isinstance(error, options.Usage) else 3 if isinstance(error, Timeout) else 1
    except KeyboardInterrupt:
        return 130


def _run(words: list[str], cleanup: contextlib.ExitStack) -> int | None:
    name, *rest = words or ["--help"]
    if name == "help" and rest:
        name, rest = rest[0], ["--help"]
    if name in ("--help", "-h", "help"):
        output.say(_overview())
        return 0
    if name in ("--version", "-V"):
        output.say(f"agentpost {__version__}")
        return 0
    if name not in COMMANDS:
        raise _unknown(name)
    parser = options.Parser(prog=f"agentpost {name}")
    run = define(name, parser)
    gc.freeze()  # What has been imported lives as long as the process.
    gc.enable()
    arguments = parser.read(rest)
    arguments.cleanup = cleanup
    if name in NOT_FOR_TURNS:
        options.refuse_in_turn(arguments.url, name)
    return run(arguments)


def _unknown(name: str) -> options.Usage:
    if name.startswith("-"):
        hint = "Options go after the command, as in: agentpost inbox --as bob"
    else:
        from difflib import get_close_matches

        near = "".join(f'Did you mean "{n}"? ' for n in get_close_matches(name, COMMANDS, n=1))
        hint = f"{near}`agentpost --help` lists them."
    return options.Usage(f"There is no command {name[:40]!r}.", hint)


def _overview() -> str:
    lines = ["usage: agentpost COMMAND [OPTIONS]", "", "The post office for AI agents."]
    for title, section in SECTIONS.items():
        lines += ["", title, *(f"  {name:<12}{summary}" for name, (_, summary) in section.items())]
    lines += [
        "",
        "AGENTPOST_URL or --url names the post office (default: that of this folder's team, else",
        "~/.agentpost), and AGENTPOST_AGENT or --as who speaks. --json prints JSON.",
        "For more: agentpost COMMAND --help",
    ]
    return "\n".join(lines)
