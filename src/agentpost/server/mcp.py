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

from agentpost.mcp.server import build
from agentpost.server.middleware.auth import Auth


@contextlib.asynccontextmanager
async def create_app(auth: Auth) -> AsyncIterator[Starlette]:
    """The route /mcp. Host, Origin and size were checked before it, as for every interface."""
    manager = StreamableHTTPSessionManager(
        build(lambda origin: cast(Request, origin.http).state.desk),
        stateless=True,
        json_response=True,
        max_request_body_size=sys.maxsize,
        security_settings=TransportSecuritySettings(enable_dns_rebinding_protection=False),
    )
    async with manager.run():
        yield Starlette(routes=[Route("/mcp", manager.asgi_app)])
