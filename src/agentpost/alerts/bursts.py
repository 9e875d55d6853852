"""Decides when what is new goes out, so that one item is prompt and a burst is one alert."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Sequence

from agentpost.extensions.alerts.pending import Item, Sort

QUIET = 0.8
"""Seconds without a further item, after which a burst is over."""
LONGEST = 30.0
"""Seconds after which a burst is reported although it still goes on."""
TROUBLES_A_MINUTE = 5
"""Failures that trickle in are no burst, and would otherwise ring a phone all night."""


class _Lane:
    def __init__(self, sorts: tuple[Sort, ...], a_minute: int | None = None) -> None:
        self.sorts = sorts
        self._seen: set[str] = set()
        self._first = self._last = 0.0
        self._sent = deque([-math.inf] * (a_minute or 0), maxlen=a_minute or 0)

    def is_due(self, keys: set[str], now: float) -> bool:
        if not self._seen:
            self._first = now
        if keys - self._seen:
            self._last = now
        self._seen = keys
        over = now - self._last >= QUIET or now - self._first >= LONGEST
        return bool(keys) and over and not (self._sent and now - self._sent[0] < 60)

    def note_sent(self, now: float) -> None:
        self._seen = set()
        self._sent.append(now)


class Bursts:
    """Gathers each group of sorts apart, so that no flood of other mail delays a question."""

    def __init__(self) -> None:
        self._lanes = (
            _Lane(("approval",)),
            _Lane(("question", "task")),
            _Lane(("mail",)),
            _Lane(("held", "dead", "notice"), TROUBLES_A_MINUTE),
        )

    def due(self, untold: Sequence[Item], now: float) -> list[Item]:
        """Return the items to send now, the most pressing first. Call it after each check."""
        found = []
        for lane in self._lanes:
            items = [item for item in untold if item.sort in lane.sorts]
            if lane.is_due({item.key for item in items}, now):
                found += items
        return found

    def note_sent(self, items: Sequence[Item], now: float) -> None:
        """Record that these items have been sent."""
        for lane in self._lanes:
            if any(item.sort in lane.sorts for item in items):
                lane.note_sent(now)
