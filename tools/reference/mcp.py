"""The reference of the MCP tools, in the words that a model is shown."""

from collections.abc import Iterator

from agentpost.mcp.tools import TOOLS
from tools.reference.markdown import line
from tools.reference.schemas import fields


def page() -> Iterator[str]:
    """Yield the blocks of the page."""
    yield "# MCP tools"
    yield "These are the mail tools, in the words that a model is shown."
    for name, tool in TOOLS.items():
        yield f"## {name}"
        yield line(tool.description())
        yield fields(tool.schema(), {}, defaults=True)
