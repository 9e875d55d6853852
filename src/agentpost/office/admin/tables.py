"""How a table is exported, imported and pruned, all of which follows from one record class."""

from __future__ import annotations

import functools
import json
import os
import typing
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Any, ClassVar, NewType, Self

from msgspec import Meta, Raw, Struct, structs

from agentpost.errors import Invalid
from agentpost.office.engine.transaction import Transaction
from agentpost.office.values import ids, names, validation
from agentpost.office.values.units import moment, stamp
from agentpost.store import sql

Id = NewType("Id", str)
"""A message's id as it is shown; a number in the store."""
Name = NewType("Name", str)
"""An agent's name, which the importing post office may spell in another letter case."""
Time = Annotated[datetime, Meta(tz=True)]
Count = Annotated[int, Meta(ge=0, le=2**53)]
Short = Annotated[str, Meta(max_length=600)]
SettingValue = int | float | str | tuple[str, ...]

RowKey = tuple[int | str, ...]

_YEAR_9000 = 221_845_392_000_000


@dataclass
class Summary:
    """What an import has to report so far. See `Imported`."""

    agents: int = 0
    messages: int = 0
    known: int = 0
    pruned: int = 0
    rules_left_out: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)


class Record(Struct, frozen=True, forbid_unknown_fields=True, tag_field="record"):
    """One line of an export."""


class TableRecord(Record, frozen=True):
    """A row of `table`. Each field is the column of that name, and the first ones are its key.

    A field that is added later needs a default. One that the export calls otherwise is declared
    with `msgspec.field(name=...)`.
    """

    table: ClassVar[str]
    key_fields: ClassVar[int] = 1
    page_size: ClassVar[int] = 1000
    pruned_with: ClassVar[str | None] = None
    """The column that names the message with which a row is deleted."""
    imported_with: ClassVar[str | None] = None
    """The column that names the message without which a row is not imported, if it is another."""
    backup_only: ClassVar[bool] = False

    def owner(self) -> int | None:
        """The message that this row belongs to, if there is one."""
        column = self.imported_with or self.pruned_with
        id = getattr(self, column) if column else None
        return None if id is None else ids.parse(id)

    def same_row(self, other: Record) -> bool:
        """Whether another record of this kind has the same key."""
        key = self.__struct_fields__[: self.key_fields]
        return all(getattr(self, name) == getattr(other, name) for name in key)

    def add(self, tx: Transaction, summary: Summary) -> None:
        """Import it, or raise `Invalid`. A row that the post office has already stays as it is."""
        tx.rows(_query(type(self), "add"), **self.columns(tx))

    @classmethod
    def after_import(cls, tx: Transaction) -> None:
        """Update whatever is derived from this table, after rows have been imported."""

    @classmethod
    def after_pruning(cls, tx: Transaction, cutoff: int) -> None:
        """Delete the rows older than `cutoff` that belong to no message, after a pruning."""

    @classmethod
    def prune(cls, tx: Transaction, messages: Collection[int]) -> None:
        """Delete the rows that go with these messages."""
        if cls.pruned_with:
            tx.rows(_query(cls, "prune"), messages=messages)

    @classmethod
    def first_key(cls) -> RowKey:
        """A key that lies before all."""
        types = list(_types(cls).values())[: cls.key_fields]
        return tuple(-1 if each in (int, Id) else "" for each in types)

    @classmethod
    def page(cls, tx: Transaction, after: RowKey, size: int = 0) -> tuple[list[Self], RowKey]:
        """The records that follow a key, and the key of the last."""
        key = {f"key{n}": part for n, part in enumerate(after)}
        rows = tx.rows(_query(cls, "page"), limit=size or cls.page_size, **key)
        writers = [_WRITE.get(each, _same) for each in _types(cls).values()]
        found = [
            cls(*[v if v is None else write(v) for write, v in zip(writers, row, strict=True)])
            for row in rows
        ]
        return found, rows[-1][: len(after)] if rows else after

    def columns(self, tx: Transaction) -> dict[str, Any]:
        """Its fields, checked, as the store has them."""
        row = unchecked(self)
        for name, each in _types(type(self)).items():
            if each in _CHECKS and row[name] is not None:
                row[name] = _CHECKS[each](tx, row[name])
        return row


def unchecked(record: Struct) -> dict[str, Any]:
    """A record's fields in the form that the store has for them."""
    row = structs.asdict(record)
    for name, each in _types(type(record)).items():
        if each in _READ and row[name] is not None:
            row[name] = _READ[each](row[name])
    return row


def time_of(when: datetime) -> int:
    """A time as the store has it."""
    if not 0 < (at := stamp(when)) < _YEAR_9000:
        raise Invalid(f"The time {when} is out of range.")
    return at


def json_of(raw: Raw | bytes) -> Any:
    """What is within a field of free JSON."""
    try:
        return json.loads(bytes(raw))
    except RecursionError:
        raise validation.too_deep() from None
    except ValueError as error:
        raise Invalid(f"The data cannot be read: {str(error)[:80]}.") from None


def check_folder(tx: Transaction, path: str | None = None) -> None:
    """Refuse a record about a linked folder over HTTP, or one whose path is not absolute."""
    if tx.caller.origin == "http":
        raise Invalid(
            "It is about a linked folder, which cannot be linked over HTTP.",
            "Import it on the server, with the store's own URL.",
            code="local_only",
        )
    if path is not None and not (os.path.isabs(path) or path[1:3] == ":\\"):
        raise Invalid(f"The folder {path[:80]!r} is not a whole path.")


@functools.cache
def _query(kind: type[TableRecord], action: str) -> str:
    """Write one of a table's queries, and return its name."""
    table, fields = kind.table, kind.__struct_fields__
    columns, values = ", ".join(fields), ", ".join(f":{name}" for name in fields)
    key = ", ".join(fields[: kind.key_fields])
    after = ", ".join(f":key{n}" for n in range(kind.key_fields))
    name = f"table_{table}.{action}"
    sql.GENERATED[name] = {
        "page": f"SELECT {columns} FROM {table} WHERE ({key}) > ({after}) "
        f"ORDER BY {key} LIMIT :limit",
        "add": f"INSERT INTO {table} ({columns}) VALUES ({values}) ON CONFLICT DO NOTHING",
        "prune": f"DELETE FROM {table} WHERE {kind.pruned_with} IN :messages",
    }[action]
    return name


@functools.cache
def _types(kind: type[Struct]) -> dict[str, object]:
    """Each field's type, without its `| None`."""
    hints = typing.get_type_hints(kind)
    return {
        name: options[0] if type(None) in (options := typing.get_args(hints[name])) else hints[name]
        for name in kind.__struct_fields__
    }


def _same(value: object) -> object:
    return value


def _spelling(tx: Transaction, name: str) -> str:
    if name == names.POSTMASTER:
        return name
    agent = tx.find_agent(validation.text(name, "A name", 600))
    return agent.name if agent else name


_WRITE: dict[object, Callable[[Any], object]] = {
    Id: ids.show,
    tuple[Id, ...]: lambda numbers: tuple(ids.show(int(each)) for each in numbers.split()),
    datetime: moment,
    bool: bool,
    Raw: Raw,
    SettingValue: json.loads,
}
_READ: dict[object, Callable[[Any], object]] = {
    Id: ids.parse,
    tuple[Id, ...]: lambda shown: " ".join(str(ids.parse(id)) for id in shown),
    datetime: time_of,
    bool: int,
    Raw: lambda raw: bytes(raw).decode(),
    SettingValue: json.dumps,
}
_CHECKS: dict[object, Callable[[Transaction, Any], object]] = {
    Name: _spelling,
    Raw: lambda tx, text: validation.data(json_of(text.encode()), tx.rules),
    str: lambda _, text: validation.text(text, "A text"),
}
