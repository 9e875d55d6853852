"""A store's format: reading it without an upgrade, and upgrading it on purpose."""

from __future__ import annotations

import contextlib
import os
import tempfile
from collections.abc import Iterator
from typing import Protocol

from agentpost.client.address import is_remote
from agentpost.errors import Refused
from agentpost.office.agents import presence
from agentpost.office.desk.local import LocalDesk
from agentpost.office.desk.protocol import Desk
from agentpost.office.engine.rows import ListenerRow
from agentpost.store import sql
from agentpost.store.interface import Row
from agentpost.store.sqlite import database
from agentpost.store.sqlite import maintenance as sqlite
from agentpost.store.sqlite.store import SqliteStore
from agentpost.value import Value


class Maintenance(Protocol):
    """What each store's module `maintenance` can do without opening it in the usual way."""

    def rows(self, url: str, query: str, /) -> list[Row]:
        """Run a named query that every format can answer."""

    def upgrade(self, url: str, on_progress: sql.Progress, /) -> str | None:
        """Upgrade it if it is older. Returns the folder of the copy, if it has made one."""

    def copy(self, url: str, into: str, on_progress: sql.Progress, /) -> None:
        """Make the empty folder `into` a post office like this one, in the same format."""


class Process(Value):
    """One that uses the store. `pid` is on another machine, or in a container, unless `is_here`."""

    pid: int
    is_here: bool
    program: str
    agents: tuple[str, ...]


class Migration(Value):
    """What `migrate` did, or would do. `connections` counts PostgreSQL's other clients.

    `hosts` says, a line for each, which connections to hosts were brought up to date.
    """

    location: str
    from_format: int
    to_format: int
    dry_run: bool
    copy: str | None = None
    restart: tuple[Process, ...] = ()
    connections: int = 0
    hosts: tuple[str, ...] = ()


def maintenance(url: str) -> Maintenance:
    """Return the `Maintenance` of the store behind a resolved URL that is not remote."""
    if "://" not in url:
        return sqlite
    from agentpost.store.postgres import maintenance as postgres

    return postgres


def format_of(url: str) -> int:
    """Return the store's format. One that is too new for us is refused."""
    return int(maintenance(url).rows(url, "formats.found")[0][0])


def has_readers_in_folders(url: str) -> bool:
    """Return whether any agent reads its mail in a linked folder."""
    return bool(maintenance(url).rows(url, "formats.in_folders"))


def is_older(url: str) -> bool:
    """Return whether opening the post office would upgrade it."""
    return not is_remote(url) and format_of(url) < sql.FORMAT


@contextlib.contextmanager
def upgraded_copy(url: str, location: str) -> Iterator[Desk]:
    """Open a desk on a temporary copy of an older store, to read it without upgrading it."""
    with tempfile.TemporaryDirectory(prefix="agentpost-") as folder:
        maintenance(url).copy(url, folder, sql.unwatched)
        sqlite.upgrade_copy(folder)
        with contextlib.closing(LocalDesk(_StandIn(folder, location))) as desk:
            yield desk


class _StandIn:
    """The store in a folder, under the location of the one that it was copied from."""

    is_distant = False

    def __init__(self, folder: str, location: str) -> None:
        store, self.location = SqliteStore(folder), location
        self.create, self.begin = store.create, store.begin
        self.bell, self.close = store.bell, store.close


def migrate(url: str, location: str, on_progress: sql.Progress, *, dry_run: bool) -> Migration:
    """Upgrade the store if it is older, and find who was using it."""
    if is_remote(url):
        raise Refused(
            "Migrating needs direct access to the store.",
            "Run it on the server, with the store's own URL.",
            code="forbidden",
        )
    store, found = maintenance(url), format_of(url)
    if found >= sql.FORMAT:
        return Migration(location=location, from_format=found, to_format=found, dry_run=dry_run)
    # Asked first: afterwards, processes of this release could not be told from older ones.
    restart = _processes(url)
    connections = store.rows(url, "session.others")[0][0] if "://" in url else 0
    return Migration(
        location=location,
        from_format=found,
        to_format=sql.FORMAT,
        dry_run=dry_run,
        copy=None if dry_run else store.upgrade(url, on_progress),
        restart=restart,
        connections=connections,
    )


def _processes(url: str) -> tuple[Process, ...]:
    """List the processes that wait for mail, anywhere, and those here that have the store open."""
    import psutil

    here = presence.this_machine()
    agents: dict[tuple[str, int], dict[str, None]] = {}
    for row in maintenance(url).rows(url, "formats.listeners"):
        if presence.is_alive(listener := ListenerRow(*row)):  # Format 1 lacks its last columns.
            agents.setdefault((listener.machine, listener.pid), {})[listener.agent] = None
    if "://" not in url:
        file = os.path.realpath(database.path(url))
        for each in psutil.process_iter(["open_files"]):
            if any(opened.path == file for opened in each.info["open_files"] or ()):
                agents.setdefault((here, each.pid), {})
    return tuple(
        Process(
            pid=pid,
            is_here=machine == here,
            program=_program(pid) if machine == here else "",
            agents=tuple(names),
        )
        for (machine, pid), names in sorted(agents.items())
    )


def _program(pid: int) -> str:
    """Such as `agentpost serve`. The rest of a command line may hold a secret."""
    import psutil

    try:
        process = psutil.Process(pid)
        words = [os.path.basename(word) for word in process.cmdline()[:5]]
        if "agentpost" in words[:-1]:
            return f"agentpost {words[words.index('agentpost') + 1]}"
        return process.name()
    except psutil.Error:
        return ""
