"""Qwen Code, over ACP."""

from __future__ import annotations

import re
from typing import ClassVar

from agentpost.hosts.acp.host import Acp
from agentpost.hosts.acp.tool_calls import Json, dig
from agentpost.hosts.acp.transcript import Transcript


class _Transcript(Transcript):
    """Each model call ends in its usage. Words after the last are Qwen Code's own notices."""

    _said: str | None = None

    def take(self, update: Json) -> None:
        super().take(update)
        if usage := dig(update, "_meta", "usage"):
            self.count(usage.get("totalTokens") or 0)
            self._said = super().words()

    def forget_words(self) -> None:
        super().forget_words()
        self._said = self._said and ""

    def words(self) -> str:
        return super().words() if self._said is None else self._said

    def fault(self) -> str:
        said = super().words()
        is_notice = self._said == "" or said.startswith("✗ **UserPromptSubmit blocked**")
        return said if is_notice else ""


class Qwen(Acp):
    """Driven through `qwen --acp`."""

    title = "Qwen Code"
    aliases = ("qwen-code",)
    install = "npm install -g @qwen-code/qwen-code"
    # Otherwise a second model would judge each call of the mail tools, and might refuse it.
    usual_command = ("qwen", "--acp", "--allowed-tools", "mcp__agentpost")
    variables = ("QWEN_HOME", "QWEN_RUNTIME_DIR")
    triggers = re.compile(r"(?<![A-Za-z0-9])@(?=\S)")
    powers = "whatever your Qwen Code settings allow, which by default includes edits"
    unable = (
        "By default it cannot do what Qwen Code would ask you about. To grant that, add rules to "
        "permissions.allow in its settings.json."
    )
    # Without it, the first prompt does not wait for the mail tools.
    environment: ClassVar = {"QWEN_CODE_LEGACY_MCP_BLOCKING": "1"}
    transcript = _Transcript

    def opener(self, session: str) -> list[str]:
        return ["qwen", "--resume", session]

    def tools(self) -> str:
        return "The mail tools are mcp__agentpost__send and so on; tool_search finds them."
