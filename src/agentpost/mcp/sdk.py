"""What the tools need of the official SDK, whichever of its two major versions is installed.

Frameworks decide which that is: CrewAI and LangChain's MCP adapters need version 1.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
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
    #: The `_meta` of a tool call, in which some hosts name the session that makes it.
    meta: Mapping[str, Any] = field(default_factory=dict)


class Handlers(Protocol):
    """What the SDK's server calls for each message of the protocol."""

    instructions: str

    def list_tools(self, origin: Origin) -> dict[str, Any]:
        """Return the result of `tools/list`."""

    async def call_tool(
        self, origin: Origin, id: object, name: str, arguments: Mapping[str, Any]
    ) -> dict[str, Any]:
        """Return the result of `tools/call`, or raise `UnknownTool`."""

    async def cancel(self, origin: Origin, id: object, reason: str) -> None:
        """End the call `id`, which its client has given up on."""


class UnknownTool(Exception):
    """No tool has this name. It is the one error that is not given to the model as a result."""
