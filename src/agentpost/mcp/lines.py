"""Reads the lines of a client on standard input, and tells whether it has read our output."""

from __future__ import annotations

import asyncio
import io
import sys
from typing import BinaryIO

from agentpost.errors import Error, Invalid
from agentpost.office.admin import configure
from agentpost.office.desk.protocol import Desk
from agentpost.office.values.settings import Rules
from agentpost.office.values.units import say_size

_LONGEST = 16 * 2**20
_TIME_TO_DIE = 0.1


class Lines(io.TextIOBase):
    """The client's input, line by line.

    A line that is too long ends the input, and sets `refusal`. It cannot be answered with an error,
    because it may never end, and the id that an answer needs may be in the unread part.
    """

    def __init__(self, stream: BinaryIO, desk: Desk | None) -> None:
        self._stream, self._desk = stream, desk
        self.refusal: Error | None = None

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        """Return the next line, or "" at the end of the input."""
        try:
            return self._next().decode(errors="replace")
        except Error as error:
            self.refusal = error
            return ""

    def _next(self) -> bytes:
        line = self._stream.readline(_LONGEST)
        if len(line) < _LONGEST or line.endswith(b"\n"):
            return line
        # This leaves room for the largest body and data, with every character escaped.
        rules = self._desk.call(configure.rules) if self._desk else Rules()
        longest = max(_LONGEST, 12 * rules.max_body + 2**20)
        line += self._stream.readline(longest - _LONGEST)
        if len(line) < longest or line.endswith(b"\n"):
            return line
        raise Invalid(
            f"A line of input is over the limit of {say_size(longest)}.",
            "MCP has one message on each line. Send a path or a link in place of a long text.",
            code="too_large",
        )


async def has_read_all(output: int) -> bool:
    """Whether a client that has closed our input has read our `output`, and still listens to it.

    That is how the protocol ends a session, which some frameworks do after every call. A client
    that dies closes both pipes. On Windows a pipe cannot be asked, and the answer is yes.
    """
    if sys.platform == "win32":
        return True
    import fcntl
    import select
    import termios

    await asyncio.sleep(_TIME_TO_DIE)
    poll = select.poll()
    poll.register(output, select.POLLOUT)
    if any(events & (select.POLLERR | select.POLLHUP) for _, events in poll.poll(0)):
        return False
    try:
        return not any(fcntl.ioctl(output, termios.FIONREAD, bytes(4)))
    except OSError:  # It is no pipe.
        return True
