"""Reads the lines of an export as records, and names by number any that is damaged."""

from __future__ import annotations

import functools
import json
import operator
from collections.abc import Iterable, Iterator

import msgspec

from agentpost.errors import Invalid
from agentpost.office.admin import records
from agentpost.office.admin.tables import Record, TableRecord

Page = list[tuple[int, Record]]
"""Records of one kind, each with the number of its line."""


def numbered(lines: Iterable[str]) -> Iterator[tuple[int, Record]]:
    """Yield the records of one or more exports with their line numbers, without the end lines."""
    count: int | None = None  # None outside an export
    number = exports = format = 0
    for number, line in enumerate(lines, 1):
        if not (line := line.strip("\x1a \t\r\n")):
            continue
        if count is None:
            start = _start(number, line, first=not exports)
            yield number, start
            count, exports, format = 0, exports + 1, start.format
            continue
        record = _decode(number, line, format)
        if isinstance(record, records.Start):
            raise damaged(number, "A new export starts, though the one before has not ended.")
        if not isinstance(record, records.End):
            count += 1
            yield number, record
        elif record.records in (None, count):
            count = None
        else:
            raise damaged(
                number,
                f"It counts {record.records:,} records, but there are {count:,}.",
                'If lines were added or removed on purpose, make this one {"record":"end"}.',
            )
    if not exports:
        raise _no_export("It is empty.")
    if count is not None:
        raise Invalid(
            f"The export is cut short after line {number}: its last line is missing.",
            "Nothing was imported. Export or copy it again.",
            code="damaged_export",
        )


def pages(lines: Iterable[str]) -> Iterator[Page]:
    """Yield the numbered records in pages of one kind, of about a million characters at most."""
    page: Page = []
    kind, size = None, 0

    def counted() -> Iterator[str]:
        nonlocal size
        for line in lines:
            size += len(line)
            yield line

    for number, record in numbered(counted()):
        if page and (type(record) is not kind or kind is records.Start or size > 2**20):
            yield page
            page, size = [], 0
        page.append((number, record))
        kind = type(record)
    yield page


def line_of(record: Record, lines: Iterable[str]) -> int:
    """Find the line that an upgraded record came from, or the last if the upgrade has made it."""
    number = 0
    for number, found in numbered(lines):
        if (
            isinstance(found, TableRecord)
            and type(record) is type(found)
            and found.same_row(record)
        ):
            return number
    return number


def damaged(number: int, fault: str, hint: str = "") -> Invalid:
    """The error for a line that cannot be imported."""
    return Invalid(
        f"Line {number} cannot be imported. {fault}",
        f"Nothing was imported. {hint or 'Fix the line, or export again.'}",
        code="damaged_export",
    )


@functools.cache
def _decoder(format: int) -> msgspec.json.Decoder[Record]:
    current = records.tables(backup=True)
    dropped = (each for each in records.DROPPED if format <= each.last_format)
    kinds = (records.Start, records.End, *current, *dropped)
    return msgspec.json.Decoder(functools.reduce(operator.or_, kinds))


def _decode(number: int, line: str, format: int) -> Record:
    try:
        return _decoder(format).decode(line)
    except UnicodeError:
        raise damaged(number, "It is not valid Unicode.", "Save the file as UTF-8.") from None
    except RecursionError:
        raise damaged(number, "It is nested too deeply.") from None
    except msgspec.DecodeError as error:
        raise damaged(number, f"{str(error)[:300]}.") from None


def _start(number: int, line: str, *, first: bool) -> records.Start:
    """Read the first line leniently, so that a later format is refused as being too new."""
    try:
        start = json.loads(line)
        format = start["format"] if start["record"] == "agentpost" else None
    except (ValueError, TypeError, KeyError, RecursionError):
        format = None
    if type(format) is not int or format < 1:
        if not first:
            raise damaged(number, "It comes after the export's last line.")
        raise _no_export(f'Line {number} should be like {{"record":"agentpost","format":3}}.')
    if format > records.FORMAT:
        raise Invalid(
            f"The export has format {format}, which is newer than this agentpost can read "
            f"({records.FORMAT}).",
            "Upgrade agentpost. Nothing was imported.",
            code="newer_export",
        )
    return records.Start(format)


def _no_export(fault: str) -> Invalid:
    return Invalid(
        f"That is not an agentpost export. {fault}",
        "Give what `agentpost export` wrote, unpacked. For a folder of letters: agentpost link",
        code="not_an_export",
    )
