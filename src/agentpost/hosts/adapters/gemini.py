"""Gemini CLI, over ACP."""

from __future__ import annotations

from agentpost.hosts.acp.host import Acp
from agentpost.hosts.acp.tool_calls import Json, dig
from agentpost.hosts.acp.transcript import Transcript

_RETRY = "[Retry "


class _Transcript(Transcript):
    """Each whole model call ends in its usage. After one that broke off, the turn ends regardless.

    A call that follows a tool's result is not even tried again.
    """

    _is_open = _states_usage = False

    def take(self, update: Json) -> None:
        kind = update["sessionUpdate"]
        if dig(update, "_meta", "retry"):
            self._is_open = True
            self.forget_words()
        if kind == "agent_thought_chunk" and str(dig(update, "content", "text")).startswith(_RETRY):
            return  # Gemini CLI says this, and its model may be down.
        super().take(update)
        if kind == "usage_update":
            self._is_open, self._states_usage = False, True
            self.count(update["used"])
        elif kind == "agent_message_chunk":
            self._is_open |= self._states_usage  # Behind a proxy, no call may have any.

    def fault(self) -> str:
        return "The model's answer broke off." if self._is_open else ""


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
