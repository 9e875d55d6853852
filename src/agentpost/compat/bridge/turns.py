"""A conversation and its turns, in the form that the bridge's programs know."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from agentpost.compat.bridge.results import session_of
from agentpost.extensions.bridge.conversations import Conversation
from agentpost.extensions.bridge.tracking import Tracked
from agentpost.office.values import headers


def _local(when: datetime | None = None) -> str:
    return (when.astimezone().replace(tzinfo=None) if when else datetime.now()).isoformat()


@dataclass
class ConversationTurn:
    """One message and its answer. `status` is pending, completed or failed."""

    turn_number: int
    from_agent: str
    to_agent: str
    message: str
    reply: str | None = None
    timestamp: str = field(default_factory=_local)
    run_id: str | None = None
    status: str = "pending"
    error: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """Return the turn as plain values."""
        return dict(vars(self))


@dataclass
class ConversationThread:
    """A conversation. `status` is active or closed; times are local, in ISO 8601."""

    thread_id: str
    source_agent: str
    target_agent: str
    session_key: str
    created_at: str = field(default_factory=_local)
    last_activity_at: str = field(default_factory=_local)
    turn_count: int = 0
    max_turns: int = 10
    status: str = "active"
    turns: list[ConversationTurn] = field(default_factory=list)
    context: dict[str, Any] = field(default_factory=dict)

    @property
    def is_active(self) -> bool:
        """Whether another turn can be taken."""
        return self.status == "active" and self.turn_count < self.max_turns

    def get_last_reply(self) -> str | None:
        """Return the answer to the latest turn."""
        return self.turns[-1].reply if self.turns else None

    def to_dict(self) -> dict[str, Any]:
        """Return the conversation as plain values."""
        return vars(self) | {"turns": [turn.to_dict() for turn in self.turns]}


def thread_of(stored: Conversation) -> ConversationThread:
    """Convert a conversation of the post office into the bridge's form."""
    times = [stored.started_at, stored.ended_at]
    times += [turn.replied_at or turn.sent_at for turn in stored.turns]
    return ConversationThread(
        thread_id=stored.id,
        source_agent=stored.source,
        target_agent=stored.target,
        session_key=session_of(stored.target),
        created_at=_local(stored.started_at),
        last_activity_at=_local(max(filter(None, times))),
        turn_count=len(stored.turns),
        max_turns=stored.max_turns,
        status="closed" if stored.ended_at else "active",
        turns=[_turn(n, stored.source, turn) for n, turn in enumerate(stored.turns, 1)],
        context=stored.context | ({"end_reason": stored.reason} if stored.reason else {}),
    )


def _turn(number: int, source: str, tracked: Tracked) -> ConversationTurn:
    status = "failed" if tracked.status in ("failed", "cancelled") else "completed"
    return ConversationTurn(
        turn_number=number,
        from_agent=source,
        to_agent=tracked.target,
        message=tracked.body,
        reply=tracked.reply and headers.attested(tracked.reply, tracked.target),
        timestamp=_local(tracked.sent_at),
        run_id=tracked.run_id,
        status="pending" if tracked.open or tracked.status == "timeout" else status,
        error=tracked.error or ("No answer yet." if tracked.status == "timeout" else None),
    )
