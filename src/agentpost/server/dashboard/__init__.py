"""The dashboard: an interface for people, made of server-side pages and a little script."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import AsyncIterator

from starlette.types import ASGIApp

from agentpost.server.dashboard.signin import sign_in_link
from agentpost.server.middleware.auth import Auth

__all__ = ["create_app", "sign_in_link"]


@contextlib.asynccontextmanager
async def create_app(auth: Auth) -> AsyncIterator[ASGIApp]:
    """The application. A server that no one looks at loads no templates."""

    def build() -> ASGIApp:
        from agentpost.server.dashboard.routes import Dashboard

        return Dashboard(auth).application()

    yield await asyncio.to_thread(build)
