"""Watching one agent's boxes, with no post office."""

from __future__ import annotations

import os
import time
from collections.abc import Generator
from contextlib import closing, suppress

from agentpost.extensions.folders.files.boxes import Box
from agentpost.extensions.folders.files.file_watcher import RESCAN_EVERY, FileWatcher, Listing
from agentpost.extensions.folders.files.mailbox import Mailbox, Route
from agentpost.extensions.folders.files.new_files import FinishedFile, NewFiles
from agentpost.extensions.folders.files.portable import Missing


def watch(mailbox: Mailbox, agent: str) -> Generator[tuple[Route, FinishedFile]]:
    """Yields each unread letter once it is finished, and again if it changes. It never ends."""
    boxes: dict[str, _Watched] = {}
    changed: set[str] = set()
    with closing(FileWatcher()) as watcher:
        while True:
            routes = mailbox.routes_to(agent)
            watcher.watch([mailbox.path, *(route.box.path for route in routes)])
            pauses = [RESCAN_EVERY]
            for route in routes:
                watched = boxes.setdefault(route.box.name, _Watched(mailbox, route.box))
                yield from ((route, finished) for finished in watched.news(changed))
                if watched.new_files.next_look is not None:
                    pauses.append(watched.new_files.next_look)
            changed = watcher.wait(min(pauses))


class _Watched:
    def __init__(self, mailbox: Mailbox, box: Box) -> None:
        self._mailbox, self._box = mailbox, box
        self.new_files = NewFiles(box.path, box.name)
        self._listing = Listing(box.path)
        self._list_at = 0.0
        self._listed: set[str] = set()
        self._given: dict[str, str] = {}

    def news(self, changed: set[str]) -> list[FinishedFile]:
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
                self.new_files.expect(name)
        fresh = [a for a in self.new_files.take_finished() if self._given.get(a.name) != a.stamp]
        self._given.update((finished.name, finished.stamp) for finished in fresh)
        return fresh
