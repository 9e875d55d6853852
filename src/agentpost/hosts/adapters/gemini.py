"""Gemini CLI, over ACP."""

from __future__ import annotations

from agentpost.hosts.acp.host import Acp
from agentpost.hosts.acp.tool_calls import Json, dig
from agentpost.hosts.acp.transcript import Transcript


class _Transcript(Transcript):
    """Each model call ends in its usage. After the last retry of one, the turn ends regardless."""

    _is_retrying = False

    def take(self, update: Json) -> None:
        if dig(update, "_meta", "retry"):
            self._is_retrying = True
            self.forget_words()
        is_thought = update["sessionUpdate"] == "agent_thought_chunk"
        if is_thought and str(dig(update, "content", "text")).startswith("[Retry "):
            return  # Gemini CLI says this, and its model may be down.
        super().take(update)
        if update["sessionUpdate"] == "usage_update":
            self._is_retrying = False
            self.count(update["used"])

    def fault(self) -> str:
        return "The model's answer broke off, also when asked again." if self._is_retrying else ""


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
    without_tools = "The folder must be trusted: run `gemini` there, and say that you trust it."
    takes_cancel = False  # It would erase the turn from its history, with the tools that have run.
    transcript = _Transcript

    def opener(self, session: str) -> list[str]:
        return ["gemini", "--resume", session]

    def tools(self) -> str:
        return "The mail tools are mcp_agentpost_send and so on."
