"""Reads Hermes's own record of its sessions, since its output mixes the answer with other text."""

from __future__ import annotations

import re
from pathlib import Path

from agentpost.hosts import program
from agentpost.hosts.turn import Usage

_LATEST = (
    "SELECT role, coalesce(content, ''), finish_reason, tool_calls IS NOT NULL FROM messages "
    "WHERE session_id = ? AND role IN ('user', 'assistant') ORDER BY id DESC LIMIT 40"
)
# Only among the newest, since it is asked ten times a second until the session is there.
_WOKEN_WITH = (
    "SELECT s.id FROM (SELECT id, source, started_at FROM sessions ORDER BY rowid DESC LIMIT ?) s "
    "WHERE s.source = 'tool' AND instr((SELECT content FROM messages WHERE session_id = s.id "
    "AND role = 'user' ORDER BY id LIMIT 1), ?) ORDER BY s.started_at DESC LIMIT 1"
)
# A session that is compressed goes on in a child, and each subagent has one.
_TOTALS = (
    "WITH RECURSIVE family (id) AS (SELECT ? UNION SELECT s.id FROM sessions s "
    "JOIN family f ON s.parent_session_id = f.id) "
    "SELECT input_tokens + output_tokens + cache_read_tokens + cache_write_tokens, "
    "CASE WHEN cost_status <> 'unknown' THEN coalesce(actual_cost_usd, estimated_cost_usd) END "
    "FROM sessions WHERE id IN family"
)
# What Hermes stores as its model's words if that has said nothing, or has gone in circles.
_STAND_IN = re.compile(r"\(empty\)\Z|I stopped retrying .* because it hit the tool-call guardrail ")


class History:
    """A profile's `state.db`."""

    def __init__(self, file: Path) -> None:
        self._file = file

    def last_words(self, session: str, otherwise: str) -> str:
        """The whole answer with which the session ends, if any; `otherwise` if it is not here."""
        if not (rows := program.rows(self._file, _LATEST, session)):
            return otherwise
        (role, words, ending, has_calls), *earlier = rows
        if role != "assistant" or has_calls or ending == "length" or _STAND_IN.match(words):
            return ""
        # Hermes has the model go on with an answer that was cut, and stores each part by itself.
        for (_, nudge, *_), (_, part, ending, _) in zip(earlier[::2], earlier[1::2], strict=False):
            if ending != "length" or not nudge.startswith("[System:"):
                break
            words = part + words
        return str(words)

    def woken_with(self, mark: str, among: int) -> str | None:
        """The newest of the last `among` sessions whose first prompt holds `mark`."""
        found = program.rows(self._file, _WOKEN_WITH, among, mark)
        return str(found[0][0]) if found else None

    def used_by(self, session: str) -> Usage | None:
        """The session's running total."""
        rows = program.rows(self._file, _TOTALS, session)
        prices = [usd for tokens, usd in rows if tokens]
        usd = None if None in prices or not prices else float(sum(prices))
        return Usage(sum(tokens for tokens, _ in rows), usd) if rows else None
