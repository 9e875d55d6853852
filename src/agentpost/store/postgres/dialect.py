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
_WORD = re.compile(r"\w+")
_ROWS = re.compile(r"(\w+)(?:\.(\w+) = :(\w+)| old)")
OLD = "old"


class Statement(NamedTuple):
    """A query whose `parameters` have been numbered."""

    text: bytes
    parameters: tuple[str, ...]
    returns_rows: bool
    tables: dict[str, dict[str, str]]
    """Each table that it names, with the columns and parameters of its `-- rows:` line."""
    is_marked: bool
    """Whether it has such a line. See `remembered.py`."""
    target: str
    """The table that it writes, if any."""
    only_adds: bool
    needs_lock: bool


@functools.cache
def statement(query: str) -> Statement:
    """The query named `file.name`."""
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
    written = re.search(r"\b(?:INSERT INTO|UPDATE|DELETE FROM)\s+(\w+)", text)
    marks = QUERIES.marks(query)
    tables: dict[str, dict[str, str]] = {name: {} for name in _tables() & set(_WORD.findall(text))}
    for table, column, parameter in _ROWS.findall(marks.get("rows", "")):
        tables[table][column or OLD] = parameter
    returns_rows = text.startswith(("SELECT", "WITH", "VALUES")) or "RETURNING" in text
    return Statement(
        text=text.encode(),
        parameters=tuple(numbers),
        returns_rows=returns_rows,
        tables=tables,
        is_marked="rows" in marks,
        target=written[1] if written else "",
        only_adds=text.startswith("INSERT") and "UPDATE" not in text,
        needs_lock=bool(written) and marks.get("lock") != "none",
    )


@functools.cache
def _tables() -> set[str]:
    script = "\n".join(sql.schema_steps(0, os.path.dirname(__file__)))
    return set(re.findall(r"\b(?:CREATE TABLE|RENAME TO) (\w+)", script))


def schema_steps(found: int) -> str:
    """The script that brings a store from format `found` to the current one."""
    script = "\n".join(sql.schema_steps(found, os.path.dirname(__file__)))
    return _PIECES.sub(lambda piece: _COLUMN_TYPES.get(piece[0], piece[0]), script)
