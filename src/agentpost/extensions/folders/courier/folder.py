"""The interfaces between the courier and a folder of either format."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Protocol

from agentpost.extensions.folders.model import Found, Outgoing, ReadState, Slot, Step, SyncedFile
from agentpost.extensions.folders.notes import Notes
from agentpost.value import Value


class SyncState(Protocol):
    """Tells a folder which of its files have been synced."""

    def names(self, box: str, *, in_place: bool = False) -> Collection[str]:
        """Lists a box's synced files. With `in_place`, those that were archived are left out."""

    def like(self, found: Sequence[Found]) -> list[list[SyncedFile]]:
        """Returns, for each file found, the synced files that it may be under another name."""

    def files(self, box: str, names: Sequence[str]) -> dict[str, SyncedFile]:
        """Returns the synced files among these names."""

    def at(self, *steps: Step) -> Sequence[SyncedFile]:
        """Returns the synced files that are at one of the steps."""

    def followed(self, box: str) -> Sequence[SyncedFile]:
        """Returns the files of one box that are unread or read, and not yet archived."""

    def has_read_one(self, left: int) -> None:
        """Notes that a file has been read, and how many are left, for the progress bar."""


class Scope(Value):
    """What a scan covers: the `changed` paths, or `everything`, and perhaps known `problems`."""

    changed: frozenset[str] = frozenset()
    everything: bool = False
    problems: bool = False


class Scan(Value):
    """What a scan showed. If `again` is not None, more may be found in that many seconds."""

    found: list[Found]
    progress: list[tuple[SyncedFile, ReadState]]
    again: float | None = None


class Folder(Protocol):
    """A linked folder. What goes wrong with one file is noted as a problem, and stops no other."""

    path: str

    def agents(self) -> list[str]:
        """Lists every agent that the folder names."""

    def own_agents(self, notes: Notes) -> list[str]:
        """Lists the agents that have a box to write in or a role file, and so are not typos."""

    def watched(self) -> list[str]:
        """Lists the folders in which a change may call for a sync."""

    def concerns(self, path: str) -> bool:
        """Whether a change at this path may call for a sync. That of a lock or a draft does not."""

    def scan(self, state: SyncState, notes: Notes, scope: Scope) -> Scan:
        """Finds new mail, and what readers have done with the mail that is followed."""

    def progress(
        self, files: Sequence[SyncedFile], notes: Notes
    ) -> list[tuple[SyncedFile, ReadState]]:
        """Returns how far its reader has got with each of these files."""

    def mark_taken(self, files: Sequence[SyncedFile], notes: Notes) -> list[SyncedFile]:
        """Shows mail as taken, in the folder's own way. Returns that for which it succeeded."""

    def withdraw(self, files: Sequence[SyncedFile], notes: Notes) -> list[SyncedFile]:
        """Removes those of our files that are unread. Returns those that no reader will find."""

    def prepare(self) -> None:
        """Loads the parsers, so that the first mail does not wait for them."""

    def has_box(self, mail: Outgoing) -> bool:
        """Whether the box or role file for this mail is there."""

    def complete(self) -> None:
        """Creates any subfolder that the agents need and their own instructions fail to make."""

    def choose(self, mail: Outgoing, notes: Notes) -> Slot:
        """Chooses where to write the mail, and creates any boxes or role files that it needs."""

    def write(
        self, mail: Sequence[tuple[SyncedFile, Outgoing]], notes: Notes
    ) -> list[tuple[SyncedFile, str | None]]:
        """Writes each file unless it is there already, and returns those that did not fail.

        Each comes with its file's time filled in, and with the digest of what is there. The digest
        is None if other mail has taken the slot.
        """
