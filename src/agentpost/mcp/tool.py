"""The base class of the tools, and the state of one call."""

from __future__ import annotations

import asyncio
import contextlib
import json
import time
from collections.abc import Callable
from typing import Any, ClassVar, Concatenate, Self

import msgspec

from agentpost.errors import Invalid
from agentpost.mcp.results import Result
from agentpost.mcp.shown import Shown
from agentpost.mcp.turn import Turn
from agentpost.office.desk.protocol import Desk, P, R
from agentpost.office.desk.threads import to_the_end
from agentpost.office.engine.transaction import Transaction


def about(description: str, **limits: Any) -> msgspec.Meta:
    """Describe an argument to the model. Keep it short, since it is part of every prompt."""
    return msgspec.Meta(description=description, **limits)


class Call:
    """One call of a tool.

    If the model never sees the result, the call is undone: its `claim` is given back, and so are
    the answers that it has `shown`.
    """

    def __init__(self, desk: Desk, turn: Turn, *, over_http: bool, longest_wait: float) -> None:
        self.desk, self.turn, self.over_http = desk, turn, over_http
        self.longest_wait, self.began = longest_wait, time.monotonic()
        # A server does not tell its callers where the store is.
        self.location = "this post office" if over_http else desk.location
        self.claim: str | None = None
        self.shown: Shown | None = None
        self.settling = asyncio.Lock()

    async def __call__(
        self, operation: Callable[Concatenate[Transaction, P], R], /, *a: P.args, **k: P.kwargs
    ) -> R:
        """Run an operation without blocking other calls."""
        return await to_the_end(lambda: self.desk.call(operation, *a, **k))


class Tool(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    """A tool. Its fields are its arguments, and its docstring is what the model is told."""

    read_only: ClassVar[bool] = False
    takes_mail: ClassVar[bool] = False

    async def run(self, call: Call) -> Result:
        """Run the tool and return its result."""
        raise NotImplementedError

    @classmethod
    def name(cls) -> str:
        """Return the name by which the model calls the tool."""
        return cls.__name__.lower()

    @classmethod
    def description(cls) -> str:
        """Return the docstring on one line."""
        return " ".join((cls.__doc__ or "").split())

    @classmethod
    def schema(cls) -> dict[str, Any]:
        """Return a flat JSON Schema with a type for each argument, as every model's API accepts."""
        (whole,) = msgspec.json.schema_components([cls])[1].values()
        properties = {}
        for name, field in whole["properties"].items():
            properties[name] = {"type": "string"} | field
            properties[name].pop("minimum", None)  # It is always 0, and is still checked.
            if not field.get("default"):
                properties[name].pop("default", None)
        required = {"required": whole["required"]} if whole["required"] else {}
        return {"type": "object", "properties": properties, **required}

    @classmethod
    def parse(cls, arguments: dict[str, Any]) -> Self:
        """Take arguments as models give them: numbers and objects in quotes, blanks for none."""
        given = {k: v for k, v in arguments.items() if v is not None and (v != "" or k == "body")}
        for name in given.keys() & {"to", "after"}:
            if isinstance(many := given[name], list) and all(isinstance(e, str) for e in many):
                given[name] = ",".join(many)
        if isinstance(given.get("deadline"), int | float):
            given["deadline"] = str(given["deadline"])
        if isinstance(given.get("data"), str):
            with contextlib.suppress(ValueError, RecursionError):
                given["data"] = json.loads(given["data"])
        try:
            return msgspec.convert(given, cls, strict=False)
        except (msgspec.ValidationError, UnicodeError) as error:
            raise Invalid(
                f"Wrong arguments for {cls.name()}: {str(error)[:200]}.",
                f"It takes: {', '.join(cls.__struct_fields__)}.",
                code="invalid_arguments",
            ) from None
