"""The tables of linked folders, as they are exported, imported and pruned."""

from __future__ import annotations

import os
from typing import Any, Literal

from msgspec import field

from agentpost.errors import Invalid
from agentpost.extensions.folders import wording
from agentpost.extensions.folders.files import letters
from agentpost.extensions.folders.model import OPEN, Step
from agentpost.extensions.folders.notes import Notes
from agentpost.office.admin import tables
from agentpost.office.admin.tables import Count, Id, Name, Summary, TableRecord, Time
from agentpost.office.engine.rows import AgentRow
from agentpost.office.engine.transaction import Transaction


class Link(TableRecord, frozen=True, tag="link"):
    """A folder that is linked, or once was."""

    table = "links"

    id: Count
    path: str
    format: Literal["letters", "roles"]
    machine: str
    linked: bool
    history_until: Count | None = field(name="history_until_ms")
    deliver: bool
    notes: str

    def add(self, tx: Transaction, summary: Summary) -> None:
        """Imports the link, and wakes all who wait for mail, so that they sync the folder."""
        row = self.columns(tx)
        tables.check_folder(tx, self.path)
        if not isinstance(tables.json_of(self.notes.encode()), dict):
            raise Invalid("The notes must be a JSON object.")
        if self.linked and not tx.one("folders_stored.link_at", path=row["path"]):
            summary.folders.append(self.path)
            tx.rows("office.revise")
            for agent in tx.rows("agents.all"):
                tx.ring(AgentRow(agent).name)
        super().add(tx, summary)


class FolderMail(TableRecord, frozen=True, tag="folder_mail"):
    """A letter or record that the courier has synced."""

    table = "folder_mail"
    key_fields = 3

    link: Count
    box: str
    name: str
    digest: str
    step: Step
    message: Id
    sender: Name
    agent: Name
    since: Time
    ours: bool = False
    modified: Count = field(name="modified_ms", default=0)
    dated: Count = field(name="dated_ms", default=0)
    topic: str = ""
    correction: Id | None = None
    owed: bool | None = None
    label: str = ""
    thread_label: str = ""

    def columns(self, tx: Transaction) -> dict[str, Any]:
        """Returns its row.

        Exports of formats 1 and 2 lack `owed`, so there all open mail is owed.
        """
        row = super().columns(tx)
        if self.owed is None:
            row["owed"] = int(self.step in OPEN)
        return row

    @classmethod
    def after_pruning(cls, tx: Transaction, cutoff: int) -> None:
        """Hides the names of pruned letters. The rows stay, or the files would be new again."""
        rows = tx.rows("folders_stored.pruned_letters", hidden=f"{wording.HIDDEN}%")
        renamed = [
            {"link": link, "box": box, "name": name, "hidden": wording.hidden(name)}
            for link, box, name in rows
        ]
        tx.session.run_many("folders_stored.forget_hidden", renamed)
        tx.session.run_many("folders_stored.hide_name", renamed)
        gone = {(link, f"{box}/{name}") for link, box, name in rows}
        if not gone:
            return
        for link, stored in tx.rows("folders_stored.notes"):
            notes = Notes(stored)
            notes.recent = {at: s for at, s in notes.recent.items() if (link, at) not in gone}
            notes.numbers = {box: letters.numbering(name) for box, name in notes.numbers.items()}
            tx.rows("folders_stored.save_notes", id=link, notes=notes.to_json())

    def add(self, tx: Transaction, summary: Summary) -> None:
        """Imports the row, unless its link was left out because this post office has its own."""
        tables.check_folder(tx)
        if ".." in f"{self.box}/{self.name}".replace("\\", "/").split("/") or any(
            map(os.path.isabs, (self.box, self.name))
        ):
            raise Invalid("It names a file outside the linked folder.")
        if tx.one("folders_stored.link", id=self.link):
            super().add(tx, summary)
