"""What is kept of a turn, and how much of it."""

from __future__ import annotations

from datetime import datetime
from typing import Literal

from agentpost.office.values.model import Outcome
from agentpost.value import Value

EventType = Literal["start", "text", "stderr", "tool", "denied", "skipped", "end"]
STREAMED: tuple[EventType, ...] = ("text", "stderr")
"""These come in pieces, each of which may end anywhere in a line."""

TAIL = 32_000
"""The characters that are kept of a turn."""
TURNS = 10
"""The turns that are kept of each copy of a message."""
LONGEST_TEXT = 4000
LONGEST_LABEL = 200
_OVERHEAD = 40


class Entry(Value):
    """An event as the one who runs the turn reports it."""

    claim: str
    type: EventType
    label: str = ""
    text: str = ""

    @property
    def size(self) -> int:
        """How much of a tail it takes up."""
        return _OVERHEAD + len(self.label) + len(self.text)


class TurnEvent(Value):
    """One thing that `agent` has said or done in its turn on `message`, under one `claim`.

    A turn begins with `start`, whose `label` is the sender and whose `text` says what the mail is
    about. `text` is a piece of what a model says or a program prints, and `stderr` a piece of a
    program's standard error. `tool` is a call of the tool in `label`, and `denied` one that was
    refused. `skipped` stands for output that came too fast to be kept. The `label` of `end` says
    how the turn ended, such as `replied` or `failed`, and its `text` why.
    """

    id: str
    at: datetime
    agent: str
    message: str
    claim: str
    type: EventType
    label: str
    text: str


class TurnEvents(Outcome):
    """A page of turns' events, oldest first. To get those that follow, pass `cursor` as `after`."""

    events: tuple[TurnEvent, ...]
    cursor: str

    @property
    def ready(self) -> bool:
        """Whether there are any."""
        return bool(self.events)
