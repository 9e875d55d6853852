"""Idempotency keys: a send that is repeated returns the first message, and adds nothing."""

from __future__ import annotations

import json

from agentpost.errors import Refused
from agentpost.office.engine.rows import MessageRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.values import ids, names
from agentpost.office.values.model import Draft


def earlier(tx: Transaction, draft: Draft, message: MessageRow) -> MessageRow | None:
    """The message that was sent under this key before. `message` is what would be sent now."""
    used = tx.one("messages.key", sender=message.sender, key=draft.key)
    if used is None:
        return None
    fingerprint, id, thread, sent_at = used
    if fingerprint != _fingerprint(draft, message):
        raise Refused(
            f"The key {draft.key!r} was used for message {ids.show(id)}, which has other content.",
            "Nothing was sent. Use a new key for a new message.",
            code="key_reused",
        )
    # If it was pruned, the draft is known to say the same.
    return tx.find_message(id) or message._replace(id=id, thread=thread, sent_at=sent_at)


def pruned_thread(tx: Transaction, sender: str, key: str) -> int | None:
    """The thread that the key's message was sent into, if that has been pruned."""
    _, id, thread, _ = tx.one("messages.key", sender=sender, key=key) or (None,) * 4
    return thread if id and thread != id and not tx.find_message(id) else None


def remember(tx: Transaction, draft: Draft, message: MessageRow) -> None:
    """Tie the draft's key to its message."""
    tx.rows(
        "messages.add_key",
        sender=message.sender,
        key=draft.key,
        fingerprint=_fingerprint(draft, message),
        message=message.id,
        thread=message.thread,
        sent_at=message.sent_at,
    )


def _fingerprint(draft: Draft, message: MessageRow) -> str:
    """Covers what is said, to whom and where; not timing, which a retry may well change.

    Fingerprints are stored, so how they are made is part of the format.
    """
    from hashlib import sha256

    addresses = {names.fold(part) for to in draft.to for part in to.replace("，", ",").split(",")}
    content = [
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
    return sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:32]
