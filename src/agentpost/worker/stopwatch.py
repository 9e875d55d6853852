"""Measures the time in which this process was running."""

from __future__ import annotations

import time

_LONGEST_STEP = 1.0


class Stopwatch:
    """A clock that stands still while this process is suspended.

    It must be read several times a second, since a longer gap counts as a suspension. So a machine
    that has slept, or a worker that Ctrl-Z has stopped, runs into no timeout.
    """

    def __init__(self) -> None:
        self._seconds, self._read_at = 0.0, time.monotonic()

    def read(self) -> float:
        """Return the seconds for which the process has run since the stopwatch was made."""
        now = time.monotonic()
        self._seconds += min(now - self._read_at, _LONGEST_STEP)
        self._read_at = now
        return self._seconds
