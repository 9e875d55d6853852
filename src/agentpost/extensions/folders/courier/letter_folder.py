"""A shared mailbox of letters, as the courier reads it."""

from __future__ import annotations

import heapq
import itertools
import os
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress

from agentpost.errors import Error
from agentpost.extensions.folders import wording
from agentpost.extensions.folders.courier import letter_writing
from agentpost.extensions.folders.courier.folder import Scan, Scope, SyncState
from agentpost.extensions.folders.files import letters, read_status, strays
from agentpost.extensions.folders.files.boxes import ARCHIVE, Box, is_folder
from agentpost.extensions.folders.files.file_watcher import Listing
from agentpost.extensions.folders.files.mailbox import Mailbox, Route
from agentpost.extensions.folders.files.new_files import QUIET, FinishedFile, NewFiles, stamp_of
from agentpost.extensions.folders.files.portable import disk
from agentpost.extensions.folders.model import (
    ABSENT,
    FOLLOWED,
    OUTGOING,
    REPLACING_TIME,
    Found,
    Outgoing,
    ReadState,
    Slot,
    SyncedFile,
    milliseconds,
)
from agentpost.extensions.folders.notes import Notes
from agentpost.office.values.names import POSTMASTER, fold
from agentpost.value import replace

_RECENT = 50
_MOST_WAITING = 1000
_MOST_STRAYS = 20
_BLANK = "It is empty."
_UNCLEAR = 'Its name has several "-to-". Add the box for the way back, which settles who is who.'


class LetterFolder:
    """A `Folder` of letters. A subfolder is a box or its archive, named by its relative path."""

    def __init__(self, path: str, known: Iterable[str] = ()) -> None:
        self.path = path
        self._known = set(known)
        self._mailbox = Mailbox(path, self._known)
        self._root = Listing(path)
        self._routes: dict[str, Route] = {}
        self._not_boxes: dict[str, str] = {}
        self._held_back: list[Found] = []
        self._left = 0
        self._subfolders: dict[str, NewFiles] = {}
        self._status = Listing(self._mailbox.status_path)
        self._read: dict[str, frozenset[str]] = {}

    def agents(self) -> list[str]:
        return self._mailbox.agents()

    def own_agents(self, notes: Notes) -> list[str]:
        self._known.update(notes.agents)
        if self._root.changed():
            self._routes = {route.box.name: route for route in self._mailbox.routes()}
            pairs = self._mailbox.pairs()
            self._not_boxes = strays.beside_boxes(self.path, pairs)
            self._not_boxes |= {box: _UNCLEAR for box, pair in pairs.items() if not pair}
            self._subfolders = {
                subfolder: self._subfolders.get(subfolder)
                or NewFiles(os.path.join(self.path, subfolder), box)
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
        notes.only_problems("", self._not_boxes, (_UNCLEAR, strays.NOT_A_BOX, strays.OUTSIDE_A_BOX))
        places = {os.path.relpath(path, self.path).replace(os.sep, "/") for path in scope.changed}
        moved = self._files_at(places, state)
        if scope.everything:
            moved += self._list(state, notes)
            places.update(p for p, stamp in notes.recent.items() if (self._stamp(p) or "") != stamp)
            moved += state.at(*ABSENT)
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
        self._left = sum(len(each.waiting) for each in self._subfolders.values())
        streams = [self._found_in(subfolder, state, notes) for subfolder in self._subfolders]
        # Each box is read in the order of its names; a request comes before its answer.
        found = list(
            heapq.merge(*streams, key=lambda each: (each.written_at, each.intent != "query"))
        )
        renamed = {(each.box, each.renamed_from) for each in found}
        progress = [each for each in progress if (each[0].box, each[0].name) not in renamed]
        self._note_waiting(notes)
        pauses = [
            each.next_look for each in self._subfolders.values() if each.next_look is not None
        ]
        again = min(pauses, default=None)
        found = self._in_order([*self._held_back, *found], more_to_come=again == 0)
        if again is not None and again < 2 * QUIET:
            # The parsers and a long status file are loaded while the letter settles, and not after.
            started = time.monotonic()
            letters.prepare()
            self._read_names(notes)
            again = max(again - (time.monotonic() - started), 0.001) if again else again
        return Scan(found=found, progress=progress, again=again)

    def _in_order(self, found: list[Found], *, more_to_come: bool) -> list[Found]:
        """Puts each letter after the one that it names, which a file's time does not always do.

        While a long box is still being read, those that name any letter wait for the rest.
        """
        naming = [bool(each.thread or each.in_reply_to) for each in found]
        self._held_back = []
        if more_to_come:
            self._held_back = list(itertools.compress(found, naming))
            return [each for each, names in zip(found, naming, strict=True) if not names]
        if not any(naming):
            return found
        from agentpost.extensions.folders.courier import letter_reading

        return letter_reading.parents_first(found)

    def _files_at(self, places: Iterable[str], state: SyncState) -> list[SyncedFile]:
        """Returns the followed letters among those at these places."""
        names: dict[str, list[str]] = {}
        for box, _, name in (place.partition("/") for place in places):
            if box in self._routes and letters.is_letter_name(name) and _is_text(name):
                names.setdefault(box, []).append(name)
        files = (e for box in names for e in state.files(box, names[box]).values())
        return [file for file in files if file.step in (*FOLLOWED, *ABSENT)]

    def _list(self, state: SyncState, notes: Notes) -> list[SyncedFile]:
        """Lists the subfolders that have changed. Returns the followed letters that are gone."""
        gone = []
        for subfolder, new_files in self._subfolders.items():
            path, box = os.path.join(self.path, subfolder), subfolder.partition("/")[0]
            listing = Listing(path, notes.seen.get(subfolder, ""))
            if not listing.changed() and subfolder not in notes.problems:
                continue
            try:
                entries = Box(path).entries() if is_folder(path) else []
            except Error as error:
                notes.problem(subfolder, str(error))
                continue
            notes.solved(subfolder)
            notes.seen[subfolder] = listing.seen
            names = set(filter(letters.is_letter_name, entries))
            known = set(state.names(box, in_place=subfolder == box) if names else ())
            for name in names - known:
                if wording.hidden(name) not in known:
                    new_files.expect(name)
            if subfolder == box:
                gone += [each for each in state.followed(box) if each.name not in names]
                self._note_strays(self._routes[box], strays.in_box(entries), notes)
        return gone

    def _note_strays(self, route: Route, names: list[str], notes: Notes) -> None:
        """Notes the files in a box that are not letters. The writer is told only of text files."""
        names.sort(key=strays.is_meant_as_letter, reverse=True)
        box, shown = route.box.name, names[:_MOST_STRAYS]
        if more := len(names) - len(shown):
            shown.append(f"({more:,} more)")
        for name in filter(strays.is_meant_as_letter, shown):
            notes.problem(f"{box}/{name}", strays.NOT_A_LETTER, route.sender)
        causes = dict.fromkeys(shown, strays.NOT_A_LETTER)
        notes.only_problems(f"{box}/", causes, [strays.NOT_A_LETTER])

    def _expect(self, place: str, notes: Notes) -> None:
        subfolder, _, name = place.rpartition("/")
        if self._stamp(place) is None:
            if place in notes.recent:  # A listing does not show that its name is used again.
                notes.recent[place] = ""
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

        def count() -> None:
            self._left -= 1
            state.has_read_one(self._left)

        new_files = self._subfolders[subfolder]
        taken = new_files.take_finished(count)
        if not archived:
            for name in new_files.blank:
                notes.problem(f"{subfolder}/{name}", _BLANK)
        for finished in taken:
            cause = finished.problem if _is_text(finished.name) else "has a name that is not UTF-8"
            if cause:
                sender = "" if archived else route.sender
                notes.problem(f"{subfolder}/{finished.name}", f"It {cause}.", sender)
            else:
                readable.append(finished)
        used = state.files(route.box.name, [a.name for a in readable]) if readable else {}
        known = {name: file for name, file in used.items() if file.digest}
        found = []
        for finished in readable:
            assert finished.reading
            place, file = f"{subfolder}/{finished.name}", known.get(finished.name)
            letter = None if file else finished.reading.letter
            letter_writing.learn(notes, route, finished.name, letter)
            if not archived:
                notes.recent.pop(place, None)
                notes.recent[place] = finished.stamp
            if file and (archived or _is_as_noted(file, finished)):
                notes.solved(place)
                continue
            from agentpost.extensions.folders.courier import letter_reading

            each = letter_reading.found(route, finished, place, file)
            # If the name was read with other content, that says nothing of this letter.
            was = used.get(finished.name)
            same = not was or was.ours or was.digest in (each.digest, each.former_digest)
            read = same and finished.name in self._read_names(notes).get(route.box.name, ())
            progress: ReadState = "handled" if archived else "read" if read else "unread"
            found.append(replace(each, progress=progress))
        if new := [each for each in found if each.name not in known]:
            traced = letter_reading.traced(route.box, new, state)
            found = sorted(
                [*traced, *(each for each in found if each.name in known)],
                key=lambda each: (each.copy_of or each.name, bool(each.copy_of)),
            )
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
    ) -> list[tuple[SyncedFile, ReadState]]:
        read = self._read_names(notes) if files else {}
        return [(file, self._progress(file, read)) for file in dict.fromkeys(files)]

    def _progress(self, file: SyncedFile, read: dict[str, frozenset[str]]) -> ReadState:
        if self._stamp(f"{file.box}/{file.name}"):
            is_read = file.step == "read" or file.name in read.get(file.box, ())
            return "read" if is_read else "unread"
        if self._stamp(f"{file.box}/{ARCHIVE}/{file.name}"):
            return "handled"
        if not is_folder(box := os.path.join(self.path, file.box)):
            return "lost"
        with suppress(OSError):
            long_ago = time.time() - os.stat(box).st_ctime > REPLACING_TIME / 1000
            if long_ago and file.step == "unread":
                return "handled"
        return "gone"

    def prepare(self) -> None:
        letters.prepare()

    def has_box(self, mail: Outgoing) -> bool:
        ends = (fold(mail.message.sender), fold(mail.recipient))
        return any((fold(r.sender), fold(r.recipient)) == ends for r in self._mailbox.routes())

    def complete(self) -> None:
        for route in self._mailbox.routes():
            with suppress(Error):  # Whoever archives there is told why that fails.
                route.box.ensure_archive()

    def mark_taken(self, files: Sequence[SyncedFile], notes: Notes) -> list[SyncedFile]:
        names: dict[str, list[str]] = {}
        for file in sorted(files, key=lambda file: file.name):
            names.setdefault(file.box, []).append(file.name)
        try:
            read_status.mark_in_boxes(self._mailbox.status_path, names)
        except Error as error:
            notes.problem(read_status.FILE_NAME, str(error))
            return []
        notes.solved(read_status.FILE_NAME)
        return list(files)

    def withdraw(self, files: Sequence[SyncedFile], notes: Notes) -> list[SyncedFile]:
        withdrawn = []
        for file, stands in self.progress(files, notes):
            box = Box(os.path.join(self.path, file.box))
            # While the status file is broken, a letter that was read passes for unread.
            is_unread = stands == "unread" and read_status.FILE_NAME not in notes.problems
            if is_unread and file.digest in letter_writing.digests_in(box, file.name):
                with suppress(Error):  # Its reader is told instead.
                    box.remove(file.name)
                    withdrawn.append(file)
            elif stands == "lost" or (file.step == "writing" and stands == "gone"):
                withdrawn.append(file)
        return withdrawn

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
                status = disk.look(os.path.join(self.path, file.box, file.name))
                time_of = file.modified or (milliseconds(status.st_mtime) if status else 0)
                written.append((file._replace(modified=time_of), digest))
            except Error as error:
                stuck[file.box] = str(error)
        notes.only_problems(f"{OUTGOING} in ", stuck)
        return written


def _is_as_noted(file: SyncedFile, finished: FinishedFile) -> bool:
    assert finished.reading and finished.status
    same_time = file.ours or file.modified == milliseconds(finished.status.st_mtime)
    in_place = file.step not in ("closing", "put_away")
    return bool(
        same_time and in_place and file.digest == letter_writing.digest_of(finished.reading.text)
    )


def _is_text(name: str) -> bool:
    return not any("\ud800" <= c <= "\udfff" for c in name)
