"""Waits until a letter's writer has finished it, and only then reads it."""

from __future__ import annotations

import os
import time
from collections.abc import Callable

from agentpost.extensions.folders.files import letters
from agentpost.extensions.folders.files.boxes import MAX_LETTER_BYTES, being_written
from agentpost.extensions.folders.files.portable import disk
from agentpost.value import Value

QUIET = 0.15
"""How long a letter must have stayed as it is."""

QUIET_WITHOUT_BODY = 5.0
"""The same for a letter with no body, which is most likely being written in two steps."""

_BATCH_FILES = 2000
_BATCH_CHARACTERS = 16_000_000


class FinishedFile(Value):
    """A file that has stopped changing: its `reading`, or else the `problem` with it."""

    name: str
    stamp: str
    status: os.stat_result | None = None
    reading: letters.Reading | None = None
    problem: str = ""


def stamp_of(status: os.stat_result) -> str:
    """Returns a value that changes when a file is written, but survives a copy or a new mount."""
    return f"{status.st_size}:{status.st_mtime_ns}"


class NewFiles:
    """The files of one folder that are new or have changed, until they have settled."""

    def __init__(self, folder: str, box: str) -> None:
        self._folder, self._box = folder, box
        self.waiting: dict[str, tuple[str, float]] = {}
        self.next_look: float | None = None
        """In how many seconds `take_finished` may have more; None if nothing is waiting."""
        self.blank: set[str] = set()
        """The waiting files that have been empty for longer than a writer needs to begin."""

    def expect(self, name: str) -> None:
        """Adds a file to those that are waited for, if it is named like a letter."""
        if letters.is_letter_name(name):
            self.waiting.setdefault(name, ("", 0.0))

    def take_finished(self, on_each: Callable[[], object] = lambda: None) -> list[FinishedFile]:
        """Returns the files that are finished, in order of name. Each is returned only once."""
        found: list[FinishedFile] = []
        pauses, size = [], 0
        self.blank = set()
        for name in sorted(self.waiting):
            if len(found) >= _BATCH_FILES or size > _BATCH_CHARACTERS:
                pauses.append(0.0)
                break
            outcome = self._look(name)
            if isinstance(outcome, float):
                pauses.append(outcome)
                continue
            del self.waiting[name]
            if outcome:
                on_each()
                found.append(outcome)
                size += len(outcome.reading.text) if outcome.reading else 0
        self.next_look = min(pauses, default=None)
        return found

    def _look(self, name: str) -> FinishedFile | float | None:
        """Returns the finished file, or the seconds to wait for it, or None if it has gone."""
        path = os.path.join(self._folder, name)
        stamp = ""
        try:
            status = os.lstat(path)
            stamp = stamp_of(status)
            if self.waiting[name][0] != stamp:
                self.waiting[name] = (stamp, time.monotonic())
            # Our own watch counts too, since the file's time may come from a clock that is ahead.
            quiet = max(time.time() - status.st_mtime, time.monotonic() - self.waiting[name][1])
            if quiet < QUIET:
                return QUIET - quiet + 0.001
            later = min(max(quiet, 0.25), 5.0)
            if being_written(path, status):
                return later
            raw, _ = disk.read(path, MAX_LETTER_BYTES)
            if stamp_of(os.lstat(path)) != stamp:
                return QUIET
            reading = letters.read(raw, name, self._box)
        except FileNotFoundError:
            return None
        except disk.Unreadable as error:
            return FinishedFile(name=name, stamp=stamp, problem=str(error))
        except OSError as error:
            problem = f"cannot be read: {error.strerror}"
            return FinishedFile(name=name, stamp=stamp, problem=problem)
        if reading is None and quiet >= QUIET_WITHOUT_BODY:
            self.blank.add(name)
        if reading is None or (not reading.said and quiet < QUIET_WITHOUT_BODY):
            return later
        return FinishedFile(name=name, stamp=stamp, status=status, reading=reading)
