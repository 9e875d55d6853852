"""Writes to the terminal. Mail is untrusted, so no control character of it gets through."""

from __future__ import annotations

import io
import json
import os
import re
import sys
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from typing import TextIO

from agentpost.errors import Error, Unavailable
from agentpost.office.values.units import say_duration
from agentpost.value import plain
from agentpost.worker import reply_pipe

# Controls but tab and newline, line separators, and the marks that reorder text.
_UNSAFE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]"
_TERMINAL_COMMAND = "[\x00-\x08\x0e-\x1f\x7f-\x9f]"
_NARROWEST = 24
"""A table's last column gets lines of its own if a terminal leaves it less room than this."""


def prepare() -> None:
    """Write UTF-8 into pipes whatever the locale, and never fail on a character."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(
                encoding=None if stream.isatty() else "utf-8", errors="backslashreplace"
            )


def safe(text: str) -> str:
    """Return the text with each control character spelt out."""
    if text.replace("\n", "").isprintable():
        return text
    return re.sub(_UNSAFE, lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def line(text: str, width: int | None = None) -> str:
    """Return the text on one line, cut to `width` characters."""
    flat = " ".join(text[: width and width * 8].split())
    return safe(flat[: width - 1] + "…" if width and len(flat) > width else flat)


def quoted(text: str) -> str:
    """Put a bar before each line of a body, so that it cannot pose as a header."""
    lines = safe(text).rstrip("\n").split("\n")
    if columns := _columns():  # Or the terminal would wrap a long line to the margin itself.
        lines = [row for each in lines for row in _rows(each.expandtabs(), columns - 3)]
    return "\n".join(f"│ {each}".rstrip() for each in lines)


def wrapped(text: str, first: str, rest: str | None = None) -> str:
    """Put the text after the margin `first`.

    What a terminal has no room for follows after `rest`.
    """
    rest = first if rest is None else rest
    if not (columns := _columns()) or _width(first + text) <= columns:
        return first + text
    rows = _rows(text, columns - max(_width(first), _width(rest)))
    return first + f"\n{rest}".join(row.strip() for row in rows)


def _columns() -> int:
    """Return the width of the terminal, or 0 if standard output is none."""
    try:
        return os.get_terminal_size().columns
    except (OSError, ValueError):
        return 0


def _rows(text: str, room: int) -> Iterator[str]:
    """Cut the text into pieces that fit. A piece ends at a space, if one is in its second half."""
    start = used = 0
    for at, width in enumerate(map(_width, text)):
        if used and used + width > room:
            end = text.rfind(" ", (start + at + 1) // 2, at) + 1 or at
            yield text[start:end]
            start, used = end, _width(text[end:at])
        used += width
    yield text[start:]


def say(text: str, end: str = "\n") -> None:
    """Write a line to standard output, and be sure that it has gone."""
    _write(lambda: print(safe(text), end=end))


def say_body(body: str) -> None:
    """Write a body that is a command's whole output, and end its last line.

    A pipe or a file gets it byte for byte, unless it holds commands for a terminal.
    """
    text = body if body.endswith("\n") else f"{body}\n"
    if sys.stdout is None or sys.stdout.isatty() or re.search(_TERMINAL_COMMAND, text):
        say(text.removesuffix("\n").removesuffix("\r"))
    else:
        write_bytes(text.encode())


def write_bytes(content: bytes) -> None:
    """Write to standard output as it is. Not for a terminal."""
    _write(lambda: sys.stdout.buffer.write(content))


def _write(write: Callable[[], object]) -> None:
    try:
        if sys.stdout is None:
            raise BrokenPipeError(0, "it is closed")
        write()
        sys.stdout.flush()
    except OSError as error:
        if sys.stdout is not None:
            _discard(sys.stdout)
        code = "broken_pipe" if isinstance(error, BrokenPipeError) else "output_failed"
        raise Unavailable(f"Cannot write the output: {error.strerror}.", code=code) from None


def _discard(stream: TextIO) -> None:
    """Point a stream that has failed at nothing, or Python would fail on it again as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def warn(text: str) -> None:
    """Write a line to standard error, if that can be done."""
    if sys.stderr is not None:  # Or `print` would write it to standard output.
        try:
            print(safe(text), file=sys.stderr, flush=True)
        except OSError:
            _discard(sys.stderr)


def say_json(value: object) -> None:
    """Write one JSON value on one line."""
    say(_json(value))


def say_json_list(items: Sequence[object]) -> None:
    """Write a list as JSON on one line, without holding all of its text in memory."""

    def write() -> None:
        sys.stdout.write("[")
        for place, item in enumerate(items):
            sys.stdout.write(f", {_json(item)}" if place else _json(item))
        sys.stdout.write("]\n")

    _write(write)


def _json(value: object) -> str:
    text = json.dumps(value, default=plain, ensure_ascii=False)
    if not text.isprintable():
        text = re.sub(f"{_UNSAFE}|[\ud800-\udfff]", lambda found: f"\\u{ord(found[0]):04x}", text)
    return text


def show(as_json: bool, value: object, text: str) -> None:
    """Write the value with --json, and else the text."""
    if as_json:
        say_json(value)
    else:
        say(text)


def confirm(as_json: bool, value: object, text: str) -> None:
    """Write as `show` does, for words that only say what a command has done.

    They go to standard error where they would otherwise become part of a worker's reply.
    """
    if not as_json and reply_pipe.is_standard_output():
        warn(text)
    else:
        show(as_json, value, text)


def error(failure: Error, *, as_json: bool) -> None:
    """Report an error: as the one JSON value, or else on standard error."""
    if failure.code == "broken_pipe":
        return
    if as_json and failure.code != "output_failed":
        try:
            say_json({"error": failure.to_json()})
            return
        except Unavailable:
            pass
    label = "" if failure.code == "asked_back" else "error: "
    warn(f"{label}{line(failure.message)}" + (f"\n{failure.hint}" if failure.hint else ""))


def table(rows: Sequence[Sequence[str]], indent: str = "") -> str:
    """Line up the columns, Chinese ones too. In a terminal, the last wraps within its room."""
    cells = [[line(cell) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    lines = []
    for *row, last in cells:
        lead = "".join(c + " " * (w + 2 - _width(c)) for c, w in zip(row, widths, strict=False))
        used = len(indent) + _width(lead)
        if not 0 < _columns() < used + min(widths[-1], _NARROWEST):
            lines.append(wrapped(last, indent + lead, " " * used).rstrip())
            continue
        lines.append(wrapped(lead.rstrip(), indent, f"{indent}    "))
        if last:
            lines.append(wrapped(last, f"{indent}    "))
    return "\n".join(lines)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(
        0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF")
        for c in text
    )


def clock(when: datetime) -> str:
    """Return a time as the local date and time."""
    return f"{when.astimezone():%Y-%m-%d %H:%M:%S}"


def ago(when: datetime) -> str:
    """Return the likes of `5m ago`, or `in 5m`."""
    passed = (datetime.now(UTC) - when).total_seconds()
    if abs(passed) < 1:
        return "just now"
    return f"{say_duration(round(passed))} ago" if passed > 0 else f"in {say_duration(-passed)}"


def since(when: datetime) -> str:
    """Return the likes of `for 5m`, for what has lasted since then."""
    return f"for {say_duration(max(round((datetime.now(UTC) - when).total_seconds()), 1))}"


def count(number: int, noun: str) -> str:
    """Return the likes of `1 message`, or `2 messages`."""
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"
