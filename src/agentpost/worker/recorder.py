"""Carries what turns say and do to the post office, in the background, so no turn waits for it."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable

from agentpost.errors import Error
from agentpost.extensions.tails import model, writing
from agentpost.extensions.tails.model import Entry, EventType
from agentpost.office.desk.protocol import Desk
from agentpost.value import replace

_GATHERING = 0.03
"""Seconds for which events are gathered into one write. It is over before anyone would notice."""
_CHARACTERS_A_SECOND = 200_000
"""A program that prints more than this must not keep the post office's other writers waiting."""
_LONGEST_FLUSH = 3.0


class Recorder:
    """The events of one worker's turns. Those that cannot be stored are lost, and work goes on.

    `on_error` is told why, since a store says only once that it has been replaced.
    """

    def __init__(self, desk: Desk, on_error: Callable[[Error], object]) -> None:
        self._desk, self._on_error = desk, on_error
        self._lock = threading.Lock()
        self._pending: dict[str, _Pending] = {}
        self._writer: threading.Thread | None = None

    def add(self, claim: str, type: EventType, text: str = "", label: str = "") -> None:
        """Notes an event of the turn on `claim`. It never waits, and is safe from any thread."""
        if type in model.STREAMED:
            # A little more than a tail, so that what is dropped is marked as skipped.
            text, step = text[-2 * model.TAIL :], model.LONGEST_TEXT
            pieces = [text[start : start + step] for start in range(0, len(text), step)]
        else:
            pieces = [_shortened(text, model.LONGEST_TEXT)]
        if not pieces:
            return
        label = _storable(_shortened(label, model.LONGEST_LABEL))
        with self._lock:
            pending = self._pending.setdefault(claim, _Pending())
            for piece in pieces:
                pending.add(Entry(claim=claim, type=type, label=label, text=_storable(piece)))
            if self._writer is None:
                self._writer = threading.Thread(target=self._write, name="recorder", daemon=True)
                self._writer.start()

    def flush(self) -> None:
        """Waits until all that was added is stored, but not for a server that has gone."""
        if writer := self._writer:
            writer.join(_LONGEST_FLUSH)

    def _write(self) -> None:
        pause = _GATHERING
        while True:
            time.sleep(pause)
            with self._lock:
                turns, self._pending = self._pending, {}
                if not turns:
                    self._writer = None
                    return
            entries = tuple(entry for turn in turns.values() for entry in turn.entries())
            try:
                for start in range(0, len(entries), writing.MOST_ENTRIES):
                    batch = entries[start : start + writing.MOST_ENTRIES]
                    self._desk.call(writing.record_turn_events, batch)
            except Error as error:
                self._on_error(error)
            largest = max(turn.size for turn in turns.values())
            pause = max(_GATHERING, largest / _CHARACTERS_A_SECOND)


class _Pending:
    """One turn's events that are not stored yet. It holds no more than the store would keep."""

    def __init__(self) -> None:
        self.size = 0
        self._first: dict[EventType, Entry] = {}  # Its start, and the mark of what was dropped.
        self._rest = deque[Entry]()

    def add(self, entry: Entry) -> None:
        if entry.type == "start":
            self._first["start"] = entry
            return
        last = self._rest[-1] if self._rest else None
        continues = last is not None and last.type == entry.type and entry.type in model.STREAMED
        if last and continues and len(last.text) + len(entry.text) <= model.LONGEST_TEXT:
            self.size -= self._rest.pop().size
            entry = replace(last, text=last.text + entry.text)
        self._rest.append(entry)
        self.size += entry.size
        while self.size >= model.TAIL:
            self.size -= self._rest.popleft().size
            self._first["skipped"] = Entry(claim=entry.claim, type="skipped")

    def entries(self) -> list[Entry]:
        return [*self._first.values(), *self._rest]


def _shortened(text: str, longest: int) -> str:
    """Both ends are kept, since a failure says how it ended first, and why last."""
    if len(text) <= longest:
        return text
    half = (longest - 1) // 2
    return f"{text[:half]}…{text[-half:]}"


def _storable(text: str) -> str:
    return text.replace("\0", "\ufffd").encode(errors="replace").decode()
