"""The command `mcp`."""

from __future__ import annotations

import os
import signal
import sys

from agentpost.cli import options, output
from agentpost.cli.options import Arguments, Parser, Run
from agentpost.client import address
from agentpost.errors import Error
from agentpost.mcp import relay
from agentpost.office.agents import directory
from agentpost.office.desk.local import LocalDesk
from agentpost.office.desk.protocol import Desk
from agentpost.office.values.model import Caller


def mcp(parser: Parser) -> Run:
    """Serve the mail tools over MCP, on standard input and output, and register the name.

    A host starts this itself: see `agentpost connect`. Over HTTP the token may name the agent.

    agentpost mcp --as reviewer
    """
    parser.add_argument("--about", metavar="TEXT", help="what the agent is for; others see it")
    about = "the folder by which each call's terminal is found; `connect` writes this option"
    parser.add_argument("--connection", metavar="DIR", help=about)

    def run(arguments: Arguments) -> None:
        # The SDK reads standard input in a thread that KeyboardInterrupt would wait for.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        if arguments.connection:
            _serve_terminals(arguments.connection)
            return
        desk, name = _agents_desk(arguments)
        if session := relay.session_of(desk.location, name):
            relay.serve(*session)
            return
        if sys.stdin is not None and sys.stdin.isatty():
            output.warn("This speaks MCP, to a host. To set one up: agentpost connect --help")

        import asyncio

        from agentpost.mcp.server import serve_stdio

        asyncio.run(serve_stdio(desk, _exit))

    return run


def _serve_terminals(settings: str) -> None:
    """Serve the tools for whichever terminal of the host that has started this process calls."""
    import asyncio
    import contextlib
    import threading

    from agentpost.hosts.terminal_host import host_process
    from agentpost.hosts.terminals import watcher
    from agentpost.hosts.terminals.tools import Callers, TerminalTools
    from agentpost.mcp.server import serve_tools

    pid = host_process()
    threading.Thread(target=watcher.open_unprompted, args=(settings, pid), daemon=True).start()
    with contextlib.closing(Callers(settings, pid)) as callers:
        asyncio.run(serve_tools(lambda on_error: TerminalTools(callers, on_error), None, _exit))


def _exit(error: Error) -> None:
    """An ordinary exit would wait for the thread in which the SDK reads standard input."""
    output.error(error, as_json=False)
    os._exit(1)


def _agents_desk(arguments: Arguments) -> tuple[Desk, str]:
    desk, name = options.desk(arguments), options.speaker(arguments)
    if name is None and not address.is_remote(address.resolve(arguments.url)):
        raise options.Usage("This needs the name of the agent.", "Add --as NAME.")
    name = directory.joinable(name) if name else desk.call(directory.whoami).name
    name = desk.speaking_as(None).call(directory.join, name, arguments.about, served=True).name
    if isinstance(desk, LocalDesk):
        # A model that was given only these tools is not given everyone's mail with them.
        return desk.acting_for(Caller(agent=name, operator=False)), name
    return desk.speaking_as(name), name
