"""read-status.json: which letters of each box have been read."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from agentpost.extensions.folders.files.portable import disk, explained, saved

FILE_NAME = "read-status.json"


def read(path: str) -> dict[str, frozenset[str]]:
    """Returns the names that have been read, by box. If there is no file, none have."""
    with explained(path):
        status, _ = disk.load(path, _parse)
    return {
        box: frozenset(name for name in entry["readFiles"] if isinstance(name, str))
        for box, entry in status["readStatus"].items()
        if isinstance(entry, dict) and entry.get("readFiles")
    }


def mark(path: str, box: str, names: Sequence[str]) -> None:
    """Adds `names` to those read in `box`, keeping all else. With none, only enters the box."""
    mark_in_boxes(path, {box: names})


def mark_in_boxes(path: str, names: Mapping[str, Sequence[str]]) -> None:
    """Marks names in several boxes as read, and rewrites the file only once."""
    path = os.path.abspath(path)
    with explained(path), disk.locked(path + ".lock", guarding=path):
        for _ in disk.attempts(path):
            status, was = disk.load(path, _parse)
            for box in names:
                _add(status, box, names[box])
            if disk.replace(path, saved.json_bytes(saved.indented(status)), was):
                return


def _add(status: dict[str, Any], box: str, names: Sequence[str]) -> None:
    now = datetime.now().astimezone().isoformat(timespec="seconds")
    boxes = status["readStatus"]
    if boxes.get(box) is None:
        boxes[box] = {"lastReadFile": None, "readFiles": [], "lastReadAt": None}
    entry = boxes[box]
    if not isinstance(entry, dict):
        raise disk.Unreadable(f'has no JSON object for "{box}"')
    known = entry["readFiles"] = entry.get("readFiles") or []
    # For a few names, searching a long list is cheaper than making a set of it.
    listed = known[:] if len(names) < 8 else {name for name in known if isinstance(name, str)}
    known.extend(name for name in dict.fromkeys(names) if name not in listed)
    if names:
        entry.update(lastReadFile=names[-1], lastReadAt=now)
    status["lastUpdated"] = now


def _parse(raw: bytes) -> dict[str, Any]:
    status = saved.parse_json(raw, {"version": 1, "lastUpdated": None})
    if not isinstance(status, dict):
        raise disk.Unreadable("does not hold a JSON object")
    if status.get("readStatus") is None:
        status["readStatus"] = {}
    if not isinstance(status["readStatus"], dict):
        raise disk.Unreadable('has a "readStatus" that is not an object')
    for box, entry in status["readStatus"].items():
        if isinstance(entry, dict) and not isinstance(entry.get("readFiles") or [], list):
            raise disk.Unreadable(f'has "readFiles" for "{box}" that are not a list')
    return status
