"""Synced files: reading their rows, reserving mail to write, and following its readers."""

from __future__ import annotations

from collections.abc import Sequence

from agentpost.extensions.folders.model import LinkRow, Outgoing, Progress, Slot, Step, SyncedFile
from agentpost.office.agents import presence
from agentpost.office.engine import deliveries
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import DeliveryRow, with_message
from agentpost.office.engine.transaction import Transaction
from agentpost.office.mail import claims
from agentpost.office.values import ids

GRACE = 10_000
"""How long an `ask` goes on waiting once its question has been put away with no answer."""

_BATCH = 100


@operation("read", access="local")
def synced_names(tx: Transaction, link: int, box: str) -> list[str]:
    """The names of a box's synced files."""
    return [name for (name,) in tx.rows("folders.names", link=link, box=box)]


@operation("read", access="local")
def files_named(tx: Transaction, link: int, box: str, names: Sequence[str]) -> list[SyncedFile]:
    """The synced files among these names."""
    return [found for name in names if (found := find(tx, link, box, name))]


@operation("read", access="local")
def files_at(tx: Transaction, link: int, steps: Sequence[Step]) -> list[SyncedFile]:
    """The synced files that stand at one of the steps, oldest first."""
    rows = (row for step in steps for row in tx.rows("folders.at_step", link=link, step=step))
    return sorted(map(SyncedFile._make, rows), key=lambda each: each.message)


@operation("read", access="local")
def mail_to_write(tx: Transaction, link: LinkRow) -> list[Outgoing]:
    """Some of the mail that is due for those who read in the folder, in the order to be read."""
    return [
        Outgoing(message=with_message(row)[1].message(), recipient=name)
        for name, ready in tx.rows("folders.readers", path=link.path)
        for row in (tx.rows("deliveries.ready", agent=name, limit=_BATCH) if ready else ())
    ]


@operation("synced", access="local")
def reserve_slots(tx: Transaction, link: int, chosen: Sequence[tuple[Outgoing, Slot]]) -> None:
    """Enters where mail will be written, so that after a crash it is looked for there."""
    for mail, slot in chosen:
        number = ids.parse(mail.message.id)
        delivery = tx.delivery(number, mail.recipient)
        if delivery and delivery.due_at == 0:
            deliveries.wait_outside(tx, delivery)
            place = (link, slot.box, slot.name, slot.digest)
            new = SyncedFile(*place, "writing", number, mail.message.sender, mail.recipient, tx.now)
            move(tx, new, "writing")


@operation("read", access="local")
def reserved_mail(tx: Transaction, link: int) -> list[tuple[SyncedFile, Outgoing]]:
    """What has a slot and may not have been written, unless it has been called off since."""
    return [
        (each, Outgoing(message=tx.message(each.message).message(), recipient=each.agent))
        for each in files_at(tx, link, ["writing"])
        if _open(tx, each)
    ]


@operation("write", access="local")
def confirm_written(tx: Transaction, written: Sequence[tuple[SyncedFile, str | None]]) -> None:
    """Starts to follow mail that is in the folder. With no digest, it needs another slot."""
    for each, digest in written:
        if digest is None:
            unreserve(tx, each)
            continue
        move(tx, each._replace(digest=digest), "unread")
        tx.record("carried", each.agent, each.message, f"{each.box}/{each.name}")
        if delivery := _open(tx, each):
            # Many agents act on mail without marking it. It is still the cause of what they write.
            deliveries.wait_outside(tx, delivery)
            tx.agent(each.agent).handling = each.message


@operation("write", access="local")
def confirm_marked(tx: Transaction, files: Sequence[SyncedFile]) -> None:
    """The folder shows these as taken."""
    for each in files:
        move(tx, each, "settled")


@operation("write", access="local")
def follow(tx: Transaction, progress: Sequence[tuple[SyncedFile, Progress]]) -> None:
    """Makes deliveries stand as their files do. They have no lease: the file is the truth."""
    for each, stands in progress:
        delivery = _open(tx, each)
        if delivery is None:
            move(tx, each, "settled")
        elif stands == "unread":
            deliveries.wait_outside(tx, delivery)
            move(tx, each, "unread")
        else:
            if delivery.state == "unread":
                deliveries.take_outside(tx, delivery, claimed=True)
                tx.record("claimed", each.agent, each.message)
                tx.agent(each.agent).handling = each.message
            move(tx, each, "read" if stands == "read" else "closing")


@operation("write", access="local")
def close_handled(tx: Transaction, link: int, arriving: bool) -> None:
    """Finishes mail that was put away, unless its answer may be `arriving`, or is waited for."""
    for each in files_at(tx, link, ["closing"]):
        delivery = _open(tx, each)
        if delivery and delivery.asker and tx.now - each.since < GRACE:
            asks = presence.listeners(tx, delivery.asker)
            if arriving or any(ask.question == each.message for ask in asks):
                continue
        finish(tx, each)


def find(tx: Transaction, link: int, box: str, name: str) -> SyncedFile | None:
    """One letter or record, if it has been synced."""
    row = tx.one("folders.file", link=link, box=box, name=name)
    return SyncedFile._make(row) if row else None


def move(tx: Transaction, each: SyncedFile, step: Step) -> None:
    """Stores a synced file at a step."""
    tx.session.put("folders.save_file", each._replace(step=step, since=tx.now))


def finish(tx: Transaction, each: SyncedFile, step: Step = "settled") -> None:
    """Stops following mail, which is done unless it has ended in another way."""
    if delivery := _open(tx, each):
        claims.finish(tx, delivery)
    move(tx, each, step)


def unreserve(tx: Transaction, each: SyncedFile) -> None:
    """Gives up a slot, which makes its mail due again."""
    tx.rows("folders.delete_file", link=each.link, box=each.box, name=each.name)
    if delivery := _open(tx, each):
        deliveries.schedule(tx, delivery)


def _open(tx: Transaction, each: SyncedFile) -> DeliveryRow | None:
    delivery = tx.delivery(each.message, each.agent)
    return delivery if delivery and delivery.is_open else None
