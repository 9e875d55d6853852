"""Pins: standing rules, which a woken session is shown before its next turn. They wake no one."""

from __future__ import annotations

from datetime import datetime

from agentpost.errors import Invalid, NotFound, Refused
from agentpost.office.agents import directory
from agentpost.office.engine.operation import operation
from agentpost.office.engine.transaction import Transaction
from agentpost.office.values import ids, validation
from agentpost.office.values.units import moment
from agentpost.store.interface import Row
from agentpost.value import Value

MOST_PINS = 50
LONGEST_PIN = 1000
_MOST_ADDRESSES = 100


class Pin(Value):
    """A standing rule for the agents and @groups in `to`, or else for everyone.

    Its `author` is None if an operator pinned it under no name.
    """

    id: str
    text: str
    to: tuple[str, ...]
    author: str | None
    pinned_at: datetime


@operation("synced", access="agent")
def pin(tx: Transaction, text: str, to: tuple[str, ...] = ()) -> Pin:
    """Pin a standing rule. Only a person can. To pin the same again returns the first pin."""
    author = _person(tx)
    text = validation.text(text, "The rule", LONGEST_PIN).strip()
    if not text:
        raise Invalid("The rule is empty.", "Give its text.")
    addresses, standing = _addresses(tx, to), _standing(tx)
    for each in standing:
        if each.text == text and set(each.to) == set(addresses):
            return each
    if len(standing) >= MOST_PINS:
        hint = "Nothing was pinned. First remove one: agentpost unpin ID"
        problem = f"There are {MOST_PINS} pins already."
        raise Invalid(problem, hint, code="too_large", values={"most_pins": MOST_PINS})
    number, recipients = tx.new_id(), ",".join(addresses)
    tx.rows("pins.add", id=number, rule=text, recipients=recipients, author=author, now=tx.now)
    tx.record("pinned", author, None, text)
    return _pin((number, text, recipients, author, tx.now))


@operation("synced", access="agent")
def unpin(tx: Transaction, id: str) -> Pin:
    """Remove a standing rule, and return it. Only a person can."""
    author, number = _person(tx), ids.parse(id)
    for each in _standing(tx):
        if each.id == ids.show(number):
            tx.rows("pins.remove", id=number, now=tx.now)
            tx.record("unpinned", author, None, each.text)
            return each
    raise NotFound(f"There is no pin {ids.show(number)}.", "`agentpost pin` lists them.")


@operation("read", access="agent")
def pins(tx: Transaction) -> tuple[Pin, ...]:
    """List the standing rules, oldest first. An agent's token shows only those that apply to it."""
    if tx.reader is None or directory.is_person(tx, tx.reader):
        return _standing(tx)
    return pinned_for(tx, tx.reader)


def pinned_for(tx: Transaction, agent: str) -> tuple[Pin, ...]:
    """The rules that hold for an agent, by the groups that it is in now."""
    standing = _standing(tx)
    own = {agent}
    if any(each.to for each in standing):
        own.update(f"@{group}" for (group,) in tx.rows("pins.groups_of", agent=agent))
    return tuple(each for each in standing if not each.to or own.intersection(each.to))


def _standing(tx: Transaction) -> tuple[Pin, ...]:
    return tuple(map(_pin, tx.rows("pins.standing")))


def _pin(row: Row) -> Pin:
    id, text, recipients, author, at = row
    to = tuple(recipients.split(",")) if recipients else ()
    return Pin(id=ids.show(id), text=text, to=to, author=author, pinned_at=moment(at))


def _person(tx: Transaction) -> str | None:
    """The caller's name, if it has given one. It must be a person, or a nameless operator."""
    if tx.caller.agent is None and tx.caller.operator:
        return None
    if not directory.counts_as_person(tx, tx.me):
        raise Refused(
            f"{tx.me.name} is not a person, and only a person can pin or unpin a rule.",
            "Nothing was changed. Ask a person to do it.",
            code="forbidden",
        )
    return tx.me.name


def _addresses(tx: Transaction, to: tuple[str, ...]) -> list[str]:
    """Resolve names and groups, so that a misspelt one cannot make a rule that binds no one."""
    parts = directory.distinct(to)
    if to and not parts:
        raise Invalid("No one is named.", "Name agents or @groups, or leave that out for everyone.")
    validation.count(len(parts), "The number of names", _MOST_ADDRESSES, least=0)
    if directory.ANYONE in parts:
        return []
    found = []
    for part in parts:
        agents = directory.resolve(tx, [part], "")
        found.append(f"@{directory.group_name(part)}" if part[0] == "@" else agents[0].name)
    return list(dict.fromkeys(found))
