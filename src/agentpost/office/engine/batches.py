"""Goes through all messages in batches that stay small, however large single messages are."""

from __future__ import annotations

from agentpost.office.engine.rows import MessageRow
from agentpost.office.engine.transaction import Transaction

_MOST_MESSAGES = 500


def messages_after(
    tx: Transaction, after: int, most_bytes: int, *, with_files: bool = False
) -> list[MessageRow]:
    """Return the next messages, up to the one that fills `most_bytes`. Empty only at the end."""
    last, total = after, 0
    sizes = tx.rows("batches.sizes", after=after, with_files=with_files, limit=_MOST_MESSAGES)
    for id, size in sizes:
        last, total = id, total + size
        if total >= most_bytes:
            break
    return [MessageRow._make(row) for row in tx.rows("batches.messages", after=after, last=last)]
