"""The bridge's one error, and which of its codes each error of the post office becomes."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum
from typing import Any, ClassVar

from agentpost.errors import Error, Unavailable


class BridgeErrorCode(Enum):
    """What went wrong."""

    AGENT_NOT_FOUND = "AGENT_NOT_FOUND"
    PERMISSION_DENIED = "PERMISSION_DENIED"
    SESSION_NOT_FOUND = "SESSION_NOT_FOUND"
    TIMEOUT = "TIMEOUT"
    NETWORK_ERROR = "NETWORK_ERROR"
    CONFIG_ERROR = "CONFIG_ERROR"
    UNKNOWN_ERROR = "UNKNOWN_ERROR"


class BridgeError(Exception):
    """The bridge's error. `details` may have the post office's code as `reason`, and a `run_id`."""

    ERROR_MESSAGES: ClassVar[dict[BridgeErrorCode, str]] = {
        BridgeErrorCode.AGENT_NOT_FOUND: "There is no such agent.",
        BridgeErrorCode.PERMISSION_DENIED: "These agents may not talk.",
        BridgeErrorCode.SESSION_NOT_FOUND: "There is no such session.",
        BridgeErrorCode.TIMEOUT: "No answer came in time.",
        BridgeErrorCode.NETWORK_ERROR: "The message could not be carried.",
        BridgeErrorCode.CONFIG_ERROR: "The settings cannot be used.",
        BridgeErrorCode.UNKNOWN_ERROR: "The request failed.",
    }

    def __init__(
        self,
        code: BridgeErrorCode,
        message: str | None = None,
        details: dict[str, Any] | None = None,
    ) -> None:
        self.code = code
        self.message = message or self.ERROR_MESSAGES[code]
        self.details = details or {}
        super().__init__(f"[{code.value}] {self.message}")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.code, self.message, self.details)

    def to_dict(self) -> dict[str, Any]:
        """Return the error as plain values."""
        return {"code": self.code.value, "message": self.message, "details": self.details}


_REASONS = {
    BridgeErrorCode.AGENT_NOT_FOUND: ("unknown_agent",),
    BridgeErrorCode.PERMISSION_DENIED: ("not_allowed", "forbidden", "unauthorized", "held"),
    BridgeErrorCode.TIMEOUT: ("timeout", "expired"),
    BridgeErrorCode.NETWORK_ERROR: ("breaker_open",),
    BridgeErrorCode.CONFIG_ERROR: ("invalid_url", "invalid_name", "newer_store"),
}


def translated(error: Error) -> BridgeError:
    """Convert an error of the post office into the one that the bridge's callers expect."""
    down = isinstance(error, Unavailable)
    otherwise = BridgeErrorCode.NETWORK_ERROR if down else BridgeErrorCode.UNKNOWN_ERROR
    code = next((code for code, reasons in _REASONS.items() if error.code in reasons), otherwise)
    details = {"reason": error.code} | ({"run_id": error.id} if error.id else {})
    return BridgeError(code, str(error), details)


@contextmanager
def translating() -> Iterator[None]:
    """Raises the post office's errors as the bridge's."""
    try:
        yield
    except Error as error:
        raise translated(error) from error
