"""The reference of the MCP tools, in the words that a model is shown."""

from collections.abc import Iterator

from agentpost.mcp import server
from tools.reference.markdown import line
from tools.reference.schemas import fields


def page() -> Iterator[str]:
    """Yield the blocks of the page."""
    yield "# MCP tools"
    yield "These are the mail tools, in the words that a model is shown."
    for tool in server._ALL:
        yield f"## {tool.name()}"
        yield line(tool.description())
        yield fields(tool.schema(), {}, defaults=True)
