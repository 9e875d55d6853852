"""Adds an export to a post office: all of it or none, and nothing that is there already."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Iterable
from datetime import datetime

from agentpost.errors import Invalid, NotFound
from agentpost.office.admin import configure, export_lines, records, tables
from agentpost.office.admin.tables import Record, TableRecord
from agentpost.office.agents import caps, directory
from agentpost.office.engine import deliveries, envelope
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import DeliveryRow, MessageRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.search import search
from agentpost.office.usage import stored
from agentpost.office.values import ids, names, validation
from agentpost.office.values.model import Draft, File
from agentpost.office.values.settings import CAPS, Rules
from agentpost.value import Value, replace

_HIGHEST_ID = ids.END - ids.END // 16
"""That of the year 2100. New ids follow the highest, so a later one could use them all up."""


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
    for page in export_lines.pages(lines()):
        tx.session.read_ahead(page.values(), importer.read_for)
        for number, record in page.items():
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
        self._has_history = tx.last_id > 0
        self._format = records.FORMAT
        self._summary = tables.Summary()
        self._oldest = ids.END
        self._newcomers = {names.POSTMASTER}
        self._mail_of: Counter[str] = Counter()
        for name in configure.SIZES:
            self._allow(name, getattr(Rules, name))

    def read_for(self, record: Record) -> None:
        """What `add` reads, so that it can be read ahead."""
        tx = self._tx
        match record:
            case records.Message():
                tx.session.expect("importing.known", {"id": ids.parse(record.id)})
                tx.session.read_ahead((record.sender, *record.recipients), self._party)
            case records.Agent():
                tx.find_agent(directory.joinable(record.name))
            case records.Usage():
                stored.find(tx, tx.agent(record.agent).name, record.key)
            case TableRecord():
                record.columns(tx)

    def add(self, record: Record) -> None:
        match record:
            case records.Start():
                self._format = record.format
            case records.Message():
                self._add_message(record)
            case records.Agent():
                self._add_agent(record)
            case records.Member():
                team, agent = directory.group_name(record.team), self._tx.agent(record.agent).name
                self._tx.rows("agents.enrol", team=team, agent=agent)
            case records.Setting():
                self._add_setting(record)
            case TableRecord():
                if record.backup_only and not self._with_tokens:
                    raise Invalid(f"{record.table.capitalize()} are not imported.")
                if isinstance(record, records.Event):
                    _checked_id(record.id)
                record.add(self._tx, self._summary)

    def finish(self) -> Imported:
        tx, summary = self._tx, self._summary
        if summary.messages:
            tx.rows("importing.complete_history", first=self._oldest)
            search.index_again_from(tx, self._oldest)
        ((tx.head.last_id,),) = tx.rows("importing.newest_event")
        if self._has_history and (summary.messages or summary.agents):
            self._announce()
        return Imported(
            agents=summary.agents,
            messages=summary.messages,
            known=summary.known,
            rules_left_out=tuple(summary.rules_left_out),
            folders=tuple(summary.folders),
        )

    def _announce(self) -> None:
        """Imported events keep their ids, so they may lie behind the cursor of a follower.

        One who follows a single agent, or has only its token, sees only events that name it.
        """
        tx, summary = self._tx, self._summary
        added = f"messages: {summary.messages:,}, agents: {summary.agents:,}"
        tx.record("imported", None, None, added)
        for agent in sorted(self._mail_of.keys() - self._newcomers):
            tx.record("imported", agent, None, f"messages from or to it: {self._mail_of[agent]:,}")

    def _add_agent(self, record: records.Agent) -> None:
        tx, row = self._tx, record.columns(self._tx)
        name = directory.joinable(record.name)
        if agent := tx.find_agent(name):
            agent.about = agent.about or record.about
            return
        if record.folder is not None:
            tables.check_folder(tx, record.folder)
        row.update(folded=names.fold(name), name=name)
        tx.rows("agents.add", **row, unread=0, ready=0, in_progress=0)
        self._summary.agents += 1
        self._newcomers.add(name)

    def _add_setting(self, record: records.Setting) -> None:
        tx, given, (rule, agent) = self._tx, record.value, caps.split(record.name)
        rule = configure.known(rule)
        name = configure.setting_name(tx, rule, agent or None)
        text = " ".join(given) if isinstance(given, tuple) else str(given)
        value = configure.parse(tx, rule, validation.text(text, "The value", 100_000))
        if name in configure.SIZES and isinstance(value, int):
            self._allow(name, value)
        if value == caps.OFF and name in CAPS:
            return
        own = next((stored for known, stored in tx.rows("office.settings") if known == name), None)
        if own is None and not self._in_use:
            tx.rows("office.set", name=name, value=json.dumps(value))
            tx.rows("office.revise")
        elif value != (getattr(Rules, name, None) if own is None else json.loads(own)):
            self._summary.rules_left_out.append(name)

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
            if known != (message.sender, message.recipients, message.subject, message.body):
                raise Invalid(f"The post office has another message with the id {record.id}.")
            self._summary.known += 1
            return
        tx.session.put("messages.add", message)
        for file in draft.files:
            tx.rows("messages.attach", message=message.id, name=file.name, content=file.content)
        for delivery in copies:
            deliveries.restore(tx, delivery)
        self._summary.messages += 1
        self._mail_of.update({message.sender, *recipients})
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
            id=_checked_id(record.id),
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
            parent=_number(record.parent),
            follows=" ".join(str(ids.parse(id)) for id in record.follows),
            guessed=int(record.guessed),
            counted=int(record.counted),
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
            half_turn=record.half_turn,
            attempts=record.attempts,
            claims=record.claims,
            token=record.token,
            lease=record.lease_ms,
            answer=_number(record.answer),
            changed_at=tables.time_of(record.changed_at),
            reason=validation.text(record.reason, "The reason"),
            not_before=_stamp(record.not_before),
            serves=_number(record.serves),
            for_any=int(record.for_any),
        )
        if self._format == 1:
            delivery = _upgraded(delivery)
        if fault := _impossibility(delivery):
            raise Invalid(f"The delivery to {delivery.agent} is {delivery.state}, {fault}.")
        return delivery

    def _party(self, name: str) -> str:
        return name if name == names.POSTMASTER else self._tx.agent(name).name


def _upgraded(row: DeliveryRow) -> DeliveryRow:
    """Format 1 had no constraint. This mends what the upgrade of a store does."""
    return row._replace(
        due_at=(row.due_at or None) if row.state == "in_progress" else row.due_at,
        answer=row.answer if row.state == "done" else None,
        token=row.token if row.claims else None,
    )


def _impossibility(row: DeliveryRow) -> str | None:
    """Why the store's constraint `possible_delivery` would refuse it, which names no line."""
    if row.due_at == deliveries.READY and row.state != "unread":
        return "so it cannot be ready"
    if not row.is_open and (row.due_at or row.report_at):
        return "so it cannot be ready or due"
    if row.answer is not None and row.state != "done":
        return "so it cannot have an answer"
    if row.token is not None and not row.claims:
        return "and was never claimed, so it cannot have a token"
    return None


def _checked_id(id: str) -> int:
    if not 0 < (number := ids.parse(id)) < _HIGHEST_ID:
        raise Invalid(f"{id} cannot be an id that was given out.")
    return number


def _number(id: str | None) -> int | None:
    return None if id is None else ids.parse(id)


def _stamp(when: datetime | None) -> int | None:
    return None if when is None else tables.time_of(when)
