"""Qwen Code, over ACP."""

from __future__ import annotations

import re

from agentpost.hosts.acp.host import Acp
from agentpost.hosts.driver import Driver
from agentpost.hosts.role import HOST_KEYS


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
    no_terminals = "agentpost reaches it only in sessions that it has started itself."
    honours = HOST_KEYS

    def driver(self) -> Driver:
        from agentpost.hosts.adapters.qwen.driver import QwenDriver

        return QwenDriver(self._launch())

    def opener(self, session: str) -> list[str]:
        return ["qwen", "--resume", session]

    def tools(self) -> str:
        return "The mail tools are mcp__agentpost__send and so on; tool_search finds them."
