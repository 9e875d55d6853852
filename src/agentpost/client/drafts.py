"""Gathers what a draft needs from outside the post office: files, and the claim at hand."""

import os
from collections.abc import Iterable
from contextvars import ContextVar
from itertools import islice
from typing import Any, TypedDict, TypeVar, Unpack

from agentpost.errors import Invalid, excerpt
from agentpost.office.desk.protocol import Desk
from agentpost.office.values import marks, validation
from agentpost.office.values.model import Draft, File, Kind, Priority
from agentpost.office.values.units import Duration, seconds
from agentpost.value import adopt

Attachable = str | os.PathLike[str] | File
Recipients = str | Iterable[str]
T = TypeVar("T")

IN_WOKEN_TURN = "AGENTPOST_WOKEN" in os.environ
"""Whether a woken model has started this process."""

BY_MODEL = IN_WOKEN_TURN and not marks.is_in_turn()
"""Whether to say that a model is the author of what it sends, as when a program has woken one.

A post office knows its own turns by their mark, and any other is not concerned.
"""

handling: ContextVar[str | None] = ContextVar("handling", default=None)
"""The claim whose `with` block is running."""


class AskOptions(TypedDict, total=False):
    """The options of `ask`. They mean the same as the fields of a `Draft`.

    `attach` takes paths, or `File(name=..., content=...)`.
    """

    subject: str
    kind: Kind
    data: dict[str, Any] | None
    attach: Attachable | Iterable[Attachable]
    priority: Priority
    expires: Duration | None
    key: str | None
    thread: str | None
    max_turns: int | None
    cause: str | None
    new_chain: bool
    budget: int | None
    discuss: bool
    rounds: int | None


class SendOptions(AskOptions, total=False):
    """The options of `send`: those of `ask`, and these."""

    delay: Duration | None
    deadline: Duration | None
    any: bool
    after: str | Iterable[str]


def draft(desk: Desk, to: Recipients, body: str, **options: Unpack[SendOptions]) -> Draft:
    """Unless one is named, the cause is the claim being handled, which `run` passes on."""
    fields: Any = options  # It is this call's own, so it may be changed.
    if options:
        if unknown := options.keys() - SendOptions.__optional_keys__:
            raise TypeError(f"unknown option: {', '.join(sorted(unknown))}")
        for name in ("delay", "expires", "deadline"):
            if fields.get(name) is not None:
                fields[name] = seconds(fields[name])
        if "attach" in fields:
            fields["files"] = files(desk, fields.pop("attach"))
        if "after" in fields:
            fields["after"] = several(fields["after"] or (), (str,), "a message's id")
    fields["cause"] = fields.get("cause") or claim_at_hand(desk)
    fields["to"], fields["body"], fields["by_model"] = recipients(to), body, BY_MODEL
    return adopt(Draft, Draft._defaults | fields)


def claim_at_hand(desk: Desk) -> str | None:
    """Return the claim of the running `with` block, or else of the turn that started this process.

    `run` gives a program its claim. A host's process outlives a turn, so it has a secret instead.
    """
    if claim := handling.get() or os.environ.get("AGENTPOST_CLAIM"):
        return claim
    if IN_WOKEN_TURN and (secret := os.environ.get("AGENTPOST_SESSION")):
        from agentpost.extensions.sessions.shell import claim_of_session

        return desk.call(claim_of_session, secret)
    return None


def recipients(to: Recipients) -> tuple[str, ...]:
    """Return the addresses in a `to`."""
    return (to,) if isinstance(to, str) else several(to, (str,), "an agent's name")


def several(given: T | Iterable[T], kinds: tuple[type, ...], what: str) -> tuple[T, ...]:
    """Return an argument that is one thing or several as a tuple. Each must be of these `kinds`."""
    one = isinstance(given, (*kinds, str, bytes)) or not isinstance(given, Iterable)
    many: Any = (given,) if one else given
    found = at_most(validation.MOST_RECIPIENTS, many, "items in a list")
    for each in found:
        if not isinstance(each, kinds):
            raise Invalid(f"{excerpt(each)} is not {what}.", "Pass one, or a list of them.")
    return found


def at_most(most: int, items: Iterable[T], what: str) -> tuple[T, ...]:
    """Return the items. One too many is refused as soon as it is read, since they may never end."""
    found = tuple(islice(items, most + 1))
    if len(found) > most:
        raise Invalid(f"There are more than {most:,} {what}.", "Split them among several calls.")
    return found


def files(desk: Desk, attach: Attachable | Iterable[Attachable] | None) -> tuple[File, ...]:
    """Read the paths among them, but never more than the post office would take."""
    if attach is None or attach == ():
        return ()
    given: tuple[Attachable, ...] = several(attach, (str, os.PathLike, File), "a path or a File")
    if all(isinstance(each, File) for each in given):
        return tuple(each for each in given if isinstance(each, File))
    from agentpost.office.admin import configure

    rules = desk.call(configure.rules)
    found, room = [], rules.max_attachments
    for each in given:
        file = each if isinstance(each, File) else _read(os.fspath(each), room + 1)
        room -= len(file.content)
        if room < 0:
            raise validation.too_large("The size of the attachments", "max_attachments", rules)
        found.append(file)
    return tuple(found)


def _read(path: str, most: int) -> File:
    try:
        with open(os.path.expanduser(path), "rb") as file:
            return File(name=os.path.basename(path), content=file.read(most))
    except (OSError, ValueError) as error:
        raise Invalid(
            f"Cannot attach {path!r}: {getattr(error, 'strerror', error)}.",
            "Give the path of a file; pack a folder first.",
            code="unreadable_file",
        ) from None
