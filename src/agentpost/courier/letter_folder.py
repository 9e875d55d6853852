"""A shared mailbox of letters, as the courier reads it."""

from __future__ import annotations

import heapq
import os
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress

from agentpost.courier import letter_writing
from agentpost.courier.arrivals import QUIET, Arrival, Arrivals, stamp_of
from agentpost.courier.file_watcher import Listing
from agentpost.courier.folder import Ledger, Search, Sighting
from agentpost.errors import Error
from agentpost.extensions.folders import wording
from agentpost.extensions.folders.model import (
    FOLLOWED,
    OUTGOING,
    Entry,
    Found,
    Intent,
    Outgoing,
    Progress,
    Slot,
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
    """See `Folder`. A shelf is a box or its archive, named by its place."""

    def __init__(self, path: str, known: Iterable[str] = ()) -> None:
        self.path = path
        self._known = set(known)
        self._mailbox = Mailbox(path, self._known)
        self._root = Listing(path)
        self._routes: dict[str, Route] = {}
        self._unclear: list[str] = []
        self._shelves: dict[str, Arrivals] = {}
        self._status = Listing(self._mailbox.status_path)
        self._read: dict[str, frozenset[str]] = {}

    def agents(self) -> list[str]:
        return self._mailbox.agents()

    def residents(self, notes: Notes) -> list[str]:
        self._known.update(notes.agents)
        if self._root.changed():
            self._routes = {route.box.name: route for route in self._mailbox.routes()}
            self._unclear = [box for box, pair in self._mailbox.pairs().items() if not pair]
            self._shelves = {
                shelf: self._shelves.get(shelf) or Arrivals(os.path.join(self.path, shelf))
                for box in self._routes
                for shelf in (box, f"{box}/{ARCHIVE}")
            }
        return sorted({route.sender for route in self._routes.values()} - {POSTMASTER})

    def watched(self) -> list[str]:
        shelves = (os.path.join(self.path, shelf) for shelf in self._shelves)
        return [self.path, *filter(is_folder, shelves)]

    def concerns(self, path: str) -> bool:
        name = os.path.basename(path)
        return not name.startswith(".") and not name.endswith((".lock", ".tmp"))

    def look(self, ledger: Ledger, notes: Notes, search: Search) -> Sighting:
        for box in self._unclear:
            notes.problem(box, _UNCLEAR)
        places = {os.path.relpath(path, self.path).replace(os.sep, "/") for path in search.changed}
        moved = self._entries_at(places, ledger)
        if search.everything:
            moved += self._list(ledger, notes)
            places.update(p for p, stamp in notes.recent.items() if self._stamp(p) != stamp)
        if search.problems:
            places.update(place for place in notes.problems if not place.startswith(OUTGOING))
        for place in places.union(notes.waiting):
            self._expect(place, notes)
        status = Listing(self._mailbox.status_path, notes.seen.get(read_status.FILE_NAME, ""))
        if status.changed():
            notes.seen[read_status.FILE_NAME] = status.seen
            unread = ledger.at("unread")
            moved += [e for e in unread if e.name in self._read_names(notes).get(e.box, ())]
        # Readers come before arrivals, so that a request seen archived has its answer seen too.
        progress = self.progress(moved, notes)
        streams = [self._arrived(shelf, ledger, notes) for shelf in self._shelves]
        # Each box is read in the order of its names; a request comes before its answer.
        found = heapq.merge(*streams, key=lambda each: (each.written_at, each.intent != "query"))
        self._note_waiting(notes)
        pauses = [each.next_look for each in self._shelves.values() if each.next_look is not None]
        again = min(pauses, default=None)
        if again is not None and again < 2 * QUIET:
            # A long status file is parsed while the letter settles, and not after.
            started = time.monotonic()
            self._read_names(notes)
            again = max(again - (time.monotonic() - started), 0.001) if again else again
        return Sighting(found=list(found), progress=progress, again=again)

    def _entries_at(self, places: Iterable[str], ledger: Ledger) -> list[Entry]:
        """The followed letters among those at these places."""
        names: dict[str, list[str]] = {}
        for box, _, name in (place.partition("/") for place in places):
            if box in self._routes and letters.is_letter_name(name) and _is_text(name):
                names.setdefault(box, []).append(name)
        entries = (e for box in names for e in ledger.entries(box, names[box]).values())
        return [entry for entry in entries if entry.step in FOLLOWED]

    def _list(self, ledger: Ledger, notes: Notes) -> list[Entry]:
        """Lists the shelves that have changed. Returns the followed letters that are gone."""
        gone = []
        for shelf, arrivals in self._shelves.items():
            path, box = os.path.join(self.path, shelf), shelf.partition("/")[0]
            listing = Listing(path, notes.seen.get(shelf, ""))
            if not listing.changed() and shelf not in notes.problems:
                continue
            try:
                names = set(Box(path).names() if is_folder(path) else ())
            except Error as error:
                notes.problem(shelf, str(error))
                continue
            notes.solved(shelf)
            notes.seen[shelf] = listing.seen
            for name in names.difference(ledger.names(box) if names else ()):
                arrivals.expect(name)
            if shelf == box:
                gone += [e for e in ledger.at(*FOLLOWED) if e.box == box and e.name not in names]
        return gone

    def _expect(self, place: str, notes: Notes) -> None:
        shelf, _, name = place.rpartition("/")
        if self._stamp(place) is None:
            notes.recent.pop(place, None)
            if letters.is_letter_name(name) or (not shelf and "-to-" in name.lower()):
                notes.solved(place)
        elif shelf in self._shelves and is_folder(os.path.join(self.path, shelf)):
            self._shelves[shelf].expect(name)

    def _stamp(self, place: str) -> str | None:
        with suppress(OSError, ValueError):
            return stamp_of(os.lstat(os.path.join(self.path, place)))
        return None

    def _note_waiting(self, notes: Notes) -> None:
        notes.waiting = []
        for shelf, arrivals in self._shelves.items():
            if len(arrivals.waiting) > _MOST_WAITING:
                notes.seen.pop(shelf, None)
            else:
                notes.waiting += [f"{shelf}/{name}" for name in sorted(arrivals.waiting)]

    def _arrived(self, shelf: str, ledger: Ledger, notes: Notes) -> list[Found]:
        route, archived = self._routes[shelf.partition("/")[0]], "/" in shelf
        arrivals = []
        for arrival in self._shelves[shelf].settled():
            cause = arrival.problem if _is_text(arrival.name) else "has a name that is not UTF-8"
            if cause:
                sender = "" if archived else route.sender
                notes.problem(f"{shelf}/{arrival.name}", f"It {cause}.", sender)
            else:
                arrivals.append(arrival)
        known = ledger.entries(route.box.name, [a.name for a in arrivals]) if arrivals else {}
        found = []
        for arrival in arrivals:
            assert arrival.letter
            place, entry = f"{shelf}/{arrival.name}", known.get(arrival.name)
            letter_writing.learn(notes, route, arrival.name, None if entry else arrival.letter)
            if not archived:
                notes.recent.pop(place, None)
                notes.recent[place] = arrival.stamp
            digest = letter_writing.digest_of(arrival.letter)
            if entry and (archived or entry.digest == digest):
                notes.solved(place)
                continue
            # If the name was read with other content, that says nothing of this letter.
            read = not entry and arrival.name in self._read_names(notes).get(route.box.name, ())
            progress: Progress = "handled" if archived else "read" if read else "unread"
            found.append(_found(route, arrival, place, digest, progress))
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

    def progress(self, entries: Sequence[Entry], notes: Notes) -> list[tuple[Entry, Progress]]:
        read = self._read_names(notes) if entries else {}
        found: list[tuple[Entry, Progress]] = []
        for entry in dict.fromkeys(entries):
            if self._stamp(f"{entry.box}/{entry.name}") is None:
                found.append((entry, "handled"))
            else:
                found.append((entry, "read" if entry.name in read.get(entry.box, ()) else "unread"))
        return found

    def mark_taken(self, entries: Sequence[Entry], notes: Notes) -> list[Entry]:
        try:
            for box in {entry.box for entry in entries}:
                names = sorted(entry.name for entry in entries if entry.box == box)
                read_status.mark(self._mailbox.status_path, box, names)
        except Error as error:
            notes.problem(read_status.FILE_NAME, str(error))
            return []
        notes.solved(read_status.FILE_NAME)
        return list(entries)

    def choose(self, mail: Outgoing, notes: Notes) -> Slot:
        return letter_writing.choose(self._mailbox, mail, notes, self._read_names(notes))

    def write(
        self, mail: Sequence[tuple[Entry, Outgoing]], notes: Notes
    ) -> list[tuple[Entry, str | None]]:
        written, stuck = [], {}
        for entry, outgoing in mail:
            read = entry.name in self._read_names(notes).get(entry.box, ())
            try:
                digest = letter_writing.write(self._mailbox, entry, outgoing, notes, read=read)
                written.append((entry, digest))
            except Error as error:
                stuck[entry.box] = str(error)
        notes.only_problems(f"{OUTGOING} in ", stuck)
        return written


def _found(route: Route, arrival: Arrival, place: str, digest: str, progress: Progress) -> Found:
    letter = arrival.letter
    assert letter
    name = name_before_archiving(arrival.name) if progress == "handled" else arrival.name
    return Found(
        box=route.box.name,
        name=arrival.name,
        place=place,
        digest=digest,
        identity=wording.digest(route.box.name, name, digest),
        sender=route.sender,
        recipient=route.recipient,
        intent=_INTENTS[letter.type],
        subject=letter.subject,
        body=letter.body or letter.subject,
        written_at=arrival.written_at,
        dated=letter.time,
        progress=progress,
    )


def _is_text(name: str) -> bool:
    return not any("\ud800" <= c <= "\udfff" for c in name)
