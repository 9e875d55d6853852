"""One call of an operation as a request that is safe to repeat, and its response as a value."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from typing import Any

import msgspec

from agentpost.errors import Error, Invalid, Refused, Unavailable
from agentpost.office.engine.operation import OPERATIONS
from agentpost.office.values import validation
from agentpost.office.values.model import Draft, File, Sent
from agentpost.office.values.settings import Rules
from agentpost.remote import wire
from agentpost.remote.transport import Request, Response
from agentpost.value import Value, replace

RETRY_KEY = "retry:"
"""The prefix of an idempotency key that the client has made, so that it can retry."""

_ANY_SIZE = Rules(max_body=2**40, max_attachments=2**40)


class Call:
    """One call of an operation. A message without a key gets one, so a retry cannot repeat it."""

    def __init__(
        self, function: Callable[..., Any], headers: dict[str, str], *a: Any, **k: Any
    ) -> None:
        self.operation = OPERATIONS[function]
        if self.operation.access == "local":
            raise Refused(
                "This needs direct access to the store, and cannot be done through a server.",
                "Run it on the server's machine, with the store as --url.",
                code="forbidden",
            )
        self._signature, self._headers = wire.signature(function), headers
        self._own_keys: list[bool] = []
        self._requests = 0
        fields = {
            n: self._prepared(n, v) for n, v in self._signature.bind(*a, **k).arguments.items()
        }
        takes_key = any(each.name == "key" for each in self._signature.parameters)
        if takes_key and self._signature.result is Sent:
            fields["key"] = self._key(fields.get("key"))
        self._fields = vars(*fields.values()) if self._signature.is_draft else fields
        self.renew_id()

    @property
    def repeatable(self) -> bool:
        """Whether it is safe to run the operation again, if the outcome of a request is unknown."""
        return bool(self._own_keys or self.operation.waits) or self.operation.mode != "synced"

    def renew_id(self) -> None:
        """Make the next request a new one to the server, rather than a repeat."""
        self._id = os.urandom(12).hex()

    def request(self, wait: float = 0) -> Request:
        """Return the request, which the server may hold open for up to `wait` seconds."""
        try:
            body = wire.encode({**self._fields, "wait": wait} if wait else self._fields)
        except (TypeError, ValueError) as error:
            raise Invalid(f"An argument cannot be sent: {error}.", "Check its type.") from None
        self._requests += 1
        headers = self._headers | {wire.REQUEST: self._id, "Content-Type": "application/json"}
        return Request("POST", f"{wire.ROOT}/{self.operation.name}", headers, body)

    def withdrawal(self) -> Request:
        """Return the request that ends this one, and gives back the mail that it claimed."""
        return Request("DELETE", f"{wire.ROOT}/requests/{self._id}", self._headers, b"")

    def result(self, response: Response, location: str) -> Any:
        """Return what the operation returned, or raise what it raised."""
        try:
            if response.status == 200:
                return self._fresh(msgspec.json.decode(response.body, type=self._signature.result))
            shown = json.loads(response.body)["error"]
            error = wire.error_from(response.headers[wire.ERROR].strip(), shown)
            server = int(response.headers.get(wire.VERSION, 1))
        except (ValueError, LookupError, TypeError, AttributeError, msgspec.MsgspecError):
            raise _foreign(response, location) from None
        raise error if server == wire.PROTOCOL else wire.other_release(wire.PROTOCOL, server)

    def _prepared(self, name: str, value: Any) -> Any:
        """Check an argument now, since encoding it as JSON would silently change bad values."""
        if isinstance(value, Draft):
            validation.text(value.body, "The body")
            self._prepared("data", value.data)
            self._prepared("files", value.files)
            return replace(value, key=self._key(value.key))
        if name == "data":
            validation.data(value, _ANY_SIZE)
        elif name == "body":
            validation.text(value, "The body")
        elif isinstance(value, File) and not isinstance(value.content, bytes):
            validation.files((value,), _ANY_SIZE)
        elif isinstance(value, tuple):
            return tuple(self._prepared("", each) for each in value)
        return value

    def _key(self, given: str | None) -> str:
        self._own_keys.append(given is None)
        return RETRY_KEY + os.urandom(12).hex() if given is None else given

    def _fresh(self, result: Any) -> Any:
        """Clear `duplicate` on a message that only this call's own retry has sent twice."""
        if self._requests < 2 or not any(self._own_keys):
            return result
        if isinstance(result, tuple):
            pairs = zip(result, self._own_keys, strict=True)
            return tuple(_no_duplicate(each) if own else each for each, own in pairs)
        return _no_duplicate(result)


def _no_duplicate(value: Any) -> Any:
    if isinstance(value, Sent):
        return replace(value, duplicate=False)
    if isinstance(value, Value):
        return replace(value, **{name: _no_duplicate(part) for name, part in vars(value).items()})
    return value


def _foreign(response: Response, location: str) -> Error:
    """Return the error for a response that came from a proxy or another program."""
    if response.status == 413:
        fault = f"The request is too large for a proxy in front of {location}."
        return Invalid(fault, "Raise the proxy's limit, or send less.", code="too_large")
    if response.status in (408, 429, 502, 503, 504):
        fault = f"The server at {location} is not available (HTTP {response.status})."
        return Unavailable(fault, "Check that `agentpost serve` runs there.", code="unreachable")
    return Unavailable(
        f"{location} does not answer as an agentpost server does (HTTP {response.status}).",
        "Check AGENTPOST_URL against what `agentpost serve` printed.",
        code="not_a_server",
    )
