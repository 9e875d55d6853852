"""A worker's work on one message, as its handler sees it."""

from __future__ import annotations

import threading

from agentpost.extensions.tails.model import EventType
from agentpost.worker.recorder import Recorder


class Job:
    """Tells the handler when to stop, and takes what it has to show to `watch`."""

    def __init__(self, claim: str, recorder: Recorder) -> None:
        self._claim, self._recorder = claim, recorder
        #: Once this is set, the handler should return soon.
        self.stop = threading.Event()
        #: Set before `stop` if a person waits for the work to end. Its mail is given back.
        self.interrupted = threading.Event()

    def interrupt(self) -> None:
        """Has the work end at once, at no cost to its mail."""
        self.interrupted.set()
        self.stop.set()

    def record(self, type: EventType, text: str = "", label: str = "") -> None:
        """Adds an event to the turn's tail. It never waits, and is safe from any thread."""
        self._recorder.add(self._claim, type, text, label)
