"""Edits in YAML. Our text is quoted: in YAML 1.1 a bare `no` is false, and `1:30` is 90."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator
from typing import Any

from agentpost.hosts.settings.document import Document, Entry, Node, Span, as_json
from agentpost.hosts.settings.edits import Keys

_BARE_KEY = re.compile(r"(?!(?:y|n|yes|no|on|off|true|false|null)\Z)[a-z_][a-z0-9_-]*", re.I)


class Yaml(Document):
    """A YAML file. The library's parser says where each value is. In brackets, edits are JSON's."""

    @staticmethod
    def read(text: str) -> Any:
        from ruamel.yaml.error import YAMLError

        try:
            settings = _library().load(text)
        except YAMLError as error:
            raise ValueError(error) from None
        return {} if settings is None else settings

    @functools.cached_property
    def comments(self) -> list[Span]:
        return [found.span() for found in re.finditer(r"#[^\r\n]*", self._without_scalars)]

    @functools.cached_property
    def bare(self) -> str:
        return re.sub(r"#[^\r\n]*", lambda found: " " * len(found[0]), self._without_scalars)

    @functools.cached_property
    def root(self) -> Node:
        events = iter(self._events[2:])  # The first two begin the stream and the document.
        first = next(events, None)
        node = self._node(first, events) if first else Node(0, 0)
        node.is_block |= node.start == node.end
        return node

    def insert(self, keys: Keys, value: Any) -> str:
        parent, rest = self.parent_of(keys)
        added = [value] if isinstance(rest[0], int) else {rest[0]: value}
        if not parent.entries and len(keys) > 1 and isinstance(keys[-2], str):
            return self.assign(keys[:-1], added)
        if not parent.is_block:
            return super().insert(keys, value)
        indent = self._column(parent.entries[0].start) if parent.entries else ""
        lines = _block(added, indent)
        # A new key goes at the very end, so that the last table keeps its commented-out lines.
        is_last = parent is self.root and not self.bare[parent.end :].strip()
        return self.with_lines(len(self.text) if is_last else self.next_line(parent.end), lines)

    def assign(self, keys: Keys, value: Any) -> str:
        parent, entry = self.find(keys)
        if not parent.is_block:
            return super().assign(keys, value)
        start, end = self.bare.index(":", entry.start) + 1, entry.value.end
        if not _is_block(value):
            return self.splice(start, end, f" {as_json(value)}")
        emptied = Yaml(self.splice(start, end, ""))
        lines = _block(value, f"{self._column(entry.start)}  ")
        return emptied.with_lines(emptied.next_line(emptied.find(keys)[1].value.end), lines)

    def delete(self, keys: Keys) -> str:
        parent, entry = self.find(keys)
        if not parent.is_block:
            return super().delete(keys)
        if len(parent.entries) == 1 and len(keys) > 1:
            return self.assign(keys[:-1], [] if isinstance(keys[-1], int) else {})
        return self.cut(entry.start, entry.value.end)

    @functools.cached_property
    def _events(self) -> list[Any]:
        return list(_library().parse(self.text))

    @functools.cached_property
    def _without_scalars(self) -> str:
        from ruamel.yaml.events import ScalarEvent

        text = list(self.text)
        for event in self._events:
            if isinstance(event, ScalarEvent):
                start, end = event.start_mark.index, event.end_mark.index
                text[start:end] = re.sub(r"\S", "x", self.text[start:end])
        return "".join(text)

    def _node(self, event: Any, events: Iterator[Any]) -> Node:
        from ruamel.yaml.events import CollectionEndEvent, CollectionStartEvent, MappingStartEvent

        start = event.start_mark.index
        if not isinstance(event, CollectionStartEvent):
            # A scalar's own line end, and the place of one that is left out, are in the spaces.
            end = len(self.bare[: event.end_mark.index].rstrip())
            return Node(min(start, end), end)
        node = Node(start, start, is_block=not event.flow_style)
        while not isinstance(inner := next(events), CollectionEndEvent):
            first = self._node(inner, events)
            if isinstance(event, MappingStartEvent):
                key = getattr(inner, "value", "")
                node.entries.append(Entry((key,), first.start, self._node(next(events), events)))
            else:
                at = self.bare.rindex("-", 0, first.start) if node.is_block else first.start
                node.entries.append(Entry((len(node.entries),), at, first))
        node.end = node.entries[-1].value.end if node.is_block else inner.end_mark.index
        return node

    def _column(self, at: int) -> str:
        return " " * (at - self.line_start(at))


def _library() -> Any:
    from ruamel.yaml import YAML

    return YAML(typ="safe", pure=True)


def _is_block(value: Any) -> bool:
    return isinstance(value, dict | list) and bool(value)


def _block(value: Any, indent: str) -> str:
    """Write a table or a list as indented lines."""
    deeper = f"{indent}  "
    lines = []
    if isinstance(value, list):
        for item in value:
            shown = _block(item, deeper).lstrip() if _is_block(item) else f"{as_json(item)}\n"
            lines.append(f"{indent}- {shown}")
    else:
        for key, each in value.items():
            shown = f"\n{_block(each, deeper)}" if _is_block(each) else f" {as_json(each)}\n"
            lines.append(f"{indent}{key if _BARE_KEY.fullmatch(key) else as_json(key)}:{shown}")
    return "".join(lines)
