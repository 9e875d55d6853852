"""The two routes that need no token: health, and the description of the API."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import AsyncIterator

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from agentpost.errors import Error, Unavailable
from agentpost.office.admin import configure
from agentpost.server import responses
from agentpost.server.api import openapi
from agentpost.server.api.routes import application
from agentpost.server.middleware.auth import Auth, store_failure

_TIMEOUT = 3.0
"""Seconds.

The store itself would wait for a database that restarts, but a health check must not.
"""


@contextlib.asynccontextmanager
async def create_app(auth: Auth) -> AsyncIterator[Starlette]:
    """Serve /health and /openapi.json."""

    async def health(request: Request) -> Response:
        try:
            async with asyncio.timeout(_TIMEOUT):
                await asyncio.to_thread(auth.desk.call, configure.rules)
        except TimeoutError:
            silent = Unavailable("The store does not answer.", code="unreachable")
            raise store_failure(silent) from None
        except Error as error:
            raise store_failure(error) from None
        return responses.result({"status": "ok"})

    async def description(request: Request) -> Response:
        return responses.result(await asyncio.to_thread(openapi.document))

    yield application(Route("/health", health), Route("/openapi.json", description))
