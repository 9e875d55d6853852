"""The name under which the post office keeps one connection's sessions."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
from collections import defaultdict
from pathlib import Path

from agentpost.extensions.sessions.markers import MarkedSession, adopt_sessions, file_name
from agentpost.hosts.connection import Connection
from agentpost.hosts.settings import write
from agentpost.office.desk.protocol import Desk

_MARKERS = ("threads", "successors", "interrupted", "usage", "locks", "turns")
_BATCH = 2000


def key_of(connection: Connection, desk: Desk) -> str:
    """Return the key under which the post office keeps the connection's sessions.

    It is random, since a session is of no use on another machine or after `disconnect`.
    Sessions that an earlier release has left in files are first moved into the post office.
    """
    state = Path(connection.state)
    file = state / "sessions-key"
    if not file.exists():
        key = os.urandom(12).hex()
        write(draft := state / f".{key}", key.encode())
        with contextlib.suppress(FileExistsError):  # Another process has been quicker.
            file.hardlink_to(draft)
        draft.unlink()
    key = file.read_text("ascii")
    if (state / "threads").exists():
        marked = _marked_sessions(state)
        for start in range(0, len(marked), _BATCH):
            desk.call(adopt_sessions, key, tuple(marked[start : start + _BATCH]))
        for kind in _MARKERS:
            shutil.rmtree(state / kind, ignore_errors=True)
    return key


def _marked_sessions(state: Path) -> list[MarkedSession]:
    threads, successors, interrupted, usage = (_files(state / kind) for kind in _MARKERS[:4])
    by_session = defaultdict(list)
    for thread, session in threads.items():
        for _ in successors:
            if file_name(session) not in successors:
                break
            session = successors[file_name(session)]
        by_session[session].append(thread)
    found = []
    for session, names in by_session.items():
        tokens, usd = json.loads(usage.get(file_name(session), "[0, null]"))
        was_cut = file_name(session) in interrupted
        found.append(
            MarkedSession(
                host_id=session, threads=tuple(names), interrupted=was_cut, tokens=tokens, usd=usd
            )
        )
    return found


def _files(folder: Path) -> dict[str, str]:
    found = {}
    with contextlib.suppress(FileNotFoundError):  # Another process has moved them in already.
        for file in folder.glob("[!.]*"):
            found[file.name] = file.read_text("utf-8")
    return found
