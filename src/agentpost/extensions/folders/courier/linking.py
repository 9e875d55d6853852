"""What the commands `link`, `unlink` and `sync` do."""

from __future__ import annotations

import os
import shlex
from collections.abc import Sequence
from contextlib import nullcontext, suppress

from agentpost.errors import Error, Invalid, NotFound, Refused
from agentpost.extensions.folders import ownership
from agentpost.extensions.folders.courier.folder import Folder, Scope
from agentpost.extensions.folders.courier.folder_sync import Courier, sync_lock
from agentpost.extensions.folders.courier.hooks import couriers_desk
from agentpost.extensions.folders.courier.letter_folder import LetterFolder
from agentpost.extensions.folders.courier.role_folder import RoleFolder
from agentpost.extensions.folders.files import read_status
from agentpost.extensions.folders.files.mailbox import Mailbox
from agentpost.extensions.folders.files.portable import roles
from agentpost.extensions.folders.model import SKIPPED, Carried, Format, Link, Problem, SyncedFile
from agentpost.extensions.folders.notes import Notes
from agentpost.extensions.folders.operations import links
from agentpost.office.agents import directory
from agentpost.office.desk.local import LocalDesk
from agentpost.office.desk.protocol import Desk
from agentpost.office.values import names, validation
from agentpost.store.sql import Progress, unwatched
from agentpost.value import Value, replace

_EVERYTHING = Scope(everything=True, problems=True)
_LOCK_TIMEOUT = 120.0


class Linked(Value):
    """A new or changed link. `reads_in` has each agent's folder, or None for the post office."""

    format: Format
    reads_in: dict[str, str | None]
    carried: Carried


def link(
    desk: Desk,
    folder: str,
    reads_here: Sequence[str] | None = None,
    deliver_unread: bool = False,
    *,
    take_over: bool = False,
    on_progress: Progress = unwatched,
) -> Linked:
    """Links a folder to the post office, and imports what it holds. What is unread stays unread.

    Only those in `reads_here` stay on the files. With None, all do; or, if the folder is linked
    already, all read where they did. The `problems` are all that stand, and not only new ones.
    """
    desk, path = _local(desk), _path(folder)
    format, found = _recognise(path, reads_here or ())
    with sync_lock(path, _LOCK_TIMEOUT):
        before = _courier_at(desk, path)
        if not take_over:
            _refuse_if_carried(desk, path, before)
        if format == "letters" and (deliver_unread or reads_here):
            # With the status file broken, every letter would pass for unread.
            read_status.read(Mailbox(path).status_path)
        caught_up = _catch_up(before) if before and reads_here else Carried(path=path)
        machine = ownership.machine()
        row, reads_in = desk.call(links.add_link, path, format, machine, found, reads_here)
        courier = Courier(desk, row)
        if not courier.has_marker and Notes(row.notes).marked:
            desk.call(links.lose_followed, path)
        courier.adopt()
        ownership.take(row, desk.location)
        delivered = desk.call(links.deliver_skipped, _skipped(courier)) if deliver_unread else 0
        carried = courier.sync(_EVERYTHING, wait=True, on_progress=on_progress)
    problems = next(each.problems for each in linked(desk) if each.path == path)
    posted = carried.posted + caught_up.posted + delivered
    carried = replace(carried, posted=posted, problems=problems)
    return Linked(format=format, reads_in=reads_in, carried=carried)


def unlink(desk: Desk, folder: str) -> tuple[str, ...]:
    """Unlinks a folder from the post office, and returns the agents who read there.

    The files stay, and what those agents have not read is in their inboxes too.
    """
    desk, path = _local(desk), _path(folder)
    here = _courier_at(desk, path)
    away = here and here.is_here and not here.has_marker and Notes(here.link.notes).marked
    locked = here and not away and os.access(path, os.W_OK)
    with sync_lock(path, _LOCK_TIMEOUT) if locked else nullcontext():
        if away:
            desk.call(links.lose_followed, path)
        if here and locked:
            with suppress(Error):  # A folder that cannot be carried can still be given up.
                _catch_up(here)
        readers = desk.call(links.remove_link, path)
        if here and locked and here.is_here:
            ownership.release(here.link)
    return readers


def linked(desk: Desk) -> tuple[Link, ...]:
    """Lists the linked folders on all machines, each with what cannot be delivered from it."""
    desk = _local(desk)
    couriers = {row.path: Courier(desk, row) for row in desk.call(links.link_rows)}
    found = []
    for each in desk.call(links.links):
        courier = couriers.get(each.path)
        if courier and courier.is_here and courier.has_marker and (skipped := _skipped(courier)):
            command = f"agentpost link {shlex.quote(each.path)} --deliver-unread"
            cause = f"{len(skipped):,} unread in it, and in no inbox. To deliver that: {command}"
            each = replace(each, problems=(*each.problems, Problem(place=SKIPPED, cause=cause)))
        found.append(each)
    return tuple(found)


def sync(desk: Desk, on_progress: Progress = unwatched) -> list[Carried]:
    """Carries once, in both directions, for each folder that was linked on this machine."""
    desk = _local(desk)
    couriers = [Courier(desk, row) for row in desk.call(links.link_rows)]
    couriers = [courier for courier in couriers if courier.is_here]
    results = [
        each.carry(_EVERYTHING, wait=True, timeout=_LOCK_TIMEOUT, on_progress=on_progress)
        for each in couriers
    ]
    # What a later folder held may be for a reader in an earlier one.
    for at, courier in enumerate(couriers[:-1]):
        more = courier.carry(None, wait=False, timeout=_LOCK_TIMEOUT)
        written, problems = results[at].written + more.written, results[at].problems + more.problems
        results[at] = replace(results[at], written=written, problems=problems)
    return results


def _courier_at(desk: Desk, path: str) -> Courier | None:
    with suppress(NotFound):  # There is no post office yet.
        return next((Courier(desk, r) for r in desk.call(links.link_rows) if r.path == path), None)
    return None


def _refuse_if_carried(desk: Desk, path: str, ours: Courier | None) -> None:
    carrier = ownership.carrier_of(path)
    is_ours = carrier and ours and carrier.link == ours.link.id
    if carrier and not is_ours and carrier.is_another_office(desk.location, path):
        quoted = shlex.quote(path)
        raise Refused(
            f"{path} is carried by the post office at {carrier.location} on {carrier.machine}, "
            "and two would take each other's mail.",
            "Give this one a mailbox of its own, or first run: "
            f"agentpost unlink {quoted} --url {shlex.quote(carrier.location)}. "
            f"If that post office is gone: agentpost link {quoted} --take-over",
            code="linked_elsewhere",
        )


def _catch_up(courier: Courier) -> Carried:
    """Carries once more before an agent stops reading here, to learn what it has read."""
    if courier.is_here and courier.has_marker and not courier.rival():
        return courier.sync(_EVERYTHING, wait=True)
    return Carried(path=courier.link.path)


def _local(desk: Desk) -> Desk:
    if not isinstance(desk, LocalDesk):
        raise Refused(
            f"Folders are carried by a process that opens the store itself, not {desk.location}.",
            "Run this on the server's machine, or use a PostgreSQL post office.",
            code="not_local",
        )
    return couriers_desk(desk.store)


def _path(folder: str) -> str:
    return os.path.realpath(os.path.expanduser(validation.text(folder, "The folder's name")))


def _recognise(path: str, reads_here: Sequence[str]) -> tuple[Format, list[str]]:
    if not os.path.isdir(path):
        hint = "To create a mailbox of letters: agentpost letters init NAME NAME --mailbox FOLDER"
        raise NotFound(f"There is no folder {path}.", hint, code="no_such_file")
    candidates: dict[Format, Folder] = {
        "letters": LetterFolder(path, reads_here),
        "roles": RoleFolder(path),
    }
    for format, folder in candidates.items():
        if found := [name for name in folder.agents() if _is_name(name)]:
            return format, _with_readers(found, reads_here, format, path)
    raise Invalid(
        f"{path} holds neither boxes of letters, like alice-to-bob/, nor role files, like pm.json.",
        'Name the folder that holds them. A box\'s name with several "-to-" needs the box for '
        "the way back.",
        code="unknown_format",
    )


def _is_name(name: str) -> bool:
    """Whether this can be an agent's name. The first sync reports the mail of one that cannot."""
    try:
        return bool(directory.joinable(name))
    except Invalid:
        return False


def _with_readers(
    found: list[str], reads_here: Sequence[str], format: Format, path: str
) -> list[str]:
    """Returns the folder's agents.

    An unknown reader is refused, as the one meant would lose mail.
    """
    known = {names.fold(name): name for name in found}
    for name in map(names.fold, reads_here):
        if format == "roles" and name in roles.STANDARD_ROLES:
            known.setdefault(name, name)
        if name not in known:
            raise NotFound(
                f'No agent named "{name}" in {path}.',
                names.suggest(name, found) + "Nothing was changed.",
                code="unknown_agent",
            )
    return list(known.values())


def _skipped(courier: Courier) -> list[SyncedFile]:
    skipped = courier.desk.call(links.skipped_files, courier.link.id)
    return [file for file, now in courier.folder.progress(skipped, Notes()) if now == "unread"]
