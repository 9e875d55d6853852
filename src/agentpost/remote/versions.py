"""How a client and a server of different releases work together, and which to update if not.

A client sends no field that has its default, and a server refuses a field that it does not know.
A client skips a result's unknown fields, and gives those that are missing their defaults. That
leaves the new choices of a field, such as a new status, and they are listed here.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from agentpost.errors import Unavailable
from agentpost.value import Value

CURRENT = 2
"""The version of the protocol. Raise it when a release adds a field, a choice or an operation."""


class NewChoice(NamedTuple):
    """From version `since` on, `field` may be `choice`. Older clients are shown `stand_in`."""

    since: int
    field: str
    choice: str
    stand_in: str


NEW_CHOICES: tuple[NewChoice, ...] = (NewChoice(2, "purpose", "approval", "message"),)
"""Newest first, since a stand-in may itself be newer than a client."""


def parse(header: str | None) -> int:
    """The other side's version. The first release does not send one."""
    return int(header) if header and header.isdecimal() and len(header) < 10 else 1


def as_known_to(version: int, value: Any) -> Any:
    """A result or an argument, with stand-ins for the choices that this version does not know."""
    unknown = [each for each in NEW_CHOICES if each.since > version]

    def known(part: Any, field: str) -> Any:
        if isinstance(part, Value):
            return type(part)(**{name: known(each, name) for name, each in vars(part).items()})
        if type(part) is tuple:
            return tuple(known(each, field) for each in part)
        for new in unknown:
            part = new.stand_in if (field, part) == (new.field, new.choice) else part
        return part

    if isinstance(value, dict):
        return {name: known(each, name) for name, each in value.items()}
    return known(value, "") if unknown else value


def mismatch(location: str, server: int, fault: str) -> Unavailable:
    """The error for a call that failed because the two sides differ."""
    values: dict[str, str | int] = {"client": CURRENT, "server": server}
    if server > CURRENT:
        message = f"The server at {location} is newer than this agentpost. {fault}"
        hint = "Update agentpost on this machine."
        return Unavailable(message, hint, code="newer_server", values=values)
    message = f"The server at {location} is older than this agentpost. {fault}"
    hint = "Update the server, and start it again."
    return Unavailable(message, hint, code="older_server", values=values)
