"""A box: the folder of letters from one agent to another, with its archive."""

from __future__ import annotations

import errno
import itertools
import os
import re
import stat
import sys
import time
from collections.abc import Collection, Iterable
from contextlib import suppress

from agentpost.errors import Invalid
from agentpost.extensions.folders.files import letters
from agentpost.extensions.folders.files.portable import Missing, disk, explained

ARCHIVE = "archive"
MAX_LETTER_BYTES = 4 << 20
# A writer that keeps a letter open for longer than this without writing has forgotten to close it.
OPEN_FOR_AT_MOST = 60.0


class Box:
    """The letters in one folder. A link, FIFO or folder is never one, whatever its name."""

    def __init__(self, path: str) -> None:
        self.path = os.path.abspath(os.path.expanduser(path))
        self.name = os.path.basename(self.path)
        self.archive_path = os.path.join(self.path, ARCHIVE)

    def path_of(self, name: str) -> str:
        """Returns the path of the letter of this name. A name cannot lead out of the box."""
        return os.path.join(self.path, plain_name(name))

    def names(self) -> list[str]:
        """Lists the entries that are named like letters, in no order."""
        return [name for name in self.entries() if letters.is_letter_name(name)]

    def entries(self) -> list[str]:
        """Lists all the entries of the box, in no order."""
        with explained(self.path):
            return os.listdir(self.path)

    def archived(self) -> list[str]:
        """Lists the entries of the archive that are named like letters."""
        if not is_folder(self.archive_path):
            return []
        return Box(self.archive_path).names()

    def finished(self, without: Collection[str] = ()) -> list[str]:
        """Lists the letters in order of name, except any that is empty or open for writing."""
        found = []
        with explained(self.path):
            for name in self.names():
                path = os.path.join(self.path, name)
                status = None if name in without else disk.look(path)
                plain = status and stat.S_ISREG(status.st_mode) and status.st_size
                if status and plain and not being_written(path, status):
                    found.append(name)
        return sorted(found)

    def read(self, name: str) -> letters.Letter | None:
        """Reads the letter of this name. It returns None if the file is blank."""
        path = self.path_of(name)
        with explained(path):
            return letters.parse(disk.read(path, MAX_LETTER_BYTES)[0], name, self.name)

    def has_used(self, name: str) -> bool:
        """Whether a letter of this name is here or in the archive."""
        # In this order, a letter that is being archived is seen in one place or the other.
        return any(os.path.lexists(os.path.join(at, name)) for at in (self.path, self.archive_path))

    def publish(self, content: bytes, names: Iterable[str]) -> str:
        """Makes a whole letter appear at once, under the first of `names` that is unused.

        Returns that name, which is empty if there is none. The caller holds the mailbox's lock.
        """
        within_limit(content)
        with explained(self.path), disk.draft(self.path_of(".letter.tmp"), content) as draft:
            name = next((n for n in names if not self.has_used(n) and self._put(draft, n)), "")
        disk.sync_folder(self.path)
        return name

    def _put(self, draft: str, name: str) -> bool:
        # Watchers wait for a file to be created, which a rename within the box does not count as.
        try:
            os.link(draft, self.path_of(name))
        except FileExistsError:
            return False
        except OSError as error:
            if error.errno not in (errno.EPERM, errno.ENOTSUP, errno.ENOSYS, errno.EINVAL):
                raise
            # This file system has no hard links, so come in from another folder.
            outside = os.path.join(self.ensure_archive(), os.path.basename(draft))
            os.replace(draft, outside)
            os.rename(outside, self.path_of(name))
        return True

    def archive(self, name: str) -> str:
        """Moves a letter to the archive, beside any other of its name. Returns its name there."""
        source = self.path_of(name)
        with explained(source):
            if not os.path.lexists(source):
                raise Missing(f'There is no letter "{name}" in {self.path}.')
            archive = self.ensure_archive()
            stem, ending = os.path.splitext(name)
            stem = os.fsencode(stem)[:240].decode(errors="ignore")
            names = itertools.chain([name], (f"{stem} ({n}){ending}" for n in itertools.count(2)))
            free = next(n for n in names if not os.path.lexists(os.path.join(archive, n)))
            os.rename(source, os.path.join(archive, free))
        disk.sync_folder(archive)
        return free

    def remove(self, name: str) -> None:
        """Deletes a letter."""
        with explained(path := self.path_of(name)):
            os.unlink(path)
        disk.sync_folder(self.path)

    def ensure_archive(self) -> str:
        """Creates the archive if need be, and returns its path.

        Many boxes only have an `{archive}`.
        """
        make_folder(self.archive_path)
        return self.archive_path


def within_limit(content: bytes) -> bytes:
    """Returns `content`, or raises `Invalid` if it is too large for a letter."""
    if len(content) > MAX_LETTER_BYTES:
        hint = "Save the text in a file, and send its path."
        raise Invalid(
            f"A letter holds {MAX_LETTER_BYTES >> 20} MiB at most.", hint, code="too_large"
        )
    return content


def name_before_archiving(name: str) -> str:
    """Returns the name that an archived letter had in its box."""
    return re.sub(r" \(\d+\)(?=\.md$)", "", name)


def plain_name(name: str) -> str:
    """Returns `name`, or raises `Invalid` if it is not a name directly in a folder."""
    if name in ("", ".", "..") or "\0" in name or os.path.basename(name) != name:
        hint = "Give the name alone, with no folder."
        raise Invalid(f"{name!r} is not the name of a letter or box.", hint, code="invalid_name")
    return name


def is_folder(path: str) -> bool:
    """Whether `path` is a folder, and not a link to one."""
    return os.path.isdir(path) and not os.path.islink(path)


def make_folder(path: str) -> None:
    """Creates a folder unless it exists, with its parent's permissions. A link is refused."""
    parent = os.path.dirname(path)
    with explained(path):
        try:
            os.mkdir(path, 0o700)
        except FileExistsError:
            if not is_folder(path):
                raise disk.Unreadable("is a link or a file, where a folder should be") from None
            return
        if sys.platform != "win32":
            descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW)
            try:
                disk.adopt(descriptor, os.stat(parent), parent)
            finally:
                os.close(descriptor)
    disk.sync_folder(parent)


def being_written(path: str, status: os.stat_result) -> bool:
    """Whether a program that wrote to the file lately still has it open. Only Linux can tell."""
    if sys.platform != "linux" or time.time() - status.st_mtime > OPEN_FOR_AT_MOST:
        return False
    import fcntl
    import signal

    with suppress(OSError):
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            # A read lease is refused while there is a writer. Should one come in the instant that
            # we hold it, the kernel signals us: with a signal that is ignored, not with SIGIO.
            fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
            fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)
        except BlockingIOError:
            return _grants_leases(os.path.dirname(path))
        finally:
            os.close(descriptor)
    return False


def _grants_leases(folder: str) -> bool:
    """Whether the file system grants leases. NFS and SMB refuse them even if no one writes."""
    device = os.stat(folder).st_dev
    number = f"{os.major(device)}:{os.minor(device)}"
    with open("/proc/self/mountinfo", errors="replace") as mounts:
        kinds = [line.partition(" - ")[2] for line in mounts if line.split()[2] == number]
    return not any(kind.startswith(("nfs", "cifs", "smb")) for kind in kinds)
