"""Runs a desk's blocking work for async code."""

from __future__ import annotations

import contextvars
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING

from agentpost.office.desk.protocol import R
from agentpost.store.interface import Mode

if TYPE_CHECKING:
    from concurrent.futures import Executor

_THREADS = 12
_pools: weakref.WeakKeyDictionary[object, dict[bool, Executor]] = weakref.WeakKeyDictionary()
"""For each event loop, the threads that read and those that write."""


async def to_the_end(work: Callable[[], R], mode: Mode | None = None) -> R:
    """Run `work` in a thread. A cancellation is passed on only once it has ended.

    Work of a known `mode` has threads of its own, so writers who queue keep no reader waiting.
    """
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    loop, cancelled = asyncio.get_running_loop(), None
    if loop not in _pools:
        _pools[loop] = {reads: ThreadPoolExecutor(_THREADS, "desk") for reads in (True, False)}
    pool = _pools[loop][mode == "read"] if mode else None
    future = loop.run_in_executor(pool, contextvars.copy_context().run, work)
    while not future.done():
        try:
            await asyncio.wait([future])
        except asyncio.CancelledError as error:
            cancelled = error
    if cancelled is not None:
        future.exception()
        raise cancelled
    return future.result()
