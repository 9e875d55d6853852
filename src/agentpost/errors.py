"""Every error that agentpost raises. Programs may rely on the classes and on `code`."""

from __future__ import annotations

from typing import Any


class Error(Exception):
    """The base of all errors: a stable `code`, what happened, and a `hint` at the way out.

    `values` are the names and numbers in the message, so that an interface can reword it.
    If mail had already been sent when the error happened, `id` is the id of that mail.
    """

    code = "error"

    def __init__(
        self,
        message: str,
        hint: str = "",
        *,
        code: str | None = None,
        id: str = "",
        values: dict[str, str | int] | None = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
        self.id = id
        self.values = values or {}
        if code is not None:
            self.code = code

    def __str__(self) -> str:
        return f"{self.message} {self.hint}" if self.hint else self.message

    def to_json(self) -> dict[str, Any]:
        """The error as the command line and the HTTP API show it."""
        shown: dict[str, Any] = {"code": self.code, "message": self.message, "hint": self.hint}
        if self.values:
            shown["values"] = self.values
        if self.id:
            shown["id"] = self.id
        return shown


class Invalid(Error):
    """A name, text, size or option cannot be accepted. Nothing was changed."""

    code = "invalid"


class NotFound(Error):
    """The post office, agent, group, message or thread does not exist, or is not yours to see."""

    code = "not_found"


class Refused(Error):
    """A rule forbids this: the allow list, a used key, a deadlock, an open circuit breaker."""

    code = "refused"


class StaleClaim(Error):
    """The claim is over: the mail was claimed again, finished, or cancelled."""

    code = "stale_claim"


class Unavailable(Error):
    """The store or server cannot be used: unreachable, busy, full, read-only, damaged or newer."""

    code = "unavailable"


class Timeout(Error):
    """`ask` stopped waiting. The question `id` stands, and its answer will come to the inbox."""

    code = "timeout"


class Unanswered(Error):
    """No answer to the question `id` is coming: `code` says whether it was held, died or so."""

    code = "unanswered"


def excerpt(value: object, longest: int = 40) -> str:
    """How an error quotes what it was given, whatever that is."""
    try:
        return repr(str(value)[:longest])
    except ValueError:  # Python will not write out an int of thousands of digits.
        return "a huge number"
