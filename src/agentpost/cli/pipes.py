"""Prints into a pipe, and finds out whether the program at its other end has read the text."""

from __future__ import annotations

import os
import stat
import sys
import time
from contextlib import suppress
from typing import Literal

from agentpost.cli import output

Taken = Literal["taken", "refused", "unknown"]

_PIPE_TIMEOUT = 10.0
"""A reader may be slow to start, but it may also read nothing until we have ended."""


def is_pipe() -> bool:
    """Whether standard output is a pipe."""
    with suppress(OSError, ValueError, AttributeError):
        return stat.S_ISFIFO(os.fstat(sys.stdout.fileno()).st_mode)
    return False


def hand_over(text: str) -> Taken:
    """Prints the text, and says whether its last line was taken.

    `head` takes all that the pipe holds, and shows only some of it. So the last line is put in only
    once the rest has been taken, and whoever takes that too has asked for more.
    """
    rest, _, last = text.rpartition("\n")
    output.say(rest)
    if (outcome := _drained()) == "refused":
        return outcome
    output.say(last)
    return _drained() if outcome == "taken" else outcome


def _drained() -> Taken:
    if sys.platform != "linux":  # Elsewhere the writing end cannot see what a pipe holds.
        return "unknown"
    import fcntl
    import select
    import termios

    closed = select.poll()
    closed.register(sys.stdout, select.POLLERR)
    deadline, gone = time.monotonic() + _PIPE_TIMEOUT, False
    while any(fcntl.ioctl(sys.stdout, termios.FIONREAD, bytes(4))):
        if gone or time.monotonic() > deadline:
            return "refused" if gone else "unknown"
        gone = bool(closed.poll(1))
    return "taken"
