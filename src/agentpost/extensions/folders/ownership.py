"""Which post office carries a folder.

Only one at a time may, since each would take mail out of the folder that the other never sees.
That also holds for a backup or other copy of the post office that made the link.
"""

from __future__ import annotations

import json
import os
import socket
from contextlib import suppress
from typing import NamedTuple

from agentpost.extensions.folders.files.portable import disk, explained
from agentpost.extensions.folders.model import LinkRow
from agentpost.extensions.folders.notes import Notes

_CARRIER = ".agentpost.carrier"


class Carrier(NamedTuple):
    """What a folder says of the link that carries it.

    `office` has that post office's `identities`.
    """

    link: int
    office: list[str]
    location: str
    machine: str
    path: str

    def is_of(self, link: LinkRow) -> bool:
        """Whether it is this link, in the same post office and not in a copy."""
        return (self.link, self.office) == (link.id, Notes(link.notes).office)

    def is_another_office(self, location: str, path: str) -> bool:
        """Whether it may still carry the folder at `path`, and is not the one at `location`."""
        is_database = "://" in self.location
        if self.machine != machine():
            return not (is_database and self.location == location)
        exists = is_database or os.path.exists(self.location)
        return exists and self.location != location and self.path == path


def machine() -> str:
    """Returns this machine's name, by which a link remembers where it was made."""
    return socket.gethostname()


def carrier_of(folder: str) -> Carrier | None:
    """Returns the link that carries the folder, if the folder names one."""
    with suppress(OSError, ValueError, TypeError, RecursionError):
        found = Carrier(**json.loads(disk.read(os.path.join(folder, _CARRIER), 1 << 16)[0]))
        if all(isinstance(text, str) and text.isprintable() for text in found[2:4]):
            return found
    return None


def take(link: LinkRow, location: str) -> None:
    """Says in the folder that this link carries it. The caller holds the lock of its syncs."""
    carrier = Carrier(link.id, Notes(link.notes).office, location, machine(), link.path)
    with explained(path := os.path.join(link.path, _CARRIER)):
        disk.replace(path, json.dumps(carrier._asdict()).encode(), disk.look(path))


def release(link: LinkRow) -> None:
    """Leaves the folder free for another post office, if this link carries it."""
    if (carrier := carrier_of(link.path)) and carrier.is_of(link):
        with explained(path := os.path.join(link.path, _CARRIER)):
            os.unlink(path)


def identities(location: str) -> list[str]:
    """Returns the two ways to recognise a post office, of which one must match.

    A backup that is restored in place has the same path, and a folder that is moved keeps its
    inode.
    """
    if "://" in location:
        return ["a database"]  # One database goes by many URLs.
    return [os.path.realpath(location), f"inode {os.stat(location).st_ino}"]


def is_copy(location: str, link: LinkRow) -> bool:
    """Whether the link was made in another post office than the one at `location`."""
    return set(Notes(link.notes).office).isdisjoint(identities(location))


def marker(link: LinkRow) -> str:
    """Returns the path of the file that tells the linked folder from an empty one in its place."""
    return os.path.join(link.path, f".agentpost-{link.id:x}.link")
