"""A shared mailbox of letters, as the courier reads it."""

from __future__ import annotations

import heapq
import os
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress

from agentpost.courier import letter_writing
from agentpost.courier.file_watcher import Listing
from agentpost.courier.folder import Scan, Scope, SyncState
from agentpost.courier.new_files import QUIET, FinishedFile, NewFiles, stamp_of
from agentpost.errors import Error
from agentpost.extensions.folders import wording
from agentpost.extensions.folders.model import (
    FOLLOWED,
    OUTGOING,
    Found,
    Intent,
    Outgoing,
    Progress,
    Slot,
    SyncedFile,
)
from agentpost.extensions.folders.notes import Notes
from agentpost.formats import letters, read_status
from agentpost.formats.boxes import ARCHIVE, Box, is_folder, name_before_archiving
from agentpost.formats.mailbox import Mailbox, Route
from agentpost.office.values.names import POSTMASTER

_INTENTS: dict[letters.LetterType | None, Intent] = {
    "request": "query",
    "notice": "notify",
    "reply": "reply",
    None: "unknown",
}
_RECENT = 50
_MOST_WAITING = 1000
_UNCLEAR = 'Its name has several "-to-". Add the box for the way back, which settles who is who.'


class LetterFolder:
    """See `Folder`. A subfolder is a box or its archive, named by its place."""

    def __init__(self, path: str, known: Iterable[str] = ()) -> None:
        self.path = path
        self._known = set(known)
        self._mailbox = Mailbox(path, self._known)
        self._root = Listing(path)
        self._routes: dict[str, Route] = {}
        self._unclear: list[str] = []
        self._subfolders: dict[str, NewFiles] = {}
        self._status = Listing(self._mailbox.status_path)
        self._read: dict[str, frozenset[str]] = {}

    def agents(self) -> list[str]:
        return self._mailbox.agents()

    def own_agents(self, notes: Notes) -> list[str]:
        self._known.update(notes.agents)
        if self._root.changed():
            self._routes = {route.box.name: route for route in self._mailbox.routes()}
            self._unclear = [box for box, pair in self._mailbox.pairs().items() if not pair]
            self._subfolders = {
                subfolder: self._subfolders.get(subfolder)
                or NewFiles(os.path.join(self.path, subfolder))
                for box in self._routes
                for subfolder in (box, f"{box}/{ARCHIVE}")
            }
        return sorted({route.sender for route in self._routes.values()} - {POSTMASTER})

    def watched(self) -> list[str]:
        subfolders = (os.path.join(self.path, subfolder) for subfolder in self._subfolders)
        return [self.path, *filter(is_folder, subfolders)]

    def concerns(self, path: str) -> bool:
        name = os.path.basename(path)
        return not name.startswith(".") and not name.endswith((".lock", ".tmp"))

    def scan(self, state: SyncState, notes: Notes, scope: Scope) -> Scan:
        for box in self._unclear:
            notes.problem(box, _UNCLEAR)
        places = {os.path.relpath(path, self.path).replace(os.sep, "/") for path in scope.changed}
        moved = self._files_at(places, state)
        if scope.everything:
            moved += self._list(state, notes)
            places.update(p for p, stamp in notes.recent.items() if self._stamp(p) != stamp)
        if scope.problems:
            places.update(place for place in notes.problems if not place.startswith(OUTGOING))
        for place in places.union(notes.waiting):
            self._expect(place, notes)
        status = Listing(self._mailbox.status_path, notes.seen.get(read_status.FILE_NAME, ""))
        if status.changed():
            notes.seen[read_status.FILE_NAME] = status.seen
            unread = state.at("unread")
            moved += [e for e in unread if e.name in self._read_names(notes).get(e.box, ())]
        # Readers come before new letters, so that a request seen archived has its answer seen too.
        progress = self.progress(moved, notes)
        streams = [self._found_in(subfolder, state, notes) for subfolder in self._subfolders]
        # Each box is read in the order of its names; a request comes before its answer.
        found = heapq.merge(*streams, key=lambda each: (each.written_at, each.intent != "query"))
        self._note_waiting(notes)
        pauses = [
            each.next_look for each in self._subfolders.values() if each.next_look is not None
        ]
        again = min(pauses, default=None)
        if again is not None and again < 2 * QUIET:
            # A long status file is parsed while the letter settles, and not after.
            started = time.monotonic()
            self._read_names(notes)
            again = max(again - (time.monotonic() - started), 0.001) if again else again
        return Scan(found=list(found), progress=progress, again=again)

    def _files_at(self, places: Iterable[str], state: SyncState) -> list[SyncedFile]:
        """The followed letters among those at these places."""
        names: dict[str, list[str]] = {}
        for box, _, name in (place.partition("/") for place in places):
            if box in self._routes and letters.is_letter_name(name) and _is_text(name):
                names.setdefault(box, []).append(name)
        files = (e for box in names for e in state.files(box, names[box]).values())
        return [file for file in files if file.step in FOLLOWED]

    def _list(self, state: SyncState, notes: Notes) -> list[SyncedFile]:
        """Lists the subfolders that have changed. Returns the followed letters that are gone."""
        gone = []
        for subfolder, new_files in self._subfolders.items():
            path, box = os.path.join(self.path, subfolder), subfolder.partition("/")[0]
            listing = Listing(path, notes.seen.get(subfolder, ""))
            if not listing.changed() and subfolder not in notes.problems:
                continue
            try:
                names = set(Box(path).names() if is_folder(path) else ())
            except Error as error:
                notes.problem(subfolder, str(error))
                continue
            notes.solved(subfolder)
            notes.seen[subfolder] = listing.seen
            for name in names.difference(state.names(box) if names else ()):
                new_files.expect(name)
            if subfolder == box:
                gone += [e for e in state.at(*FOLLOWED) if e.box == box and e.name not in names]
        return gone

    def _expect(self, place: str, notes: Notes) -> None:
        subfolder, _, name = place.rpartition("/")
        if self._stamp(place) is None:
            notes.recent.pop(place, None)
            if letters.is_letter_name(name) or (not subfolder and "-to-" in name.lower()):
                notes.solved(place)
        elif subfolder in self._subfolders and is_folder(os.path.join(self.path, subfolder)):
            self._subfolders[subfolder].expect(name)

    def _stamp(self, place: str) -> str | None:
        with suppress(OSError, ValueError):
            return stamp_of(os.lstat(os.path.join(self.path, place)))
        return None

    def _note_waiting(self, notes: Notes) -> None:
        notes.waiting = []
        for subfolder, new_files in self._subfolders.items():
            if len(new_files.waiting) > _MOST_WAITING:
                notes.seen.pop(subfolder, None)
            else:
                notes.waiting += [f"{subfolder}/{name}" for name in sorted(new_files.waiting)]

    def _found_in(self, subfolder: str, state: SyncState, notes: Notes) -> list[Found]:
        route, archived = self._routes[subfolder.partition("/")[0]], "/" in subfolder
        readable = []
        for finished in self._subfolders[subfolder].take_finished():
            cause = finished.problem if _is_text(finished.name) else "has a name that is not UTF-8"
            if cause:
                sender = "" if archived else route.sender
                notes.problem(f"{subfolder}/{finished.name}", f"It {cause}.", sender)
            else:
                readable.append(finished)
        known = state.files(route.box.name, [a.name for a in readable]) if readable else {}
        found = []
        for finished in readable:
            assert finished.letter
            place, file = f"{subfolder}/{finished.name}", known.get(finished.name)
            letter_writing.learn(notes, route, finished.name, None if file else finished.letter)
            if not archived:
                notes.recent.pop(place, None)
                notes.recent[place] = finished.stamp
            digest = letter_writing.digest_of(finished.letter)
            if file and (archived or file.digest == digest):
                notes.solved(place)
                continue
            # If the name was read with other content, that says nothing of this letter.
            read = not file and finished.name in self._read_names(notes).get(route.box.name, ())
            progress: Progress = "handled" if archived else "read" if read else "unread"
            found.append(_found(route, finished, place, digest, progress))
        notes.recent = dict(list(notes.recent.items())[-_RECENT:])
        return found

    def _read_names(self, notes: Notes) -> dict[str, frozenset[str]]:
        if self._status.changed():
            try:
                self._read = read_status.read(self._mailbox.status_path)
                notes.solved(read_status.FILE_NAME)
            except Error as error:
                notes.problem(read_status.FILE_NAME, str(error))
        return self._read

    def progress(
        self, files: Sequence[SyncedFile], notes: Notes
    ) -> list[tuple[SyncedFile, Progress]]:
        read = self._read_names(notes) if files else {}
        found: list[tuple[SyncedFile, Progress]] = []
        for file in dict.fromkeys(files):
            if self._stamp(f"{file.box}/{file.name}") is None:
                found.append((file, "handled"))
            else:
                found.append((file, "read" if file.name in read.get(file.box, ()) else "unread"))
        return found

    def mark_taken(self, files: Sequence[SyncedFile], notes: Notes) -> list[SyncedFile]:
        try:
            for box in {file.box for file in files}:
                names = sorted(file.name for file in files if file.box == box)
                read_status.mark(self._mailbox.status_path, box, names)
        except Error as error:
            notes.problem(read_status.FILE_NAME, str(error))
            return []
        notes.solved(read_status.FILE_NAME)
        return list(files)

    def choose(self, mail: Outgoing, notes: Notes) -> Slot:
        return letter_writing.choose(self._mailbox, mail, notes, self._read_names(notes))

    def write(
        self, mail: Sequence[tuple[SyncedFile, Outgoing]], notes: Notes
    ) -> list[tuple[SyncedFile, str | None]]:
        written, stuck = [], {}
        for file, outgoing in mail:
            read = file.name in self._read_names(notes).get(file.box, ())
            try:
                digest = letter_writing.write(self._mailbox, file, outgoing, notes, read=read)
                written.append((file, digest))
            except Error as error:
                stuck[file.box] = str(error)
        notes.only_problems(f"{OUTGOING} in ", stuck)
        return written


def _found(
    route: Route, finished: FinishedFile, place: str, digest: str, progress: Progress
) -> Found:
    letter = finished.letter
    assert letter
    name = name_before_archiving(finished.name) if progress == "handled" else finished.name
    return Found(
        box=route.box.name,
        name=finished.name,
        place=place,
        digest=digest,
        identity=wording.digest(route.box.name, name, digest),
        sender=route.sender,
        recipient=route.recipient,
        intent=_INTENTS[letter.type],
        subject=letter.subject,
        body=letter.body or letter.subject,
        written_at=finished.written_at,
        dated=letter.time,
        progress=progress,
    )


def _is_text(name: str) -> bool:
    return not any("\ud800" <= c <= "\udfff" for c in name)
