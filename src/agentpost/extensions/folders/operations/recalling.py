"""Taking back mail that has been cancelled, or has expired, since it was put in a folder."""

from __future__ import annotations

from collections.abc import Sequence

from agentpost.extensions.folders import wording
from agentpost.extensions.folders.model import Outgoing, Slot, SyncedFile
from agentpost.extensions.folders.operations import synced_files
from agentpost.office.engine import deliveries
from agentpost.office.engine.operation import operation
from agentpost.office.engine.transaction import Transaction
from agentpost.office.values import ids


@operation("read", access="local")
def files_to_recall(tx: Transaction, link: int) -> list[tuple[SyncedFile, Outgoing | None]]:
    """Lists the files whose mail was cancelled or has expired, each with a notice that says so.

    There is no notice for mail that has been retried since.
    """
    files = list(map(SyncedFile._make, tx.rows("folders.called_off", link=link)))
    told = set(tx.rows("folders.being_told", link=link)) if files else set()
    files = [each for each in files if (each.message, each.agent) not in told]
    synced_files.load_deliveries(tx, files)
    return [(each, synced_files.cancellation(tx, each)) for each in files]


@operation("synced", access="local")
def confirm_recalled(
    tx: Transaction,
    link: int,
    withdrawn: Sequence[SyncedFile],
    notices: Sequence[tuple[Outgoing, Slot]],
    retried: Sequence[SyncedFile],
) -> None:
    """Notes the files that are gone, and where notices will be written for the others.

    A reader may have seen a file without marking it, so a request stays owed though it is gone.
    """
    for each in withdrawn:
        synced_files.forget(tx, each)
        synced_files.move(tx, synced_files.without_file(each), "settled")
        tx.record("withdrawn", each.agent, each.message, f"{each.box}/{each.name}")
    for mail, slot in notices:
        message, topic = mail.message, wording.topic(mail.message.subject)
        place = (link, slot.box, slot.name, slot.digest)
        new = SyncedFile(
            *place, "telling", ids.parse(message.id), message.sender, mail.recipient, 0
        )
        synced_files.move(tx, new._replace(ours=1, topic=topic), "telling")
    synced_files.load_deliveries(tx, retried)
    for each in retried:  # Its file is still there, and must not be written a second time.
        for delivery in synced_files.open_deliveries(tx, each):
            deliveries.wait_outside(tx, delivery)
