"""Changes a host's settings while the host may be running, and takes the changes back."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from agentpost.errors import Invalid, Unavailable
from agentpost.hosts import settings
from agentpost.hosts.settings import Change, Edit

# As in Node's proper-lockfile, whose holder touches the lock for as long as it lives.
_STALE = 10.0
_LONGEST_WAIT = 30.0

_Saved = tuple[bytes, int] | None


@contextlib.contextmanager
def applying(
    undo: Sequence[Edit], do: Sequence[Edit], lock: Path | None = None
) -> Iterator[tuple[list[Change], list[Edit]]]:
    """Goes from the edits `undo` to the edits `do`, and back again if that or the block fails.

    It gives what `settings.plan` does. `lock` is the host's own, and is not held during the block.
    """
    saved: dict[Path, _Saved] = {}
    try:
        with _holding(lock):
            changes, record = settings.plan(undo, do)
            files = (file for change in changes for file in (change.file, change.backup) if file)
            saved = written = {file: _save(file) for file in files}
            try:
                settings.commit(changes)
            finally:
                written = {file: _save(file) for file in saved}
        yield changes, record
    except BaseException as error:
        if saved:
            with _holding(lock):
                for file, before in saved.items():
                    with contextlib.suppress(OSError, Invalid):
                        if _save(file) == written[file]:
                            settings.write(file, *before) if before else settings.remove(file)
                        else:  # What someone else has written meanwhile is to stay.
                            settings.commit(settings.plan(_in(file, record), _in(file, undo))[0])
        if isinstance(error, OSError):
            raise Unavailable(
                f"Cannot write {error.filename}: {error.strerror}.",
                "Nothing was changed.",
                code="unwritable_settings",
            ) from None
        raise


def _save(file: Path) -> _Saved:
    return (file.read_bytes(), file.stat().st_mode) if file.exists() else None


def _in(file: Path, edits: Sequence[Edit]) -> list[Edit]:
    return [edit for edit in edits if Path(edit.file) == file]


@contextlib.contextmanager
def _holding(lock: Path | None) -> Iterator[None]:
    """Holds a lock that is a folder, which exists while it is held."""
    if lock is None:
        yield
        return
    give_up = time.monotonic() + _LONGEST_WAIT
    while not _take(lock):
        if time.monotonic() > give_up:
            raise Unavailable(
                f"Another program keeps the settings locked, with {lock}.",
                "Try again once it has finished.",
                code="unwritable_settings",
            )
        time.sleep(0.05)
    try:
        yield
    finally:
        with contextlib.suppress(FileNotFoundError):
            lock.rmdir()


def _take(lock: Path) -> bool:
    try:
        lock.mkdir(parents=True)
    except FileExistsError:
        with contextlib.suppress(FileNotFoundError):
            if time.time() - lock.stat().st_mtime > _STALE:
                lock.rmdir()
        return False
    return True
