"""Turns the SQL that both stores share into PostgreSQL's."""

from __future__ import annotations

import functools
import os
import re
from typing import NamedTuple

from agentpost.store import sql

QUERIES = sql.Queries(os.path.dirname(__file__))

_TYPES = {"INTEGER": "BIGINT", "BLOB": "BYTEA", "WITHOUT ROWID": ""}
_COLUMN_TYPES = {**_TYPES, "TEXT": 'TEXT COLLATE "C"'}  # Sorted by code point, as in SQLite.
_PIECES = re.compile(
    r"""--.*|'[^']*'|"[^"]*"|::\w+|:(\w+)|\bEXISTS \(|[()]"""
    r"|\bAS TEXT\b|\b(?:INTEGER|BLOB|TEXT|WITHOUT ROWID)\b"
)


class Statement(NamedTuple):
    """A query whose `parameters` have been numbered."""

    text: bytes
    parameters: tuple[str, ...]
    returns_rows: bool
    writes: bool
    needs_lock: bool


@functools.cache
def statement(query: str) -> Statement:
    """Return the query named `file.name`."""
    numbers: dict[str, int] = {}
    closers: list[str] = []

    def translate(piece: re.Match[str]) -> str:
        if piece[1]:
            return f"${numbers.setdefault(piece[1], len(numbers) + 1)}"
        if piece[0] == ")":
            return closers.pop()
        if piece[0] in ("(", "EXISTS ("):
            # OFFSET 0 keeps an EXISTS a lookup for each row. Else a whole table may be hashed.
            closers.append(")" if piece[0] == "(" else " OFFSET 0)")
        return _TYPES.get(piece[0], piece[0])

    text = _PIECES.sub(translate, QUERIES[query])
    writes = bool(re.search(r"\b(?:INSERT INTO|UPDATE|DELETE FROM)\s+\w+", text))
    returns_rows = text.startswith(("SELECT", "WITH", "VALUES")) or "RETURNING" in text
    return Statement(
        text=text.encode(),
        parameters=tuple(numbers),
        returns_rows=returns_rows,
        writes=writes,
        needs_lock=writes and not QUERIES.needs_no_lock(query),
    )


def schema_steps(found: int) -> str:
    """Return the script that brings a store from format `found` to the current one."""
    script = "\n".join(sql.schema_steps(found, os.path.dirname(__file__)))
    return _PIECES.sub(lambda piece: _COLUMN_TYPES.get(piece[0], piece[0]), script)
