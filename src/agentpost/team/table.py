"""Reads typed values from TOML, so that every mistake is named with its key."""

from __future__ import annotations

import contextlib
import functools
import re
from collections.abc import Collection, Iterator
from typing import Any, TypeVar

from agentpost.client.project import FILE
from agentpost.errors import Error, Invalid, excerpt
from agentpost.hosts.settings.toml_text import Toml
from agentpost.office.values import names, validation
from agentpost.text import decode

T = TypeVar("T")

_KINDS = {
    str: "text in quotes",
    bool: "true or false",
    int: "a whole number",
    list: "a list in [brackets]",
    dict: "a table",
}


def mistake(key: str, fault: str, hint: str = "") -> Invalid:
    """Return the error for a mistake at `key`, such as agents.dev.host."""
    message = f"{FILE}, {key}: {fault}"
    return Invalid(message, hint.strip(), code="invalid_team_file", values={"key": key})


@contextlib.contextmanager
def at(key: str) -> Iterator[None]:
    """Add `key` to an error from the block, and name keys in place of the options in its hint."""
    try:
        yield
    except Error as error:
        if error.code != "invalid_team_file":
            error.message = f"{FILE}, {key}: {error.message}"
            error.hint = _in_keys(error.hint)
            error.values["key"] = key
        raise


@contextlib.contextmanager
def with_line_numbers(content: bytes) -> Iterator[None]:
    """Add to an error from the block the line of its key, in the file with this content."""
    try:
        yield
    except Error as error:
        if "key" in error.values and (line := _line_of(str(error.values["key"]), content)):
            error.message += f" (line {line})"
            error.values["line"] = line
        raise


def _line_of(key: str, content: bytes) -> int | None:
    """Return the first line that sets the key or, if none does, that of the nearest table."""
    try:
        numbers = Toml(decode(content, FILE)).line_numbers()
    except (ValueError, LookupError):
        return None
    lines = [(functools.reduce(_joined, keys, ""), line) for keys, line in numbers.items()]
    while key:
        if found := [n for each, n in lines if f"{each}.".startswith((f"{key}.", f"{key}["))]:
            return found[0]
        key = key.rpartition(".")[0]
    return None


def _joined(key: str, name: str | int) -> str:
    if isinstance(name, int):
        return f"{key}[{name + 1}]"
    name = name if re.fullmatch(r"[\w-]{1,80}", name) else excerpt(name, 80)
    return f"{key}.{name}" if key else name


def _in_keys(advice: str) -> str:
    """Replace the options of `connect` and `link` in a hint with the file's keys for them."""

    def as_key(option: re.Match[str]) -> str:
        key = option[2].replace("-", "_")
        return f"`{key} = false`" if option[1] else f"`{key}`"

    # An option that another one follows is part of a whole command, and stays.
    return re.sub("--(no-)?(profile|reads-here|mail-tools-only|approvals)(?! --)", as_key, advice)


class Table:
    """One table of the file. Its `key` is "" for the top of the file."""

    def __init__(self, key: str, values: object) -> None:
        if not isinstance(values, dict):
            raise mistake(key, f"This must be a table, not {excerpt(values)}.", f"Write [{key}]")
        self.key = key
        self.values: dict[str, Any] = values

    def key_of(self, name: str) -> str:
        """Return the full key of one of its values."""
        return _joined(self.key, name)

    def allow(self, known: Collection[str], top: Collection[str] = ()) -> None:
        """Refuse any key that is not `known`.

        For a key in `top`, say that it belongs at the top.
        """
        for name in self.values:
            if name not in known:
                hint = names.suggest(name, known)
                if name in top:
                    hint = f"Move {name} to the top of the file, above the first [table]."
                raise mistake(self.key_of(name), "There is no such key.", hint)

    def get(self, name: str, kind: type[T]) -> T | None:
        """Return a value of this type, or None if it is left out."""
        value = self.values.get(name)
        if value is not None and type(value) is not kind:
            raise mistake(self.key_of(name), f"This must be {_KINDS[kind]}, not {excerpt(value)}.")
        if isinstance(value, str):
            with at(self.key_of(name)):
                validation.text(value, "This")
        return value

    def texts(self, name: str, example: str) -> tuple[str, ...]:
        """Return a list of texts, which is empty if it is left out."""
        values = self.values.get(name, [])
        if not isinstance(values, list) or not all(isinstance(each, str) for each in values):
            hint = f"For example: {name} = {example}"
            raise mistake(self.key_of(name), "This must be a list of texts in quotes.", hint)
        with at(self.key_of(name)):
            return tuple(validation.text(each, "This") for each in values)

    def table(self, name: str) -> Table:
        """Return a table within this one, which is empty if it is left out."""
        return Table(self.key_of(name), self.values.get(name, {}))
