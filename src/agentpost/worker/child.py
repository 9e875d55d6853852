"""Runs a program with no terminal, under a deadline, and leaves nothing of it behind."""

from __future__ import annotations

import contextlib
import os
import selectors
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import IO, Literal

from agentpost.value import Value
from agentpost.worker import launch, process_tree, reaper, reply_pipe
from agentpost.worker.stopwatch import Stopwatch

Cut = Literal["timeout", "stopped", "overflow"]

_POLL = 0.1
_CHUNK = 2**16
_LINGER = 1.0
"""Seconds for which the output may stay open after the exit, as it does behind a `tee`."""


class Ended(Value):
    """How a program ended, and what it printed.

    A negative `status` is the signal that killed it. `cut` says why we ended it, if we did.
    """

    status: int
    out: bytes
    err: bytes
    cut: Cut | None


def run(
    command: Sequence[str],
    *,
    input: bytes = b"",
    env: Mapping[str, str] | None = None,
    folder: str | None = None,
    timeout: float | None = None,
    on_poll: Callable[[bytes], None] = lambda _: None,
    on_stdout: Callable[[bytes], None] = lambda _: None,
    on_stderr: Callable[[bytes], None] = lambda _: None,
    stop: threading.Event | None = None,
    hurry: threading.Event | None = None,
    keep: int = 2**24,
    whole: bool = False,
    replies: bool = False,
    grace: float = 3.0,
) -> Ended:
    """Run `command` until it exits, `timeout` passes or `stop` is set. OSError if it cannot start.

    `on_poll` is given the start of standard output ten times a second. `on_stdout` and `on_stderr`
    are given each piece as it comes, in threads of their own.

    The last `keep` bytes of each stream are kept. If standard output is needed `whole`, more than
    that ends the program. Whatever must be ended has `grace` seconds between SIGTERM and SIGKILL,
    or at most one if `hurry` is set. A program that `replies` by its output is told which pipe
    that is: see `reply_pipe`.
    """
    reaper.prepare()
    process = (_start_replying if replies else launch.start)(command, folder, env)
    with reaper.guarding(process.pid):
        try:
            assert process.stdin and process.stdout and process.stderr
            out = _Tail(process.stdout, keep, on_stdout)
            err = _Tail(process.stderr, keep, on_stderr)
            _in_thread(_feed, process.stdin, input)

            def poll() -> bool:
                on_poll(out.start)
                return whole and out.overflowed

            cut = _wait(_in_thread(process.wait), timeout, stop, poll)
            if cut is None:
                out.linger()
        finally:
            process_tree.end([process.pid], min(grace, 1) if hurry and hurry.is_set() else grace)
            process.wait()
    printed = out.collect()
    cut = cut or ("overflow" if whole and out.overflowed else None)
    return Ended(status=process.returncode, out=printed, err=err.collect(), cut=cut)


def _start_replying(
    command: Sequence[str], folder: str | None, env: Mapping[str, str] | None
) -> subprocess.Popen[bytes]:
    ours, theirs = os.pipe()
    try:
        variables = {**(os.environ if env is None else env), **reply_pipe.variables(theirs)}
        process = launch.start(command, folder, variables, stdout=theirs)
    except BaseException:
        os.close(ours)
        raise
    finally:
        os.close(theirs)
    process.stdout = os.fdopen(ours, "rb", buffering=0)
    return process


def _wait(
    work: threading.Thread,
    timeout: float | None,
    stop: threading.Event | None,
    overflowed: Callable[[], bool],
) -> Cut | None:
    stopwatch = Stopwatch()
    while True:
        work.join(_POLL)
        if not work.is_alive():
            return None
        if stop is not None and stop.is_set():
            return "stopped"
        if overflowed():
            return "overflow"
        if timeout is not None and stopwatch.read() > timeout:
            return "timeout"


def _in_thread(work: Callable[..., object], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread


def _feed(pipe: IO[bytes], content: bytes) -> None:
    with contextlib.suppress(OSError), pipe:  # A program need not read its input.
        rest = memoryview(content)
        while rest:
            rest = rest[os.write(pipe.fileno(), rest) :]


class _Tail:
    """Reads a pipe in a thread, and keeps the end of what came."""

    def __init__(self, pipe: IO[bytes], keep: int, on_piece: Callable[[bytes], None]) -> None:
        self._on_piece = on_piece
        self.start, self.overflowed = b"", False
        self._pipe, self._keep, self._kept = pipe, keep, bytearray()
        self._over = False
        self._reader = _in_thread(self._read)

    def linger(self) -> None:
        self._reader.join(_LINGER)

    def collect(self) -> bytes:
        """Return all that was written so far, even if a daemon still holds the pipe open."""
        self._over = True
        self._reader.join(_LINGER if sys.platform == "win32" else None)
        return bytes(self._kept)

    def _read(self) -> None:
        with self._pipe:
            if sys.platform == "win32":  # There, a pipe cannot be polled.
                while self._take():
                    pass
                return
            with selectors.DefaultSelector() as selector:
                selector.register(self._pipe, selectors.EVENT_READ)
                while not self._over:
                    if selector.select(_POLL) and not self._take():
                        return
                for _ in range(2**20 // _CHUNK):  # No pipe holds more.
                    if not (selector.select(0) and self._take()):
                        return

    def _take(self) -> bool:
        chunk = os.read(self._pipe.fileno(), _CHUNK)
        self._kept += chunk
        self._on_piece(chunk)
        if len(self.start) < _CHUNK:
            self.start += chunk
        if len(self._kept) > self._keep:
            self.overflowed = True
            del self._kept[: -self._keep]
        return bool(chunk)
