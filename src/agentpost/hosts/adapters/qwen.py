"""Qwen Code, over ACP."""

from __future__ import annotations

import contextlib
import glob
import re
from collections.abc import Iterator
from typing import ClassVar

from agentpost.hosts.acp.host import Acp
from agentpost.hosts.acp.tool_calls import Json, dig
from agentpost.hosts.acp.transcript import Transcript
from agentpost.hosts.failures import OUT_OF_TOKENS, failure
from agentpost.hosts.program import records
from agentpost.hosts.turn import Turn, Usage

_MOST_PARTS = 3
"""It asks again for an answer that was cut, but gives up once it has more parts than this."""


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

    def turn(self, turn: Turn) -> str:
        """Over ACP, the words of a try that broke off run into those of the next."""
        words, parts = super().turn(turn), list[str]()
        with contextlib.suppress(OSError, LookupError, TypeError):
            for record in self._history(turn.session):
                said = record["message"]["parts"]
                if record["type"] != "assistant" or any("functionCall" in each for each in said):
                    parts.clear()
                else:
                    parts.append("".join(p.get("text", "") for p in said if not p.get("thought")))
        whole = "".join(parts).strip()
        if not (whole and words.endswith(whole)):  # Its record is not as we know it.
            return words
        if len(parts) > _MOST_PARTS:
            raise failure(self.title, OUT_OF_TOKENS, is_outage=False)
        return whole

    def used_by(self, session: str) -> Usage | None:
        """Over ACP it states only the last of several tries, and its record has no subagents."""
        stated, calls = super().used_by(session), self._history(session)
        recorded = sum(dig(call, "usageMetadata", "totalTokenCount") or 0 for call in calls)
        return Usage(recorded) if recorded > (stated.tokens if stated else 0) else stated

    def opener(self, session: str) -> list[str]:
        return ["qwen", "--resume", session]

    def tools(self) -> str:
        return "The mail tools are mcp__agentpost__send and so on; tool_search finds them."

    def _history(self, session: str | None) -> Iterator[Json]:
        """What the user, the model and the tools have said, by Qwen Code's own record."""
        variable = "QWEN_RUNTIME_DIR" if "QWEN_RUNTIME_DIR" in self.connection.env else "QWEN_HOME"
        name = f"projects/*/chats/{glob.escape(session or '')}.jsonl"
        for file in self._home(variable, ".qwen").glob(name):
            kinds = ("user", "assistant", "tool_result")
            yield from (each for each in records(file, *kinds) if each["type"] in kinds)
