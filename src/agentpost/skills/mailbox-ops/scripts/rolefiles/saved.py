"""JSON files, as people's editors and scripts save them."""

from __future__ import annotations

import json

from .disk import Unreadable


def parse_json(raw: bytes, if_empty: object) -> object:
    """Parse a JSON file. If it is broken, `Unreadable` says where."""
    try:
        # Ctrl-Z is what old Windows tools leave at the end.
        return json.loads(raw.rstrip(b"\x1a"))
    except UnicodeDecodeError as error:
        raise Unreadable(
            f"is not valid {error.encoding.upper()} (at byte {error.start}): "
            "convert it to UTF-8, for example with iconv"
        ) from None
    except json.JSONDecodeError as error:
        if not error.doc.strip():
            return if_empty
        where = f"line {error.lineno}, column {error.colno}"
        raise Unreadable(f"is not valid JSON ({error.msg}: {where})") from None
    except (RecursionError, ValueError):
        raise Unreadable("holds JSON that is nested too deeply, or a huge number") from None


def indented(value: object, depth: int = 0) -> str:
    """Write JSON as these files hold it: indented by two, with non-ASCII text unescaped."""
    try:
        return _indented(value, "\n" + "  " * depth)
    except RecursionError:
        raise Unreadable("holds JSON that is nested too deeply") from None


def _indented(value: object, newline: str) -> str:
    # Given `indent`, json leaves its C encoder aside, and takes ten times as long over a long list.
    if not value or not isinstance(value, (dict, list)):
        return json.dumps(value, ensure_ascii=False)
    inner = newline + "  "
    opening, closing = "{}" if isinstance(value, dict) else "[]"
    if {dict, list}.isdisjoint(map(type, value.values() if isinstance(value, dict) else value)):
        text = json.dumps(value, ensure_ascii=False, separators=("," + inner, ": "))[1:-1]
    elif isinstance(value, dict):
        pairs = (f"{_indented(key, '')}: {_indented(item, inner)}" for key, item in value.items())
        text = ("," + inner).join(pairs)
    else:
        text = ("," + inner).join(_indented(item, inner) for item in value)
    return f"{opening}{inner}{text}{newline}{closing}"


def json_bytes(text: str) -> bytes:
    """Encode JSON text as UTF-8. Half a surrogate pair becomes the escape that it was read from."""
    return text.encode("utf-8", "backslashreplace")
