"""What the tools need of the official SDK, whichever of its two major versions is installed.

Frameworks decide which that is: CrewAI and LangChain's MCP adapters need version 1.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from mcp import types
    from starlette.requests import Request


@dataclass(frozen=True)
class Origin:
    """Where a message came from. `http` is None on standard input.

    The `client` is what it calls itself, if that is known. It is `modern` if it speaks the
    protocol of 2026 or a later one.
    """

    http: Request | None
    client: str | None = None
    modern: bool = False


class Handlers(Protocol):
    """The server's work."""

    instructions: str

    def list_tools(self, origin: Origin) -> types.ListToolsResult:
        """The result of `tools/list`."""

    async def call_tool(
        self, origin: Origin, id: object, name: str, arguments: Mapping[str, Any]
    ) -> types.CallToolResult:
        """The result of `tools/call`. Raises `UnknownTool`."""

    async def cancel(self, origin: Origin, id: object, reason: str) -> None:
        """The client has given up on the call `id`."""


class UnknownTool(Exception):
    """An error of the protocol, where all others are results for the model."""
