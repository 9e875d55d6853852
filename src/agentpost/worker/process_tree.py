"""Finds and ends all that a child has started.

psutil is imported on use, since the hosts' hooks import this file and never end a process.
"""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Collection
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from psutil import Process


def end(leaders: Collection[int], grace: float) -> None:
    """End the sessions of `leaders` and all their descendants: by SIGTERM, then by SIGKILL.

    A daemon, which has both left the session and lost its parent, is no longer in the tree.
    """
    import psutil

    sessions = set(leaders)
    tree = _living(sessions)
    for process in tree:
        with contextlib.suppress(psutil.Error):
            process.terminate()
            process.resume()
    kill_at, pause = time.monotonic() + grace, 0.002
    # What not even SIGKILL ends, such as another user's process, is given up on.
    while tree and time.monotonic() < kill_at + 5:
        time.sleep(pause := min(pause * 2, 0.1))
        tree = _living(sessions)
        if time.monotonic() >= kill_at:
            for process in tree:
                with contextlib.suppress(psutil.Error):
                    process.kill()


def sessions_of(leader: int) -> set[int]:
    """Return the session of `leader`, and those that its descendants have begun."""
    sessions = {leader}
    _living(sessions)
    return sessions


def _living(sessions: set[int]) -> list[Process]:
    """Return the living processes of the tree, and add to `sessions` any that they have begun."""
    import psutil

    members, living = set[psutil.Process](), []
    for pid in psutil.pids():
        with contextlib.suppress(psutil.Error):
            if _session_of(pid) in sessions and (process := psutil.Process(pid)) not in members:
                members.update([process, *process.children(recursive=True)])
    if begun := {each.pid for each in members if _session_of(each.pid) == each.pid} - sessions:
        sessions |= begun
        return _living(sessions)
    for process in members:
        with contextlib.suppress(psutil.Error):
            if process.status() != psutil.STATUS_ZOMBIE:
                living.append(process)
    return sorted(living, key=lambda process: process.pid)


def _session_of(pid: int) -> int | None:
    """Return a process's session. Windows has none, so there each process stands for its own."""
    try:
        return os.getsid(pid) if os.name == "posix" else pid
    except OSError:
        return None
