"""MCP over streamable HTTP. The token names the agent, so a request needs no session."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import AsyncIterator
from typing import cast

from mcp.server.transport_security import TransportSecuritySettings
from starlette.applications import Starlette
from starlette.requests import Request

from agentpost.mcp.server import build
from agentpost.server.middleware.auth import Auth


@contextlib.asynccontextmanager
async def door(auth: Auth) -> AsyncIterator[Starlette]:
    """The route /mcp. Host, Origin and size were checked before it, as for every door."""
    server = build(lambda context: cast(Request, context.request).state.desk)
    app = server.streamable_http_app(
        stateless_http=True,
        json_response=True,
        json_cancel_on_disconnect=True,
        max_request_body_size=sys.maxsize,
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
    )
    async with server.session_manager.run():
        yield app
