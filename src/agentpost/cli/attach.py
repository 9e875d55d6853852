"""The command `attach`."""

from __future__ import annotations

import sys

from agentpost.cli import options, output
from agentpost.cli.options import Arguments, Parser, Run
from agentpost.client import address
from agentpost.hosts import attaching, connecting
from agentpost.hosts.connection import load, state_of


def attach(parser: Parser) -> Run:
    """Take over from a woken agent: stop its turn, and open that session in this terminal.

    Its task stays open. When you leave the host, `run` goes on in the same session, which then
    knows what you have said. With no turn under way, the latest session is opened. Use it on the
    machine where the agent is connected.

    agentpost attach dev
    agentpost attach dev 7hq2m4xkd9ta
    """
    parser.add_argument("name", metavar="NAME", help="a connected agent")
    parser.add_argument("id", nargs="?", metavar="ID", help="open the session of this message")

    def run(arguments: Arguments) -> int:
        url = address.resolve(arguments.url)
        if not (connection := load(state_of(url, arguments.name))):
            raise connecting.not_connected(url, arguments.name)
        if not (sys.stdin.isatty() and sys.stdout.isatty()):
            hint = f"To follow it from a script: agentpost watch {connection.agent}"
            raise options.Usage("This opens the host's own screen, so it needs a terminal.", hint)
        status = attaching.attach(connection, arguments.id, output.warn)
        output.warn(f"You have left {connection.agent}'s session.")
        return status if status >= 0 else 128 - status

    return run
