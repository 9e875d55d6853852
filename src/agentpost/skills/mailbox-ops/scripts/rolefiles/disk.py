"""Reading, locking and replacing files that other programs use at the same time."""

from __future__ import annotations

import errno
import os
import stat
import sys
import time
from contextlib import ExitStack, contextmanager, suppress

TYPE_CHECKING = False  # Importing `typing` would add a tenth to a command's time.
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import TypeAlias, TypeVar

    T = TypeVar("T")
    Stamp: TypeAlias = tuple[int, int, int]

if sys.platform != "win32":
    import fcntl

LOCK_TIMEOUT = 10.0

# How long after its last change a broken file may still be in the middle of being written.
_WRITING_TIME = 0.5
_MAX_SHARED_BYTES = 512 << 20
# A link is not followed, and a FIFO does not block.
_CAUTIOUS = sum(getattr(os, flag, 0) for flag in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))


class Unreadable(ValueError):
    """A file is not what it should be. The text says why, and continues the file's name."""


class Busy(TimeoutError):
    """Another program kept a lock, or kept changing a file, for too long."""


def stamp(status: os.stat_result) -> Stamp:
    """Return a value that differs whenever a file has been written or replaced."""
    return status.st_ino, status.st_size, status.st_mtime_ns


def look(path: str) -> os.stat_result | None:
    """Return the status of `path` itself, not of what it links to, or None if it is missing."""
    try:
        return os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None


def read(path: str, limit: int) -> tuple[bytes, os.stat_result]:
    """Read a plain file of at most `limit` bytes. Also return its status before the read."""
    _require_plain(os.lstat(path), limit)
    with open(os.open(path, os.O_RDONLY | _CAUTIOUS), "rb") as file:
        status = os.fstat(file.fileno())
        _require_plain(status, limit)
        return file.read(status.st_size), status


def _require_plain(status: os.stat_result, limit: int) -> None:
    if stat.S_ISLNK(status.st_mode):
        raise Unreadable("is a symbolic link, and those are not followed")
    if not stat.S_ISREG(status.st_mode):
        raise Unreadable("is not a plain file")
    if status.st_size > limit:
        raise Unreadable(f"has {status.st_size:,} bytes, and the limit is {limit:,}")


def load(path: str, parse: Callable[[bytes], T]) -> tuple[T, os.stat_result | None]:
    """Parses a file that others may be rewriting in place. A missing one parses as no bytes."""
    deadline = time.monotonic() + 4 * _WRITING_TIME
    while True:
        try:
            raw, status = read(path, _MAX_SHARED_BYTES)
        except FileNotFoundError:
            return parse(b""), None
        fresh = abs(time.time() - status.st_mtime) < _WRITING_TIME and time.monotonic() < deadline
        try:
            if raw or not fresh:
                return parse(raw), status
        except Unreadable:
            if not fresh:
                raise
        time.sleep(0.02)


def replace(path: str, content: bytes, was: os.stat_result | None) -> bool:
    """Puts `content` at `path` in one durable step, keeping the mode and owner of what `was` there.

    Returns False, having done nothing, if someone who takes no lock has written in the meantime.
    The caller holds the file's lock, so one name serves for the draft, and a crash leaves only one.
    """
    folder, name = os.path.split(path)
    if was is not None and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path)
    with draft(os.path.join(folder, f".{name}.tmp"), content, like=was) as temporary:
        now = look(path)
        if (now and stamp(now)) != (was and stamp(was)):
            return False
        os.replace(temporary, path)
    sync_folder(folder)
    return True


def attempts(path: str) -> Iterator[None]:
    """Yield once for each attempt to load and replace a file, and raise `Busy` after a time."""
    deadline = time.monotonic() + LOCK_TIMEOUT
    while time.monotonic() < deadline:
        yield
    raise Busy(f"{path} kept changing for {LOCK_TIMEOUT:g} s")


@contextmanager
def draft(path: str, content: bytes, like: os.stat_result | None = None) -> Iterator[str]:
    """Write a temporary file at `path`, and delete it when the block ends."""
    try:
        write(path, content, like)
        yield path
    finally:
        with suppress(OSError):
            os.unlink(path)


def write(path: str, content: bytes, like: os.stat_result | None = None) -> None:
    """Writes and syncs a new file in place of any that a crash has left at `path`."""
    with suppress(FileNotFoundError):
        os.unlink(path)
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | _CAUTIOUS
    with open(os.open(path, flags, 0o600 if like else 0o666), "wb") as file:
        adopt(file.fileno(), like, os.path.dirname(path))
        file.write(content)
        file.flush()
        _sync(file.fileno())


def adopt(descriptor: int, like: os.stat_result | None, folder: str) -> None:
    """Gives a new file the mode and, where allowed, the owner of `like`; else `folder`'s owner."""
    if sys.platform == "win32":
        return
    owner = like or os.stat(folder or ".")
    try:
        os.fchown(descriptor, owner.st_uid, owner.st_gid)
    except OSError:
        with suppress(OSError):
            os.fchown(descriptor, -1, owner.st_gid)
    if like:
        with suppress(OSError):  # Some mounts have no modes.
            os.fchmod(descriptor, stat.S_IMODE(like.st_mode) & 0o2777)


def sync_folder(folder: str) -> None:
    """Makes the folder's names survive a power cut, where the file system can."""
    with suppress(OSError):
        descriptor = os.open(folder or ".", os.O_RDONLY)
        try:
            _sync(descriptor)
        finally:
            os.close(descriptor)


def _sync(descriptor: int) -> None:
    if sys.platform == "darwin":
        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


@contextmanager
def locked(*paths: str, guarding: str = "", timeout: float | None = None) -> Iterator[None]:
    """Holds lock files in the order given, as the filelock package does, and against it.

    A new lock file gets the mode and owner of the file it is `guarding`, so that everyone who may
    write that file can take the lock.
    """
    timeout = LOCK_TIMEOUT if timeout is None else timeout
    deadline = time.monotonic() + timeout
    with ExitStack() as held:
        for path in paths:
            pause = 0.001
            while not _try_lock(path, guarding, held):
                if time.monotonic() >= deadline:
                    raise Busy(f"{path} stayed locked for {timeout:g} s")
                time.sleep(pause)
                pause = min(pause * 2, 0.02)
        yield


def _try_lock(path: str, guarding: str, held: ExitStack) -> bool:
    # Importing filelock costs more than all the rest of a command, so it serves only on Windows.
    if sys.platform == "win32":
        return _try_filelock(path, held)
    with ExitStack() as attempt:
        try:
            descriptor = _open_lock(path, guarding)
            attempt.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        # Closing would not unlock while a forked child has a copy of the descriptor.
        attempt.callback(fcntl.flock, descriptor, fcntl.LOCK_UN)
        # Some versions of filelock unlink the file on release; a lock on that one excludes no one.
        now = look(path)
        if now is None or not os.path.samestat(now, os.fstat(descriptor)):
            return False
        held.push(attempt.pop_all())
        return True


def _open_lock(path: str, guarding: str) -> int:
    while True:
        with suppress(FileNotFoundError):
            try:
                return os.open(path, os.O_RDWR | _CAUTIOUS)
            except PermissionError:  # Another user's lock file: reading is enough for flock.
                return os.open(path, os.O_RDONLY | _CAUTIOUS)
        with suppress(FileExistsError):
            descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o666)
            like = look(guarding)
            plain = like is not None and stat.S_ISREG(like.st_mode) and like.st_mode & stat.S_IWUSR
            adopt(descriptor, like if plain else None, os.path.dirname(path))
            return descriptor


def _try_filelock(path: str, held: ExitStack) -> bool:
    try:
        import filelock
    except ImportError:
        raise OSError(errno.ENOSYS, "Locking here needs `pip install filelock`", path) from None
    try:
        held.enter_context(filelock.FileLock(path, timeout=0))
    except filelock.Timeout:
        return False
    return True
