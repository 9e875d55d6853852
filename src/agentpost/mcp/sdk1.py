"""Puts the handlers behind version 1 of the official SDK."""

from __future__ import annotations

import contextlib
from typing import Any

import anyio
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp import McpError, types
from mcp.server.lowlevel import Server
from mcp.shared.message import SessionMessage

from agentpost import __version__
from agentpost.mcp.sdk import Handlers, Origin, UnknownTool

Incoming = SessionMessage | Exception
_CANCELLED = "notifications/cancelled"


def server(handlers: Handlers) -> Server[Any]:
    """Return the SDK's server, which works with any of its transports."""
    return _Server(handlers)


class _Server(Server[Any]):
    def __init__(self, handlers: Handlers) -> None:
        super().__init__("agentpost", version=__version__, instructions=handlers.instructions)
        self._handlers = handlers
        # The SDK's decorators would refuse arguments that we take, such as a number in quotes.
        self.request_handlers[types.ListToolsRequest] = self._list_tools
        self.request_handlers[types.CallToolRequest] = self._call_tool

    async def run(
        self, read_stream: MemoryObjectReceiveStream[Incoming], *args: Any, **options: Any
    ) -> None:
        """Serve one connection, and handle its cancellations here.

        The SDK shows them to no handler, and drops one that crosses with the result.
        """
        passed_on, rest = anyio.create_memory_object_stream[Incoming]()
        async with anyio.create_task_group() as group:
            group.start_soon(self._take_cancellations, read_stream, passed_on)
            await super().run(rest, *args, **options)
            group.cancel_scope.cancel()

    async def _take_cancellations(
        self, incoming: MemoryObjectReceiveStream[Incoming], rest: MemoryObjectSendStream[Incoming]
    ) -> None:
        with incoming, rest, contextlib.suppress(anyio.ClosedResourceError):
            async for each in incoming:
                root = None if isinstance(each, Exception) else each.message.root
                if isinstance(root, types.JSONRPCNotification) and root.method == _CANCELLED:
                    http = getattr(getattr(each, "metadata", None), "request_context", None)
                    given = root.params or {}
                    reason = str(given.get("reason", ""))
                    await self._handlers.cancel(Origin(http), given.get("requestId"), reason)
                else:
                    await rest.send(each)

    async def _list_tools(self, _: object) -> types.ServerResult:
        listed = self._handlers.list_tools(self._origin())
        return types.ServerResult(types.ListToolsResult.model_validate(listed))

    async def _call_tool(self, request: types.CallToolRequest) -> types.ServerResult:
        asked, id = request.params, self.request_context.request_id
        try:
            result = await self._handlers.call_tool(
                self._origin(), id, asked.name, asked.arguments or {}
            )
        except UnknownTool as error:
            raise McpError(types.ErrorData(code=types.INVALID_PARAMS, message=str(error))) from None
        return types.ServerResult(types.CallToolResult.model_validate(result))

    def _origin(self) -> Origin:
        context = self.request_context
        hello, meta = context.session.client_params, context.meta
        name = hello.clientInfo.name if hello else None
        return Origin(context.request, name, meta=meta.model_dump() if meta else {})
