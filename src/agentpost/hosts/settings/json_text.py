"""Edits in JSON and JSON5."""

from __future__ import annotations

import json
import re
from typing import Any

from agentpost.hosts.settings.document import Document, Node, as_json
from agentpost.hosts.settings.edits import Keys


class Json(Document):
    """A JSON file. New values are indented as the file's first indented line is."""

    strings_and_comments = re.compile(
        r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|(?P<comment>//[^\r\n]*|/\*.*?\*/)""", re.DOTALL
    )

    @staticmethod
    def read(text: str) -> Any:
        return json.loads(text)

    def read_key(self, key: str) -> Keys:
        return (key,) if key.isidentifier() else tuple(self.read(f"{{{key}: 0}}"))

    def show(self, value: Any, indent: str | None = None) -> str:
        if indent is None:
            return as_json(value)
        return as_json(value, self._step()).replace("\n", f"\n{indent}")

    def insert(self, keys: Keys, value: Any) -> str:
        if self.text.strip():
            return super().insert(keys, value)
        return f"{self.show({keys[0]: value}, '')}\n"

    def fill(self, empty: Node, key: str, value: Any) -> str:
        outer = self.indent_at(empty.start)
        inner, inside = outer + self._step(), empty.start + 1
        closing = "" if "\n" in self.text[inside : empty.end] else f"\n{outer}"
        return self.splice(inside, inside, f"\n{inner}{key}{self.show(value, inner)}{closing}")

    def _step(self) -> str:
        found = re.search(r"^[ \t]+(?=[^\s*])", self.text, re.MULTILINE)
        return found[0] if found else "  "


class Json5(Json):
    """A JSON5 file. What we add to it is plain JSON."""

    @staticmethod
    def read(text: str) -> Any:
        try:
            return json.loads(text)  # This is about a hundred times as fast as json5.
        except ValueError:
            import json5

            return json5.loads(text)
