"""Gemini CLI, over ACP."""

from __future__ import annotations

from agentpost.hosts.acp.host import Acp
from agentpost.hosts.driver import Driver
from agentpost.hosts.role import HOST_KEYS


class Gemini(Acp):
    """Driven through `gemini --acp`."""

    title = "Gemini CLI"
    aliases = ("gemini-cli",)
    install = "npm install -g @google/gemini-cli"
    usual_command = ("gemini", "--acp")
    variables = ("GEMINI_CLI_HOME",)
    triggers = None
    powers = "whatever your Gemini CLI settings allow without asking"
    unable = (
        "By default it can read, but not edit or run commands. To grant that, add a policy to "
        "~/.gemini/policies."
    )
    no_terminals = "It offers no way to start a turn in a terminal that is idle."
    honours = HOST_KEYS

    def driver(self) -> Driver:
        from agentpost.hosts.adapters.gemini.driver import GeminiDriver

        return GeminiDriver(self._launch())

    def opener(self, session: str) -> list[str]:
        return ["gemini", "--resume", session]

    def tools(self) -> str:
        return "The mail tools are mcp_agentpost_send and so on."
