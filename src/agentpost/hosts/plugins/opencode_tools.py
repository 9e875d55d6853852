"""The MCP server that our plugin adds to an OpenCode terminal, with that terminal's mail tools.

    python -m agentpost.hosts.plugins.opencode_tools SETTINGS KEY FOLDER

OpenCode does not take a prompt until this has started. So it speaks the few messages that OpenCode
sends by itself, since the MCP SDK takes over a second to import.
"""

from __future__ import annotations

import asyncio
import json
import sys
from pathlib import Path

from agentpost import __version__
from agentpost.errors import Refused
from agentpost.hosts.json_lines import Json
from agentpost.hosts.terminals import places
from agentpost.hosts.terminals.terminal import Terminal, locate
from agentpost.hosts.terminals.tools import TerminalTools
from agentpost.mcp.sdk import Origin, UnknownTool
from agentpost.mcp.tools import Tools

_ORIGIN = Origin(None, client="opencode")
_PROTOCOL = "2025-06-18"
_NO_SUCH_METHOD, _INVALID_PARAMS = -32601, -32602


def _find(settings: str, key: str, folder: str) -> Terminal:
    """Returns the terminal that the plugin has opened. Its address may change between calls."""
    host = places.host_at(settings)
    terminal = host and Terminal.find(host, key, locate(host, key, Path(folder).resolve()))
    if not terminal:
        raise Refused("This terminal has no address now.", code="no_address")
    return terminal


async def _answer(tools: Tools, method: str, id: object, params: Json) -> Json:
    match method:
        case "initialize":
            hello = {"protocolVersion": _PROTOCOL, "capabilities": {"tools": {}}}
            server = {"name": "agentpost", "version": __version__}
            return {"result": hello | {"serverInfo": server, "instructions": tools.instructions}}
        case "ping":
            return {"result": {}}
        case "tools/list":
            return {"result": tools.list_tools(_ORIGIN)}
        case "tools/call":
            try:
                arguments = params.get("arguments") or {}
                return {"result": await tools.call_tool(_ORIGIN, id, params["name"], arguments)}
            except UnknownTool as error:
                return {"error": {"code": _INVALID_PARAMS, "message": str(error)}}
    return {"error": {"code": _NO_SUCH_METHOD, "message": f"There is no method {method}."}}


async def _handle(tools: Tools, message: Json) -> None:
    method, params = message["method"], message.get("params") or {}
    if method == "notifications/cancelled":
        await tools.cancel(_ORIGIN, params["requestId"], "")
    elif "id" in message:
        answer = await _answer(tools, method, message["id"], params)
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"]} | answer), flush=True)


async def serve(settings: str, key: str, folder: str) -> None:
    """Serves until OpenCode closes standard input. Calls run side by side, since some wait."""
    tools = TerminalTools(lambda _: _find(settings, key, folder))
    running: list[asyncio.Task[None]] = []
    while line := await asyncio.to_thread(sys.stdin.buffer.readline):
        running = [task for task in running if not task.done()]
        running.append(asyncio.create_task(_handle(tools, json.loads(line))))


if __name__ == "__main__":
    asyncio.run(serve(*sys.argv[1:]))
