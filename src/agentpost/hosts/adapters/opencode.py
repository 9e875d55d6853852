"""OpenCode, over ACP."""

from __future__ import annotations

from typing import Any

from agentpost.hosts import program
from agentpost.hosts.acp.host import Acp
from agentpost.hosts.failures import OUT_OF_TOKENS, failure
from agentpost.hosts.turn import Turn, Usage

_TOTALS = """
SELECT sum(tokens_input + tokens_cache_read + tokens_cache_write
           + tokens_output + tokens_reasoning), sum(cost)
FROM session WHERE ?1 IN (id, parent_id)
"""
_LAST_FINISH = """
SELECT data ->> 'finish' FROM message WHERE session_id = ? ORDER BY time_created DESC LIMIT 1
"""


class OpenCode(Acp):
    """Driven through `opencode acp`."""

    title = "OpenCode"
    install = "npm install -g opencode-ai"
    usual_command = ("opencode", "acp")
    variables = ("OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME")
    triggers = None
    powers = "whatever your OpenCode settings allow, which by default is a shell and any edit"
    unable = (
        'By default it cannot do what `permission` in opencode.json sets to "ask". To grant that, '
        'set it to "allow".'
    )
    how_to_limit = "Deny its other tools under `permission` in opencode.json."

    def turn(self, turn: Turn) -> str:
        words = super().turn(turn)
        if self._history(_LAST_FINISH, turn.session) == ("length",):  # Over ACP, it is `end_turn`.
            raise failure(self.title, OUT_OF_TOKENS, is_outage=False)
        return words

    def opener(self, session: str) -> list[str]:
        return ["opencode", "--session", session]

    def used_by(self, session: str) -> Usage | None:
        # Over ACP it states the tokens of a turn's last model call only.
        tokens, usd = self._history(_TOTALS, session) or (None, None)
        # A model whose prices it does not know costs 0.
        return None if tokens is None else Usage(int(tokens), float(usd) if usd else None)

    def tools(self) -> str:
        return "The mail tools are agentpost_send and so on."

    def _history(self, query: str, session: str | None) -> tuple[Any, ...] | None:
        """A row from OpenCode's own record, unless that is not as we know it."""
        file = self._home("XDG_DATA_HOME", ".local/share") / "opencode/opencode.db"
        return next(iter(program.rows(file, query, session)), None)
