"""Reads Hermes's own record of its sessions, since its output mixes the answer with other text."""

from __future__ import annotations

import contextlib
from pathlib import Path
from typing import Any

import apsw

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


class History:
    """A profile's `state.db`. If that is not as we know it, it counts as empty."""

    def __init__(self, file: Path) -> None:
        self._file = file

    def last_words(self, session: str, otherwise: str) -> str:
        """The whole answer with which the session ends, if any; `otherwise` if it is not here."""
        if not (rows := self._rows(_LATEST, session)):
            return otherwise
        (role, words, ending, has_calls), *earlier = rows
        if role != "assistant" or has_calls or ending == "length" or words == "(empty)":
            return ""
        # Hermes has the model go on with an answer that was cut, and stores each part by itself.
        for (_, nudge, *_), (_, part, ending, _) in zip(earlier[::2], earlier[1::2], strict=False):
            if ending != "length" or not nudge.startswith("[System:"):
                break
            words = part + words
        return str(words)

    def woken_with(self, mark: str, among: int) -> str | None:
        """The newest of the last `among` sessions whose first prompt holds `mark`."""
        return next((str(id) for (id,) in self._rows(_WOKEN_WITH, among, mark)), None)

    def used_by(self, session: str) -> Usage | None:
        """The session's running total."""
        rows = self._rows(_TOTALS, session)
        prices = [usd for tokens, usd in rows if tokens]
        usd = None if None in prices or not prices else float(sum(prices))
        return Usage(sum(tokens for tokens, _ in rows), usd) if rows else None

    def _rows(self, query: str, *values: str | int) -> list[Any]:
        try:
            opened = apsw.Connection(str(self._file), flags=apsw.SQLITE_OPEN_READONLY)
            with contextlib.closing(opened) as history:
                history.set_busy_timeout(10_000)
                return history.execute(query, values).fetchall()
        except apsw.Error:
            return []
