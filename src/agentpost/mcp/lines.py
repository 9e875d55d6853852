"""Reads the lines of standard input, and gives up on one that no message could fill."""

from __future__ import annotations

import io
from typing import BinaryIO

from agentpost.errors import Error, Invalid
from agentpost.office.admin import configure
from agentpost.office.desk.protocol import Desk
from agentpost.office.values.units import say_size

_LONGEST = 16 * 2**20


class Lines(io.TextIOBase):
    """Ends at a line that is too long, and then has a `refusal`.

    The rest of that line may never end, and the id that an answer would need may lie in it.
    """

    def __init__(self, stream: BinaryIO, desk: Desk) -> None:
        self._stream, self._desk = stream, desk
        self.refusal: Error | None = None

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        """The next line, or nothing at the end."""
        try:
            return self._next().decode(errors="replace")
        except Error as error:
            self.refusal = error
            return ""

    def _next(self) -> bytes:
        line = self._stream.readline(_LONGEST)
        if len(line) < _LONGEST or line.endswith(b"\n"):
            return line
        # Room for the largest body and data, wholly escaped.
        longest = max(_LONGEST, 12 * self._desk.call(configure.rules).max_body + 2**20)
        line += self._stream.readline(longest - _LONGEST)
        if len(line) < longest or line.endswith(b"\n"):
            return line
        raise Invalid(
            f"A line of input is over the limit of {say_size(longest)}.",
            "MCP has one message on each line. Send a path or a link in place of a long text.",
            code="too_large",
        )
