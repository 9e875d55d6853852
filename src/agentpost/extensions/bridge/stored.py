"""The bridge's tables, as they are exported, imported and pruned."""

from __future__ import annotations

from msgspec import Raw, structs

from agentpost.extensions.bridge.tracking import TrackerStatus
from agentpost.office.admin.tables import Count, Id, Name, Short, Summary, TableRecord, Time
from agentpost.office.engine.transaction import Transaction


class Conversation(TableRecord, frozen=True, tag="conversation"):
    """A conversation of the agent-bridge drop-in."""

    table = "conversations"
    page_size = 20

    id: Short
    source: Name
    target: Name
    max_turns: Count
    context: Raw
    started_at: Time
    ended_at: Time | None
    reason: str
    thread: Id | None

    @classmethod
    def after_pruning(cls, tx: Transaction, cutoff: int) -> None:
        """Prune a conversation with its thread or, if it never had one, once it is old."""
        tx.rows("bridge_stored.prune_conversations", cutoff=cutoff)


class Tracked(TableRecord, frozen=True, tag="tracked"):
    """A message in the tracker of the agent-bridge drop-in."""

    table = "tracked"
    page_size = 20
    pruned_with = "message"

    number: Count
    agent: Name
    run_id: Short
    target: Name
    session_key: str
    message: Id | None
    conversation: Short | None
    carried: bool
    sent_at: Time
    retries: Count
    body: str | None
    status: TrackerStatus | None
    delivered_at: Time | None
    replied_at: Time | None
    reply: str | None
    error: str | None

    @classmethod
    def after_pruning(cls, tx: Transaction, cutoff: int) -> None:
        """Prune what was sent by other means once it is old, since it has no message to go with."""
        tx.rows("bridge_stored.prune_tracked", cutoff=cutoff)

    def add(self, tx: Transaction, summary: Summary) -> None:
        """Import it under a new number if need be, since each post office counts from 1."""
        row = self.columns(tx)
        known = "bridge_stored.known_mail" if self.message else "bridge_stored.known_run"
        if tx.one(known, **row):
            return
        ((last,),) = tx.rows("tracking.last_number")
        TableRecord.add(structs.replace(self, number=max(self.number, last + 1)), tx, summary)
