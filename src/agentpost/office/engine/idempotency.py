"""Idempotency keys: a send that is repeated returns the first message, and adds nothing."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from agentpost.errors import Refused
from agentpost.office.engine.rows import MessageRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.values import ids, names
from agentpost.office.values.model import Draft


class Key(NamedTuple):
    """What a used key stands for. The fingerprint is empty if the post office made the key."""

    fingerprint: str
    message: int
    thread: int
    sent_at: int


def load(tx: Transaction, sender: str, keys: Iterable[str]) -> None:
    """Look these keys up together."""
    missing = {key for key in keys if (sender, key) not in tx.keys}
    if len(missing) > 1:
        tx.keys.update({(sender, key): None for key in missing})
        for key, *used in tx.rows("messages.keys", sender=sender, keys=missing):
            tx.keys[sender, key] = tuple(used)


def find(tx: Transaction, sender: str, key: str) -> Key | None:
    """Return the key, if this sender has used it."""
    if (sender, key) not in tx.keys:
        tx.keys[sender, key] = tx.one("messages.key", sender=sender, key=key)
    row = tx.keys[sender, key]
    return Key._make(row) if row else None


def use(tx: Transaction, sender: str, key: str, used: Key) -> None:
    """Store a key."""
    tx.rows("messages.add_key", sender=sender, key=key, **used._asdict())
    tx.keys[sender, key] = used


def first_sent(tx: Transaction, used: Key, draft: Draft, message: MessageRow) -> MessageRow:
    """Return the message that was sent under a used key. `message` is what would be sent now."""
    if used.fingerprint != _fingerprint(draft, message):
        id = ids.show(used.message)
        raise Refused(
            f"The key {draft.key!r} was used for message {id}, which has other content.",
            "Nothing was sent. Use a new key for a new message.",
            code="key_reused",
            values={"id": id},
        )
    # If it was pruned, the draft is known to say the same.
    return tx.find_message(used.message) or message._replace(
        id=used.message, thread=used.thread, sent_at=used.sent_at
    )


def pruned_thread(tx: Transaction, used: Key) -> int | None:
    """Return the thread that a key's message was sent into, if that has been pruned."""
    return None if used.thread == used.message or tx.find_message(used.message) else used.thread


def remember(tx: Transaction, key: str, draft: Draft, message: MessageRow) -> None:
    """Tie the draft's key to its message."""
    used = Key(_fingerprint(draft, message), message.id, message.thread, message.sent_at)
    use(tx, message.sender, key, used)


def _fingerprint(draft: Draft, message: MessageRow) -> str:
    """Covers what is said, to whom and where; not timing, which a retry may well change.

    Fingerprints are stored, so how they are made is part of the format, down to how the
    addresses are split.
    """
    from hashlib import sha256

    addresses = {names.fold(part) for to in draft.to for part in to.replace("，", ",").split(",")}
    content: list[object] = [
        sorted(addresses),
        message.thread if message.thread != message.id else None,
        message.reply_to,
        message.purpose,
        draft.kind,
        draft.subject,
        draft.body,
        draft.data or {},
        [(file.name, sha256(file.content).hexdigest()) for file in draft.files],
    ]
    if draft.any or draft.after:
        content.append([draft.any, sorted(map(ids.parse, draft.after))])
    if draft.discuss:
        content.append(draft.rounds)
    return sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:32]
