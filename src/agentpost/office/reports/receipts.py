"""How one recipient's copy stands, with all that a person needs in order to read it rightly."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from agentpost.office.engine import deliveries
from agentpost.office.engine.rows import CopyKey, DeliveryRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.mail import status
from agentpost.office.tasks import discussions, waiting
from agentpost.office.values import ids, reasons
from agentpost.office.values.model import Delivery, Kind, Message, WaitReason
from agentpost.value import Value

BAD_CODES = (*reasons.BAD_RESULTS, "no_speaker", "prerequisite_failed")
"""The codes with which any request has ended badly."""

Waits = Mapping[CopyKey, WaitReason]
"""Why some copies wait, as `waiting.reasons` gives it."""

_MOST_TELLING_FIRST = ("in_progress", "done", "unread", "held", "dead", "expired", "cancelled")


class Receipt(Delivery):
    """A delivery, with why it has to `wait`. One that is `ready` can be claimed now.

    If it is for `any` one recipient, it has stepped `aside` once another has taken the mail. The
    topic of a `discussion` is such mail too. If its speaker is stuck, `speaker_wait` says why.
    `unseen` is the answer or the notice that tells its ending, while its sender has not read that.
    """

    ready: bool = False
    aside: bool = False
    discussion: bool = False
    wait: WaitReason | None = None
    speaker_wait: WaitReason | None = None
    unseen: str | None = None


class Entry(Value):
    """One delivery with its message, as lists show it. `progress` is the latest note on a task."""

    message: Message
    delivery: Receipt
    progress: str = ""


def receipts(
    tx: Transaction, copies: Sequence[DeliveryRow], waits: Waits | None = None
) -> list[Receipt]:
    """Make a receipt for each of these copies. Give their `waits` if those are known already."""
    waits = waiting.reasons(tx, copies) if waits is None else waits
    unseen = _unseen_endings(tx, copies)
    shared = {copy.message for copy in copies if copy.for_any}
    topics = {id for (id,) in tx.rows("requests.discussions", ids=shared)} if shared else set()
    speakers = _stuck_speakers(tx, {c.message for c in copies if c.is_open} & topics)
    return [
        Receipt(
            **vars(delivery),
            ready=copy.state == "unread" and copy.due_at == deliveries.READY,
            aside=copy.stepped_aside,
            discussion=copy.message in topics,
            wait=waits.get(copy.key),
            speaker_wait=speakers.get(copy.message),
            unseen=unseen.get(copy.key),
        )
        for copy, delivery in zip(copies, status.describe_all(tx, copies, 0), strict=True)
    ]


def one_for_any(copies: Iterable[DeliveryRow]) -> list[DeliveryRow]:
    """Mail for any one recipient is one piece of work, so keep only its most telling copy."""

    def rank(copy: DeliveryRow) -> tuple[bool, int]:
        return copy.stepped_aside, _MOST_TELLING_FIRST.index(copy.state)

    kept: dict[CopyKey, DeliveryRow] = {}
    for copy in copies:
        key = (copy.message, "" if copy.for_any else copy.agent)
        if key not in kept or rank(copy) < rank(kept[key]):
            kept[key] = copy
    return list(kept.values())


def visible_copies(tx: Transaction, message: int) -> list[DeliveryRow]:
    """Find the copies of a readable message that the caller may see, with one for `any` mail."""
    sender = tx.outline(message).sender
    return one_for_any(c for c in tx.copies(message) if tx.reader in (None, sender, c.agent))


def most_pressing(
    tx: Transaction, copies: Iterable[DeliveryRow], waits: Waits
) -> dict[int, DeliveryRow]:
    """Choose for each message the one of these copies that most needs a look."""

    def urgency(copy: DeliveryRow) -> tuple[bool, ...]:
        is_stuck = copy.key in waits and waits[copy.key].stuck
        is_bad = ended_badly(copy, tx.outline(copy.message).kind)
        return is_bad, is_stuck, copy.is_pending, copy.state == "done"

    chosen: dict[int, DeliveryRow] = {}
    for copy in copies:
        chosen[copy.message] = max(chosen.get(copy.message, copy), copy, key=urgency)
    return chosen


def ended_badly(copy: DeliveryRow, kind: Kind) -> bool:
    """Tell whether a request did not get what it asked for, though no one had called it off."""
    if copy.code == "no_result":
        return kind in ("delegate", "query")
    return copy.state in ("dead", "expired") or copy.code in BAD_CODES


def _stuck_speakers(tx: Transaction, topics: set[int]) -> dict[int, WaitReason]:
    turns = {turn: topic for topic in topics for turn in discussions.turns_of(tx, topic)}
    stuck = {key: why for key, why in waiting.reasons(tx, turns).items() if why.stuck}
    return {topic: stuck[turn.key] for turn, topic in turns.items() if turn.key in stuck}


def _unseen_endings(tx: Transaction, copies: Sequence[DeliveryRow]) -> dict[CopyKey, str]:
    endings = {
        copy.key: (ending, copy.asker)
        for copy in copies
        if copy.asker and tx.reader in (None, copy.asker) and (ending := copy.answer or copy.told)
    }
    tx.load_copies(endings.values())
    return {
        key: ids.show(mail.message)
        for key, ending in endings.items()
        if (mail := tx.delivery(*ending)) and mail.due_at == deliveries.READY and not mail.asker
    }
