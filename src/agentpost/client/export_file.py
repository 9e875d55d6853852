"""Writes an export's file, and replaces only one that the new export makes needless."""

from __future__ import annotations

import contextlib
import os
import tempfile
from collections.abc import Iterator
from typing import IO

from agentpost.client import repository
from agentpost.client.export_reader import ExportReader
from agentpost.errors import Invalid, NotFound
from agentpost.office.admin import export_lines, records
from agentpost.office.desk.protocol import Desk
from agentpost.office.values import ids, names


@contextlib.contextmanager
def replacing(desk: Desk, path: str) -> Iterator[IO[bytes]]:
    """Open a private file, which takes the path's place only once it is whole and on disk."""
    if os.path.exists(path) and not os.path.isfile(path):  # A pipe or a device.
        with open(path, "wb") as file:
            yield file
        return
    path = os.path.realpath(path)
    earlier = None
    if os.path.exists(path) and os.path.getsize(path):
        try:
            earlier = _Contents(desk, path)
        except (Invalid, NotFound):
            raise _exists(f"{path} exists, and is no export that this release can read.") from None
    descriptor, draft = tempfile.mkstemp(prefix=".unfinished-", dir=os.path.dirname(path))
    try:
        with open(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        if earlier and not _Contents(desk, draft).follows_from(earlier):
            raise _exists(f"{path} is an export with mail or history that this post office lacks.")
        repository.keep_uncommitted(path)
        os.replace(draft, path)
    except BaseException:
        os.unlink(draft)
        raise


def _exists(fault: str) -> Invalid:
    return Invalid(fault, "Nothing was written. Name another file.", code="exists")


class _Contents:
    """The agents and messages of an export, and those of its events that no pruning deletes."""

    def __init__(self, desk: Desk, path: str) -> None:
        self._agents: set[str] = set()
        self._messages: set[int] = set()
        self._events: set[str] = set()
        self._last_pruning = 0
        with open(path, "rb") as file:
            for _, record in export_lines.numbered(ExportReader(desk).lines(file)):
                match record:
                    case records.Agent():
                        self._agents.add(names.fold(record.name))
                    case records.Message():
                        self._messages.add(ids.parse(record.id))
                    case records.Event(message=None):
                        self._events.add(record.id)
                        if record.type == "pruned":
                            self._last_pruning = ids.parse(record.id)

    def follows_from(self, earlier: _Contents) -> bool:
        """Return whether it has all that the other has, but for mail that has been pruned since."""
        return (
            self._agents >= earlier._agents
            and self._events >= earlier._events
            and all(id < self._last_pruning for id in earlier._messages - self._messages)
        )
