"""Searching mail. Sending never touches the index: those who search bring it up to date."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from datetime import datetime

from agentpost.office.engine import batches
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import MessageRow
from agentpost.office.engine.transaction import Transaction, channel_of
from agentpost.office.search import tokenizer
from agentpost.office.values import ids, validation
from agentpost.office.values.model import Kind, Message
from agentpost.office.values.units import stamp

_BATCH_BYTES = 128 * 1024
_PAGE = 200


@operation("read", access="agent")
def search(
    tx: Transaction,
    text: str = "",
    agent: str | None = None,
    kind: Kind | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
    before: str | None = None,
    limit: int = 20,
) -> tuple[Message, ...]:
    """Find the messages that have all these words, newest first.

    For the next page, pass the last id as `before`. Mail that `index_mail` has not reached yet is
    found too, but more slowly.
    """
    sought = tokenizer.Sought(validation.text(text, "The search", 1000))
    validation.count(limit, "The limit")
    if kind is not None:
        validation.kind(kind)
    if agent is not None:
        agent = tx.name_of(agent)
    start, reader = stamp(since) if since else 0, tx.reader
    wanted = {
        "agent": agent,
        "kind": kind,
        "since": start,
        "until": stamp(until) if until else ids.END,
        "reader": reader,
    }
    above, below = min(ids.earliest(start), ids.END), ids.parse(before) if before else ids.END
    indexed = _progress(tx) if sought.terms else 0
    stretches = [_ids(tx, "search.scan", max(above, indexed), below, wanted)]
    if indexed:
        terms = " ".join(sought.terms | _labels(kind, agent, reader))
        below = min(below, indexed + 1)
        stretches.append(_ids(tx, "search.hits", above, below, {**wanted, "terms": terms}))
    found: list[Message] = []
    for id in (id for stretch in stretches for id in stretch):
        # A server counts what is read for a response, and what is passed over is not for one.
        row = tx.one("search.candidate", id=id)
        if row and sought.is_in(_text(MessageRow._make(row))):
            found.append(tx.message(id).message())
            if len(found) == limit:
                break
    return tuple(found)


@operation("read", access="agent")
def unindexed(tx: Transaction) -> int:
    """How many messages the search index lacks."""
    ((count,),) = tx.rows("search.behind")
    return int(count)


@operation("write", access="agent")
def index_mail(tx: Transaction) -> int:
    """Add a batch to the search index, so small that no sender waits long. Returns its size."""
    batch = batches.messages_after(tx, _progress(tx), _BATCH_BYTES)
    if batch:
        tx.session.run_many("search.add", map(_entry, batch))
        tx.rows("search.set_progress", indexed=batch[-1].id)
    return len(batch)


def index_again_from(tx: Transaction, id: int) -> None:
    """Have the index go back to this id, for an imported message that is older than the rest."""
    tx.rows("search.set_progress", indexed=min(_progress(tx), id - 1))


def _progress(tx: Transaction) -> int:
    ((indexed,),) = tx.rows("search.progress")
    return int(indexed)


def _ids(
    tx: Transaction, query: str, above: int, below: int, wanted: Mapping[str, object]
) -> Iterator[int]:
    limit = _PAGE
    while True:
        page = tx.rows(query, above=above, below=below, limit=limit, **wanted)
        yield from (id for (id,) in page)
        if len(page) < limit:
            return
        below, limit = page[-1][0], min(limit * 4, 50_000)


def _text(message: MessageRow) -> str:
    parts = [message.subject, message.body]
    if message.data != "{}":
        parts.append(re.sub(r"\\(u....|.)", " ", message.data))  # Or `\nfoo` would read "nfoo".
    if message.attachments != "[]":
        parts += [each["name"] for each in json.loads(message.attachments)]
    return "\n".join(parts)


def _labels(kind: str | None, *agents: str | None) -> set[str]:
    """Make the terms by which the index narrows by kind and agent. No text can yield them."""
    return {f"§{label}" for label in (kind, *map(channel_of, filter(None, agents))) if label}


def _entry(message: MessageRow) -> dict[str, object]:
    labels = _labels(message.kind, message.sender, *message.recipients.split(","))
    return {"message": message.id, "terms": " ".join(tokenizer.terms(_text(message)) | labels)}
