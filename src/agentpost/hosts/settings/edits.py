"""An edit, and what making and undoing it do to the data of a settings file."""

from __future__ import annotations

import copy
import itertools
import json
from dataclasses import dataclass, replace
from typing import Any, Literal

Format = Literal["json", "json5", "toml", "yaml", "lines", "text"]
Keys = tuple[str | int, ...]


@dataclass(frozen=True)
class Edit:
    """Sets `keys` in a file to `value`, or adds it to the list there.

    A text file has no keys, and a file of lines has the one key "lines".

    `plan` fills in the other fields, for undoing. `previous` is the user's own value, and `found`
    is how many of the keys existed. The text `written` took the place of `replaced`, at `offset`.
    """

    file: str
    format: Format
    what: str
    value: Any
    keys: Keys = ()
    append: bool = False
    previous: Any = None
    found: int = 0
    file_existed: bool = False
    offset: int = 0
    replaced: str = ""
    written: str = ""

    @property
    def holds_secret(self) -> bool:
        """Whether the value is an MCP server with an `env`, which only ever holds secrets."""
        return isinstance(self.value, dict) and "env" in self.value


def make(settings: Any, edit: Edit) -> Edit:
    """Change the data, and return the edit with what it found there.

    It raises ValueError if the data has no place for the value.
    """
    table, found, last = settings, 0, edit.keys[-1]
    for key, following in itertools.pairwise(edit.keys):
        if isinstance(key, int) or key in table:
            found += 1
        if isinstance(key, str) and table.get(key) is None:
            table[key] = {}
        table = table[key]
        if not isinstance(table, list if isinstance(following, int) else dict):
            raise ValueError(f'"{key}" is not a table')
    if last in table:
        found += 1
    previous, value = table.get(last), copy.deepcopy(edit.value)
    if not edit.append:
        table[last] = value
        return replace(edit, previous=json.loads(json.dumps(previous, default=str)), found=found)
    if previous is None:
        table[last] = [value]
    elif not isinstance(previous, list):
        raise ValueError(f'"{last}" is not a list')
    elif value in previous:
        return replace(edit, previous=value, found=found)
    else:
        previous.append(value)
    return replace(edit, previous=None, found=found)


def undo(settings: Any, edit: Edit) -> None:
    """Change the data back, unless the user has since given it a value of their own."""
    trail = _trail(settings, edit.keys)
    if len(trail) <= len(edit.keys):
        return
    if edit.append:
        if edit.previous is None and isinstance(trail[-1], list) and edit.value in trail[-1]:
            trail[-1].remove(edit.value)
    elif trail[-1] != edit.value and not isinstance(edit.value, dict):
        return
    elif edit.previous is not None:
        trail[-2][edit.keys[-1]] = copy.deepcopy(edit.previous)
    else:
        del trail[-2][edit.keys[-1]]
    drop_empty(settings, edit.keys, keep=edit.found)


def drop_empty(settings: Any, keys: Keys, keep: int = 0) -> None:
    """Remove the tables and lists along `keys` that hold nothing, but for the first `keep`."""
    trail = _trail(settings, keys)
    for depth in range(len(trail) - 1, keep, -1):
        if trail[depth] in (None, {}, []) and isinstance(trail[depth - 1], dict):
            del trail[depth - 1][keys[depth - 1]]


def _trail(settings: Any, keys: Keys) -> list[Any]:
    """Return the settings, and then the value at each of the keys, as far as they exist."""
    trail = [settings]
    for key in keys:
        try:
            trail.append(trail[-1][key])
        except (LookupError, TypeError):
            break
    return trail
