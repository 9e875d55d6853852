"""Which failures are tried again, after what pause, and for how long."""

from __future__ import annotations

import os
import random
import ssl
import time
from http.client import HTTPException

from agentpost.errors import Error, Unavailable
from agentpost.remote.call import Call
from agentpost.remote.transport import NotConnected, Transport

FAILURES = (Error, NotConnected, OSError, HTTPException)

_TRANSIENT = {"unreachable", "interrupted", "busy", "stopping", "too_many_requests", "too_slow"}
_DOUBTFUL = {"unreachable", "stopping", "outcome_unknown"}
_NOT_TLS = ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE")
_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 2.0
_SHORTEST_POLL = 25.0
_IF_NEVER_REACHED = 0.5
"""A server that was never reached is more likely misnamed than restarting."""


class RetryPolicy:
    """The retries of one call: for `seconds` from its first failure, or until a wait's deadline."""

    def __init__(self, transport: Transport, seconds: float, deadline: float | None) -> None:
        self._transport, self._seconds, self._deadline = transport, seconds, deadline
        self._since: float | None = None
        self._pause, self._tried_at = _FIRST_PAUSE, 0.0
        self.in_doubt = False
        """Whether the server may have acted on a request whose response never came."""

    def next_poll(self) -> float:
        """Begin a try, and say for how long the server may hold it open."""
        self._tried_at = time.monotonic()
        left = 0 if self._deadline is None else max(self._deadline - self._tried_at, 0)
        return min(left, self._transport.longest_poll)

    def pause_after(self, failure: Exception, call: Call) -> float:
        """Return the seconds to sleep before the next try, or raise the error if there is none."""
        now, error = time.monotonic(), self._explained(failure)
        self._since = self._since or now
        if self._deadline is not None and (lasted := now - self._tried_at) > _SHORTEST_POLL:
            # A proxy may have cut the poll, and would cut the next one after the same time.
            self._transport.longest_poll = min(self._transport.longest_poll, lasted * 0.8)
            self._since, self._pause = now, _FIRST_PAUSE
        self.in_doubt |= error.code in _DOUBTFUL and not isinstance(failure, NotConnected)
        if not self._transport.reached:
            end = self._since + _IF_NEVER_REACHED
        elif self._deadline is None:
            end = self._since + self._seconds
        else:
            end = max(self._deadline, self._since + _IF_NEVER_REACHED)
        transient = error.code in _TRANSIENT or (
            error.code == "outcome_unknown" and call.repeatable
        )
        if not transient or now >= end:
            if transient and self.in_doubt and call.operation.mode == "synced":
                error.hint += " The request may have been carried out: see `agentpost log`."
            raise error from None
        # The pause is random, so that a thousand waiters do not all come back at once.
        pause = self._pause * random.uniform(0.5, 1)
        self._pause = min(self._pause * 2, _LONGEST_PAUSE)
        return min(pause, end - now)

    def _explained(self, failure: Exception) -> Error:
        if isinstance(failure, Error):
            return failure
        location = self._transport.location
        cause = failure.__cause__ if isinstance(failure, NotConnected) else failure
        if isinstance(cause, ssl.SSLCertVerificationError):
            reason = cause.verify_message.rstrip(".")
            return Unavailable(
                f"The certificate of {location} is not trusted: {reason}.",
                "If you made it yourself, set SSL_CERT_FILE to its file.",
                code="untrusted_certificate",
            )
        if isinstance(cause, ssl.SSLError) and cause.reason in _NOT_TLS:
            hint = "Try http://, or start the server with --tls-cert."
            return Unavailable(f"{location} does not speak TLS.", hint, code="not_a_server")
        if isinstance(cause, OSError) and cause.errno and cause.strerror:
            plain = isinstance(cause, ConnectionError)  # asyncio words these in its own way.
            reason = os.strerror(cause.errno) if plain else cause.strerror
        else:
            reason = "it did not answer" if isinstance(cause, TimeoutError) else "it hung up"
        return Unavailable(
            f"Cannot reach the post office at {location}: {reason}.",
            "Check AGENTPOST_URL, and that `agentpost serve` runs there.",
            code="unreachable",
        )
