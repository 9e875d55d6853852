"""The tool `confirm`, for a letter from a linked folder that did not say what it answers."""

from __future__ import annotations

from agentpost.extensions.folders.operations import confirming
from agentpost.mcp.results import Result
from agentpost.mcp.tool import Call, Tool


class Confirm(Tool, frozen=True):
    """Accept a letter as the answer to a request in its may_answer."""

    letter: str
    request: str

    async def run(self, call: Call) -> Result:
        """End the request as if the letter had named it."""
        after = await call(confirming.confirm, self.letter, self.request)
        return {"id": after.id, "status": after.status}
