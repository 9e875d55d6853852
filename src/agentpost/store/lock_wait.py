"""How long a writer waits for its turn, when it writes only on behalf of someone who looks.

A reader first brings the store up to date: it settles timers, and takes in letters. If a writer is
stuck, it does without that, and shows what was last committed.
"""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator
from contextvars import ContextVar

from agentpost.errors import Unavailable

_BRIEF = 0.5
_GLANCE = 0.005
"""Once a brief wait has been in vain, the next ones are only this long, for `_REMEMBERED`."""
_REMEMBERED = 2.0

_seconds = ContextVar("seconds", default=0.0)
_gave_up: dict[str, float] = {}


@contextlib.contextmanager
def briefly(seconds: float | None = None) -> Iterator[None]:
    """Leave the block if a transaction's turn to write does not come soon, or within `seconds`."""
    before = _seconds.set(seconds or _BRIEF)
    try:
        yield
    except Unavailable as error:
        if error.code != "busy":
            raise
    finally:
        _seconds.reset(before)


def brief(location: str) -> float | None:
    """Return the seconds to wait inside `briefly`, and None elsewhere."""
    if not (seconds := _seconds.get()):
        return None
    is_stuck = time.monotonic() < _gave_up.get(location, 0) + _REMEMBERED
    return _GLANCE if is_stuck and seconds <= _BRIEF else seconds


def give_up(location: str) -> Unavailable:
    """Return the error for a brief wait that was in vain."""
    _gave_up[location] = time.monotonic()
    return Unavailable(f"The post office at {location} is busy.", "Try again.", code="busy")
