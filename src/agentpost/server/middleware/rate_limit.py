"""What one client may take of a server. Each limit lies well above real use."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator
from dataclasses import dataclass

from agentpost.errors import Refused
from agentpost.office.values.settings import Rules, largest_json

_MIB = 2**20
_SMALL = 2**18


@dataclass(frozen=True)
class RequestLimits:
    """The limits for one token. Times are in seconds.

    An operator's token may serve many agents, so its limits are multiplied by `operators`.
    """

    rate: float = 200
    burst: int = 1000
    open_requests: int = 256
    operators: int = 20
    request_size: int = 64 * _MIB
    unread_responses: int = 32 * _MIB
    """Once so much waits to be sent to a token's clients, no further large response is made."""
    header_time: float = 10
    """The time for a request's headers, and for its body before `slowest` applies."""
    slowest: int = 16 * 1024
    """The lowest speed at which a body may arrive, in bytes a second."""
    stall_time: float = 60
    """The time for which a client may leave a response unread."""

    def largest_request(self, rules: Rules) -> int:
        """Return the limit for a request, which has room for the largest message or a batch."""
        return max(self.request_size, largest_json(rules))

    def largest_form(self, rules: Rules) -> int:
        """Return the limit for a form, which has room for the largest body in percent-encoding."""
        return 3 * rules.max_body + _MIB


class RateLimit:
    """One token's share of the server. Used on the event loop only."""

    def __init__(self, limits: RequestLimits, *, operator: bool) -> None:
        shares = limits.operators if operator else 1
        self._rate, self._burst = limits.rate * shares, limits.burst * shares
        self._most_open = limits.open_requests * shares
        self._left, self._counted_at = float(self._burst), time.monotonic()
        self._most_unsent = limits.unread_responses * shares
        self._open = self._bytes = self._unsent = 0

    @contextlib.contextmanager
    def request(self) -> Iterator[None]:
        """Count a request for as long as it is open, or refuse it."""
        now = time.monotonic()
        self._left = min(self._left + (now - self._counted_at) * self._rate, self._burst)
        self._counted_at = now
        if self._left < 1:
            raise _too_many(f"makes more than {self._rate:g} requests a second")
        if self._open >= self._most_open:
            raise _too_many(f"has {self._most_open} requests open")
        self._left -= 1
        self._open += 1
        try:
            yield
        finally:
            self._open -= 1

    @contextlib.contextmanager
    def upload(self, size: int, largest: int) -> Iterator[None]:
        """Count a body for as long as it is in memory. Two of the `largest` fit at once."""
        if size and self._bytes + size > 2 * largest:
            raise _too_many("is sending too many large requests at once")
        self._bytes += size
        try:
            yield
        finally:
            self._bytes -= size

    @contextlib.contextmanager
    def download(self, size: int) -> Iterator[None]:
        """Count a response until it has been sent."""
        self._unsent += size
        try:
            yield
        finally:
            self._unsent -= size

    def make_room(self, size: int) -> None:
        """Refuse to prepare a large response while earlier ones are unread.

        Any thread may call it.
        """
        if size > _SMALL and self._unsent and self._unsent + size > self._most_unsent:
            raise _too_many("has too many large responses that it has not read")


def _too_many(fault: str) -> Refused:
    return Refused(
        f"This token {fault}.",
        "Nothing was done. Try again in a second; `send_many` and `limit` move mail in batches.",
        code="too_many_requests",
    )
