"""Puts the handlers behind version 2 of the official SDK."""

from __future__ import annotations

from typing import Any

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError

from agentpost import __version__
from agentpost.mcp.sdk import Handlers, Origin, UnknownTool

Context = ServerRequestContext[Any, Any]


def server(handlers: Handlers) -> Server[Any]:
    """Return the SDK's server, which works with any of its transports."""

    async def list_tools(context: Context, _: object) -> types.ListToolsResult:
        return types.ListToolsResult.model_validate(handlers.list_tools(_origin(context)))

    async def call_tool(context: Context, asked: types.CallToolRequestParams) -> Any:
        try:
            result = await handlers.call_tool(
                _origin(context), context.request_id, asked.name, asked.arguments or {}
            )
        except UnknownTool as error:
            raise MCPError(types.INVALID_PARAMS, str(error)) from None
        return types.CallToolResult.model_validate(result)

    async def cancel(context: Context, notice: types.CancelledNotificationParams) -> None:
        await handlers.cancel(_origin(context), notice.request_id, notice.reason or "")

    made: Server[Any] = Server(
        "agentpost",
        version=__version__,
        instructions=handlers.instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    made.add_notification_handler(
        "notifications/cancelled", types.CancelledNotificationParams, cancel
    )
    return made


def _origin(context: Context) -> Origin:
    hello = context.session.client_params
    name = hello.client_info.name if hello else None
    return Origin(context.request, name, context.protocol_version >= "2026", context.meta or {})
