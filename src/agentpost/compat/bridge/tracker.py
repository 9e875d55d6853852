"""`MessageTracker`: a view of what an agent has sent, which the post office keeps."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum
from typing import Any
from weakref import WeakValueDictionary

from agentpost.compat.bridge import answers
from agentpost.compat.bridge.agent_client import AgentClient
from agentpost.extensions.bridge import tracking
from agentpost.extensions.bridge.tracking import Tracked
from agentpost.office.values import headers, names, validation

DEFAULT_CHECK_INTERVAL = 2.0


class MessageStatus(Enum):
    """A message's status."""

    PENDING = "pending"
    DELIVERED = "delivered"
    REPLIED = "replied"
    FAILED = "failed"
    TIMEOUT = "timeout"
    CANCELLED = "cancelled"


@dataclass
class TrackedMessage:
    """A message, as its tracker last saw it. Times are seconds since 1970."""

    run_id: str
    session_key: str
    message: str
    target_agent: str
    status: MessageStatus
    sent_at: float = field(default_factory=time.time)
    delivered_at: float | None = None
    replied_at: float | None = None
    reply: str | None = None
    error: str | None = None
    retry_count: int = 0

    @property
    def elapsed_seconds(self) -> float:
        """How long ago it was sent."""
        return time.time() - self.sent_at

    def to_dict(self) -> dict[str, Any]:
        """Return the message as plain values."""
        return vars(self) | {"status": self.status.value, "elapsed_seconds": self.elapsed_seconds}


class MessageTracker:
    """Follows sent messages. A message is pending until it ends, and then is in the history."""

    def __init__(
        self, check_interval: float = DEFAULT_CHECK_INTERVAL, max_pending_age: float = 3600.0
    ) -> None:
        self.check_interval = check_interval
        self.max_pending_age = max_pending_age
        self._given_client: AgentClient | None = None
        self._callback: Callable[[TrackedMessage], object] | None = None
        # Programs hold on to a message, and expect it to change.
        self._shown: WeakValueDictionary[int, TrackedMessage] = WeakValueDictionary()
        self._followed: dict[int, MessageStatus] = {}

    def set_on_status_change(self, callback: Callable[[TrackedMessage], object]) -> None:
        """Set the function that is called when this tracker sees a message's status change."""
        self._callback = callback

    def track(
        self, run_id: str, session_key: str, message: str, target_agent: str
    ) -> TrackedMessage:
        """Follow what was sent by other means. The bridge's own mail is followed anyway."""
        tracked = self._client.call(tracking.track, str(run_id), session_key, message, target_agent)
        return self._show(tracked)

    def update_status(
        self, run_id: str, status: MessageStatus, reply: str | None = None, error: str | None = None
    ) -> TrackedMessage | None:
        """Set a pending message's status. It returns None if no such message is pending."""
        self._pending(run_id)  # So that the change is seen as one, after a restart too.
        tracked = self._client.call(
            tracking.update_tracked, str(run_id), status.value, reply, error
        )
        return self._show(tracked) if tracked else None

    def increment_retry(self, run_id: str) -> int:
        """Count a retry, and return how many there have been."""
        tracked = self._client.call(tracking.update_tracked, str(run_id), retried=True)
        return self._show(tracked).retry_count if tracked else 0

    def get_status(self, run_id: str) -> MessageStatus | None:
        """Return the status of a message that has not ended, or None."""
        found = self._pending(run_id)
        return found.status if found else None

    def get_message(self, run_id: str) -> TrackedMessage | None:
        """Return a message that has not ended, or None."""
        return self._pending(run_id)

    def is_pending(self, run_id: str) -> bool:
        """Whether it is yet to be delivered."""
        return self.get_status(run_id) is MessageStatus.PENDING

    def get_pending_count(self) -> int:
        """Count the messages that have not ended."""
        return int(self.get_stats()["pending_count"])

    def get_pending_by_agent(self, target_agent: str) -> list[TrackedMessage]:
        """List the messages to one agent that have not ended."""
        wanted = names.fold(target_agent)
        return [m for m in self._list(open=True) if names.fold(m.target_agent) == wanted]

    def get_history(self, limit: int = 100) -> list[TrackedMessage]:
        """List the latest messages that have ended, oldest first. A limit of 0 gives all."""
        return self._list(open=False, limit=limit)

    def get_stats(self) -> dict[str, Any]:
        """Return the count of what is pending, and the counts of the history by status."""
        counts = self._client.call(tracking.count_tracked)
        ended = {each.status: each.count for each in counts if not each.open}
        ages = [time.time() - each.oldest.timestamp() for each in counts if each.open]
        return {
            "pending_count": sum(each.count for each in counts if each.open),
            "history_count": sum(ended.values()),
            "by_status": ended,
            "oldest_pending_age": max(ages, default=0),
        }

    async def wait_for_delivery(self, run_id: str, timeout: float = 60.0) -> MessageStatus:
        """Wait until it is no longer `PENDING`, and return its status."""
        tracked = await self._wait(run_id, timeout, lambda tracked: tracked.status != "pending")
        return MessageStatus(tracked.status) if tracked else MessageStatus.FAILED

    async def wait_for_reply(self, run_id: str, timeout: float = 60.0) -> str | None:
        """Wait for the answer. Mail that has timed out may get one yet."""
        tracked = await self._client.run(tracking.tracked, str(run_id))
        if tracked and tracked.message == tracked.run_id:
            began = time.monotonic()
            await answers.wait(self._client, tracked.run_id, timeout)
            timeout -= time.monotonic() - began
        tracked = await self._wait(run_id, timeout, lambda tracked: not tracked.open)
        return self._show(tracked).reply if tracked and tracked.status == "replied" else None

    def cleanup_expired(self) -> int:
        """Give up on what has been pending for `max_pending_age`. Returns how many."""
        old = [m for m in self._list(open=True) if m.elapsed_seconds > self.max_pending_age]
        for message in old:
            self.update_status(message.run_id, MessageStatus.TIMEOUT, error="It grew too old.")
        return len(old)

    def cancel(self, run_id: str, reason: str | None = None) -> bool:
        """Withdraw a message that has not ended."""
        reason = reason or "Its sender cancelled it."
        return self.update_status(run_id, MessageStatus.CANCELLED, error=reason) is not None

    def cancel_all_for_agent(self, target_agent: str, reason: str | None = None) -> int:
        """Withdraw all that is pending for one agent. Returns how many."""
        return sum(self.cancel(m.run_id, reason) for m in self.get_pending_by_agent(target_agent))

    @property
    def _client(self) -> AgentClient:
        self._given_client = self._given_client or AgentClient()
        return self._given_client

    def _on_sent(self, run_id: str) -> None:
        """Tell the callback of a message that the bridge has just sent, if its status changed."""
        if self._callback and (tracked := self._client.call(tracking.tracked, run_id[:500])):
            self._followed.setdefault(tracked.number, MessageStatus.PENDING)
            self._show(tracked)

    def _pending(self, run_id: str) -> TrackedMessage | None:
        tracked = self._client.call(tracking.tracked, str(run_id))
        shown = self._show(tracked) if tracked else None
        return shown if tracked and tracked.open else None

    def _list(self, *, open: bool, limit: int = 0) -> list[TrackedMessage]:
        found: list[Tracked] = []
        while size := min(limit - len(found) if limit > 0 else 1000, validation.LONGEST_PAGE):
            before = found[-1].number if found else None
            found += (page := self._client.call(tracking.list_tracked, open, before, size))
            if len(page) < size:
                break
        return [self._show(tracked) for tracked in reversed(found)]

    async def _wait(
        self, run_id: str, timeout: float, over: Callable[[Tracked], bool]
    ) -> Tracked | None:
        deadline = time.monotonic() + timeout
        while tracked := await self._client.run(tracking.tracked, str(run_id)):
            self._show(tracked)
            if over(tracked):
                return tracked
            if (left := deadline - time.monotonic()) > 0:
                await asyncio.sleep(min(self.check_interval, left))
            else:
                self.update_status(run_id, MessageStatus.TIMEOUT, error="The wait ran out.")
        return None

    def _show(self, tracked: Tracked) -> TrackedMessage:
        latest = TrackedMessage(
            tracked.run_id,
            tracked.session_key,
            tracked.body,
            tracked.target,
            MessageStatus(tracked.status),
            tracked.sent_at.timestamp(),
            tracked.delivered_at.timestamp() if tracked.delivered_at else None,
            tracked.replied_at.timestamp() if tracked.replied_at else None,
            tracked.reply and headers.attested(tracked.reply, tracked.target),
            tracked.error,
            tracked.retries,
        )
        shown = self._shown.setdefault(tracked.number, latest)
        vars(shown).update(vars(latest))
        before = self._followed.pop(tracked.number, shown.status)
        if tracked.open or tracked.status == "timeout":
            self._followed[tracked.number] = shown.status
        if self._callback and before is not shown.status:
            self._callback(shown)
        return shown
