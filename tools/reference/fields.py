"""The reference of the objects that calls take and return, from their classes."""

from collections.abc import Iterator
from datetime import datetime
from typing import get_type_hints

import msgspec

import agentpost
from agentpost.office.values.model import Draft
from agentpost.server.api import openapi
from agentpost.value import Value
from tools.reference.markdown import prose
from tools.reference.schemas import Schema, fields, name_of, split


def page() -> Iterator[str]:
    """Yield the blocks of the page."""
    yield "# Fields of messages and results"
    yield (
        "These objects have the same fields in Python, over HTTP and with `--json`. In JSON a time "
        "is ISO 8601 in UTC. In Python it is a `datetime`, and a list is a tuple."
    )
    for name, schema in sorted(_objects().items()):
        yield f"## {name}"
        text, meanings = split(schema.get("description", ""))
        yield prose(text.strip())
        yield fields(_with_times(name, schema), meanings, defaults=False).replace(
            "(fields.md#", "(#"
        )


def _objects() -> dict[str, Schema]:
    """Find the values of the Python API, and all that the HTTP API has besides its requests."""
    document = openapi.document()
    requests = {
        name_of(methods["post"]["requestBody"]["content"]["application/json"]["schema"])
        for methods in document["paths"].values()
        if "post" in methods
    }
    public = [getattr(agentpost, name) for name in agentpost.__all__]
    values = [each for each in public if isinstance(each, type) and issubclass(each, Value)]
    values.remove(agentpost.Claim)  # It is a `Claimed` with methods, which the Python page has.
    _, in_python = msgspec.json.schema_components([*values, Draft])
    in_http = {n: s for n, s in document["components"]["schemas"].items() if n not in requests}
    return in_http | in_python


def _with_times(name: str, schema: Schema) -> Schema:
    """Mark the fields that are times, which a schema shows as plain strings."""
    time = {"type": "time"}
    shown = {datetime: time, datetime | None: {"anyOf": [time, {"type": "null"}]}}
    properties = dict(schema["properties"])
    for kind in _subclasses(Value):
        if kind.__name__ == name and kind._names == properties.keys():
            types = get_type_hints(kind)
            properties |= {each: shown[types[each]] for each in properties if types[each] in shown}
    return schema | {"properties": properties}


def _subclasses(kind: type[Value]) -> Iterator[type[Value]]:
    for each in kind.__subclasses__():
        yield each
        yield from _subclasses(each)
