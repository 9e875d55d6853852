"""Watching one agent's boxes, with no post office."""

from __future__ import annotations

import os
import time
from collections.abc import Generator
from contextlib import closing, suppress

from agentpost.courier.arrivals import Arrival, Arrivals
from agentpost.courier.file_watcher import RESCAN_EVERY, Listing, Lookout
from agentpost.formats.boxes import Box
from agentpost.formats.mailbox import Mailbox, Route
from agentpost.formats.portable import Missing


def watch(mailbox: Mailbox, agent: str) -> Generator[tuple[Route, Arrival]]:
    """Each unread letter once it is finished, and again if it is changed later. It never ends."""
    boxes: dict[str, _Watched] = {}
    changed: set[str] = set()
    with closing(Lookout()) as lookout:
        while True:
            routes = mailbox.routes_to(agent)
            lookout.watch([mailbox.path, *(route.box.path for route in routes)])
            pauses = [RESCAN_EVERY]
            for route in routes:
                watched = boxes.setdefault(route.box.name, _Watched(mailbox, route.box))
                yield from ((route, arrival) for arrival in watched.news(changed))
                pauses += [] if (pause := watched.arrivals.next_look) is None else [pause]
            changed = lookout.wait(min(pauses))


class _Watched:
    def __init__(self, mailbox: Mailbox, box: Box) -> None:
        self._mailbox, self._box = mailbox, box
        self.arrivals = Arrivals(box.path)
        self._listing = Listing(box.path)
        self._list_at = 0.0
        self._listed: set[str] = set()
        self._given: dict[str, str] = {}

    def news(self, changed: set[str]) -> list[Arrival]:
        names = {name for at, name in map(os.path.split, changed) if at == self._box.path}
        if time.monotonic() >= self._list_at and self._listing.changed():
            self._list_at = time.monotonic() + RESCAN_EVERY
            with suppress(Missing):
                listed, self._listed = self._listed, set(self._box.names())
                names |= self._listed - listed
                self._given = {n: stamp for n, stamp in self._given.items() if n in self._listed}
        read = self._mailbox.read_names(self._box) if names else frozenset()
        for name in names:
            if name not in read or name in self._given:
                self.arrivals.expect(name)
        fresh = [a for a in self.arrivals.settled() if self._given.get(a.name) != a.stamp]
        self._given.update((arrival.name, arrival.stamp) for arrival in fresh)
        return fresh
