"""JSON for a model to read, in which mail can hide nothing and pose as nothing."""

from __future__ import annotations

import json
import re

# These count as printable, yet show nothing: fillers, and selectors that can spell hidden text.
_BLANK = re.compile("[\u034f\u115f\u1160\u3164\ufe00-\ufe0e\uffa0\U000e0100-\U000e01ef]")


def inert(text: str) -> str:
    """Escape the invisible characters in a line of JSON, and anything that could close a tag."""
    if not text.isprintable():
        text = "".join(c if c.isprintable() else _escaped(c) for c in text)
    return _BLANK.sub(lambda found: _escaped(found[0]), text).replace("</", "<\\/")


def _escaped(character: str) -> str:
    return "\\u007f" if character == "\x7f" else json.dumps(character)[1:-1]
