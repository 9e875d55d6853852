"""The steps of which a sync is made, each of which can be repeated."""

from __future__ import annotations

import os
import time
from collections import Counter
from collections.abc import Sequence

from agentpost.errors import Error
from agentpost.extensions.folders import ownership, wording
from agentpost.extensions.folders.courier.folder import Folder, Scan, Scope
from agentpost.extensions.folders.files.boxes import make_folder, plain_name
from agentpost.extensions.folders.files.new_files import QUIET
from agentpost.extensions.folders.files.portable import disk, explained
from agentpost.extensions.folders.model import (
    OUTGOING,
    Carried,
    Found,
    LinkRow,
    Outgoing,
    Slot,
    Step,
    SyncedFile,
)
from agentpost.extensions.folders.notes import Notes
from agentpost.extensions.folders.operations import links, recalling, synced_files
from agentpost.office.desk.protocol import Desk
from agentpost.office.mail import status
from agentpost.store.sql import Progress
from agentpost.value import replace

SOON = QUIET + 0.01
"""A letter that may be finished within so many seconds is waited for."""

_BATCH = 500


class Away(Exception):
    """The folder is missing, or went missing during a sync, so its contents cannot be trusted."""


class SyncSteps:
    """The steps of a sync. It is also the `SyncState` that the folder consults."""

    def __init__(self, desk: Desk, link: LinkRow, folder: Folder, on_progress: Progress) -> None:
        self._desk, self._link, self._folder = desk, link, folder
        self._on_progress = on_progress
        self._read = self._stored = self._left = 0
        self._notes = Notes(link.notes)
        self._notes.solved(".")
        self._notes.marked = True
        self._counts: Counter[str] = Counter()
        self._stuck: dict[str, str] = {}

    def names(self, box: str, *, in_place: bool = False) -> list[str]:
        return self._desk.call(synced_files.synced_names, self._link.id, box, in_place)

    def like(self, found: Sequence[Found]) -> list[list[SyncedFile]]:
        return self._desk.call(synced_files.files_like, self._link.id, found)

    def files(self, box: str, names: Sequence[str]) -> dict[str, SyncedFile]:
        found = self._desk.call(synced_files.files_named, self._link.id, box, names)
        return {file.name: file for file in found}

    def at(self, *steps: Step) -> list[SyncedFile]:
        return self._desk.call(synced_files.files_at, self._link.id, steps)

    def followed(self, box: str) -> list[SyncedFile]:
        return self._desk.call(synced_files.followed_in_box, self._link.id, box)

    def has_read_one(self, left: int) -> None:
        self._read, self._left = self._read + 1, left
        self._show_progress()

    def _show_progress(self) -> None:
        """Updates the progress bar.

        Reading the mail counts for one half, and storing it for the other.
        """
        self._on_progress((self._read + self._stored) // 2, self._read + self._left)

    def take_in(self, scope: Scope, wait: bool) -> float | None:
        """Stores what is new in the folder. Returns in how many seconds there may be more."""
        notes = self._notes
        if new := [name for name in self._folder.own_agents(notes) if name not in notes.agents]:
            self._desk.call(links.add_agents, self._link.path, new)
            notes.agents += new
        pauses = 3 if wait else 0
        while True:
            scan = self._folder.scan(self, notes, scope)
            self._store(scan)
            again, scope = scan.again, Scope()
            if again is None or again > SOON or (again and not pauses):
                return again
            if again:
                pauses -= 1
            time.sleep(again)

    def _store(self, scan: Scan) -> None:
        self._check_marker()
        if moved := [(f, now) for f, now in scan.progress if f.step_after(now) != f.step]:
            self._desk.call(synced_files.follow, moved)
        start, self._read = 0, max(self._read, self._stored + len(scan.found))
        while batch := scan.found[start : start + _BATCH]:
            from agentpost.extensions.folders.operations import intake  # Most syncs find nothing.

            results = self._desk.call(intake.take_in, self._link, batch)
            start, self._stored = start + len(results), self._stored + len(results)
            self._show_progress()
            for found, result in zip(batch, results, strict=False):
                if isinstance(result, Error):
                    sender = found.sender if found.progress == "unread" else ""
                    self._notes.problem(found.place, str(result), sender)
                else:
                    self._notes.solved(found.place)
                    self._counts[result] += 1

    def _check_marker(self) -> None:
        if not os.path.exists(ownership.marker(self._link)):
            raise Away

    def mark_taken(self, posted: list[SyncedFile]) -> None:
        """Shows in the folder that this mail has been posted."""
        if marked := self._folder.mark_taken(posted, self._notes):
            self._check_marker()
            self._desk.call(synced_files.confirm_marked, marked)

    def close_handled(self, *, arriving: bool) -> None:
        """Finishes what readers have put away."""
        if over := self._desk.call(synced_files.files_to_close, self._link.id, arriving):
            self._desk.call(synced_files.close, over)

    def recall(self) -> None:
        """Withdraws mail that was called off, or tells its reader if it is too late for that."""
        if not (found := self._desk.call(recalling.files_to_recall, self._link.id)):
            return
        ours = [file for file, notice in found if notice and file.ours]
        withdrawn = set(self._folder.withdraw(ours, self._notes))
        to_tell = {
            (file.message, file.agent): notice
            for file, notice in found
            if notice and file not in withdrawn
        }
        notices = self._choose(list(to_tell.values()))
        retried = [file for file, notice in found if notice is None]
        self._check_marker()
        self._desk.call(recalling.confirm_recalled, self._link.id, [*withdrawn], notices, retried)
        self._counts["withdrawn"] += len(withdrawn)
        self.write_reserved()

    def write_due(self) -> None:
        """Writes the mail that is due for those who read in the folder."""
        while due := self._desk.call(synced_files.mail_to_write, self._link):
            pairs = {(mail.message.sender, mail.recipient): mail for mail in due}
            if not all(map(self._folder.has_box, pairs.values())):
                # Once it has been made anew, its unread mail would seem to have been deleted.
                progress = self._folder.progress(self.at("unread", "missing"), self._notes)
                self._store(Scan(found=[], progress=[p for p in progress if p[1] == "lost"]))
            if not (chosen := self._choose(due)):
                break
            self._desk.call(synced_files.reserve_slots, self._link.id, chosen)
            self.write_reserved()
        self._notes.only_problems(f"{OUTGOING} from ", self._stuck)

    def _choose(self, due: list[Outgoing]) -> list[tuple[Outgoing, Slot]]:
        """Chooses a slot for each message. One that gets none is noted as a problem."""
        chosen = []
        for mail in due:
            try:
                self._write_attachments(mail)
                chosen.append((mail, self._folder.choose(mail, self._notes)))
            except Error as error:
                self._stuck[f"{mail.message.sender} to {mail.recipient}"] = str(error)
        return chosen

    def write_reserved(self) -> None:
        """Writes the mail that has a slot."""
        reserved = self._desk.call(synced_files.reserved_mail, self._link.id)
        if written := self._folder.write(reserved, self._notes):
            self._check_marker()
            self._desk.call(synced_files.confirm_written, written)
            self._counts["written"] += sum(digest is not None for _, digest in written)

    def _write_attachments(self, mail: Outgoing) -> None:
        for attachment in mail.message.attachments:
            place = wording.attachment_place(mail.message, plain_name(attachment.name))
            path = os.path.join(self._link.path, place)
            make_folder(os.path.dirname(os.path.dirname(path)))
            make_folder(os.path.dirname(path))
            content = self._desk.call(status.attachment, mail.message.id, attachment.name)
            with explained(path):
                if not os.path.lexists(path):  # Another recipient may be reading it.
                    disk.replace(path, content, None)

    def end(self) -> Carried:
        """Leaves the notes for the next sync, and reports new problems."""
        news, importing = self._notes.news(), self._link.history_until is not None
        link = self._link._replace(history_until=None, notes=self._notes.to_json())
        if link != self._link:
            # Whoever wrote a bad file long ago is not told of it now.
            told = [replace(problem, sender="") for problem in news] if importing else news
            self._desk.call(links.end_sync, link, told)
            if any(problem.sender for problem in told):
                self.write_due()
        counts = self._counts
        return Carried(
            path=link.path,
            posted=counts["posted"],
            recorded=counts["recorded"],
            imported=counts["imported"],
            written=counts["written"],
            withdrawn=counts["withdrawn"],
            problems=news,
        )
