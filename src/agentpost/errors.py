"""Every error that agentpost raises. Programs may rely on the classes and on `code`."""

from __future__ import annotations

from typing import Any


class Error(Exception):
    """An error has a `code` for programs, a `message` that says what happened, and a `hint` that
    says what to do. The command, HTTP and MCP give it as `{"error": {"code", "message", "hint"}}`.
    In Python it is an `agentpost.Error`, or one of its subclasses.

    `values` holds the names and numbers in the message. If mail had been sent before the error,
    `id` is the id of that mail: do not send it again.

    Codes stay the same from release to release, while messages may be reworded. New codes may be
    added, so handle one that you do not know by its class or its exit status.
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
    """The thing does not exist, or the caller may not see it."""

    code = "not_found"


class Refused(Error):
    """The input is well formed, but a rule or the present state forbids it. Nothing changed."""

    code = "refused"


class StaleClaim(Error):
    """The claim is over, so stop working on the message."""

    code = "stale_claim"


class Unavailable(Error):
    """A store, server, host or file cannot be used.

    Trying again can help with `busy`, `unreachable`, `interrupted`, `stopping` and `file_busy`.
    The other codes need a person.
    """

    code = "unavailable"


class Timeout(Error):
    """`ask` stopped waiting. Its question, whose id is `id`, is still open."""

    code = "timeout"


class Unanswered(Error):
    """`ask` sent its question, whose id is `id`, and ended early without an answer."""

    code = "unanswered"


def excerpt(value: object, longest: int = 40) -> str:
    """How an error quotes what it was given, whatever that is."""
    try:
        return repr(str(value)[:longest])
    except ValueError:  # Python will not write out an int of thousands of digits.
        return "a huge number"
