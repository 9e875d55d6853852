"""The reference of the commands, from their parsers."""

import argparse
import re
from collections.abc import Iterator

from agentpost.cli import commands, main, options
from tools.reference.markdown import code, line, prose, table


def page() -> Iterator[str]:
    """Yield the blocks of the page."""
    yield "# Commands"
    yield prose(main.main.__doc__)
    shared = argparse.ArgumentParser(add_help=False)
    options.add_shared(shared)
    yield "Every command takes these options:"
    yield _arguments(shared._actions)
    for title, section in commands.SECTIONS.items():
        rows = ((f"[`{name}`](#{name})", line(summary)) for name, (_, summary) in section.items())
        yield table((title, ""), rows)
    for name in commands.COMMANDS:
        parser = options.Parser(prog=f"agentpost {name}")
        commands.define(name, parser)
        yield f"## {name}"
        yield from _command(name, parser, parser.description)


def _command(name: str, parser: argparse.ArgumentParser, description: str | None) -> Iterator[str]:
    own = [
        action
        for group in parser._action_groups
        if group.title != "shared options"
        for action in group._group_actions
        if action.dest != "help" and action.help != argparse.SUPPRESS
    ]
    words = [_usage(action) for action in own if action.required or not action.option_strings]
    if any(action.option_strings and not action.required for action in own):
        words.append("[OPTIONS]")
    yield code("text", " ".join(["agentpost", name, *words]))
    yield prose(description)
    yield _arguments([each for each in own if not isinstance(each, argparse._SubParsersAction)])
    for action in own:
        if isinstance(action, argparse._SubParsersAction):
            summaries = {each.dest: each.help for each in action._choices_actions}
            for word, subparser in action.choices.items():
                yield f"### {name} {word}"
                about = subparser.description or _sentence(summaries[word] or "")
                yield from _command(f"{name} {word}", subparser, about)


def _arguments(actions: list[argparse.Action]) -> str:
    rows = ((f"`{_spelling(action)}`", line(action.help or "")) for action in actions)
    return table(("argument", "meaning"), rows)


def _spelling(action: argparse.Action) -> str:
    value = str(action.metavar or "|".join(action.choices or [action.dest.upper()]))
    if not action.option_strings:
        return value
    names = ", ".join(action.option_strings)
    if action.nargs == 0:
        return names
    return f"{names} [{value}]" if action.nargs == "?" else f"{names} {value}"


def _usage(action: argparse.Action) -> str:
    pattern = {"?": "[{}]", "*": "[{}...]", "+": "{}..."}.get(str(action.nargs), "{}")
    return pattern.format(_spelling(action))


def _sentence(summary: str) -> str:
    return re.sub(r"\.?$", ".", summary[:1].upper() + summary[1:], count=1)
