"""What the server and its client agree on: headers, JSON, and an operation's fields."""

from __future__ import annotations

import functools
import inspect
import json
import typing
from binascii import b2a_base64
from collections.abc import Callable
from datetime import datetime
from typing import Any

from agentpost import errors
from agentpost.office.values.model import Draft
from agentpost.value import plain

AGENT = "Agentpost-Agent"
"""The agent that speaks, in percent-encoded UTF-8."""
REQUEST = "Agentpost-Request"
"""A random name for a request, which stays the same when it is tried again."""
VERSION = "Agentpost-Version"
"""The server's `PROTOCOL`, in every response. A server of protocol 1 does not send it."""
ERROR = "Agentpost-Error"
"""The class of the error in a response."""

PROTOCOL = 3
"""This goes up in each release that changes an operation or a value."""
ROOT = f"/internal/{PROTOCOL}"
"""The prefix of the client's routes. A server of another release has none here, and refuses."""

LONGEST_WAIT = 600.0

_CLASSES: dict[str, type[errors.Error]] = {
    kind.__name__: kind
    for kind in (
        errors.Invalid,
        errors.NotFound,
        errors.Refused,
        errors.StaleClaim,
        errors.Unavailable,
    )
}


class Signature:
    """An operation's parameters, less the transaction, and the type of its result."""

    def __init__(self, operation: Callable[..., Any]) -> None:
        types = typing.get_type_hints(operation)
        parameters = list(inspect.signature(operation).parameters.values())[1:]
        self.bind = inspect.Signature(parameters).bind
        self.parameters = [each.replace(annotation=types[each.name]) for each in parameters]
        self.result: Any = types["return"]
        self.defaults = {p.name: p.default for p in parameters if p.default is not p.empty}
        self.is_draft = [each.annotation for each in self.parameters] == [Draft]
        """Whether it takes a draft alone, whose fields are then those of the request."""


signature = functools.cache(Signature)


def encode(value: object) -> bytes:
    """Encode a value as JSON in UTF-8.

    A lone surrogate is escaped, so that the server refuses it.
    """
    return json.dumps(value, default=_plain, ensure_ascii=False).encode(errors="backslashreplace")


def other_release(client: int, server: int) -> errors.Unavailable:
    """Return the error for a client and a server whose protocols differ."""
    values: dict[str, str | int] = {"client": client, "server": server}
    if server > client:
        return errors.Unavailable(
            "The server runs a later release of agentpost than this machine. Nothing was sent.",
            "Update agentpost on this machine.",
            code="newer_server",
            values=values,
        )
    return errors.Unavailable(
        "The server runs an earlier release of agentpost than this machine. Nothing was sent.",
        "Update agentpost on the server, and start it again.",
        code="older_server",
        values=values,
    )


def _plain(value: object) -> Any:
    if isinstance(value, bytes):
        return b2a_base64(value, newline=False).decode()
    if isinstance(value, frozenset):
        return sorted(value)
    if isinstance(value, datetime) and value.tzinfo is None:
        value = value.astimezone()  # Local time is the caller's, not the server's.
    return plain(value)


def class_name(error: errors.Error) -> str:
    """Return the name of an error's public class."""
    return next((name for name, kind in _CLASSES.items() if isinstance(error, kind)), "Error")


def error_from(name: str, shown: dict[str, Any]) -> errors.Error:
    """Rebuild the error that the server raised, from the name of its class and its JSON."""
    kind = _CLASSES.get(name, errors.Error)
    details = {"code": shown["code"], "id": shown.get("id", ""), "values": shown.get("values")}
    return kind(shown["message"], shown["hint"], **details)
