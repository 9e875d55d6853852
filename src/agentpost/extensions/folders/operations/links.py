"""The operations on links: which folders are joined to the post office, and who reads where."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from contextlib import suppress

from agentpost.errors import Invalid, NotFound, Refused
from agentpost.extensions.folders import ownership
from agentpost.extensions.folders.model import OPEN, Format, Link, LinkRow, Problem, SyncedFile
from agentpost.extensions.folders.notes import Notes
from agentpost.extensions.folders.operations import synced_files
from agentpost.office.agents import directory
from agentpost.office.engine import deliveries, envelope
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import AgentRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.limits import allowlist
from agentpost.office.values import names
from agentpost.office.values.model import Draft


@operation("read", access="local")
def links(tx: Transaction) -> tuple[Link, ...]:
    """Lists the linked folders."""
    return tuple(
        Link(
            path=link.path,
            format=link.format,
            machine=link.machine,
            is_copy=ownership.is_copy(tx.location, link),
            readers=tuple(name for name, _ in tx.rows("folders.readers", path=link.path)),
            problems=Notes(link.notes).standing(),
        )
        for link in link_rows(tx)
    )


@operation("read", access="local")
def link_rows(tx: Transaction) -> list[LinkRow]:
    """Lists the rows of the linked folders, as the courier needs them."""
    return [LinkRow._make(row) for row in tx.rows("folders.linked")]


@operation("synced", access="local", creates=True)
def add_link(
    tx: Transaction,
    path: str,
    format: Format,
    machine: str,
    found: Sequence[str],
    reads_here: Sequence[str] | None,
) -> tuple[LinkRow, dict[str, str | None]]:
    """Links a folder, or changes who reads in it. Also gives where each agent reads."""
    link = _find(tx, path) or LinkRow(int.from_bytes(os.urandom(6)), path, format, "", 0, 0, "{}")
    staying = None if reads_here is None else set(map(names.fold, reads_here))
    places = {}
    for name in found:
        agent = register(tx, path, name)
        if staying is not None or not link.linked:
            _set_reading_place(tx, agent, path, stays=staying is None or agent.folded in staying)
        places[agent.name] = agent.folder
    if not link.linked:
        link = link._replace(linked=1, history_until=int(time.time() * 1000) + 1)
    notes = Notes(link.notes)
    notes.office = ownership.identities(tx.location)
    notes.agents, notes.seen = sorted({*notes.agents, *found}), {}
    link = link._replace(format=format, machine=machine, notes=notes.to_json())
    _save(tx, link, "linked")
    return link, places


def _set_reading_place(tx: Transaction, agent: AgentRow, path: str, *, stays: bool) -> None:
    if stays and agent.folder not in (None, path):
        raise Refused(
            f"{agent.name} already reads in {agent.folder}, and an agent reads in one place.",
            "Unlink that folder first, or name with --reads-here only those who read in this one.",
            code="reads_elsewhere",
        )
    if stays:
        agent.folder = path
    elif agent.folder == path:
        agent.folder = None


@operation("write", access="local")
def lose_followed(tx: Transaction, path: str) -> None:
    """Marks a link's unread mail as lost, because another folder is in the linked one's place."""
    if link := _find(tx, path):
        unread = synced_files.files_at(tx, link.id, ["unread", "missing"])
        synced_files.follow(tx, [(each, "lost") for each in unread])


@operation("synced", access="local")
def remove_link(tx: Transaction, path: str) -> tuple[str, ...]:
    """Unlinks a folder. Returns the agents who read there, and from now on read here."""
    link = _find(tx, path)
    if link is None or not link.linked:
        raise NotFound(
            f"{path} is not linked to the post office at {tx.location}.",
            "`agentpost link` lists the folders that are.",
            code="unknown_link",
        )
    readers = tuple(name for name, _ in tx.rows("folders.readers", path=path))
    for name in readers:
        tx.agent(name).folder = None
    _save(tx, link._replace(linked=0), "unlinked")
    return readers


def _save(tx: Transaction, link: LinkRow, event: str) -> None:
    """Stores a link whose readers have changed, and lets every process know."""
    files = synced_files.files_at(tx, link.id, ["writing", "returned", *OPEN])
    synced_files.load_deliveries(tx, files)
    for each in files:
        reads_here = tx.agent(each.agent).folder == link.path
        if each.step == "returned":
            _take_back(tx, each, reads_here=reads_here)
        elif not reads_here:
            _return_to_inbox(tx, link, each)
    tx.session.put("folders.save_link", link)
    tx.rows("office.revise")
    tx.record(event, None, detail=link.path)
    for row in tx.rows("agents.all"):
        tx.ring(AgentRow(row).name)  # Whoever is waiting takes up the carrying.


def _return_to_inbox(tx: Transaction, link: LinkRow, each: SyncedFile) -> None:
    """Puts unread mail in the inbox of an agent that reads in the post office from now on."""
    if each.step == "writing" or (each.ours and each.step == "lost"):
        synced_files.unreserve(tx, each)
    elif each.step not in ("unread", "lost"):
        synced_files.finish(tx, each)
    elif not (each.ours or allowlist.permits(tx, each.sender, each.agent)):
        synced_files.finish(tx, each, "skipped")
    else:
        for delivery in synced_files.open_deliveries(tx, each):
            deliveries.schedule(tx, delivery)
        synced_files.move(tx, each, "to_mark" if link.linked else "returned")


def _take_back(tx: Transaction, each: SyncedFile, *, reads_here: bool) -> None:
    """Moves returned mail back to a folder that is linked again, or marks it there as read."""
    delivery = tx.delivery(each.message, each.agent)
    waits = delivery is not None and delivery.state == "unread"
    if not (reads_here and (waits or synced_files.is_called_off(tx, each))):
        synced_files.move(tx, each, "to_mark")
        return
    for delivery in synced_files.open_deliveries(tx, each):
        deliveries.wait_outside(tx, delivery)
    synced_files.move(tx, each, "unread")


@operation("read", access="local")
def skipped_files(tx: Transaction, link: int) -> list[SyncedFile]:
    """Lists imported mail that is unread and in no inbox, though its reader has left the folder."""
    files = synced_files.files_at(tx, link, ["skipped"])
    synced_files.load_deliveries(tx, files)
    return [
        each
        for each in files
        if not ((delivery := tx.delivery(each.message, each.agent)) and delivery.answer)
        and not tx.agent(each.agent).folder
    ]


@operation("synced", access="local")
def deliver_skipped(tx: Transaction, files: Sequence[SyncedFile]) -> int:
    """Delivers skipped mail, and returns how much.

    What has been pruned is left to the next sync.
    """
    synced_files.load_deliveries(tx, files)
    count = 0
    for each in files:
        delivery = tx.delivery(each.message, each.agent)
        if delivery is None:
            synced_files.forget(tx, each)
            tx.rows("folders.forget_keys", sender=each.sender, message=each.message)
        elif delivery.state == "done" and not delivery.answer:
            deliveries.reopen(tx, delivery)
            synced_files.move(tx, each, "to_mark")
            count += 1
    return count


@operation("synced", access="local")
def add_agents(tx: Transaction, path: str, found: Sequence[str]) -> None:
    """Registers agents who have appeared in the folder."""
    for name in found:
        with suppress(Invalid):  # A name that cannot be one is reported with its mail.
            register(tx, path, name)


def register(tx: Transaction, path: str, name: str) -> AgentRow:
    """Returns the agent of that name.

    A new one reads in the folder, so no mail is taken from it.
    """
    if (agent := tx.find_agent(directory.joinable(name))) and not agent.left_at:
        return agent
    agent = tx.agent(directory.join(tx, name, served=True).name)
    agent.folder = path
    return agent


@operation("write", access="local")
def end_sync(tx: Transaction, link: LinkRow, problems: Sequence[Problem]) -> None:
    """Stores the notes and reports new problems in one step, so that each is reported once."""
    tx.session.put("folders.save_link", link)
    for problem in problems:
        detail = problem.within(link.path)
        sender = tx.find_agent(problem.sender) if problem.sender else None
        tx.record("not_carried", sender.name if sender else None, detail=detail)
        draft = Draft(
            subject="Not delivered",
            body=f"{detail}\n\nThe file is untouched, and is delivered once this is put right.",
            data={"rule": "not_carried"},
        )
        if sender is None:  # So a problem with a notice cannot cause another notice.
            continue
        for name in dict.fromkeys(filter(None, (sender.name, tx.rules.operator))):
            notice = envelope.compose(tx, draft, names.POSTMASTER, [name], "notice")
            envelope.store(tx, notice._replace(origin="local"), draft)
            deliveries.add(tx, notice, name)


def _find(tx: Transaction, path: str) -> LinkRow | None:
    row = tx.one("folders.link", path=path)
    return LinkRow._make(row) if row else None
