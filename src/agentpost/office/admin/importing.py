"""Adds an export to a post office, all of it or none.

An import only adds. Whatever the post office has, or has had, stays as it is:

- A message that is here, or was pruned here, is skipped with every row that belongs to it.
- An export that brings no new history shows this post office as it once was. Nothing is taken
  from it, since whatever is missing here has been removed since.
"""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Callable, Iterable

from agentpost.errors import Invalid, NotFound
from agentpost.office.admin import (
    configure,
    earlier_formats,
    export_lines,
    import_messages,
    import_rules,
    records,
    tables,
)
from agentpost.office.admin.tables import Record, TableRecord
from agentpost.office.agents import directory
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import AgentRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.search import search
from agentpost.office.values import ids, names
from agentpost.office.values.settings import Rules
from agentpost.store.interface import Row
from agentpost.value import Value, replace


class Imported(Value):
    """How many agents and messages were added. Others were `known` already, or `pruned` here.

    `rules_left_out` differ from those of a post office that was in use. `folders` are now linked.
    """

    agents: int
    messages: int
    known: int
    pruned: int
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
    importer = _Importer(tx, lines, with_tokens)
    with contextlib.closing(earlier_formats.upgraded(export_lines.pages(lines()))) as pages:
        for page in pages:
            importer.add_page(page)
    return importer.finish()


class _Export:
    """What is known so far of the export that is being read. A file may hold several."""

    def __init__(self) -> None:
        self.agents: dict[str, records.Agent] = {}
        self.newcomers: set[str] = set()
        self.memberships: list[tuple[str, str]] = []
        self.settings: dict[str, object] = {}
        self.skipped: dict[int, bool] = {}
        """The messages that were not added, each with whether that is because it was pruned."""
        self.shares_history = False
        self.brings_history = False

    @property
    def is_our_past(self) -> bool:
        return self.shares_history and not self.brings_history


class _Importer:
    def __init__(
        self, tx: Transaction, lines: Callable[[], Iterable[str]], with_tokens: bool
    ) -> None:
        self._tx, self._lines, self._with_tokens = tx, lines, with_tokens
        self._has_had_mail = tx.one("importing.any_mail") is not None
        self._has_history = tx.last_id > 0
        ((self._pruned_below,),) = tx.rows("importing.last_pruning_without_ids")
        self._export = _Export()
        self._summary = tables.Summary()
        self._oldest = ids.END
        self._newcomers = {names.POSTMASTER}
        self._mail_of: Counter[str] = Counter()
        self._tables: set[type[TableRecord]] = set()
        # What the post office has under the ids of the page that is being added.
        self._messages: dict[int, Row] = {}
        self._pruned: set[int] = set()
        self._events: set[int] = set()
        for name in configure.SIZES:
            self._allow_size(name, getattr(Rules, name))

    def add_page(self, page: export_lines.Page) -> None:
        found = [record for _, record in page]
        self._load(found)
        for number, record in page:
            if isinstance(record, records.Start):
                self._finish_export()
                self._export = _Export()
                continue
            try:
                self._add(record)
            except (Invalid, NotFound) as error:
                hint = error.hint if error.code in ("too_large", "local_only") else ""
                line = number or export_lines.line_of(record, self._lines())
                raise export_lines.damaged(line, error.message, hint) from None
        self._load_agents(found)

    def finish(self) -> Imported:
        tx, summary = self._tx, self._summary
        self._finish_export()
        for table in self._tables:
            table.after_import(tx)
        if summary.messages:
            tx.rows("importing.complete_history", first=self._oldest)
            search.index_again_from(tx, self._oldest)
        ((tx.snapshot.last_id,),) = tx.rows("importing.newest_event")
        if self._has_history and (summary.messages or summary.agents):
            self._announce()
        return Imported(
            agents=summary.agents,
            messages=summary.messages,
            known=summary.known,
            pruned=summary.pruned,
            rules_left_out=tuple(summary.rules_left_out),
            folders=tuple(summary.folders),
        )

    def _load(self, page: list[Record]) -> None:
        """Read what the post office has of a page's agents, messages or events."""
        tx = self._tx
        self._load_agents(page)
        if numbers := _numbers(each.id for each in page if isinstance(each, records.Message)):
            self._messages = {row[0]: row[1:] for row in tx.rows("importing.messages", ids=numbers)}
            self._pruned = {id for (id,) in tx.rows("importing.pruned", ids=numbers)}
        if numbers := _numbers(each.id for each in page if isinstance(each, records.Event)):
            self._events = {id for (id,) in tx.rows("importing.events", ids=numbers)}

    def _load_agents(self, page: Iterable[Record]) -> None:
        """Read all the page's agents that exist, so that any other is known to be new."""
        known = self._tx.snapshot.agents
        wanted = {names.fold(each.name) for each in page if isinstance(each, records.Agent)}
        if wanted := {name for name in wanted - known.keys() if name.isprintable()}:
            for row in self._tx.rows("agents.several", names=wanted):
                known.update(dict.fromkeys(row[:2], AgentRow(row)))

    def _add(self, record: Record) -> None:
        tx, export = self._tx, self._export
        match record:
            case records.Message():
                self._add_message(record)
            case records.Agent():
                self._add_agent(record)
            case records.Member():
                team, agent = directory.group_name(record.team), tx.agent(record.agent).name
                export.memberships.append((team, agent))
            case records.Setting():
                name, value = import_rules.checked(tx, record)
                export.settings[name] = value
                if name in configure.SIZES and isinstance(value, int):
                    self._allow_size(name, value)
            case TableRecord():
                if record.backup_only and not self._with_tokens:
                    raise Invalid(f"{record.table.capitalize()} are not imported.")
                if isinstance(record, records.Event):
                    self._compare_history(record)
                if record.owner() not in export.skipped and not export.is_our_past:
                    record.add(tx, self._summary)
                    self._tables.add(type(record))

    def _add_agent(self, record: records.Agent) -> None:
        tx, export = self._tx, self._export
        row, name = record.columns(tx), directory.joinable(record.name)
        folded = names.fold(name)
        if folded not in tx.snapshot.agents and folded not in export.agents:
            if record.folder is not None:
                tables.check_folder(tx, record.folder)
            row.update(folded=folded, name=name)
            tx.rows("agents.add", **row, unread=0, ready=0, in_progress=0)
            self._summary.agents += 1
            self._newcomers.add(name)
            export.newcomers.add(name)
            export.brings_history = True
        export.agents[folded] = record

    def _add_message(self, record: records.Message) -> None:
        tx, export, summary = self._tx, self._export, self._summary
        rows = import_messages.checked(tx, record)
        message = rows.message
        content = (message.sender, message.recipients, message.subject, message.body)
        if message.id in self._messages:
            if self._messages[message.id] != content:
                raise Invalid(f"The post office has another message with the id {record.id}.")
            export.skipped[message.id] = False
            summary.known += 1
        elif message.id in self._pruned or self._was_pruned_without_id(message.id, rows):
            export.skipped[message.id] = True
            summary.pruned += 1
        else:
            import_messages.store(tx, rows)
            export.brings_history = True
            summary.messages += 1
            self._messages[message.id] = content
            self._mail_of.update({message.sender, *(copy.agent for copy in rows.copies)})
            self._oldest = min(self._oldest, message.id)

    def _was_pruned_without_id(self, id: int, rows: import_messages.Rows) -> bool:
        """Whether it was sent here, before a pruning by a release that kept no ids.

        It was sent here if its recipient joined the export's post office and ours in one instant.
        """
        export = self._export
        return id < self._pruned_below and any(
            tables.time_of(theirs.joined_at) == self._tx.agent(copy.agent).joined_at
            for copy in rows.copies
            if copy.agent not in export.newcomers
            if (theirs := export.agents.get(names.fold(copy.agent)))
        )

    def _compare_history(self, event: records.Event) -> None:
        export = self._export
        was_pruned = export.skipped.get(event.owner() or 0)
        if import_messages.checked_id(event.id) in self._events:
            export.shares_history = True
        elif not was_pruned:
            export.brings_history = True

    def _finish_export(self) -> None:
        """Take the groups, descriptions and rules, now that it is known whose history this is."""
        tx, export = self._tx, self._export
        agents = [tx.agent(name) for name in export.agents]
        # If the two histories have met before, an agent may have left the group that it lacks here.
        takers = export.newcomers if export.shares_history else {agent.name for agent in agents}
        for team, name in export.memberships:
            if name in export.newcomers or (name in takers and not tx.agent(name).left_at):
                tx.rows("agents.enrol", team=team, agent=name)
        for agent in agents:
            if agent.name in takers and not agent.about:
                agent.about = export.agents[agent.folded].about
        self._summary.rules_left_out += import_rules.take(
            tx,
            export.settings,
            [agent.name for agent in agents],
            export.newcomers,
            has_had_mail=self._has_had_mail,
            shares_history=export.shares_history,
        )

    def _announce(self) -> None:
        """Record the import as new events, since followers' cursors have passed the old ones.

        Whoever follows a single agent, or has only its token, sees only the events that name it.
        """
        tx, summary = self._tx, self._summary
        added = f"messages: {summary.messages:,}, agents: {summary.agents:,}"
        tx.record("imported", None, None, added)
        for agent in sorted(self._mail_of.keys() - self._newcomers):
            tx.record("imported", agent, None, f"messages from or to it: {self._mail_of[agent]:,}")

    def _allow_size(self, name: str, size: int) -> None:
        """Raise a size limit for this import to the larger of the two post offices'."""
        rules = self._tx.rules
        self._tx.rules = replace(rules, **{name: max(size, getattr(rules, name))})


def _numbers(shown: Iterable[str]) -> list[int]:
    """The numbers of these ids. One that is no id is reported later, with its line."""
    numbers = []
    for id in shown:
        with contextlib.suppress(NotFound):
            numbers.append(ids.parse(id))
    return numbers
