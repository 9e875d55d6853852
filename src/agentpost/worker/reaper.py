"""Keeps the warden, one for each process, told of what to clear away if we are killed."""

from __future__ import annotations

import atexit
import contextlib
import json
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator

from agentpost.worker import process_tree


class _Warden:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._charges: list[int | str] = []
        self._process: subprocess.Popen[bytes] | None = None
        atexit.register(self._dismiss)

    def tell(self, *, add: int | str | None = None, drop: int | str | None = None) -> None:
        with self._lock:
            if add is not None:
                self._charges.append(add)
            if drop is not None:
                self._charges.remove(drop)
            with contextlib.suppress(OSError):  # Work can go on without a warden.
                if self._process is None or self._process.poll() is not None:
                    self._dismiss()
                    self._process = subprocess.Popen(
                        [sys.executable, "-I", "-S", process_tree.__file__],
                        stdin=subprocess.PIPE,
                        stdout=subprocess.DEVNULL,
                        stderr=subprocess.DEVNULL,
                        cwd="/",
                        start_new_session=True,
                    )
                assert self._process.stdin
                self._process.stdin.write(json.dumps(self._charges).encode() + b"\n")
                self._process.stdin.flush()

    def _dismiss(self) -> None:
        if self._process is not None:
            self._process.communicate()
            self._process = None


_warden = _Warden()


def prepare() -> None:
    """Start the warden ahead of a child, so that the child is hardly ever without one."""
    _warden.tell()


@contextlib.contextmanager
def guarding(charge: int | str) -> Iterator[None]:
    """If we die in the block, the family of this pid is ended, or this folder deleted."""
    _warden.tell(add=charge)
    try:
        yield
    finally:
        _warden.tell(drop=charge)


@contextlib.contextmanager
def private_folder(prefix: str) -> Iterator[str]:
    """A temporary folder that goes away even if this process is killed."""
    folder = tempfile.TemporaryDirectory(prefix=prefix, ignore_cleanup_errors=True)
    with guarding(folder.name), folder:
        yield folder.name
