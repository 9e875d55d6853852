"""A progress bar on standard error, for work that turns out long, and only on a terminal."""

from __future__ import annotations

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

_DELAY = 0.3


@contextlib.contextmanager
def shown(what: str, unit: str = " messages") -> Iterator[Callable[[int, int], None]]:
    """Gives a function to call with how much of how much is done. A total of 0 is unknown."""
    started, bar = time.monotonic(), None
    wanted = sys.stderr is not None and sys.stderr.isatty()

    def report(done: int, total: int) -> None:
        nonlocal bar
        if bar is not None:
            bar.total = total or None
            bar.update(done - bar.n)
        elif wanted and time.monotonic() - started > _DELAY:
            from tqdm import tqdm

            bar = tqdm(
                desc=what,
                initial=done,
                total=total or None,
                unit=unit,
                unit_scale=True,
                leave=False,
            )

    try:
        yield report
    finally:
        if bar is not None:
            bar.close()
