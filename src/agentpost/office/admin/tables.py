"""Which table becomes which record of an export, and how a row turns into one and back."""

from __future__ import annotations

import functools
import json
import typing
from collections.abc import Callable
from datetime import datetime
from typing import Any, NamedTuple

from msgspec import Raw

from agentpost.errors import Invalid
from agentpost.office.admin import records
from agentpost.office.admin.records import Record
from agentpost.office.engine.transaction import Transaction
from agentpost.office.values import ids, validation
from agentpost.office.values.units import moment, stamp
from agentpost.store.interface import Row

_YEAR_9000 = 221_845_392_000_000


class Table(NamedTuple):
    """The query `export.NAME` reads a page of it, and `importing.NAME` adds a row.

    Its key is its first columns, and `start` is a key that lies before all.
    """

    name: str
    record: type[Record]
    start: tuple[int | str, ...]
    page: int = 1000


TABLES = (
    Table("agents", records.Agent, ("",)),
    Table("members", records.Member, ("", "")),
    Table("settings", records.Setting, ("",)),
    Table("messages", records.Message, (0,)),
    Table("threads", records.Thread, (0,)),
    Table("chains", records.Chain, (0,)),
    Table("keys", records.Key, ("", "")),
    Table("events", records.Event, (0,), page=500),
    Table("links", records.Link, (-1,)),
    Table("folder_mail", records.FolderMail, (-1, "", "")),
    Table("conversations", records.Conversation, ("",), page=20),
    Table("tracked", records.Tracked, (0,), page=20),
    Table("a2a_requests", records.A2ARequest, (0,)),
)
"""In the order of an export. A message's deliveries and attachments go with it."""

TOKENS = Table("tokens", records.Token, ("",))


def to_record(kind: type[Record], row: Row) -> Record:
    """The record whose fields are this row's columns."""
    pairs = zip(_writers(kind), row, strict=True)
    return kind(*[write(value) if write and value is not None else value for write, value in pairs])


def to_row(tx: Transaction, record: Record) -> dict[str, Any]:
    """A record's fields, checked, as the store has them."""
    return {
        name: None if (value := getattr(record, name)) is None else read(tx, value)
        for name, read in _readers(type(record))
    }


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


def _spelling(tx: Transaction, name: str) -> str:
    agent = tx.find_agent(validation.text(name, "A name", 600))
    return agent.name if agent else name


_WRITE: dict[object, Callable[[Any], object]] = {
    records.Id: ids.show,
    datetime: moment,
    bool: bool,
    Raw: Raw,
}
_READ: dict[object, Callable[[Transaction, Any], object]] = {
    records.Id: lambda _, id: ids.parse(id),
    records.Name: _spelling,
    datetime: lambda _, when: time_of(when),
    bool: lambda _, value: int(value),
    Raw: lambda tx, raw: validation.data(json_of(raw), tx.rules),
    str: lambda _, text: validation.text(text, "A text"),
}


@functools.cache
def _writers(kind: type[Record]) -> list[Callable[[Any], object] | None]:
    return [_WRITE.get(each) for each in _types(kind).values()]


@functools.cache
def _readers(kind: type[Record]) -> list[tuple[str, Callable[[Transaction, Any], object]]]:
    return [(name, _READ.get(each, lambda _, same: same)) for name, each in _types(kind).items()]


def _types(kind: type[Record]) -> dict[str, object]:
    """Each field's type, without its `| None`."""
    hints = typing.get_type_hints(kind)
    return {
        name: options[0] if type(None) in (options := typing.get_args(hints[name])) else hints[name]
        for name in kind.__struct_fields__
    }
