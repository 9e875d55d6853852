"""Who may write to whom."""

from __future__ import annotations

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
                "Write the likes of: alice:bob, manager:*, @team:@team",
            )
        pairs.append(":".join(_side(tx, side) for side in pair.split(":")))
    return pairs


def permits(tx: Transaction, sender: str, recipient: str) -> bool:
    """Whether the list is empty, or one of its pairs covers these two."""
    pairs = (pair.split(":") for pair in tx.rules.allow)
    return not tx.rules.allow or any(
        _covers(tx, left, sender) and _covers(tx, right, recipient) for left, right in pairs
    )


def enforce(tx: Transaction, sender: str, recipient: str) -> None:
    """Refuse what the list does not permit."""
    if not permits(tx, sender, recipient):
        raise Refused(
            f"{sender} is not allowed to write to {recipient}.",
            f"Nothing was sent. An operator can add {sender}:{recipient} with: "
            "agentpost config allow",
            code="not_allowed",
            values={"sender": sender, "recipient": recipient},
        )


def _side(tx: Transaction, side: str) -> str:
    if side.startswith("@"):
        return "@" + directory.group_name(side)
    return side if side == "*" else tx.agent(side).name


def _covers(tx: Transaction, side: str, name: str) -> bool:
    if side.startswith("@"):
        return name in directory.members(tx, side)
    return side == "*" or names.fold(side) == names.fold(name)
