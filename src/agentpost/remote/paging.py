"""Fetches a list in several requests, if a server finds it too large for one."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from agentpost.errors import Invalid
from agentpost.remote import wire

_NEXT_PAGE: dict[str, Callable[[Any], dict[str, Any]]] = {
    "stopped": lambda last: {"after": last.message.id},
    "tasks": lambda last: {"after": last.message.id},
    "search": lambda last: {"before": last.id},
    "list_tracked": lambda last: {"before": last.number},
}
"""For each list that can be continued, the arguments for what follows an item."""


def in_pages(
    call: Callable[..., Any], refusal: Invalid, operation: Callable[..., Any], /, *a: Any, **k: Any
) -> tuple[Any, ...]:
    """Fetch in pages what the refused call would have returned, or else raise the refusal."""
    next_page = _NEXT_PAGE.get(operation.__name__)
    if next_page is None:
        raise refusal
    limit, signature = _lower_limit(refusal), wire.signature(operation)
    arguments = signature.defaults | signature.bind(*a, **k).arguments
    wanted, found = arguments["limit"], list[Any]()
    while len(found) < wanted:
        arguments["limit"] = limit = min(limit, wanted - len(found))
        try:
            found += (page := call(operation, **arguments))
        except Invalid as again:
            limit = _lower_limit(again)
            continue
        if len(page) < limit:
            break
        arguments |= next_page(page[-1])
    return tuple(found)


def _lower_limit(refusal: Invalid) -> int:
    if refusal.code != "response_too_large" or "limit" not in refusal.values:
        raise refusal
    return int(refusal.values["limit"])
