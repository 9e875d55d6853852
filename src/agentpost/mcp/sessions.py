"""The mail tools for woken sessions, over HTTP. A session's secret says which turn is calling."""

from __future__ import annotations

import asyncio
import socket
from collections.abc import Mapping
from typing import cast

import uvicorn
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse
from starlette.types import Receive, Scope, Send

from agentpost.errors import Refused
from agentpost.mcp.results import Result
from agentpost.mcp.sdk import Origin
from agentpost.mcp.server import sdk_server
from agentpost.mcp.tools import Tools
from agentpost.mcp.turn import SessionAccess, Turn

_LARGEST_REQUEST = 2**27


class _SessionTools(Tools):
    def __init__(self) -> None:
        super().__init__(lambda origin: _access(origin).desk)

    def list_tools(self, origin: Origin) -> Result:
        _access(origin).listed.set()
        return super().list_tools(origin)

    def turn_for(self, origin: Origin) -> Turn:
        if turn := _access(origin).turn:
            return turn
        raise Refused("Your turn is over.", "Nothing was done. The next mail will wake you.")


def serve(listener: socket.socket, sessions: Mapping[str, SessionAccess]) -> None:
    """Serve until the process ends. `sessions` holds the secrets that are valid at each moment."""
    manager = StreamableHTTPSessionManager(
        sdk_server(_SessionTools()),
        stateless=True,
        json_response=True,
        max_request_body_size=_LARGEST_REQUEST,
    )

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        secret = request.headers.get("authorization", "").removeprefix("Bearer ")
        if not (access := sessions.get(secret)):
            await PlainTextResponse("No open session has this secret.", 403)(scope, receive, send)
        elif request.url.path.endswith("/whose"):
            await JSONResponse([access.desk.location, access.agent])(scope, receive, send)
        elif request.method != "POST":  # There is nothing to stream.
            await PlainTextResponse("", 405, {"Allow": "POST"})(scope, receive, send)
        else:
            request.state.access = access
            await manager.handle_request(scope, receive, send)

    async def run() -> None:
        config = uvicorn.Config(
            app,
            lifespan="off",
            ws="none",
            log_config=None,
            log_level="error",
            access_log=False,
            timeout_keep_alive=3600,
        )
        async with manager.run():
            await uvicorn.Server(config).serve([listener])

    asyncio.run(run())


def _access(origin: Origin) -> SessionAccess:
    return cast(SessionAccess, cast(Request, origin.http).state.access)
