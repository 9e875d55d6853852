"""The MCP server: puts the mail tools behind the official SDK."""

from __future__ import annotations

import asyncio
import os
import sys
from collections.abc import Callable
from importlib import metadata
from typing import Any, TextIO, cast

import anyio
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from agentpost.client import failures
from agentpost.errors import Error
from agentpost.mcp.lines import Lines, has_read_all
from agentpost.mcp.tools import Tools
from agentpost.mcp.turn import Turn
from agentpost.office.desk.protocol import Desk

_TIME_TO_ANSWER = 0.5


class _StdioTools(Tools):
    """The tools for one client, in the turn of the program under `run` that has started it."""

    def __init__(self, desk: Desk, on_error: Callable[[Error], None]) -> None:
        super().__init__(lambda _: desk, on_error)
        self._turn = Turn.of_environment()


def sdk_server(tools: Tools) -> Server[Any]:
    """Return the installed SDK's server for these tools, which works with any transport."""
    if metadata.version("mcp").startswith("1."):
        from agentpost.mcp.sdk1 import server
    else:
        from agentpost.mcp.sdk2 import server
    return server(tools)


async def serve_stdio(desk: Desk, on_fatal: Callable[[Error], None]) -> None:
    """Serve one agent on standard input and output, as `serve_tools` does."""
    await serve_tools(lambda on_error: _StdioTools(desk, on_error), desk, on_fatal)


async def serve_tools(
    make: Callable[[Callable[[Error], None]], Tools],
    desk: Desk | None,
    on_fatal: Callable[[Error], None],
) -> None:
    """Serve tools until standard input closes, or has a line that is too long for the `desk`.

    `on_fatal` gets an error that needs a restart, a moment after the model has been given it.
    """

    def on_error(error: Error) -> None:
        if failures.needs_restart(error):
            asyncio.get_running_loop().call_later(_TIME_TO_ANSWER, on_fatal, error)

    tools, lines = make(on_error), Lines(sys.stdin.buffer, desk)
    server, output = sdk_server(tools), os.dup(1)  # The SDK closes or diverts the original.
    try:
        async with stdio_server(anyio.wrap_file(cast(TextIO, lines))) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())
    finally:
        await tools.calls.disconnect(lambda: has_read_all(output))
        os.close(output)
    if lines.refusal:
        raise lines.refusal
