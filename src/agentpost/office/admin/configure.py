"""Reading and changing the rules."""

from __future__ import annotations

import json

from agentpost.errors import Invalid
from agentpost.office.engine.operation import operation
from agentpost.office.engine.transaction import Transaction
from agentpost.office.rules import allowlist
from agentpost.office.values import names, units, validation
from agentpost.office.values.settings import MEANINGS, Rules

SIZES = ("max_body", "max_attachments")


@operation("read", access="agent")
def rules(tx: Transaction) -> Rules:
    """The rules in force."""
    return tx.rules


@operation("synced", access="operator")
def configure(tx: Transaction, name: str, value: str | None) -> None:
    """Set a rule from text such as `10`, `15m` or `2MiB`. None restores its default."""
    name = known(name)
    if value is None:
        tx.rows("office.unset", name=name)
    else:
        parsed = parse(tx, name, validation.text(value, "The value", 100_000))
        tx.rows("office.set", name=name, value=json.dumps(parsed))
    tx.rows("office.revise")
    detail = f"{name} = {'its default' if value is None else value}"
    tx.record("configured", None, None, validation.note(detail))


def known(name: str) -> str:
    """The name of a rule, which may be written with dashes."""
    if (found := validation.text(name, "A rule's name").lower().replace("-", "_")) in MEANINGS:
        return found
    raise Invalid(
        f"There is no rule named {name[:80]!r}.",
        f"{names.suggest(found, MEANINGS)}`agentpost config` lists them.",
        code="unknown_rule",
    )


def parse(tx: Transaction, name: str, text: str) -> object:
    """The value to store for a rule."""
    if name == "allow":
        return allowlist.parse(tx, text)
    if name == "operator":
        return text and tx.agent(text).name
    if name in SIZES:
        # Notices from postmaster have to fit too.
        return validation.count(units.size(text), name, 2**29, least=256)
    if isinstance(getattr(Rules, name), float):
        if (seconds := units.seconds(text)) < 0.001 and name == "lease":
            raise Invalid("A lease cannot be 0.", "Give the likes of 15m.")
        return seconds
    whole = text.strip().isdecimal() and len(text) < 12
    return validation.count(int(text) if whole else text, name, 10**9)
