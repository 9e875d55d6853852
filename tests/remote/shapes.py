"""The shape of each operation's request and result, as a client and a server must agree on it.

At a release, pin what it adds: python -m tests.remote.shapes > tests/remote/shapes.json
What only the dashboard calls, inside the server, may be left out.
"""

import dataclasses
import json
from typing import Literal, get_args, get_origin

from agentpost.remote import wire
from agentpost.server.api import catalogue


def shapes():
    """By place, such as `send.result.attachments`: its fields' defaults, or its choices."""
    found = {}
    for name, function in sorted(catalogue.reachable().items()):
        signature = wire.signature(function)
        arguments = [(p.name, p.annotation, p.default, p.empty) for p in signature.parameters]
        found |= _fields(f"{name}.request", arguments)
        found |= _shapes(f"{name}.result", signature.result)
    return found


def _shapes(place, kind):
    if get_origin(kind) is Literal:
        return {place: list(get_args(kind))}
    if dataclasses.is_dataclass(kind):
        fields = dataclasses.fields(kind)
        return _fields(place, [(f.name, f.type, f.default, dataclasses.MISSING) for f in fields])
    return {k: v for inner in get_args(kind) for k, v in _shapes(place, inner).items()}


def _fields(place, fields):
    found = {place: {n: "" if usual is none else repr(usual) for n, _, usual, none in fields}}
    for name, kind, *_ in fields:
        found |= _shapes(f"{place}.{name}", kind)
    return found


if __name__ == "__main__":
    lines = (f"{json.dumps(place)}: {json.dumps(shape)}" for place, shape in shapes().items())
    print("{", ",\n".join(lines), "}", sep="\n")
