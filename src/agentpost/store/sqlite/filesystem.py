"""What SQLite needs of the file system under a post office."""

from __future__ import annotations

import contextlib
import os

from agentpost.errors import Unavailable

# WAL mode needs memory shared between processes, which these cannot give across machines.
_NETWORK = ("nfs", "nfs4", "cifs", "smb3", "smbfs", "fuse.sshfs", "a network share")
_FROM_A_HOST = ("virtiofs", "9p", "v9fs", "drvfs", "vboxsf", "fuse.grpcfuse", "fakeowner")


def kind_of(folder: str, mounts: str = "/proc/self/mounts") -> str | None:
    """Return the type of the file system that holds `folder`, where the system tells (Linux)."""
    try:
        with open(mounts, "rb") as file:
            table = [line.split() for line in file]
    except OSError:
        return None
    target = os.fsencode(os.path.realpath(folder)).replace(b" ", rb"\040") + b"/"
    found, longest = None, -1
    for _, point, kind, *_ in table:
        point = point.rstrip(b"/") + b"/"
        if len(point) >= longest and target.startswith(point):
            found, longest = kind.decode(), len(point)
    return found


def refuse_shared(folder: str, mounts: str = "/proc/self/mounts") -> None:
    """Refuse a folder in which two writers could damage the store."""
    kind = "a network share" if folder.startswith("\\\\") else kind_of(folder, mounts)
    if kind in _NETWORK + _FROM_A_HOST and not os.environ.get("AGENTPOST_TRUST_FILESYSTEM"):
        raise Unavailable(
            f"{folder} is on {kind}, where SQLite's locks are not safe.",
            "Keep the post office on a local disk, and share it with `agentpost serve` or "
            "`agentpost link`. If only this system ever opens it, set "
            "AGENTPOST_TRUST_FILESYSTEM=1.",
            code="shared_filesystem",
        )


def sync_folder(folder: str) -> None:
    """Make a new name in the folder survive a power cut, where the system allows it."""
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
