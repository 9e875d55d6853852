"""From the JSON of a request to the arguments of an operation, by the operation's signature."""

from __future__ import annotations

import dataclasses
import functools
import json
import typing
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal

import msgspec

from agentpost.errors import Invalid
from agentpost.office.engine.operation import OPERATIONS
from agentpost.office.values import names, units
from agentpost.office.values.model import Draft
from agentpost.remote import wire
from agentpost.value import Value

DURATIONS = ("wait", "lease", "delay", "expires", "deadline")
"""Fields of seconds, which may also be written as `90s` or `15m`."""

Wait = Annotated[float, msgspec.Meta(ge=0, le=wire.LONGEST_WAIT)]


def parse(body: bytes) -> dict[str, Any]:
    """The object in a request's body. No body is an empty one."""
    try:
        found = json.loads(body) if body.strip() else {}
    except UnicodeDecodeError:
        raise Invalid("The request is not UTF-8.", "Convert it.", code="invalid_json") from None
    except ValueError as error:
        hint = 'Send an object, as in {"to": "bob", "body": "Hello"}.'
        raise Invalid(f"The request is not JSON: {error}.", hint, code="invalid_json") from None
    if not isinstance(found, dict):
        raise Invalid("The request must be a JSON object.", "Name its fields.", code="invalid_json")
    return found


class Form:
    """The fields of a request: an operation's parameters, or its lone draft's, and `wait`."""

    def __init__(
        self, operation: Callable[..., Any], defaults: Mapping[str, object] | None = None
    ) -> None:
        signature = wire.signature(operation)
        self._draft = signature.parameters[0].name if signature.is_draft else None
        fields: dict[str, tuple[Any, Any]]
        if signature.is_draft:
            fields = {f.name: (f.type, f.default) for f in dataclasses.fields(Draft)}
        else:
            fields = {
                p.name: (p.annotation, dataclasses.MISSING if p.default is p.empty else p.default)
                for p in signature.parameters
            }
        if OPERATIONS[operation].waits or "wait" in (defaults or {}):
            fields["wait"] = (Wait, 0.0)
        declared = [
            (name, kind, dataclasses.field(default=(defaults or {}).get(name, usual)))
            for name, (kind, usual) in fields.items()
        ]
        title = operation.__name__.title().replace("_", "")
        self.type = dataclasses.make_dataclass(f"{title}Request", declared, kw_only=True)

    def read(self, given: dict[str, Any]) -> tuple[dict[str, Any], float]:
        """The operation's arguments, and how long to wait."""
        try:
            request: object = msgspec.convert(_tidy(given, self.type, ""), self.type)
        except (ValueError, OverflowError, msgspec.ValidationError) as error:
            fault = str(error).replace("`$.", "`")[:300]
            raise Invalid(f"{fault}.", "/openapi.json describes each field.") from None
        found = {name: getattr(request, name) for name in _fields(self.type) or ()}
        wait = found.pop("wait", 0.0)
        return {self._draft: Draft(**found)} if self._draft else found, wait


def _tidy(value: Any, kind: Any, name: str) -> Any:
    """Refuse unknown fields, which msgspec skips, and spell out what may be written for short."""
    options = typing.get_args(kind)
    if isinstance(value, str):
        if kind == tuple[str, ...]:
            return [value]
        if name in DURATIONS and (kind is float or float in options):
            return units.seconds(value)
        if typing.get_origin(kind) is Literal and value not in options:
            raise Invalid(
                f"There is no {name} {value[:40]!r}.", f"Use one of {', '.join(options)}."
            )
    elif isinstance(value, list) and options[1:] == (...,):
        return [_tidy(item, options[0], name) for item in value]
    elif isinstance(value, dict) and (known := _fields(kind)) is not None:
        if odd := next((repr(key[:40]) for key in value if key not in known), None):
            hint = f"The fields are: {', '.join(known)}." if known else "This takes none."
            near = names.suggest(odd.strip("'"), known)
            hint = near + hint if near.startswith("Did") else hint
            raise Invalid(f"There is no field {odd}.", hint, code="unknown_field")
        return {key: _tidy(item, known[key], key) for key, item in value.items()}
    return value


@functools.cache
def _fields(kind: Any) -> dict[str, Any] | None:
    if isinstance(kind, type) and (issubclass(kind, Value) or dataclasses.is_dataclass(kind)):
        return {field.name: field.type for field in dataclasses.fields(kind)}  # type: ignore[arg-type]
    return None
