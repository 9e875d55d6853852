"""MCP over streamable HTTP. The token names the agent, so a request needs no session."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import AsyncIterator
from typing import cast

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.routing import Route

from agentpost.mcp.server import sdk_server
from agentpost.mcp.tools import Tools
from agentpost.server.middleware.auth import Auth


@contextlib.asynccontextmanager
async def create_app(auth: Auth) -> AsyncIterator[Starlette]:
    """Serve /mcp. The middleware has already checked the request's host, origin and size."""
    manager = StreamableHTTPSessionManager(
        sdk_server(Tools(lambda origin: cast(Request, origin.http).state.desk)),
        stateless=True,
        json_response=True,
        max_request_body_size=sys.maxsize,
        security_settings=TransportSecuritySettings(enable_dns_rebinding_protection=False),
    )
    async with manager.run():
        yield Starlette(routes=[Route("/mcp", manager.asgi_app)])
