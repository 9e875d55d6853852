"""Carries the protocol's messages over an agent's standard input and output.

The SDK's own transport drops a line that it cannot read, and sets no limit to its length.
"""

from __future__ import annotations

import asyncio
import contextlib
import io
import json
import queue
import threading
from typing import IO, Any

from agentpost.errors import excerpt

_LONGEST_LINE = 2**26
_MOST_JUNK = 2**16


class Pipes:
    """A transport for the SDK. It uses threads, since Windows cannot poll a pipe."""

    def __init__(self, stdin: IO[bytes], stdout: IO[bytes]) -> None:
        self.has_spoken = False
        #: What it has printed that is no message, in words. A few log lines are passed over.
        self.junk = ""
        #: Whether the output was given up, since a message may have been lost in the junk.
        self.is_garbled = False
        self._loop = asyncio.get_running_loop()
        self._incoming: asyncio.Queue[dict[str, Any] | None] = asyncio.Queue()
        self._outgoing: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        for work, pipe in ((self._write, stdin), (self._read, stdout)):
            threading.Thread(target=work, args=(pipe,), daemon=True).start()

    async def send(self, message: dict[str, Any]) -> None:
        """Never waits, whether or not the agent reads."""
        self._outgoing.put(json.dumps(message).encode() + b"\n")

    async def receive(self) -> dict[str, Any] | None:
        """The next message, or None after the last."""
        return await self._incoming.get()

    async def close(self) -> None:
        """Closes the agent's input, which tells it to exit."""
        self._outgoing.put(b"")

    def _write(self, stdin: IO[bytes]) -> None:
        with contextlib.suppress(OSError), stdin:
            while rest := memoryview(self._outgoing.get()):
                while rest:
                    rest = rest[stdin.write(rest) :]

    def _read(self, stdout: Any) -> None:
        def deliver(message: dict[str, Any] | None) -> None:
            with contextlib.suppress(RuntimeError):  # The conversation is over.
                self._loop.call_soon_threadsafe(self._incoming.put_nowait, message)

        passed = 0
        with contextlib.suppress(OSError), io.BufferedReader(stdout) as lines:
            while not self.is_garbled and (line := lines.readline(_LONGEST_LINE)):
                if message := _message(line):
                    self.has_spoken, passed = True, 0
                    deliver(message)
                    continue
                passed += len(line)
                self.is_garbled = passed > _MOST_JUNK or b'"jsonrpc"' in line
                if line.strip() or self.is_garbled:
                    self.junk = excerpt(line[:400].decode(errors="replace").strip(), 120)
        deliver(None)


def _message(line: bytes) -> dict[str, Any] | None:
    with contextlib.suppress(ValueError, LookupError, TypeError, RecursionError):
        message: dict[str, Any] = json.loads(line)
        if message["jsonrpc"] == "2.0" and isinstance(message.get("error") or {}, dict):
            return message
    return None
