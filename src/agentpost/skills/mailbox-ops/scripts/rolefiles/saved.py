"""JSON files, as people's editors and scripts save them."""

from __future__ import annotations

import json

from .disk import Unreadable


def json_text(raw: bytes) -> str:
    """The text of a JSON file, decoded as `json.loads` decodes bytes, with LF line ends."""
    try:
        text = raw.decode(json.detect_encoding(raw))
    except UnicodeDecodeError as error:
        raise Unreadable(
            f"is not valid {error.encoding.upper()} (at byte {error.start}): "
            "GBK and other legacy encodings must be converted to UTF-8, for example with iconv"
        ) from None
    # Ctrl-Z is what old Windows tools leave at the end.
    return text.replace("\r\n", "\n").rstrip("\x1a \t\r\n")


def parse_json(text: str) -> object:
    """The value of a JSON text; `Unreadable` says where it is broken."""
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise Unreadable(f"is not valid JSON ({error.msg}: {where})") from None
    except (RecursionError, ValueError):
        raise Unreadable("holds JSON that is nested too deeply, or a huge number") from None


def indented(value: object, depth: int = 0) -> str:
    """JSON as these files hold it: indented by two, with non-ASCII text unescaped."""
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
    """JSON text as UTF-8. Half a surrogate pair goes back to the escape that it was read from."""
    return text.encode("utf-8", "backslashreplace")
