"""Who may write to whom."""

from __future__ import annotations

import functools
from collections.abc import Iterable

from agentpost.errors import Invalid, Refused
from agentpost.office.agents import directory
from agentpost.office.engine.transaction import Transaction
from agentpost.office.values import names


def parse(tx: Transaction, text: str) -> list[str]:
    """The pairs in `alice:bob, @team:*`. An unknown name is refused: it would lock one out."""
    pairs = []
    for pair in text.replace(",", " ").split():
        if pair.count(":") != 1:
            raise Invalid(
                f"{pair[:80]!r} is not a FROM:TO pair.",
                "Write pairs such as: alice:bob, manager:*, @team:@team",
            )
        pairs.append(":".join(_side(tx, side) for side in pair.split(":")))
    return pairs


def barred(tx: Transaction, sender: str, recipients: Iterable[str]) -> list[str]:
    """Those of the recipients whom no pair lets the sender write to. An empty list allows all."""

    @functools.cache
    def covered(side: str) -> set[str]:
        return set(map(names.fold, directory.members(tx, side) if side[0] == "@" else [side]))

    pairs = (pair.split(":") for pair in tx.rules.allow)
    rights = {right for left, right in pairs if left == "*" or names.fold(sender) in covered(left)}
    if "*" in rights or not tx.rules.allow:
        return []
    allowed = set[str]().union(*map(covered, rights))
    return [name for name in recipients if names.fold(name) not in allowed]


def permits(tx: Transaction, sender: str, recipient: str) -> bool:
    """Whether the list is empty, or one of its pairs covers these two."""
    return not barred(tx, sender, [recipient])


def enforce(tx: Transaction, sender: str, *recipients: str) -> None:
    """Refuse what the list does not permit."""
    for recipient in barred(tx, sender, recipients):
        raise refusal(sender, recipient)


def refusal(sender: str, recipient: str) -> Refused:
    """The error for mail that the list does not permit."""
    return Refused(
        f"{sender} is not allowed to write to {recipient}.",
        f"Nothing was sent. An operator can add {sender}:{recipient} with: agentpost config allow",
        code="not_allowed",
        values={"sender": sender, "recipient": recipient},
    )


def _side(tx: Transaction, side: str) -> str:
    if side.startswith("@"):
        return "@" + directory.group_name(side)
    return side if side == "*" else tx.agent(side).name
