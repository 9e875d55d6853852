"""Writes and removes the files of a plan."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Change:
    """One file's new content, or None to remove it. A `private` one is closed to other users."""

    file: Path
    content: bytes | None
    what: tuple[str, ...]
    backup: Path | None = None
    private: bool = False


def commit(changes: Iterable[Change]) -> None:
    """Write the planned files."""
    for change in changes:
        if change.backup:
            write(change.backup, change.file.read_bytes())
        if change.content is not None:
            write(change.file, change.content, 0o600 if change.private else None)
        elif change.file.is_symlink():
            write(change.file, b"{}\n" if change.file.suffix == ".json" else b"")
        else:
            remove(change.file)


def remove(file: Path) -> None:
    """Delete a file, and its folder if that leaves it empty."""
    file.unlink()
    if file.suffix == ".py":
        shutil.rmtree(file.with_name("__pycache__"), ignore_errors=True)
    if file.parent != Path.home() and not any(file.parent.iterdir()):
        file.parent.rmdir()


def write(file: Path, content: bytes, mode: int | None = None) -> None:
    """Replace a file in one step. By default it keeps its mode, and a link to it stays a link."""
    file = file.resolve()
    file.parent.mkdir(parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(dir=file.parent, prefix=".agentpost-")
    try:
        with open(descriptor, "wb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(descriptor)
        if file.exists():
            os.chmod(draft, mode or file.stat().st_mode)
        os.replace(draft, file)
    finally:
        Path(draft).unlink(missing_ok=True)
