"""The local doorbell: a FIFO for each waiter, in a folder for each channel."""

from __future__ import annotations

import contextlib
import errno
import os
import select
import sys
import time
from collections.abc import Iterable

from agentpost.store.interface import Bell

_POLL = 0.2


def listen(bells: str, channel: str) -> Bell:
    """Return a bell on `channel`.

    Where no FIFO can be made, it rings by itself five times a second.
    """
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            return _Fifo(os.path.join(bells, channel))
    return _Poll()


def ring(bells: str, channels: Iterable[str]) -> None:
    """Wake the channels' waiters, and clear away the bells of those who died."""
    for channel in channels:
        if os.access(folder := f"{bells}/{channel}", os.F_OK):
            _ring_all_in(folder)


def _ring_all_in(folder: str) -> None:
    try:
        names = os.listdir(folder)
    except OSError:
        return
    for name in names:
        if name.startswith("."):
            continue
        try:
            descriptor = os.open(f"{folder}/{name}", os.O_WRONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
            try:
                os.write(descriptor, b"!")
            finally:
                os.close(descriptor)
        except OSError as error:
            if error.errno == errno.ENXIO:
                with contextlib.suppress(OSError):
                    os.unlink(f"{folder}/{name}")


class _Fifo:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._path, self._descriptor = self._hang()

    def _hang(self) -> tuple[str, int]:
        with contextlib.suppress(FileExistsError):
            os.mkdir(os.path.dirname(self._folder), 0o700)
        with contextlib.suppress(FileExistsError):
            os.mkdir(self._folder, 0o700)
        # Hidden until it is open, or a ringer would take it for a dead waiter's.
        name = os.urandom(8).hex()
        hidden, path = f"{self._folder}/.{name}", f"{self._folder}/{name}"
        os.mkfifo(hidden, 0o600)
        # Open for writing too, so that it never reads as ended.
        descriptor = os.open(hidden, os.O_RDWR | os.O_NONBLOCK)
        os.rename(hidden, path)
        return path, descriptor

    def wait(self, seconds: float) -> None:
        if sys.platform == "darwin":  # Its poll() does not work on FIFOs.
            select.select([self._descriptor], [], [], seconds)
        else:
            poll = select.poll()
            poll.register(self._descriptor, select.POLLIN)
            poll.poll(seconds * 1000)
        self._reset()

    async def wait_async(self, seconds: float) -> None:
        import asyncio

        loop, rung = asyncio.get_running_loop(), asyncio.Event()
        timer = loop.call_later(seconds, rung.set)
        loop.add_reader(self._descriptor, rung.set)
        try:
            await rung.wait()
        finally:
            timer.cancel()
            loop.remove_reader(self._descriptor)
        self._reset()

    def _reset(self) -> None:
        try:
            os.read(self._descriptor, 65536)
        except BlockingIOError:
            if not os.path.exists(self._path):  # Someone has deleted it.
                with contextlib.suppress(OSError):
                    old = self._descriptor
                    self._path, self._descriptor = self._hang()
                    os.close(old)

    def close(self) -> None:
        with contextlib.suppress(OSError):
            os.unlink(self._path)
        os.close(self._descriptor)


class _Poll:
    def wait(self, seconds: float) -> None:
        time.sleep(min(seconds, _POLL))

    async def wait_async(self, seconds: float) -> None:
        import asyncio

        await asyncio.sleep(min(seconds, _POLL))

    def close(self) -> None:
        """There is nothing to take down."""
