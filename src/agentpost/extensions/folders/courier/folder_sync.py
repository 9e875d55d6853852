"""One sync of the courier between a folder and the post office.

Every step can be repeated. Mail is posted with its row of `folder_mail`, and only then marked as
taken; it gets its row, and only then is written. So a sync may be killed anywhere.
"""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from agentpost.errors import Error
from agentpost.extensions.folders import ownership
from agentpost.extensions.folders.courier.folder import Folder, Scope
from agentpost.extensions.folders.courier.letter_folder import LetterFolder
from agentpost.extensions.folders.courier.sync_steps import SOON, Away, SyncSteps
from agentpost.extensions.folders.files.portable import disk, explained
from agentpost.extensions.folders.model import (
    FOLLOWED,
    Carried,
    LinkRow,
)
from agentpost.extensions.folders.notes import Notes
from agentpost.extensions.folders.operations import links, synced_files
from agentpost.office.desk.protocol import Desk
from agentpost.store.sql import Progress, unwatched
from agentpost.value import replace

_RETRY_EVERY = 30.0
_CHEAP_MARKING = 0.01
_MARK_EVERY = 3.0
_AWAY = "It is missing, or another folder is in its place. Its mail waits until it is back."
_TAKEN = "The post office at {} carries it now, and only one can. Its mail waits here."


def open_folder(link: LinkRow) -> Folder:
    """Returns the reader and writer for a link's format."""
    if link.format == "letters":
        return LetterFolder(link.path)
    from agentpost.extensions.folders.courier.role_folder import RoleFolder

    return RoleFolder(link.path)


@contextmanager
def sync_lock(path: str, timeout: float) -> Iterator[None]:
    """Keeps any other sync of the folder from running, in any thread or process."""
    with ExitStack() as held:
        with explained(path):
            held.enter_context(disk.locked(os.path.join(path, ".agentpost.lock"), timeout=timeout))
        yield


class Courier:
    """Syncs one link. All its state is in the store, so any process can take over."""

    def __init__(self, desk: Desk, link: LinkRow) -> None:
        self.desk, self.link, self.folder = desk, link, open_folder(link)
        self.again: float | None = None
        """In how many seconds a letter that is being written may be finished."""
        self.mark_at: float | None = None
        """When to mark mail as taken, if that has been put off."""
        self._retry_at = self._marking_cost = 0.0

    @property
    def watch_lock(self) -> str:
        """The lock that is held by whoever carries continuously for this link."""
        return os.path.join(self.link.path, f".agentpost-{self.link.id:x}.lock")

    @property
    def has_marker(self) -> bool:
        """Whether the folder at the link's path is the one that was linked."""
        return os.path.exists(ownership.marker(self.link))

    def adopt(self) -> None:
        """Marks the folder that is now at the link's path as the linked one."""
        self.folder.complete()
        with explained(marker := ownership.marker(self.link)):
            with suppress(disk.Busy), disk.locked(self.watch_lock, timeout=0):
                # This creates the lock file, with the folder's owner, for whoever watches later.
                pass
            if not os.path.lexists(marker):
                disk.write(marker, b"Without this file, agentpost takes the folder to be away.\n")
        disk.sync_folder(self.link.path)

    @property
    def is_here(self) -> bool:
        """Whether this post office made the link, on this machine, whose name may have changed."""
        marked = self.has_marker or os.path.exists(self.watch_lock)
        on_this_machine = self.link.machine == ownership.machine() or marked
        return on_this_machine and not ownership.is_copy(self.desk.location, self.link)

    def carry(
        self, scope: Scope | None, *, wait: bool, timeout: float, on_progress: Progress = unwatched
    ) -> Carried:
        """Runs a sync, which with no `scope` only writes.

        With `wait`, it waits for unfinished letters.
        """
        try:
            if not (self.has_marker or self._is_yet_unmarked()):
                raise Away
            with sync_lock(self.link.path, timeout):
                if not (self.has_marker or Notes(self.link.notes).marked):
                    self.adopt()
                if rival := self.rival():
                    return replace(self._report(_TAKEN.format(rival.location)), away=True)
                return self.sync(scope, wait=wait, on_progress=on_progress)
        except Away:
            self.folder, self.again = open_folder(self.link), None
            return replace(self._report(_AWAY), away=True)
        except Error as error:
            if not self.has_marker and Notes(self.link.notes).marked:
                return replace(self._report(_AWAY), away=True)
            if error.code != "file_error":
                raise
            return self._report(str(error))

    def rival(self) -> ownership.Carrier | None:
        """Returns any other link that carries the folder. If there is none, this one takes it."""
        carrier = ownership.carrier_of(self.link.path)
        if carrier and carrier.is_of(self.link) and carrier.location == self.desk.location:
            return None
        if (link := self._current()) is None:  # It has just been unlinked.
            return None
        if carrier and not carrier.is_of(link):
            return carrier
        is_database = carrier and "://" in carrier.location  # One database can have many URLs.
        if self.has_marker and not is_database:
            ownership.take(link, self.desk.location)
        return None

    def _is_yet_unmarked(self) -> bool:
        """Whether the link is from before there were markers, and this is plainly its folder."""
        self.link = self._current() or self.link
        if Notes(self.link.notes).marked or not os.path.isdir(self.link.path):
            return False
        if not self.folder.agents():
            return False
        if os.path.exists(self.watch_lock):
            return True
        followed = self.desk.call(synced_files.files_at, self.link.id, FOLLOWED)
        return all(
            now not in ("gone", "lost") for _, now in self.folder.progress(followed, Notes())
        )

    def _current(self) -> LinkRow | None:
        return next((x for x in self.desk.call(links.link_rows) if x.id == self.link.id), None)

    def _report(self, cause: str) -> Carried:
        if link := self._current():
            notes = Notes(link.notes)
            notes.problem(".", cause)
            if notes.news():
                self.desk.call(links.end_sync, link._replace(notes=notes.to_json()), notes.news())
            return Carried(path=link.path, problems=notes.news())
        return Carried(path=self.link.path)

    def sync(
        self, scope: Scope | None, *, wait: bool, on_progress: Progress = unwatched
    ) -> Carried:
        """Runs a sync as `carry` does, for a caller who already holds the `sync_lock`."""
        if (link := self._current()) is None:
            return Carried(path=self.link.path)
        if link.history_until is not None:
            scope, wait = Scope(everything=True), True
        elif scope and scope.everything and time.monotonic() >= self._retry_at:
            self._retry_at = time.monotonic() + _RETRY_EVERY
            scope = Scope(changed=scope.changed, everything=True, problems=True)
        steps = SyncSteps(self.desk, link, self.folder, on_progress)
        try:
            # This is first, or a letter that a crash left would look like new mail.
            steps.write_reserved()
            if scope:
                self.again = steps.take_in(scope, wait)
                self._mark(steps, at_once=wait)
                steps.close_handled(arriving=self.again is not None and self.again <= SOON)
                steps.write_reserved()  # This writes again what was lost with its box.
            steps.recall()
            steps.write_due()
            return steps.end()
        except BaseException:
            # The old object may count mail as seen that was never stored.
            self.folder = open_folder(link)
            raise

    def _mark(self, steps: SyncSteps, *, at_once: bool) -> None:
        """Marks posted mail as taken.

        That rewrites a file, so a long one is put off for new mail.
        """
        if posted := steps.at("to_mark"):
            self.mark_at = self.mark_at or time.monotonic() + _MARK_EVERY
            if (
                not at_once
                and self._marking_cost > _CHEAP_MARKING
                and time.monotonic() < self.mark_at
            ):
                return
            started = time.thread_time()
            steps.mark_taken(posted)
            self._marking_cost = time.thread_time() - started
        self.mark_at = None
