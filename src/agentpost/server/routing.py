"""Routes each path to its application: a module with `create_app(auth)`, opened at first use."""

from __future__ import annotations

import asyncio
from functools import partial
from importlib import import_module

from starlette.types import ASGIApp, Receive, Scope, Send

from agentpost.errors import NotFound
from agentpost.server.dashboard import signin
from agentpost.server.middleware.auth import Auth
from agentpost.server.middleware.request_body import with_sign_in, with_token, without_token


class LazyApp:
    """An application that is imported at its first request.

    The SDKs of MCP and A2A each take a second and 40 MB to load.
    """

    def __init__(self, auth: Auth, module: str, *, under: str = "", extra: str = "") -> None:
        self._auth, self._module, self.under, self._extra = auth, module, under, extra
        self._app: asyncio.Future[ASGIApp] | None = None
        self._task: asyncio.Task[None] | None = None

    async def open(self) -> ASGIApp:
        """Return the application, after starting it if this is the first call."""
        if self._app is None:
            self._app = asyncio.get_running_loop().create_future()
            self._task = asyncio.create_task(self._keep_open(self._app))
        return await asyncio.shield(self._app)

    async def close(self) -> None:
        """Let the application clean up."""
        if self._task is not None:
            self._task.cancel()
            await asyncio.wait([self._task])

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Serve one request."""
        if self.under:
            root = scope.get("root_path", "")
            scope = {**scope, "app_root_path": root, "root_path": root + self.under}
        await (await self.open())(scope, receive, send)

    async def _keep_open(self, opened: asyncio.Future[ASGIApp]) -> None:
        # A task of its own, since an application must be closed by the task that opened it.
        try:
            module = await asyncio.to_thread(import_module, f"agentpost.server.{self._module}")
            async with module.create_app(self._auth) as app:
                opened.set_result(app)
                await asyncio.Event().wait()
        except Exception as error:
            if opened.done():
                raise
            self._app = None
            missing = self._extra and isinstance(error, ModuleNotFoundError)
            opened.set_exception(self._not_installed() if missing else error)

    def _not_installed(self) -> NotFound:
        return NotFound(
            f"This server was installed without {self._extra}.",
            f"In the server's clone of agentpost: pip install '.[{self._extra}]'",
            code="not_installed",
        )


class Router:
    """Picks an application by the first part of the path. The dashboard has all other paths."""

    def __init__(self, auth: Auth) -> None:
        api, public = LazyApp(auth, "api.routes"), LazyApp(auth, "api.public")
        mcp, a2a = LazyApp(auth, "mcp"), LazyApp(auth, "a2a", under="/a2a", extra="a2a")
        dashboard, alert = LazyApp(auth, "dashboard"), LazyApp(auth, "alert_page")
        self.all = (api, public, mcp, a2a, dashboard, alert)
        self.first = (api, public)
        self._otherwise = with_sign_in(auth, dashboard, partial(signin.remembered, auth))
        self._by_path = {
            "v1": with_token(auth, api),
            "internal": with_token(auth, api),
            "mcp": with_token(auth, mcp),
            "a2a": with_token(auth, a2a),
            "alert": without_token(auth, alert),
            "health": without_token(auth, public),
            "openapi.json": without_token(auth, public),
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Serve one request."""
        first = scope["path"].removeprefix("/").partition("/")[0]
        await self._by_path.get(first, self._otherwise)(scope, receive, send)

    async def close(self) -> None:
        """Close the applications that were opened."""
        for mounted in self.all:
            await mounted.close()
