"""Shell completion, through argcomplete: commands, options, and the names of agents and rules."""

from __future__ import annotations

import argparse
import os

from agentpost.cli import options, output
from agentpost.cli.commands import COMMANDS, define
from agentpost.cli.options import Arguments, Parser, Run
from agentpost.errors import Error
from agentpost.office.values.settings import MEANINGS


def completion(parser: Parser) -> Run:
    """Print the script that completes commands, options and agents' names. To turn it on:

    eval "$(agentpost completion bash)"      # in ~/.bashrc; likewise zsh, after compinit
    agentpost completion fish | source       # in config.fish
    """
    parser.add_argument("shell", choices=("bash", "zsh", "fish", "powershell"), help="your shell")

    def run(arguments: Arguments) -> None:
        from argcomplete.shell_integration import shellcode

        script = shellcode(["agentpost"], shell=arguments.shell)
        if arguments.json:
            output.say_json(script)
        else:
            output.write_bytes(script.encode())

    return run


def complete() -> None:
    """Answer the shell's question, and exit."""
    import argcomplete

    parser = Parser(prog="agentpost")
    commands = parser.add_subparsers(parser_class=Parser)
    typed = os.environ.get("COMP_LINE", "").split()
    for name, (_, summary) in COMMANDS.items():
        command = commands.add_parser(name, help=summary)
        if name in typed:
            define(name, command)
            for action in command._actions:
                _attach_completer(action)
    argcomplete.autocomplete(parser, always_complete_options=False)


def _attach_completer(action: argparse.Action) -> None:
    if action.metavar in ("NAME", "TO"):
        vars(action)["completer"] = _agents
    elif action.metavar == "RULE":
        vars(action)["completer"] = lambda **_: list(MEANINGS)


def _agents(parsed_args: options.Arguments, **_: object) -> list[str]:
    from agentpost.client.address import open_desk
    from agentpost.office.agents import directory

    try:
        return [agent.name for agent in open_desk(parsed_args.url).call(directory.agents)]
    except Error:
        return []
