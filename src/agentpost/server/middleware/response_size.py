"""Keeps a response within its size limit, by lowering the `limit` of a list that is too long."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

from agentpost.errors import Invalid
from agentpost.office.values.units import say_size
from agentpost.server.middleware.meter import Overflow

PAGE = 8 * 2**20

_SAY_MORE = frozenset(
    {"receive", "receive_within_caps", "peek", "thread", "thread_page", "task_tree"}
    | {"transcript", "outline", "a2a_tasks"}
)
"""These results say when there is more. Any other would look complete, so it is refused instead."""

_signature = functools.cache(inspect.signature)


class Paged:
    """A call whose `limit`, if it has one, can be lowered."""

    def __init__(self, operation: Callable[..., Any], /, *a: Any, **k: Any) -> None:
        self.says_more = operation.__name__ in _SAY_MORE
        self._call = _signature(operation).bind(None, *a, **k)
        parameter = _signature(operation).parameters.get("limit")
        limit = self._call.arguments.get("limit", parameter.default) if parameter else None
        self.limit: int = limit if type(limit) is int else 0
        """The call's limit, or 0 if it has none."""

    @property
    def arguments(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """The arguments for the next try, without the transaction."""
        return self._call.args[1:], self._call.kwargs

    def shorten(self, overflow: Overflow) -> None:
        """Ask for less next time. Raises `Invalid` if the caller has to do that itself."""
        fault = f"The response would be over the limit of {say_size(overflow.room)}."
        if self.limit < 2:
            hint = "Ask for its messages one at a time, or read it on the server's own store."
            raise Invalid(fault, hint, code="response_too_large")
        # An operation may read one row more than its limit, to see whether there is another.
        fits = self.limit // 2 if overflow.fits is None else overflow.fits
        self.limit = self._call.arguments["limit"] = max(min(fits, self.limit - 1), 1)
        if not self.says_more:
            hint = f"Ask for fewer at a time: give a limit of {self.limit}."
            raise Invalid(fault, hint, code="response_too_large", values={"limit": self.limit})
