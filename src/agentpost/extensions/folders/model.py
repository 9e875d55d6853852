"""The values that pass between a linked folder and the post office."""

from __future__ import annotations

import os
from typing import Any, Literal, NamedTuple

from agentpost.office.values.model import Message
from agentpost.value import Value

Format = Literal["letters", "roles"]

Intent = Literal["query", "delegate", "notify", "reply", "other", "unknown"]
"""What the type of a letter or record says that it is. With no type it is `unknown`."""

ReadState = Literal["unread", "read", "handled", "gone", "lost"]
"""How far its reader in the folder has got with it.

It is `gone` if it has just vanished, and `lost` if its whole box or role file has.
"""

Step = Literal[
    "writing",
    "unread",
    "read",
    "missing",
    "lost",
    "closing",
    "put_away",
    "to_mark",
    "telling",
    "returned",
    "settled",
    "history",
    "skipped",
]
"""Where the courier stands with it.

To a reader in the folder: `writing`, `unread`, `read`, `closing` while an answer may yet follow,
and `put_away` if none came. It is `missing` or `lost` if it vanished unread, alone or with its box.
To anyone else: `to_mark` until the folder shows it as taken. With nothing more to come it is
`settled`. What had been read when it was imported is `history`.

A letter that says that another was cancelled is `telling` until it is written. Unread mail is
`returned` to its reader's inbox while the folder is not linked. It is `skipped` if it is unread in
the folder and in no inbox, which is how formats 1 and 2 imported it.
"""

FOLLOWED: tuple[Step, ...] = ("unread", "read")
ABSENT: tuple[Step, ...] = ("missing", "lost")
OPEN: tuple[Step, ...] = (*FOLLOWED, *ABSENT, "closing")

REPLACING_TIME = 2000
"""The milliseconds for which a file may be missing only because it is being replaced."""

LATE_ANSWER_TIME = 600_000
"""The milliseconds in which an answer may still follow a request that was archived first."""

MAY_ANSWER = "may_answer"
"""The key in a letter's data that lists the requests which it may answer."""

OUTGOING = "(outgoing mail)"
"""The prefix of a problem's place, if the mail is not in the folder yet."""

SKIPPED = "(history)"
"""The place under which imported mail is reported that is unread but in no inbox."""


class LinkRow(NamedTuple):
    """A row of `links`."""

    id: int
    path: str
    format: Format
    machine: str
    linked: int
    history_until: int | None
    notes: str


class SyncedFile(NamedTuple):
    """A row of `folder_mail`. For role files, `box` is the role and `name` the record's id.

    It is `ours` if the courier wrote it. `modified` is the file's time and `dated` the time that it
    states, in milliseconds, or 0. `topic` stands for its subject. `message` was made of its first
    version, and `correction` of its latest. A row with no digest says only that a renamed file has
    had the name, which the folder may still list as read.

    A question or task is `owed` from when it is in the folder until a reply follows it, however it
    has ended meanwhile. `label` stands for the id that its writer gave it, and `thread_label` for
    the thread or letter that it names.
    """

    link: int
    box: str
    name: str
    digest: str
    step: Step
    message: int
    sender: str
    agent: str
    since: int
    ours: int = 0
    modified: int = 0
    dated: int = 0
    topic: str = ""
    correction: int | None = None
    owed: int = 0
    label: str = ""
    thread_label: str = ""

    def step_after(self, progress: ReadState) -> Step:
        """Return its step once the folder shows this state."""
        if progress == "unread" or progress == "read":
            return progress
        if progress == "lost":
            return "lost" if self.step in ("unread", "missing") else self.step
        if progress == "gone" and self.step == "lost":  # Its box is back without it.
            return "writing" if self.ours else "lost"
        if progress == "gone" and self.step in ("unread", "missing"):
            return "missing"
        return "put_away" if self.step == "put_away" else "closing"


class Found(Value):
    """Mail in a folder that has not been synced, or not in this place with this content."""

    box: str
    name: str
    place: str
    """Its path within the folder, for messages to people."""
    digest: str
    former_digest: str
    """The digest that format 1 stored, which depends on how a letter is parsed."""
    identity: str
    """A hash that is the same for each copy of this version, through whichever link it came."""
    sender: str
    recipient: str
    intent: Intent
    subject: str
    body: str
    said: str = ""
    """The body without its fields and its signature, where it has those."""
    data: dict[str, Any] | None = None
    text: str
    """Its name on the first line, and then all its text. It is searched for quoted ids."""
    mentions: tuple[str, ...] = ()
    """Other places than its subject in which it may repeat that of a request."""
    own_id: str = ""
    thread: str = ""
    in_reply_to: str = ""
    """These three are the id that its writer gave it, and the thread and letter that it names."""
    written_at: float
    dated: int
    changed: int
    """The latest time at which it can have been written, by a clock that its writer cannot set."""
    progress: ReadState
    odd_status: str = ""
    """A record's status, if that does not tell whether it has been read."""
    renamed_from: str = ""
    copy_of: str = ""
    conflicts: bool = False
    """Whether it is a version of `copy_of` even if it says something else."""
    reuses_name: bool = False
    """Whether the letter that had its name before is in the archive."""

    @property
    def modified(self) -> int:
        """`written_at` as it is stored."""
        return milliseconds(self.written_at)


def milliseconds(seconds: float) -> int:
    """Convert a file's time to the stored form. One that is far out of range becomes 0."""
    return int(seconds * 1000) if 0 < seconds < 2**40 else 0


def may_answer(mail: Message) -> list[str]:
    """Return the requests that a letter may answer, the likeliest first."""
    listed = mail.data.get(MAY_ANSWER) if mail.origin == "folder" else None
    return list(map(str, listed)) if isinstance(listed, list) else []


class Outgoing(Value):
    """A message for an agent that reads in the folder."""

    message: Message
    recipient: str
    request: Message | None = None
    """What it answers, if that came from a folder."""
    results: tuple[Message, ...] = ()
    """The results of the requests that it was sent `after`."""
    is_cancellation: bool = False
    """Whether `message` only says that the message with its id no longer holds."""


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
        """Return a line with the problem's full path and its cause."""
        path = os.path.normpath(os.path.join(folder, self.place))
        if self.place == SKIPPED:
            return f"{folder}: {self.cause}"
        if self.place.startswith(OUTGOING):
            return f"{self.place}: {self.cause}"
        return self.cause if path in self.cause else f"{path}: {self.cause}"


class Carried(Value):
    """What the courier did for one folder. `problems` are those that had not been reported yet."""

    path: str
    posted: int = 0
    recorded: int = 0
    imported: int = 0
    written: int = 0
    withdrawn: int = 0
    problems: tuple[Problem, ...] = ()
    away: bool = False


class Link(Value):
    """A linked folder, who reads in it, and what cannot be carried at present."""

    path: str
    format: Format
    machine: str
    is_copy: bool
    readers: tuple[str, ...]
    problems: tuple[Problem, ...]
