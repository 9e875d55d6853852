"""Synced files: reading their rows, reserving mail to write, and following its readers."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from agentpost.extensions.folders import wording
from agentpost.extensions.folders.model import (
    LATE_ANSWER_TIME,
    OPEN,
    REPLACING_TIME,
    Found,
    LinkRow,
    Outgoing,
    ReadState,
    Slot,
    Step,
    SyncedFile,
)
from agentpost.office.agents import presence
from agentpost.office.engine import deliveries
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import DeliveryRow, MessageRow, with_message
from agentpost.office.engine.transaction import Transaction
from agentpost.office.mail import asking, claims
from agentpost.office.tasks import endings, prerequisites
from agentpost.office.values import ids
from agentpost.office.values.units import moment

GRACE = 10_000
"""How long an `ask` goes on waiting once its question has been put away with no answer."""

_BATCH = 100


@operation("read", access="local")
def synced_names(tx: Transaction, link: int, box: str, in_place: bool) -> list[str]:
    """Lists a box's synced files. With `in_place`, those that were archived are left out."""
    query = "folders.names_in_place" if in_place else "folders.names"
    return [name for (name,) in tx.rows(query, link=link, box=box)]


@operation("read", access="local")
def files_like(tx: Transaction, link: int, found: Sequence[Found]) -> list[list[SyncedFile]]:
    """Returns, for each file found, the synced files that it may be under another name.

    A rename keeps a file's time, if only to the second, and a new file of the same words does not.
    """

    def rows(each: Found, digest: str, earliest: int, latest: int) -> Iterator[SyncedFile]:
        where = {"link": link, "box": each.box, "earliest": earliest, "latest": latest}
        return map(SyncedFile._make, tx.rows("folders.same_text", digest=digest, **where))

    def like(each: Found) -> list[SyncedFile]:
        time = each.modified
        return [
            *rows(each, each.digest, time, time if time % 1000 else time + 999),
            *(file for file in rows(each, each.digest, 0, 2**53) if file.ours),
            *(f for f in rows(each, each.former_digest, 0, 0) if f.ours or time <= f.since),
        ]

    return list(map(like, found))


@operation("read", access="local")
def files_named(tx: Transaction, link: int, box: str, names: Sequence[str]) -> list[SyncedFile]:
    """Returns the synced files among these names."""
    real = {wording.hidden(name): name for name in names}
    rows = tx.rows("folders.files", link=link, box=box, names=[*real, *names]) if names else []
    # A name that has been used again since it was hidden has two rows, and the later one counts.
    files = sorted(map(SyncedFile._make, rows), key=lambda each: each.name not in real)
    latest = {real.get(each.name, each.name): each for each in files}
    return [each._replace(name=name) for name, each in latest.items()]


@operation("read", access="local")
def files_at(tx: Transaction, link: int, steps: Sequence[Step]) -> list[SyncedFile]:
    """Returns the synced files that are at one of the steps, oldest first."""
    rows = (row for step in steps for row in tx.rows("folders.at_step", link=link, step=step))
    return sorted(map(SyncedFile._make, rows), key=lambda each: each.message)


@operation("read", access="local")
def followed_in_box(tx: Transaction, link: int, box: str) -> list[SyncedFile]:
    """Returns the files of one box that are unread or read, and not yet archived."""
    return list(map(SyncedFile._make, tx.rows("folders.followed_in_box", link=link, box=box)))


@operation("read", access="local")
def mail_to_write(tx: Transaction, link: LinkRow) -> list[Outgoing]:
    """Returns a batch of the mail that is due for the folder's readers, in reading order."""
    return [
        _outgoing(tx, with_message(row)[1], name)
        for name, ready in tx.rows("folders.readers", path=link.path)
        for row in (tx.rows("deliveries.ready", agent=name, limit=_BATCH) if ready else ())
    ]


@operation("synced", access="local")
def reserve_slots(tx: Transaction, link: int, chosen: Sequence[tuple[Outgoing, Slot]]) -> None:
    """Enters where mail will be written, so that after a crash it is looked for there."""
    copies = [(ids.parse(mail.message.id), mail.recipient) for mail, _ in chosen]
    tx.load_copies(copies)
    for (number, _), (mail, slot) in zip(copies, chosen, strict=True):
        delivery = tx.delivery(number, mail.recipient)
        if delivery and delivery.due_at == 0:
            deliveries.wait_outside(tx, delivery)
            place = (link, slot.box, slot.name, slot.digest)
            new = SyncedFile(*place, "writing", number, mail.message.sender, mail.recipient, tx.now)
            topic = wording.topic(wording.subject_of(mail.message))
            owed = mail.message.expects_reply and mail.message.kind != "collaborate"
            move(tx, new._replace(ours=1, topic=topic, owed=int(owed)), "writing")


@operation("read", access="local")
def reserved_mail(tx: Transaction, link: int) -> list[tuple[SyncedFile, Outgoing]]:
    """Returns the mail that has a slot and may not be written yet, unless it has been cancelled."""
    reserved = []
    load_deliveries(tx, files := files_at(tx, link, ["writing", "telling"]))
    for each in files:
        if each.step == "writing" and open_deliveries(tx, each):
            reserved.append((each, _outgoing(tx, tx.message(each.message), each.agent)))
        elif each.step == "telling" and (notice := cancellation(tx, each)):
            reserved.append((each, notice))
    return reserved


@operation("write", access="local")
def confirm_written(tx: Transaction, written: Sequence[tuple[SyncedFile, str | None]]) -> None:
    """Starts to follow mail that is in the folder. With no digest, it needs another slot."""
    load_deliveries(tx, [each for each, _ in written])
    for each, digest in written:
        if digest is None:
            unreserve(tx, each)
            continue
        tx.record("carried", each.agent, each.message, f"{each.box}/{each.name}")
        if each.step == "telling":
            move(tx, each._replace(digest=digest), "settled")
            tx.rows("folders.settle_told", link=each.link, agent=each.agent, message=each.message)
            continue
        move(tx, each._replace(digest=digest), "unread")
        for delivery in open_deliveries(tx, each):
            # Many agents act on mail without marking it. It is still the cause of what they write.
            deliveries.wait_outside(tx, delivery)
            tx.agent(each.agent).handling = each.message


@operation("write", access="local")
def confirm_marked(tx: Transaction, files: Sequence[SyncedFile]) -> None:
    """Notes that the folder now shows these files as taken."""
    for each in files:
        move(tx, each, "settled")


@operation("write", access="local")
def follow(tx: Transaction, progress: Sequence[tuple[SyncedFile, ReadState]]) -> None:
    """Brings deliveries into the state that their files show.

    The file decides, so there is no lease.
    """
    load_deliveries(tx, [each for each, _ in progress])
    for each, stands in progress:
        step = each.step_after(stands)
        if step == each.step:
            continue
        if each.step == "put_away":  # It is back.
            for delivery in _deliveries(tx, each):
                if delivery.state == "done" and not delivery.answer:
                    deliveries.wait_outside(tx, deliveries.reopen(tx, delivery))
        still_open = open_deliveries(tx, each)
        for delivery in still_open:
            if step == "unread":
                deliveries.wait_outside(tx, delivery)
            elif step in ("read", "closing") and delivery.state == "unread":
                deliveries.take_outside(tx, delivery, claimed=True)
                tx.record("claimed", each.agent, delivery.message)
                tx.agent(each.agent).handling = delivery.message
        move(tx, each, step if still_open or is_called_off(tx, each) else "settled")


@operation("read", access="local")
def files_to_close(tx: Transaction, link: int, arriving: bool) -> list[SyncedFile]:
    """Lists archived mail that can be finished, since no answer is `arriving` or still expected."""

    def time_for(delivery: DeliveryRow) -> float:
        if delivery.asker is None:
            return 0
        if asking.interruption(tx, delivery):  # Its asker has yet to see what may be the answer.
            return math.inf
        if delivery.code == "unconfirmed_answer" or endings.is_missed(tx, delivery):
            return LATE_ANSWER_TIME
        asks = presence.listeners(tx, delivery.asker)
        return GRACE if arriving or any(ask.question == delivery.message for ask in asks) else 0

    def is_over(each: SyncedFile) -> bool:
        least = REPLACING_TIME if each.step == "missing" else 0
        return tx.now - each.since >= max([least, *map(time_for, open_deliveries(tx, each))])

    return list(filter(is_over, files_at(tx, link, ["closing", "missing"])))


@operation("write", access="local")
def close(tx: Transaction, files: Sequence[SyncedFile]) -> None:
    """Finishes mail that was put away."""
    load_deliveries(tx, files)
    for each in files:
        if not is_called_off(tx, each):
            finish(tx, each, "put_away" if open_deliveries(tx, each) else "settled")


def load_deliveries(tx: Transaction, files: Sequence[SyncedFile]) -> None:
    """Fetches their deliveries and their readers together."""
    tx.load_copies((id, f.agent) for f in files for id in (f.message, f.correction) if id)
    tx.load_agents(each.agent for each in files)


def is_called_off(tx: Transaction, each: SyncedFile) -> bool:
    """Whether its mail has been cancelled, or has expired."""
    delivery = tx.delivery(each.message, each.agent)
    return delivery is not None and delivery.state in ("cancelled", "expired")


def cancellation(tx: Transaction, each: SyncedFile) -> Outgoing | None:
    """Returns the notice for the reader of a file, if its mail was cancelled or has expired."""
    delivery = tx.delivery(each.message, each.agent)
    if not (delivery and is_called_off(tx, each)):
        return None
    message, at = tx.message(each.message).message(), moment(delivery.changed_at)
    notice = wording.cancellation(message, at, expired=delivery.state == "expired")
    return Outgoing(message=notice, recipient=each.agent, is_cancellation=True)


def find(tx: Transaction, link: int, box: str, name: str) -> SyncedFile | None:
    """Returns the row of one letter or record, if it has been synced."""
    found = files_named(tx, link, box, [name]) if name else []
    return found[0] if found and found[0].digest else None


def move(tx: Transaction, each: SyncedFile, step: Step) -> None:
    """Stores a synced file at a step."""
    tx.session.put("folders.save_file", each._replace(step=step, since=tx.now))


def vacate(tx: Transaction, each: SyncedFile) -> None:
    """Notes that a file no longer has this name."""
    empty = SyncedFile(each.link, each.box, each.name, "", "settled", 0, each.sender, each.agent, 0)
    move(tx, empty, "settled")


def finish(tx: Transaction, each: SyncedFile, step: Step = "settled") -> None:
    """Stops following mail, which is done unless it has ended in another way."""
    for delivery in open_deliveries(tx, each):
        claims.finish(tx, delivery)
    move(tx, each, step)


def retire(tx: Transaction, each: SyncedFile, *, archived: bool) -> None:
    """Moves a row to a name that no file has, because another letter has taken its own.

    Its mail can still be answered.
    """
    retired = without_file(each)
    if each.step in ("unread", "lost") and not archived:
        withdraw(tx, retired, "it was overwritten before it was read")
    elif each.step in (*OPEN, "put_away"):
        move(tx, retired, each.step)
        follow(tx, [(retired, "handled")])


def without_file(each: SyncedFile) -> SyncedFile:
    """Returns the same row under a name that no file can have."""
    return each._replace(name=f"{each.name}/{ids.show(each.message)}")


def withdraw(tx: Transaction, each: SyncedFile, reason: str) -> None:
    """Cancels the unread mail of a file that has since been changed, and finishes the rest."""
    for delivery in open_deliveries(tx, each):
        if delivery.state == "unread":
            deliveries.cancel(tx, delivery)
            tx.record("cancelled", each.agent, delivery.message, reason)
        else:
            claims.finish(tx, delivery)


def unreserve(tx: Transaction, each: SyncedFile) -> None:
    """Gives up a slot, which makes its mail due again."""
    forget(tx, each)
    for delivery in open_deliveries(tx, each):
        deliveries.schedule(tx, delivery)


def forget(tx: Transaction, each: SyncedFile) -> None:
    """Deletes its row."""
    tx.rows("folders.delete_file", link=each.link, box=each.box, name=each.name)


def _outgoing(tx: Transaction, message: MessageRow, recipient: str) -> Outgoing:
    request = tx.find_message(message.reply_to) if message.reply_to else None
    asked = request.message() if request and request.origin == "folder" else None
    results = prerequisites.results(tx, message)
    return Outgoing(message=message.message(), recipient=recipient, request=asked, results=results)


def _deliveries(tx: Transaction, each: SyncedFile) -> list[DeliveryRow]:
    messages = filter(None, (each.message, each.correction))
    return [found for message in messages if (found := tx.delivery(message, each.agent))]


def open_deliveries(tx: Transaction, each: SyncedFile) -> list[DeliveryRow]:
    """Returns the open deliveries of a file's first version and of its correction."""
    return [delivery for delivery in _deliveries(tx, each) if delivery.is_open]
