"""Converts the JSON of a request into the arguments of an operation, by its signature."""

from __future__ import annotations

import dataclasses
import functools
import json
import re
from collections.abc import Callable
from typing import Annotated, Any, ClassVar, Union, get_args, get_origin

import msgspec

from agentpost.errors import Invalid
from agentpost.office.engine.operation import OPERATIONS
from agentpost.office.values import names, units
from agentpost.office.values.model import Draft
from agentpost.remote import wire
from agentpost.value import Value

_DURATIONS = ("wait", "lease", "delay", "expires", "deadline", "since")
_DURATION = msgspec.Meta(description="Seconds, or a duration such as 90s, 15m or 2h.")
_ONE_OR_MORE = str | tuple[str, ...]
_WAIT = Annotated[float, msgspec.Meta(ge=0, le=wire.LONGEST_WAIT)]

_Declared = dict[str, tuple[Any, Any]]
"""The type and the default of each field."""


class _Object(msgspec.Struct, forbid_unknown_fields=True):
    """A JSON object in a request. An unknown field is refused, since it may change the meaning."""

    types: ClassVar[dict[str, Any]]
    build: ClassVar[type]


def parse(body: bytes) -> dict[str, Any]:
    """Parse a request's body, which must be a JSON object. An empty body counts as `{}`."""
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


class RequestSchema:
    """The fields of a request: an operation's parameters, or its lone draft's, and `wait`."""

    def __init__(self, operation: Callable[..., Any], **defaults: object) -> None:
        signature = wire.signature(operation)
        self._draft = signature.parameters[0].name if signature.is_draft else None
        fields: _Declared = {}
        if signature.is_draft:
            fields = _fields_of(Draft)
        else:
            for each in signature.parameters:
                default = msgspec.NODEFAULT if each.default is each.empty else each.default
                fields[each.name] = (each.annotation, default)
        if OPERATIONS[operation].waits or "wait" in defaults:
            fields["wait"] = (_WAIT, 0.0)
        fields |= {name: (fields[name][0], default) for name, default in defaults.items()}
        self.type = _struct(f"{operation.__name__.title().replace('_', '')}Request", fields, dict)

    def read(self, given: dict[str, Any]) -> tuple[dict[str, Any], float]:
        """Check a request, and return the operation's arguments and the seconds to wait."""
        try:
            found = _argument(msgspec.convert(given, self.type))
        except (ValueError, OverflowError, msgspec.ValidationError) as error:
            raise _explained(str(error), self.type) from None
        if (wait := found.pop("wait", 0.0)) > wire.LONGEST_WAIT:
            raise Invalid(f"The `wait` is over {wire.LONGEST_WAIT:g}s.", "Ask again when it ends.")
        return {self._draft: Draft(**found)} if self._draft else found, wait


def _fields_of(kind: Any) -> _Declared:
    return {
        field.name: (field.type, kind._defaults.get(field.name, msgspec.NODEFAULT))
        for field in dataclasses.fields(kind)
    }


def _struct(title: str, fields: _Declared, build: type) -> type[_Object]:
    types = {name: _json_type(kind, name) for name, (kind, _) in fields.items()}
    declared = [(name, types[name], default) for name, (_, default) in fields.items()]
    namespace = {"types": types, "build": build, "__doc__": build is not dict and build.__doc__}
    return msgspec.defstruct(title, declared, bases=(_Object,), namespace=namespace, kw_only=True)  # type: ignore[return-value]


@functools.cache
def _json_type(kind: Any, name: str = "") -> Any:
    """Return the JSON type for a parameter's type.

    A duration may also be text, a list of texts may be one text, and a `Value` is an object.
    """
    options = get_args(kind)
    if name in _DURATIONS and float in (kind, *options):
        return Annotated[kind | str, _DURATION]
    if name and kind == tuple[str, ...]:
        return _ONE_OR_MORE
    if get_origin(kind) is tuple and options[1:] == (...,):
        return tuple[_json_type(options[0]), ...]  # type: ignore[misc]
    if type(None) in options:
        return Union[*map(_json_type, options)]
    if Value not in getattr(kind, "__mro__", ()):
        return kind
    return _json_type(kind) if name else _struct(kind.__name__, _fields_of(kind), kind)


def _argument(value: Any, kind: Any = None) -> Any:
    """Convert a value of the type that `_json_type` gave back to the parameter's own type."""
    if isinstance(value, _Object):
        return value.build(**{n: _argument(getattr(value, n), t) for n, t in value.types.items()})
    if isinstance(value, tuple):
        return tuple(map(_argument, value))
    if isinstance(value, str) and kind is _ONE_OR_MORE:
        return (value,)
    if isinstance(value, str) and get_origin(kind) is Annotated and _DURATION in get_args(kind):
        return units.seconds(value)
    return value


def _explained(fault: str, kind: Any) -> Invalid:
    """Turn msgspec's account of what is wrong into an error that also says what would be right."""
    what, *path = re.split(r" - at `\$([\w.\[\]]*)`$", fault)
    steps = re.findall(r"\.(\w+)", "".join(path))
    for step in steps:
        kind = getattr(kind, "types", {}).get(step)
        while (inner := get_args(kind)) and not isinstance(inner[0], str):
            kind = inner[0]
    if found := re.fullmatch("Object contains unknown field `(.*)`", what, re.DOTALL):
        field, known = found[1][:40], kind.types
        hint = f"The fields are: {', '.join(known)}." if known else "This takes none."
        near = names.suggest(field, known)
        hint = near + hint if near.startswith("Did") else hint
        return Invalid(f"There is no field {field!r}.", hint, code="unknown_field")
    if found := re.fullmatch("Invalid enum value (.*)", what):
        hint = f"Use one of {', '.join(get_args(kind))}."
        return Invalid(f"There is no {steps[-1]} {found[1][:42]}.", hint)
    return Invalid(f"{fault.replace('`$.', '`')[:300]}.", "/openapi.json describes each field.")
