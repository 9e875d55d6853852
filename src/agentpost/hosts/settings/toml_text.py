"""Edits in TOML. A new table goes to the end of the file, where it can swallow no other key."""

from __future__ import annotations

import functools
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from agentpost.hosts.settings.document import Document, Entry, Node, as_json
from agentpost.hosts.settings.edits import Keys

_HEADER = re.compile(r"\[(\[?)([^\]]*)\]\]?")


class Toml(Document):
    """A TOML file. The root's entries are its `key = value` lines, each under its whole path."""

    separator = "="
    strings_and_comments = re.compile(
        r'"""(?:[^\\]|\\.)*?"{3,5}|"(?:[^"\\]|\\.)*+"'
        r"|'''.*?'{3,5}|'[^']*'|(?P<comment>#[^\r\n]*)",
        re.DOTALL,
    )

    @staticmethod
    def read(text: str) -> Any:
        import tomlkit
        from tomlkit.exceptions import TOMLKitError

        try:
            return tomlkit.parse(text).unwrap()
        except TOMLKitError as error:
            raise ValueError(error) from None

    def read_key(self, key: str) -> Keys:
        keys: Keys = ()
        table = self.read(f"{key} = 0")
        while table:
            ((name, table),) = table.items()
            keys += (name,)
        return keys

    def show(self, value: Any, indent: str | None = None) -> str:
        if isinstance(value, dict):
            pairs = (self.show_key((key,)) + self.show(each) for key, each in value.items())
            return f"{{ {', '.join(pairs)} }}"
        if isinstance(value, list):
            return f"[{', '.join(map(self.show, value))}]"
        return as_json(value)

    def show_key(self, keys: Keys) -> str:
        return f"{_dotted(keys)} = "

    @functools.cached_property
    def root(self) -> Node:
        return Node(0, len(self.text), [e for e in self._statements if not e.value.is_block])

    def insert(self, keys: Keys, value: Any) -> str:
        if self.parent_of(keys)[0] is not self.root:
            return super().insert(keys, value)
        if _is_tables(value):
            tables = "\n".join(self._tables(keys, value))
            return self.with_lines(len(self.text), f"\n{tables}" if self.text.strip() else tables)
        headers = [e for e in self._statements if e.value.is_block and _is_under(keys, e.keys)]
        header = max(headers, key=lambda each: len(each.keys), default=None)
        at, rest = (self.next_line(header.start), keys[len(header.keys) :]) if header else (0, keys)
        return self.with_lines(at, f"{self.show_key(rest)}{self.show(value)}\n")

    def assign(self, keys: Keys, value: Any) -> str:
        if self.parent_of((*keys, ""))[0] is not self.root:
            return super().assign(keys, value)
        return Toml(self.delete(keys)).insert(keys, value)

    def delete(self, keys: Keys) -> str:
        if self.parent_of(keys)[0] is not self.root:
            return super().delete(keys)
        document = self
        for each in reversed([e for e in self._statements if _is_under(e.keys, keys)]):
            text, line = document.cut(each.start, each.value.end), self.line_start(each.start)
            # A table's blank line goes with it.
            if each.value.is_block and text[:line].endswith("\n\n") and text[line:][:1] in "\n":
                text = text[: line - 1] + text[line:]
            document = Toml(text)
        return document.text

    def line_numbers(self) -> dict[Keys, int]:
        """Return the line of each pair and each header, by its whole path."""
        found, line, at = {}, 1, 0
        for each in self._statements:
            line, at = line + self.text.count("\n", at, each.start), each.start
            found[each.keys] = line
        return found

    @functools.cached_property
    def _statements(self) -> list[Entry]:
        """The pairs, and the headers of tables, whose values are marked `is_block`."""
        found: list[Entry] = []
        table: Keys = ()
        items: Counter[Keys] = Counter()
        at = self.skip_spaces(0)
        while at < len(self.text):
            if header := _HEADER.match(self.bare, at):
                table = ()
                for key in self.read_key(self.text[header.start(2) : header.end(2)]):
                    table = (*table, items[table] - 1, key) if items[table] else (*table, key)
                if header[1]:
                    items[table] += 1
                    table = (*table, items[table] - 1)
                found.append(Entry(table, at, Node(at, header.end(), is_block=True)))
            else:
                pair = self.pair_at(at)
                found.append(Entry(table + pair.keys, at, pair.value))
            at = self.skip_spaces(found[-1].value.end)
        return found

    def _tables(self, keys: Keys, value: Any) -> Iterator[str]:
        if isinstance(value, list):
            for item in value:
                yield from self._tables((*keys, 0), item)
        elif isinstance(keys[-1], str) and value and all(map(_is_tables, value.values())):
            for key, each in value.items():
                yield from self._tables((*keys, key), each)
        else:
            header = f"[[{_dotted(keys)}]]" if isinstance(keys[-1], int) else f"[{_dotted(keys)}]"
            pairs = (f"{self.show_key((key,))}{self.show(each)}\n" for key, each in value.items())
            yield f"{header}\n{''.join(pairs)}"


def _is_tables(value: Any) -> bool:
    """Whether it is a table, or a list of them."""
    items = value if isinstance(value, list) else [value]
    return bool(items) and all(isinstance(item, dict) for item in items)


def _is_under(keys: Keys, table: Keys) -> bool:
    return keys[: len(table)] == table


def _dotted(keys: Keys) -> str:
    names = (key for key in keys if isinstance(key, str))
    return ".".join(n if re.fullmatch(r"[A-Za-z0-9_-]+", n) else as_json(n) for n in names)
