"""Adds an export to a post office: all of it or none, and nothing that is there already."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable
from datetime import datetime

from agentpost.errors import Invalid, NotFound
from agentpost.office.admin import configure, export_lines, records, tables
from agentpost.office.agents import directory
from agentpost.office.engine import deliveries, envelope
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import AgentRow, DeliveryRow, MessageRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.search import search
from agentpost.office.values import ids, names, validation
from agentpost.office.values.model import Draft, File
from agentpost.office.values.settings import Rules
from agentpost.value import Value, replace

_QUERIES = {table.record: f"importing.{table.name}" for table in (*tables.TABLES, tables.TOKENS)}
_TEN_YEARS = 3650 * 86_400_000


class Imported(Value):
    """How many agents and messages were added, and how many messages were `known` already.

    `rules_left_out` differ from those of a post office that was in use. `folders` are now linked.
    """

    agents: int
    messages: int
    known: int
    rules_left_out: tuple[str, ...]
    folders: tuple[str, ...]


@operation("synced", access="operator")
def import_text(tx: Transaction, text: str) -> Imported:
    """Import an export that is small enough to pass in one piece."""
    return import_lines(tx, lambda: text.split("\n"))


@operation("synced", access="local", creates=True)
def import_lines(
    tx: Transaction, lines: Callable[[], Iterable[str]], with_tokens: bool = False
) -> Imported:
    """Import an export of any size. `lines` starts afresh if the transaction has to."""
    importer = _Importer(tx, with_tokens)
    for number, record in export_lines.numbered(lines()):
        try:
            importer.add(record)
        except (Invalid, NotFound) as error:
            hint = error.hint if error.code in ("too_large", "local_only") else ""
            raise export_lines.damaged(number, error.message, hint) from None
    return importer.finish()


class _Importer:
    def __init__(self, tx: Transaction, with_tokens: bool) -> None:
        self._tx, self._with_tokens = tx, with_tokens
        self._in_use = tx.one("importing.any_mail") is not None
        self._agents = self._messages = self._known = 0
        self._oldest = ids.END
        self._horizon = ids.earliest(tx.now + _TEN_YEARS)
        self._rules_left_out: list[str] = []
        self._folders: list[str] = []
        for name in configure.SIZES:
            self._allow(name, getattr(Rules, name))

    def add(self, record: records.Record) -> None:
        match record:
            case records.Message():
                self._add_message(record)
            case records.Agent():
                self._add_agent(record)
            case records.Member():
                team, agent = directory.group_name(record.group), self._tx.agent(record.agent).name
                self._tx.rows("agents.enrol", team=team, agent=agent)
            case records.Setting():
                self._add_setting(record)
            case _:
                self._add_row(record)

    def finish(self) -> Imported:
        if self._messages:
            self._tx.rows("importing.complete_history", first=self._oldest)
            search.index_again_from(self._tx, self._oldest)
        return Imported(
            agents=self._agents,
            messages=self._messages,
            known=self._known,
            rules_left_out=tuple(self._rules_left_out),
            folders=tuple(self._folders),
        )

    def _add_row(self, record: records.Record) -> None:
        row = tables.to_row(self._tx, record)
        if isinstance(record, records.Event):
            self._not_ahead(row["id"])
        elif isinstance(record, records.Link):
            self._note_link(record)
        elif isinstance(record, records.FolderMail):
            self._check_ledger(record)
        elif isinstance(record, records.Token) and not self._with_tokens:
            raise Invalid("Tokens are not imported.")
        self._tx.session.rows(_QUERIES[type(record)], row)

    def _add_agent(self, record: records.Agent) -> None:
        tx, row = self._tx, tables.to_row(self._tx, record)
        name = directory.joinable(record.name)
        if agent := tx.find_agent(name):
            agent.about = agent.about or record.about
            return
        if record.folder is not None:
            self._check_folder(record.folder)
        failing = " ".join(str(ids.parse(id)) for id in record.failing)
        row.update(folded=names.fold(name), name=name, failing=failing)
        tx.rows("agents.add", **row, unread=0, ready=0, in_progress=0)
        self._agents += 1

    def _add_setting(self, record: records.Setting) -> None:
        tx, name, given = self._tx, configure.known(record.name), record.value
        text = " ".join(given) if isinstance(given, tuple) else str(given)
        value = configure.parse(tx, name, validation.text(text, "The value", 100_000))
        if name in configure.SIZES and isinstance(value, int):
            self._allow(name, value)
        own = next((kept for known, kept in tx.rows("office.settings") if known == name), None)
        if own is None and not self._in_use:
            tx.rows("office.set", name=name, value=json.dumps(value))
            tx.rows("office.revise")
        elif value != (getattr(Rules, name) if own is None else json.loads(own)):
            self._rules_left_out.append(name)

    def _allow(self, name: str, size: int) -> None:
        """Mail may be as large as either post office, or a new one, would take it."""
        rules = self._tx.rules
        self._tx.rules = replace(rules, **{name: max(size, getattr(rules, name))})

    def _add_message(self, record: records.Message) -> None:
        tx = self._tx
        message, draft = self._compose(record)
        copies = [self._delivery(message, each) for each in record.deliveries]
        recipients = sorted(set(message.recipients.split(",")) - {names.POSTMASTER})
        if sorted(each.agent for each in copies) != recipients:
            raise Invalid("Its deliveries are not one for each recipient.")
        if known := tx.one("importing.known", id=message.id):
            if known != (message.sender, message.recipients, message.checksum):
                raise Invalid(f"The post office has another message with the id {record.id}.")
            self._known += 1
            return
        tx.session.put("messages.add", message)
        for file in draft.files:
            tx.rows("messages.attach", message=message.id, name=file.name, content=file.content)
        for delivery in copies:
            deliveries.restore(tx, delivery)
        self._messages += 1
        self._oldest = min(self._oldest, message.id)

    def _compose(self, record: records.Message) -> tuple[MessageRow, Draft]:
        """Made as if it were being sent, so that it passes the same checks."""
        draft = Draft(
            body=record.body,
            subject=record.subject,
            kind=record.kind,
            priority=record.priority,
            data=tables.json_of(record.data),
            files=tuple(
                File(name=file.name, media_type=file.media_type, content=file.content)
                for file in record.attachments
            ),
        )
        validation.draft(draft, self._tx.rules)
        sender, *recipients = map(self._party, (record.sender, *record.recipients))
        message = envelope.compose(self._tx, draft, sender, recipients, record.purpose)
        return message._replace(
            id=self._not_ahead(ids.parse(record.id)),
            origin=record.origin,
            expects_reply=int(record.expects_reply),
            thread=ids.parse(record.thread),
            reply_to=_number(record.reply_to),
            cause=_number(record.cause),
            chain=ids.parse(record.chain),
            depth=record.depth,
            sent_at=tables.time_of(record.sent_at),
            expires_at=_stamp(record.expires_at),
            deadline=_stamp(record.deadline),
        ), draft

    def _delivery(self, message: MessageRow, record: records.Delivery) -> DeliveryRow:
        delivery = DeliveryRow(
            message=message.id,
            agent=self._tx.agent(record.recipient).name,
            state=record.state,
            priority=message.priority,
            due_at=0 if record.ready else _stamp(record.due_at),
            expires_at=_stamp(record.expires_at),
            report_at=_stamp(record.report_at),
            asker=message.sender if message.expects_reply else None,
            half_turn=record.speech,
            attempts=record.attempts,
            claims=record.claims,
            token=record.token,
            lease=record.lease_ms,
            answer=_number(record.answer),
            changed_at=tables.time_of(record.changed_at),
            reason=validation.text(record.reason, "The reason"),
            not_before=_stamp(record.not_before),
        )
        timed = record.due_at or record.report_at
        if (record.ready and record.state != "unread") or (timed and not delivery.is_open):
            raise Invalid(f"A delivery that is {record.state} cannot be ready or due.")
        return delivery

    def _party(self, name: str) -> str:
        return name if name == names.POSTMASTER else self._tx.agent(name).name

    def _not_ahead(self, id: int) -> int:
        """New ids follow the highest, so one from the far future would use them all up."""
        if not 0 < id < self._horizon:
            raise Invalid(f"{ids.show(id)} cannot be an id that was given out.")
        return id

    def _note_link(self, link: records.Link) -> None:
        tx = self._tx
        self._check_folder(link.path)
        if not isinstance(tables.json_of(link.notes.encode()), dict):
            raise Invalid("The notes must be a JSON object.")
        if link.linked and not tx.one("folders.link", path=link.path):
            self._folders.append(link.path)
            tx.rows("office.revise")
            for row in tx.rows("agents.all"):
                tx.ring(AgentRow(row).name)  # Whoever is waiting takes up the carrying.

    def _check_ledger(self, entry: records.FolderMail) -> None:
        self._check_folder(None)
        if ".." in f"{entry.box}/{entry.name}".replace("\\", "/").split("/") or any(
            map(os.path.isabs, (entry.box, entry.name))
        ):
            raise Invalid("It names a file outside the linked folder.")

    def _check_folder(self, path: str | None) -> None:
        if self._tx.caller.origin == "http":
            raise Invalid(
                "It is about a linked folder, which cannot be linked over HTTP.",
                "Import it on the server, with the store's own URL.",
                code="local_only",
            )
        if path is not None and not (os.path.isabs(path) or path[1:3] == ":\\"):
            raise Invalid(f"The folder {path[:80]!r} is not a whole path.")


def _number(id: str | None) -> int | None:
    return None if id is None else ids.parse(id)


def _stamp(when: datetime | None) -> int | None:
    return None if when is None else tables.time_of(when)
