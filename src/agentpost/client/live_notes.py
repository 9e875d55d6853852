"""Notes that processes leave for each other, and that last only as long as their writers live."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path

import filelock


class Board:
    """A folder of notes. A writer holds a lock beside its note, which the system frees at death."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def read(self) -> list[str]:
        """Return the notes of the processes that live."""
        if not self._folder.is_dir():
            return []
        with self._turn():
            return self._live()

    @contextlib.contextmanager
    def posting(
        self, text: str, check: Callable[[list[str]], None] | None = None
    ) -> Iterator[None]:
        """Keep a note up for the block. `check` first sees the others, and may raise."""
        self._folder.mkdir(0o700, parents=True, exist_ok=True)
        note = self._folder / f"{os.urandom(8).hex()}.note"
        with contextlib.ExitStack() as stack:
            with self._turn():
                others = self._live()
                if check:
                    check(others)
                stack.enter_context(
                    filelock.FileLock(note.with_suffix(".lock"), thread_local=False)
                )
                note.write_bytes(os.fsencode(text))
            yield

    def _turn(self) -> filelock.BaseFileLock:
        return filelock.FileLock(self._folder / "board.lock")

    def _live(self) -> list[str]:
        """Read the notes of running processes, and remove the others."""
        found = []
        for note in sorted(self._folder.glob("*.note")):
            try:
                with filelock.FileLock(note.with_suffix(".lock"), timeout=0):
                    note.unlink()
            except filelock.Timeout:
                found.append(os.fsdecode(note.read_bytes()))
            else:
                note.with_suffix(".lock").unlink(missing_ok=True)
        return found
