"""Makes and undoes one edit in the text of a file, and reads the result back."""

from __future__ import annotations

import bisect
import contextlib
import copy
import functools
import itertools
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from agentpost.hosts.settings import edits
from agentpost.hosts.settings.document import Document
from agentpost.hosts.settings.edits import Edit, Format
from agentpost.hosts.settings.json_text import Json, Json5
from agentpost.hosts.settings.lines_text import Lines
from agentpost.hosts.settings.toml_text import Toml
from agentpost.hosts.settings.yaml_text import Yaml

_DOCUMENTS: dict[Format, type[Document]] = {
    "json": Json,
    "json5": Json5,
    "toml": Toml,
    "yaml": Yaml,
    "lines": Lines,
}
_CONTEXT = 80
"""A record of an edit takes in at most this many of the characters before it on its line."""


class Unsafe(ValueError):
    """No way was found to make an edit and leave all else as it is."""


def data_of(text: str, format: Format) -> Any:
    """Return the settings as data that the caller may change, or raise ValueError."""
    return copy.deepcopy(_read(text, format))


def is_blank(text: str, format: Format) -> bool:
    """Whether the text has neither a setting nor a comment."""
    return not (_read(text, format) or _comments(text, format))


def make(text: str, edit: Edit) -> tuple[str, Edit]:
    """Return the text with the edit made, and the record that is needed to undo it."""
    wanted = data_of(text, edit.format)
    edit = edits.make(wanted, edit)
    after = _first_correct(text, edit, wanted, _rewritten(text, edit, wanted))
    if after == text:
        return text, edit
    same = _length_in_common(text, after)
    start = max(text.rfind("\n", 0, same) + 1, same - _CONTEXT)
    tail = _length_in_common(text[start:][::-1], after[start:][::-1])
    replaced, written = text[start : len(text) - tail], after[start : len(after) - tail]
    return after, replace(edit, offset=start, replaced=replaced, written=written)


def undo(text: str, edit: Edit) -> str:
    """Return the text without the edit, byte for byte as it was, unless that part has changed."""
    wanted = data_of(text, edit.format)
    edits.undo(wanted, edit)
    ways = itertools.chain(_restored(text, edit), _rewritten(text, edit, wanted))
    return _first_correct(text, edit, wanted, ways)


def example(these: Sequence[Edit]) -> str:
    """Return a file that has only these edits. It does not show which item of a list is meant."""
    text = ""
    for edit in these:
        keys = tuple(key for key in edit.keys if isinstance(key, str))
        with contextlib.suppress(Unsafe):
            text, _ = make(text, replace(edit, keys=keys))
    return text


def _length_in_common(one: str, other: str) -> int:
    lengths = range(1, len(one) + 1)
    return bisect.bisect(lengths, False, key=lambda n: one[:n] != other[:n])


def _restored(text: str, edit: Edit) -> Iterator[str]:
    """Yield the text with the original put back, in the nearest place that has what we wrote."""
    places = [found.start() for found in re.finditer(re.escape(edit.written), text)]
    if places and edit.written != edit.replaced:
        start = min(places, key=lambda place: abs(place - edit.offset))
        before, tail = text[:start] + edit.replaced, text[start + len(edit.written) :]
        # We ended the file's last line, and the user has since added more lines.
        is_open = edit.written.endswith("\n") and before[-1:] not in "\n"
        if is_open and tail and edit.format not in ("json", "json5"):
            before += "\n"
        yield before + tail


def _rewritten(text: str, edit: Edit, wanted: Any) -> Iterator[str]:
    """Yield the text, changed at the first of the edit's keys where it differs from `wanted`."""
    document = _DOCUMENTS[edit.format](text)
    old, new = _read(text, edit.format), wanted
    for depth, key in enumerate(edit.keys, 1):
        keys = edit.keys[:depth]
        if isinstance(key, str) and key not in new:
            yield document.delete(keys)
            return
        if isinstance(key, str) and key not in old:
            yield document.insert(keys, new[key])
            return
        old, new = old[key], new[key]
        if old is None:
            break
    if not edit.append or old is None:
        yield document.assign(keys, new)
    elif len(new) > len(old):
        yield document.insert((*keys, len(old)), edit.value)
    else:
        yield document.delete((*keys, old.index(edit.value)))


def _first_correct(text: str, edit: Edit, wanted: Any, ways: Iterable[str]) -> str:
    """Return the first of these texts that reads back as `wanted`, and has kept all comments."""
    if wanted == _read(text, edit.format):
        return text
    # Formats differ in whether a table that has lost its last key is empty, null or gone.
    wanted = copy.deepcopy(wanted)
    edits.drop_empty(wanted, edit.keys)
    with contextlib.suppress(LookupError):  # The key is in the data, but not in the text.
        for way in ways:
            with contextlib.suppress(ValueError):
                found = data_of(way, edit.format)
                edits.drop_empty(found, edit.keys)
                if found == wanted and _comments(way, edit.format) == _comments(text, edit.format):
                    return way
    raise Unsafe(f"to edit {'.'.join(map(str, edit.keys))} would change something else in it")


def _comments(text: str, format: Format) -> list[str]:
    return sorted(text[start:end].strip() for start, end in _DOCUMENTS[format](text).comments)


@functools.lru_cache(maxsize=32)
def _read(text: str, format: Format) -> Any:
    """Parse the text. It is cached, since JSON5 and YAML are slow, and each text is read often."""
    try:
        settings = _plain(_DOCUMENTS[format].read(text)) if text.strip() else {}
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if not isinstance(settings, dict):
        raise ValueError("it does not hold a table of settings")
    return settings


def _plain(value: Any) -> Any:
    """Return a copy that compares equal to itself despite NaN, and shares no YAML aliases."""
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_plain(each) for each in value]
    return "nan" if isinstance(value, float) and math.isnan(value) else value
