"""What the server and its client agree on: headers, JSON, and an operation's fields."""

from __future__ import annotations

import functools
import inspect
import json
import typing
from binascii import b2a_base64
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any

from agentpost import errors
from agentpost.office.values.model import Draft
from agentpost.value import Value, plain

AGENT = "Agentpost-Agent"
"""The agent that speaks, in percent-encoded UTF-8."""
REQUEST = "Agentpost-Request"
"""A random name for a request, which stays the same when it is tried again."""
VERSION = "Agentpost-Version"
"""The sender's version of the protocol, in every request of the client and every response."""
ERROR = "Agentpost-Error"
"""The class of the error in a response."""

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
    """JSON in UTF-8. A lone surrogate is escaped, to be refused by the rule that refuses it."""
    return json.dumps(value, default=_plain, ensure_ascii=False).encode(errors="backslashreplace")


def without_defaults(fields: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of a request that say something. An older server may not know the others."""

    def shortened(value: Any) -> Any:
        if isinstance(value, Value):
            return without_defaults(vars(value), value._defaults)
        return [*map(shortened, value)] if isinstance(value, tuple | list) else value

    return {
        name: shortened(value)
        for name, value in fields.items()
        if name not in defaults or (type(value), value) != (type(defaults[name]), defaults[name])
    }


def _plain(value: object) -> Any:
    if isinstance(value, bytes):
        return b2a_base64(value, newline=False).decode()
    if isinstance(value, frozenset):
        return sorted(value)
    if isinstance(value, datetime) and value.tzinfo is None:
        value = value.astimezone()  # Local time is the caller's, not the server's.
    return plain(value)


def class_name(error: errors.Error) -> str:
    """The public class of an error."""
    return next((name for name, kind in _CLASSES.items() if isinstance(error, kind)), "Error")


def error_from(name: str, shown: dict[str, Any]) -> errors.Error:
    """The error that the server raised, from its class and its JSON."""
    kind = _CLASSES.get(name, errors.Error)
    return kind(shown["message"], shown["hint"], code=shown["code"], values=shown.get("values"))
