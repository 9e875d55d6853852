"""Clears away a process's children and temporary folders if it is killed outright.

The reaper is this file, run as a second process. Each line of its input lists what there is to
clear away, and the input ends when the first process does.
"""

from __future__ import annotations

import atexit
import contextlib
import importlib
import json
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator

from agentpost.worker import launch, process_tree

_GRACE = 2.0


class _Reaper:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._guarded: list[int | str] = []
        self._process: subprocess.Popen[bytes] | None = None
        atexit.register(self._close)

    def tell(self, *, add: int | str | None = None, drop: int | str | None = None) -> None:
        with self._lock:
            if add is not None:
                self._guarded.append(add)
            if drop is not None:
                self._guarded.remove(drop)
            with contextlib.suppress(OSError):  # Work can go on without a reaper.
                if self._process is None or self._process.poll() is not None:
                    self._close()
                    self._process = subprocess.Popen(
                        [sys.executable, "-P", "-m", __name__],
                        stdin=subprocess.PIPE,
                        stdout=subprocess.DEVNULL,
                        stderr=subprocess.DEVNULL,
                        cwd="/",
                        **launch.DETACHED,
                    )
                assert self._process.stdin
                self._process.stdin.write(json.dumps(self._guarded).encode() + b"\n")
                self._process.stdin.flush()

    def _close(self) -> None:
        if self._process is not None:
            self._process.communicate()
            self._process = None


_reaper = _Reaper()


def prepare() -> None:
    """Start the reaper ahead of a child, so that the child is hardly ever without one."""
    _reaper.tell()


@contextlib.contextmanager
def guarding(pid_or_folder: int | str) -> Iterator[None]:
    """If we die in the block, the process tree of this pid is ended, or this folder deleted."""
    _reaper.tell(add=pid_or_folder)
    try:
        yield
    finally:
        _reaper.tell(drop=pid_or_folder)


@contextlib.contextmanager
def private_folder(prefix: str) -> Iterator[str]:
    """Make a temporary folder that is deleted even if this process is killed."""
    folder = tempfile.TemporaryDirectory(prefix=prefix, ignore_cleanup_errors=True)
    with guarding(folder.name), folder:
        yield folder.name


def _reap() -> None:
    # This is loaded now, because a host exits when its input closes, and its children are then hard
    # to find.
    importlib.import_module("psutil")
    last = "[]"
    for line in sys.stdin:
        if line.endswith("\n"):
            last = line
    if guarded := json.loads(last):
        process_tree.end([each for each in guarded if isinstance(each, int)], _GRACE)
        for folder in (each for each in guarded if isinstance(each, str)):
            shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    _reap()
