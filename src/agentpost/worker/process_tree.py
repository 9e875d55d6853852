"""Finds and ends all that a child has started. Run as a script, it is the warden.

The warden outlives a worker that is killed outright, and clears up after it. To stay small it
runs without site-packages, so this file imports the standard library only.
"""

from __future__ import annotations

import contextlib
import json
import os
import signal
import sys
import time
from collections.abc import Collection, Iterator

_HAS_PROC = sys.platform == "linux" and os.path.exists("/proc/self/stat")
_WARDEN_GRACE = 2.0


def end(leaders: Collection[int], grace: float) -> None:
    """End the sessions of `leaders` and all their descendants: by SIGTERM, then by SIGKILL.

    A daemon, which has both left the session and lost its parent, is no longer family.
    """
    if sys.platform == "win32":
        import subprocess

        for leader in leaders:
            subprocess.run(["taskkill", "/T", "/F", "/PID", str(leader)], capture_output=True)
        return
    sessions = set(leaders)
    if not _is_inhabited(sessions):
        return
    family = _members(sessions)
    _signal(family, signal.SIGTERM)
    _signal(family, signal.SIGCONT)
    kill_at, pause = time.monotonic() + grace, 0.002
    # What not even SIGKILL ends, such as another user's process, is given up on.
    while (family := _members(sessions)) and time.monotonic() < kill_at + 5:
        if time.monotonic() >= kill_at:
            _signal(family, signal.SIGKILL)
        time.sleep(pause := min(pause * 2, 0.1))


def _is_inhabited(sessions: set[int]) -> bool:
    """A quick look, since most commands leave nothing behind."""
    if _HAS_PROC:
        return any(_session_of(pid) in sessions for pid in _pids())
    for leader in sessions:
        with contextlib.suppress(OSError):
            os.killpg(leader, 0)
            return True
    return False


def _members(sessions: set[int]) -> set[int]:
    """The living members. A session that one of them began is added to `sessions`."""
    table, family = list(_processes()), set[int]()
    while found := [
        (pid, session)
        for pid, parent, session in table
        if pid not in family and (session in sessions or parent in family)
    ]:
        family.update(pid for pid, _ in found)
        sessions.update(session for pid, session in found if session == pid)
    return family


def _processes() -> Iterator[tuple[int, int, int | None]]:
    """Each living process, with its parent and its session."""
    if _HAS_PROC:
        for pid in _pids():
            with contextlib.suppress(OSError, ValueError), open(f"/proc/{pid}/stat", "rb") as file:
                state, parent, _, session = file.read().rpartition(b")")[2].split()[:4]
                if state != b"Z":
                    yield pid, int(parent), int(session)
        return
    import subprocess

    command = ["ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "stat="]
    for line in subprocess.run(command, capture_output=True).stdout.splitlines():
        number, parent, state = line.split()
        if not state.startswith(b"Z"):
            yield int(number), int(parent), _session_of(int(number))


def _pids() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdigit()]


def _session_of(pid: int) -> int | None:
    try:
        return os.getsid(pid)
    except OSError:
        return None


def _signal(family: set[int], number: int) -> None:
    for pid in sorted(family):
        with contextlib.suppress(OSError):
            os.kill(pid, number)


def _keep_watch() -> None:
    """Each line of input lists the worker's children and folders. It ends when the worker does."""
    last = "[]"
    for line in sys.stdin:
        if line.endswith("\n"):
            last = line
    charges = json.loads(last)
    if charges:
        import shutil

        end([each for each in charges if isinstance(each, int)], _WARDEN_GRACE)
        for folder in (each for each in charges if isinstance(each, str)):
            shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    _keep_watch()
