"""What passes between the courier's two sides: the folder and the post office."""

from __future__ import annotations

import os
from datetime import datetime
from typing import Any, Literal, NamedTuple

from agentpost.office.values.model import Message
from agentpost.value import Value

Format = Literal["letters", "roles"]

Intent = Literal["query", "delegate", "notify", "reply", "unknown"]
"""What the type of a letter or record says that it is."""

Progress = Literal["unread", "read", "handled"]
"""How far its reader in the folder has got with it."""

Step = Literal["writing", "unread", "read", "closing", "to_mark", "settled", "history", "skipped"]
"""Where the courier stands with it.

To a reader in the folder: `writing`, `unread`, `read`, then `closing` if an answer may yet follow.
To anyone else: `to_mark` until the folder shows it as taken. Both end `settled`. What was imported
is `history`, or `skipped` if it was unread, and `--deliver-unread` could still deliver it.
"""

FOLLOWED: tuple[Step, ...] = ("unread", "read")

OUTGOING = "(outgoing mail)"
"""How the place of a problem begins if the mail is not in the folder yet."""


class LinkRow(NamedTuple):
    """A row of `links`."""

    id: int
    path: str
    format: Format
    machine: str
    linked: int
    history_until: int | None
    deliver: int
    notes: str


class SyncedFile(NamedTuple):
    """A row of `folder_mail`. For role files, `box` is the role and `name` the record's id."""

    link: int
    box: str
    name: str
    digest: str
    step: Step
    message: int
    sender: str
    agent: str
    since: int


class Found(Value):
    """Mail in a folder that has not been synced, or not with this content.

    `place` is where a person finds it; `identity` is the same whenever it is the same mail.
    """

    box: str
    name: str
    place: str
    digest: str
    identity: str
    sender: str
    recipient: str
    intent: Intent
    subject: str
    body: str
    data: dict[str, Any] | None = None
    written_at: float
    dated: datetime | None
    progress: Progress


class Outgoing(Value):
    """A message for an agent that reads in the folder."""

    message: Message
    recipient: str


class Slot(Value):
    """The place that is chosen for outgoing mail before it is written, and what it will hold."""

    box: str
    name: str
    digest: str


class Problem(Value):
    """Why something at `place` in a folder cannot be carried. Its `sender`, if known, is told."""

    place: str
    cause: str
    sender: str = ""

    def within(self, folder: str) -> str:
        """The whole path, and the cause."""
        path = os.path.normpath(os.path.join(folder, self.place))
        if self.place.startswith(OUTGOING):
            return f"{self.place}: {self.cause}"
        return self.cause if path in self.cause else f"{path}: {self.cause}"


class Carried(Value):
    """What the courier did for one folder. `problems` are those that had not been reported yet."""

    path: str
    posted: int = 0
    recorded: int = 0
    imported: int = 0
    left_unread: int = 0
    written: int = 0
    problems: tuple[Problem, ...] = ()


class Link(Value):
    """A linked folder, who reads in it, and what cannot be carried at present."""

    path: str
    format: Format
    machine: str
    is_copy: bool
    readers: tuple[str, ...]
    problems: tuple[Problem, ...]
