"""A folder of role files, as the courier reads and writes it."""

from __future__ import annotations

import heapq
import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from agentpost.errors import Error
from agentpost.extensions.folders.courier import role_records
from agentpost.extensions.folders.courier.folder import Scan, Scope, SyncState
from agentpost.extensions.folders.files.file_watcher import Listing
from agentpost.extensions.folders.files.portable import disk, explained, role_file, roles
from agentpost.extensions.folders.model import (
    OPEN,
    Found,
    Outgoing,
    ReadState,
    Slot,
    SyncedFile,
    milliseconds,
)
from agentpost.extensions.folders.notes import Notes
from agentpost.office.values.names import POSTMASTER

# Another role's mail should not wait long for one file's lock; the next sync tries again.
_LOCK_TIMEOUT = 1.0


class RoleFolder:
    """A `Folder` of role files. Its boxes are the roles, and its names are the ids of records."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._others: dict[str, Listing] = {}
        self._mail: set[str] = set()

    def _paths(self) -> dict[str, str]:
        """Returns the role files by role, without any other JSON that lies beside them."""
        with explained(self.path):
            paths = roles.files_in(self.path)
        for role, path in paths.items():
            if role not in self._mail and self._others.setdefault(role, Listing(path)).changed():
                is_mail = role in roles.STANDARD_ROLES or _is_mail(path)
                if is_mail:
                    self._mail.add(role)
        return {role: path for role, path in paths.items() if role in self._mail}

    def agents(self) -> list[str]:
        found = set(paths := self._paths())
        for path in paths.values():
            with suppress(OSError, disk.Unreadable):
                found.update(
                    role_records.sender_of(r) for r in disk.load(path, role_file)[0].records
                )
        return sorted(found - {"", POSTMASTER})

    def own_agents(self, notes: Notes) -> list[str]:
        self._mail.update(map(str.lower, notes.agents))
        return sorted(self._paths().keys() - {POSTMASTER})

    def watched(self) -> list[str]:
        return [self.path]

    def concerns(self, path: str) -> bool:
        return path.endswith(".json")

    def scan(self, state: SyncState, notes: Notes, scope: Scope) -> Scan:
        streams: list[list[Found]] = []
        progress: list[tuple[SyncedFile, ReadState]] = []
        paths = self._paths()
        for place in [
            p for p in notes.problems if p.endswith(".json") and p[:-5].lower() not in paths
        ]:
            notes.solved(place)
        for role, path in paths.items():
            place = os.path.basename(path)
            listing = Listing(path, notes.seen.get(place, ""))
            refused = [each for each in notes.problems if each.startswith(f"{place}#")]
            retry = scope.problems and (refused or place in notes.problems)
            if not (listing.changed() or retry):
                continue
            blank = _is_blank(path)
            records = self._read(role, notes)
            if records is None:
                continue
            # A script that was killed while writing has left it blank. The next scan fixes that.
            notes.seen[place] = "" if blank else listing.seen
            role_records.learn(notes, role, records)
            progress += [
                (file, "lost" if blank else role_records.progress_of(records.get(file.name)))
                for file in state.at(*OPEN)
                if file.box == role
            ]
            new = self._new(role, path, records, state)
            for solved in set(refused) - {each.place for each in new}:
                notes.solved(solved)
            streams.append(new)
        if scope.everything:
            progress += [(file, "lost") for file in state.at("unread") if file.box not in paths]
        found = heapq.merge(*streams, key=lambda each: each.written_at)
        return Scan(found=list(found), progress=progress)

    def _new(
        self, role: str, path: str, records: dict[str, roles.Record], state: SyncState
    ) -> list[Found]:
        known = set(state.names(role))
        # What is not done may have been rewritten under the same id, or made unread again.
        pending = [
            n
            for n, each in records.items()
            if n in known and role_records.progress_of(each) != "handled"
        ]
        files = state.files(role, pending) if pending else {}
        status = disk.look(path)
        changed = milliseconds(status.st_ctime if status else time.time())
        return [
            role_records.found(role, f"{os.path.basename(path)}#{name}", name, record, changed)
            for name, record in records.items()
            if name not in known
            or (
                (file := files.get(name))
                and (file.step == "put_away" or file.digest != role_records.digest_of(record))
            )
        ]

    def _path(self, role: str) -> str:
        with explained(self.path):
            return roles.files_in(self.path).get(role) or os.path.join(self.path, f"{role}.json")

    def _read(self, role: str, notes: Notes) -> dict[str, roles.Record] | None:
        records: dict[str, roles.Record] = {}
        readable = self._update(
            role, notes, lambda content: records.update(role_records.named(content))
        )
        return records if readable else None

    def _update(self, role: str, notes: Notes, change: Callable[[roles.RoleFile], None]) -> bool:
        """Reads or changes a role file under its locks, since other scripts empty it to write."""
        path = self._path(role)
        try:
            with explained(path):
                roles.update(path, change, _LOCK_TIMEOUT, role_file)
        except Error as error:
            if error.code != "file_busy":
                notes.problem(os.path.basename(path), str(error))
            return False
        notes.solved(os.path.basename(path))
        return True

    def progress(
        self, files: Sequence[SyncedFile], notes: Notes
    ) -> list[tuple[SyncedFile, ReadState]]:
        lost = {file.box for file in files if _is_blank(self._path(file.box))}
        by_role = {role: self._read(role, notes) for role in {file.box for file in files} - lost}
        found: list[tuple[SyncedFile, ReadState]] = [(f, "lost") for f in files if f.box in lost]
        return found + [
            (file, role_records.progress_of(records.get(file.name)))
            for file in files
            if (records := by_role.get(file.box)) is not None
        ]

    def prepare(self) -> None:
        """Does nothing, since records need no parser but JSON."""

    def has_box(self, mail: Outgoing) -> bool:
        return not _is_blank(self._path(mail.recipient.lower()))

    def complete(self) -> None:
        """Does nothing, since role files are made as they are needed."""

    def mark_taken(self, files: Sequence[SyncedFile], notes: Notes) -> list[SyncedFile]:
        def mark(role: str, content: roles.RoleFile) -> None:
            records = role_records.named(content)
            for file in files:
                record = records.get(file.name) if file.box == role else None
                if (
                    record
                    and role_records.progress_of(record) == "unread"
                    and role_records.digest_of(record) == file.digest
                ):
                    content.change(record, status=roles.DONE, processing_since=roles.now())

        boxes = {file.box for file in files}
        marked = {role for role in boxes if self._update(role, notes, partial(mark, role))}
        return [file for file in files if file.box in marked]

    def withdraw(self, files: Sequence[SyncedFile], notes: Notes) -> list[SyncedFile]:
        withdrawn: dict[str, list[SyncedFile]] = {}

        def remove(role: str, content: roles.RoleFile) -> None:
            records, withdrawn[role] = role_records.named(content), []
            for file in (file for file in files if file.box == role):
                record = records.get(file.name)
                if record and role_records.progress_of(record) == "unread":
                    content.remove(record)
                    withdrawn[role].append(file)
                elif not record and file.step in ("writing", "lost"):
                    withdrawn[role].append(file)

        boxes = {file.box for file in files}
        changed = [role for role in boxes if self._update(role, notes, partial(remove, role))]
        return [file for role in changed for file in withdrawn[role]]

    def choose(self, mail: Outgoing, notes: Notes) -> Slot:
        # The script lets an agent write only to a role whose file exists.
        sender = mail.message.sender.lower()
        if sender != POSTMASTER and not os.path.lexists(self._path(sender)):
            self._update(sender, notes, lambda content: None)
        record = role_records.record_for(mail, notes)
        return Slot(box=record["to"], name=record["id"], digest=role_records.digest_of(record))

    def write(
        self, mail: Sequence[tuple[SyncedFile, Outgoing]], notes: Notes
    ) -> list[tuple[SyncedFile, str | None]]:
        def add(role: str, content: roles.RoleFile) -> None:
            present = role_records.named(content)
            for file, outgoing in mail:
                if file.box == role and file.name not in present:
                    content.append(role_records.record_for(outgoing, notes))

        boxes = {file.box for file, _ in mail}
        written = {role for role in boxes if self._update(role, notes, partial(add, role))}
        statuses = {role: disk.look(self._path(role)) for role in written}
        times = {role: milliseconds(s.st_mtime) if s else 0 for role, s in statuses.items()}
        return [
            (file._replace(modified=file.modified or times[file.box]), file.digest)
            for file, _ in mail
            if file.box in written
        ]


def _is_mail(path: str) -> bool:
    try:
        content, _ = disk.load(path, role_file)
    except OSError:
        return False
    except disk.Unreadable:  # A broken array is taken for mail, so that it is reported.
        with suppress(OSError, disk.Unreadable):
            return disk.load(path, lambda raw: raw.lstrip().startswith(b"["))[0]
        return False
    return not content.records or any(
        {"from", "content"} <= each.keys() for each in content.records
    )


def _is_blank(path: str) -> bool:
    """Whether the file is missing, or has no bytes."""
    with suppress(OSError):
        return not os.lstat(path).st_size
    return True
