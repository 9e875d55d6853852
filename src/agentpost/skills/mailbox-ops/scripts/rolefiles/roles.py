"""A role file: `DIR/{role}.json`, the array of records that is one role's mail."""

from __future__ import annotations

import json
import os
import re
from contextlib import suppress
from datetime import datetime, timezone

from . import disk, saved

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeAlias, TypeVar

    T = TypeVar("T")
    # Orchestrators add fields of their own, and any field may be missing or of another type.
    Record: TypeAlias = dict[str, Any]

STANDARD_ROLES = ("manager", "pm", "dev", "qa")
UNREAD, IN_PROGRESS, DONE = "unread", "in_progress", "done"

_UTC = timezone.utc  # noqa: UP017 (datetime.UTC needs Python 3.11)
_OPENING, _BETWEEN, _CLOSING = "[\n  ", ",\n  ", "\n]"


def now() -> str:
    """Return the present time in the form that records hold."""
    return datetime.now(_UTC).isoformat()


def parse_time(value: object) -> datetime | None:
    """Parse a record's time, or return None if it is not one. A time with no zone is local."""
    with suppress(ValueError, OverflowError, OSError):
        if isinstance(value, str):
            return datetime.fromisoformat(value.strip().replace("Z", "+00:00")).astimezone(_UTC)
        if isinstance(value, (int, float)) and value > 1:
            return datetime.fromtimestamp(value, _UTC)
    return None


def new_record(
    id: str, sender: str, to: str, type: str, subject: str, content: str, time: str
) -> Record:
    """Return an unread record, with its fields in the usual order."""
    return {
        "id": id,
        "from": sender,
        "to": to,
        "type": type,
        "subject": subject,
        "content": content,
        "timestamp": time,
        "status": UNREAD,
        "processing_since": None,
    }


def status_of(record: Record) -> object:
    """Return a record's status. Some scripts set a flag `read` in place of a status."""
    status = record.get("status", UNREAD)
    return DONE if status == UNREAD and record.get("read") is True else status


def files_in(folder: str) -> dict[str, str]:
    """Return the path of each role file in `folder`, by the role's name in lower case."""
    try:
        names = sorted(os.listdir(folder))
    except FileNotFoundError:
        return {}
    return {
        name[: -len(".json")].lower(): os.path.join(folder, name)
        for name in names
        if name.endswith(".json") and not name.startswith(".")
    }


class RoleFile:
    """The records of one file. Only changed ones are encoded again, so a long file stays fast."""

    def __init__(self, raw: bytes) -> None:
        self._raw = raw
        blank: list[object] = []
        items = saved.parse_json(raw, if_empty=blank)
        if not isinstance(items, list):
            raise disk.Unreadable("does not hold a JSON array of records")
        self._items: list[object] = items
        self._stored = len(items)
        self._changed: set[int] = set()
        self.records: list[Record] = [item for item in items if isinstance(item, dict)]
        self.dirty = items is blank

    def append(self, record: Record) -> None:
        """Adds a record at the end."""
        self._items.append(record)
        self.records.append(record)
        self.dirty = True

    def remove(self, record: Record) -> None:
        """Takes one of `records` out of the file."""
        self._items = [item for item in self._items if item is not record]
        self.records = [item for item in self.records if item is not record]
        self._raw = b""  # Its records can no longer be found in it by their positions.
        self.dirty = True

    def change(self, record: Record, *without: str, **fields: object) -> None:
        """Sets `fields` on one of `records`, and removes those named in `without`."""
        record.update(fields)
        if "status" in fields and isinstance(record.get("read"), bool):
            record["read"] = fields["status"] != UNREAD
        for name in without:
            record.pop(name, None)
        self._changed.add(id(record))
        self.dirty = True

    def to_bytes(self) -> bytes:
        """Return the file's new content."""
        return saved.json_bytes(self._spliced() or saved.indented(self._items))

    def _spliced(self) -> str | None:
        """Return the old text with the changes put in, or None if its layout is not ours."""
        raw, opening, closing = self._raw.rstrip(), _OPENING + '{\n    "', "}" + _CLOSING
        if not (raw.startswith(opening.encode()) and raw.endswith(closing.encode())):
            return None
        text = raw.decode(errors="surrogatepass")
        parts = [text[len(_OPENING) : -len(_CLOSING)]]
        if self._changed:
            # A string holds no raw line end, so this cuts only between objects at this indent.
            parts = re.split(r",\n  (?=\{)", parts[0])
            if len(parts) != self._stored:
                return None
            for index, item in enumerate(self._items[: self._stored]):
                if id(item) in self._changed:
                    if not _is_record(parts[index], item):
                        return None
                    parts[index] = saved.indented(item, 1)
        parts += (saved.indented(item, 1) for item in self._items[self._stored :])
        return _OPENING + _BETWEEN.join(parts) + _CLOSING


def _is_record(text: str, item: Any) -> bool:
    try:
        return bool(json.loads(text).get("id", text) == item.get("id"))
    except ValueError:
        return False


def update(
    path: str,
    change: Callable[[RoleFile], T],
    timeout: float | None = None,
    read: Callable[[bytes], RoleFile] = RoleFile,
) -> T:
    """Runs `change` on the file under both of its locks, and saves what it did, all or nothing.

    A missing file is created. `change` runs again if someone wrote without a lock meanwhile.
    """
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    with disk.locked(
        path[: -len(".json")] + ".lock", path + ".lock", guarding=path, timeout=timeout
    ):
        for _ in disk.attempts(path):
            file, was = disk.load(path, read)
            result = change(file)
            if not file.dirty or disk.replace(path, file.to_bytes(), was):
                break
    return result
