"""Reads the .sql files: the schema of each format, and the named queries."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable

from agentpost.errors import Error, Unavailable

FORMAT = 3
"""The format that this release writes. schema/N/ holds the step from format N - 1 to N."""

_HERE = os.path.dirname(__file__)
_EXTENSIONS = os.path.join(os.path.dirname(_HERE), "extensions")

GENERATED: dict[str, str] = {}
"""Queries that code has written, by their `file.name`. A name's text never changes."""


Progress = Callable[[int, int], None]
"""Is told how much of how much is done."""


def unwatched(done: int, total: int) -> None:
    """Ignore the progress, for a caller who does not show it."""


def refuse_newer(found: int, location: str) -> None:
    """Refuse a store of a later format. A later release may have changed anything in it."""
    if found > FORMAT:
        raise Unavailable(
            f"The post office at {location} has format {found}, which is newer than "
            f"this agentpost can read ({FORMAT}).",
            "Upgrade agentpost, and restart this program. Nothing was changed.",
            code="newer_store",
        )


def not_upgraded(cause: BaseException, found: int, location: str) -> Unavailable:
    """Return the error for an upgrade that `cause` has undone."""
    if not isinstance(cause, Error):
        hint = "Go on with the release that wrote it, and report this."
        cause = Unavailable(f"A step failed ({cause}).", hint, code="upgrade_failed")
    return Unavailable(
        f"The post office at {location} was not upgraded, and is as it was, in format {found}. "
        f"{cause.message}",
        cause.hint,
        code=cause.code,
    )


def schema_steps(found: int, dialect_folder: str, wanted: int | None = None) -> list[str]:
    """Return the scripts that bring a store from format `found` (0 if new) to ours or `wanted`."""
    scripts = []
    for step in range(found + 1, (wanted or FORMAT) + 1):
        for base in (_HERE, dialect_folder, *_extensions()):
            folder = os.path.join(base, "schema", str(step))
            names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
            scripts += [_read(os.path.join(folder, name)) for name in names]
        scripts.append(f"UPDATE office SET format = {step};")
    return scripts


class Queries(dict[str, str]):
    """`queries["claims.ready"]` is the text under `-- name: ready` in queries/claims.sql.

    A dialect's own queries/ folder replaces or adds to the shared ones, name by name.
    `{file.name}` inside a query stands for the text of that other one.

    `IN :name` tests for a member of a parameter that is a collection of numbers or of texts.
    There is no `NOT IN :name`.
    """

    def __init__(self, dialect_folder: str) -> None:
        self._folders = (_HERE, dialect_folder)
        self._files: dict[str, dict[str, str]] = {}

    def __missing__(self, query: str) -> str:
        file, name = query.split(".")
        text, *rest = (GENERATED.get(query) or code_of(self.names(file)[name])).split("{")
        for part in rest:
            included, after = part.split("}", 1)
            text += self[included] + after
        if "IN :" in text:
            member = self["sets.member"]
            text = re.sub(r"\bIN (:\w+)", lambda found: member.replace(":set", found[1]), text)
        self[query] = text
        return text

    def needs_no_lock(self, query: str) -> bool:
        """Return whether a query has the comment `-- lock: none`."""
        file, name = query.split(".")
        return query not in GENERATED and "-- lock: none" in self.names(file)[name].splitlines()

    def names(self, file: str) -> dict[str, str]:
        """Return the queries of one file, as they are written."""
        if file not in self._files:
            self._files[file] = _queries_in(self._folders, file) or _queries_in(_extensions(), file)
        return self._files[file]


def _queries_in(folders: Iterable[str], file: str) -> dict[str, str]:
    found = {}
    for folder in folders:
        path = os.path.join(folder, "queries", f"{file}.sql")
        for block in _read(path).split("-- name: ")[1:] if os.path.exists(path) else ():
            name, _, text = block.partition("\n")
            found[name] = text
    return found


def code_of(text: str) -> str:
    """Return a query without its comments and its indentation."""
    lines = (line for line in map(str.strip, text.splitlines()) if not line.startswith("--"))
    return "\n".join(lines).strip().removesuffix(";")


def _extensions() -> list[str]:
    """List the folders of the extensions. Each may have queries/ and schema/ of its own."""
    return [os.path.join(_EXTENSIONS, name) for name in sorted(os.listdir(_EXTENSIONS))]


def _read(path: str) -> str:
    with open(path, encoding="utf-8") as file:
        return file.read()
