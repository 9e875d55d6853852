"""Text and JSON in the encodings that people's editors and scripts save them in."""

from __future__ import annotations

import codecs
import json
import re
from contextlib import suppress

from .disk import Unreadable


def as_gbk(raw: bytes) -> str | None:
    """Bytes that are not UTF-8, read as Chinese Windows writes them; None if that seems wrong.

    Most bytes decode as GBK, cut-off UTF-8 and Western text among them, so decoding proves little.
    """
    try:
        text = raw.decode("gb18030")
    except UnicodeDecodeError:
        return None
    with suppress(UnicodeDecodeError):
        codecs.utf_8_decode(raw, "strict", False)
        return None  # It is UTF-8 that stops in the middle of a character.
    high = len(raw) - len(raw.decode("ascii", "ignore"))
    as_utf8 = re.findall("[\u2000-\u9fff\uff00-\uffef]", raw.decode("utf-8", "ignore"))
    if 3 * len(as_utf8) > 0.6 * high:
        return None
    wide = re.sub("[\x00-\x7f]+", "", text)
    everyday = len(wide.encode("gb2312", "ignore")) // 2
    return text if everyday >= 0.7 * len(wide) else None


def json_text(raw: bytes) -> str:
    """The text of a JSON file, with LF line ends."""
    encoding = json.detect_encoding(raw)
    try:
        text: str | None = raw.decode(encoding)
    except UnicodeDecodeError as error:
        text = as_gbk(raw) if encoding == "utf-8" else None
        if text is None:
            raise Unreadable(f"is not valid {encoding.upper()} (at byte {error.start})") from None
    assert text is not None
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
