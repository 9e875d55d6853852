"""Where the values are in a file's text, and the edits inside brackets that all formats share."""

from __future__ import annotations

import functools
import json
import re
from dataclasses import dataclass, field
from typing import Any, ClassVar

from agentpost.hosts.settings.edits import Keys

Span = tuple[int, int]

_SPACE = re.compile(r"\s*")
_SCALAR = re.compile(r"[^,\]}\n]*(?<!\s)")


@dataclass
class Node:
    """A value, from `start` to `end`. Its `entries` are in brackets, unless it `is_block`."""

    start: int
    end: int
    entries: list[Entry] = field(default_factory=list)
    is_block: bool = False


@dataclass
class Entry:
    """A key with its value, or an item of a list. A dotted key has several `keys`."""

    keys: Keys
    start: int
    value: Node


class Document:
    """The text of a file. Each edit returns a new text, which its caller must read back.

    An edit raises LookupError if its keys cannot be found in the text.
    """

    separator: ClassVar[str] = ":"
    strings_and_comments: ClassVar[re.Pattern[str]]
    """Matches a string, or a comment as the group `comment`."""

    def __init__(self, text: str) -> None:
        self.text = text

    @staticmethod
    def read(text: str) -> Any:
        """Parse the text with a library that knows nothing of our edits, or raise ValueError."""
        raise NotImplementedError

    def read_key(self, key: str) -> Keys:
        """Return the keys that a key in the text stands for."""
        raise NotImplementedError

    def show(self, value: Any, indent: str | None = None) -> str:
        """Write a value as text. It may take several lines only if their `indent` is given."""
        return as_json(value)

    def show_key(self, keys: Keys) -> str:
        """Write a key as text, with the separator that comes before its value."""
        return f"{as_json(keys[0])}: "

    @functools.cached_property
    def comments(self) -> list[Span]:
        """Where the comments are."""
        found = self.strings_and_comments.finditer(self.text)
        return [each.span() for each in found if each.lastgroup == "comment"]

    @functools.cached_property
    def bare(self) -> str:
        """The text with its comments blanked and its strings crossed out: only syntax is left."""
        return self.strings_and_comments.sub(
            lambda found: (" " if found.lastgroup == "comment" else "x") * len(found[0]), self.text
        )

    @functools.cached_property
    def root(self) -> Node:
        """The value that is the whole document."""
        return self.value_at(0)

    def insert(self, keys: Keys, value: Any) -> str:
        """Add a key to a table, or an item to the end of a list."""
        parent, rest = self.parent_of(keys)
        key = "" if isinstance(rest[0], int) else self.show_key(rest)
        if not parent.entries:
            return self.fill(parent, key, value)
        last = parent.entries[-1]
        end, gap = last.value.end, self.bare[last.value.end : parent.end]
        if "\n" not in gap:
            return self.splice(end, end, f", {key}{self.show(value)}")
        # On a line of its own, so that a comment stays with the entry that it follows.
        indent, line_end = self.indent_at(last.start), end + gap.rindex("\n")
        entry = f"\n{indent}{key}{self.show(value, indent)}"
        if "," in gap:
            return self.splice(line_end, line_end, f"{entry},")
        return f"{self.text[:end]},{self.text[end:line_end]}{entry}{self.text[line_end:]}"

    def fill(self, empty: Node, key: str, value: Any) -> str:
        """Put the first entry between two brackets."""
        return self.splice(empty.start + 1, empty.start + 1, key + self.show(value))

    def assign(self, keys: Keys, value: Any) -> str:
        """Give a key another value."""
        _, entry = self.find(keys)
        shown = self.show(value, self.indent_at(entry.start))
        return self.splice(entry.value.start, entry.value.end, shown)

    def delete(self, keys: Keys) -> str:
        """Remove a key or an item, with one comma."""
        parent, entry = self.find(keys)
        end = entry.value.end
        if len(parent.entries) == 1:
            return self.splice(parent.start + 1, parent.end - 1, "")
        if comma := re.compile(r"\s*,").match(self.bare, end):
            space = 1 if self.text.startswith(" ", comma.end()) else 0
            return self.cut(entry.start, comma.end() + space)
        before = self.bare.rindex(",", 0, entry.start)
        if not self.text[before + 1 : entry.start].strip():
            return self.splice(before, end, "")
        text = self.cut(entry.start, end)
        return text[:before] + text[before + 1 :]

    def parent_of(self, keys: Keys) -> tuple[Node, Keys]:
        """Return the innermost value in the text that holds these keys, and the keys within it."""
        parent = self.root
        while inner := [e for e in parent.entries if e.keys == keys[:-1][: len(e.keys)]]:
            parent, keys = inner[-1].value, keys[len(inner[-1].keys) :]
        return parent, keys

    def find(self, keys: Keys) -> tuple[Node, Entry]:
        """Return the value that holds these keys, and their entry in it."""
        parent, rest = self.parent_of(keys)
        return parent, [entry for entry in parent.entries if entry.keys == rest][-1]

    def value_at(self, at: int) -> Node:
        """Parse the value that starts here, after any spaces."""
        bare, start = self.bare, self.skip_spaces(at)
        if bare[start] not in "[{":
            scalar = _SCALAR.match(bare, start)
            return Node(start, scalar.end() if scalar else start)
        entries: list[Entry] = []
        at = self.skip_spaces(start + 1)
        while bare[at] not in "]}":
            is_item = bare[start] == "["
            entry = Entry((len(entries),), at, self.value_at(at)) if is_item else self.pair_at(at)
            entries.append(entry)
            at = self.skip_spaces(entry.value.end)
            at = self.skip_spaces(at + 1) if bare[at] == "," else at
        return Node(start, at + 1, entries)

    def pair_at(self, at: int) -> Entry:
        """Parse the key that starts here, with its value."""
        separator = self.bare.index(self.separator, at)
        key = self.text[at : at + len(self.bare[at:separator].rstrip())]
        return Entry(self.read_key(key), at, self.value_at(separator + 1))

    def splice(self, start: int, end: int, new: str) -> str:
        """Replace a part of the text. The comments in it move to lines of their own above it."""
        line, kept = self.line_start(start), self._comments_in(start, end)
        return self.text[:line] + kept + self.text[line:start] + new + self.text[end:]

    def cut(self, start: int, end: int) -> str:
        """Remove a part of the text, and its line if nothing else is on that."""
        line, following = self.line_start(start), self.next_line(end)
        if (self.text[line:start] + self.text[end:following]).strip():
            return self.splice(start, end, "")
        return self.text[:line] + self._comments_in(start, end) + self.text[following:]

    def _comments_in(self, start: int, end: int) -> str:
        indent = self.indent_at(start)
        return "".join(f"{indent}{self.text[a:b]}\n" for a, b in self.comments if start <= a < end)

    def with_lines(self, at: int, lines: str) -> str:
        """Return the text with whole lines inserted at the start of a line or at the text's end."""
        line_end = "\n" if at and self.text[at - 1] != "\n" else ""
        return self.text[:at] + line_end + lines + self.text[at:]

    def skip_spaces(self, at: int) -> int:
        """Return the next position that is neither a space nor in a comment."""
        spaces = _SPACE.match(self.bare, at)
        return spaces.end() if spaces else at

    def line_start(self, at: int) -> int:
        """Return the position at which this line starts."""
        return self.text.rfind("\n", 0, at) + 1

    def next_line(self, at: int) -> int:
        """Return the position at which the next line starts, or the text ends."""
        return self.text.find("\n", at) + 1 or len(self.text)

    def indent_at(self, at: int) -> str:
        """Return the spaces with which this line starts."""
        line = self.text[self.line_start(at) : at]
        return line.removesuffix(line.lstrip())


def as_json(value: Any, indent: str | None = None) -> str:
    """Write a value as JSON, whose strings, numbers and booleans are also valid TOML and YAML."""
    text = json.dumps(value, indent=indent, ensure_ascii=False)
    return text.encode(errors="backslashreplace").decode()  # A path may hold lone surrogates.
