"""Searching through a desk, once its index has been brought up to date."""

from __future__ import annotations

import time
from collections.abc import Callable
from datetime import datetime

from agentpost.errors import Unavailable
from agentpost.office.desk.protocol import Desk
from agentpost.office.search import search as operations
from agentpost.office.values.model import Kind, Message
from agentpost.store import lock_wait

_FEW = 20
"""So few messages are read sooner than the write lock is taken to index them."""


def search(
    desk: Desk,
    text: str = "",
    *,
    agent: str | None = None,
    kind: Kind | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
    before: str | None = None,
    limit: int = 20,
    on_progress: Callable[[int, int], None] | None = None,
) -> list[Message]:
    """Return the caller's messages that have all the words, newest first, and older than `before`.

    `agent` is the sender or a recipient. `on_progress` is told how many of how many are indexed.
    """
    if text:
        catch_up(desk, on_progress)
    return list(desk.call(operations.search, text, agent, kind, since, until, before, limit))


def catch_up(desk: Desk, on_progress: Callable[[int, int], None] | None = None) -> None:
    """Index the mail that has come since the last search, a batch at a time."""
    total, done = desk.call(operations.unindexed), 0
    try:
        with lock_wait.briefly():
            while total - done > _FEW and (added := desk.call(operations.index_mail)):
                done += added
                if on_progress:
                    on_progress(min(done, total), total)
                time.sleep(0.001)  # A lock that is taken again at once lets no waiting sender in.
    except Unavailable as error:
        if error.code not in ("disk_full", "read_only"):  # There, searching is only slower.
            raise
