"""Reading and changing the rules."""

from __future__ import annotations

import contextlib
import json

from agentpost.errors import Invalid, Refused, excerpt
from agentpost.office.agents import caps
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import AgentRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.limits import allowlist
from agentpost.office.values import names, units, validation
from agentpost.office.values.settings import CAPS, MEANINGS, Rules
from agentpost.value import Value, replace

SIZES = ("max_body", "max_attachments")
QUOTAS = ("daily_quota", "total_quota")
LARGEST_SIZE = 2**29
_LARGEST_CAPS = {"daily_turns": 10**9, "daily_tokens": 10**13, "daily_usd": 10**7}


class OwnCap(Value):
    """A cap that is set for one agent, in place of the post office's. A `value` of None is off."""

    agent: str
    rule: str
    value: int | float | None


@operation("read", access="agent")
def rules(tx: Transaction, agent: str | None = None) -> Rules:
    """The rules in force: for one `agent`, with its own caps. An agent sees only its own."""
    if agent is None:
        return tx.rules
    name = tx.agent(agent).name
    if tx.reader not in (None, name):
        raise Refused(f"Only an operator can read the caps of {name}.", code="forbidden")
    return replace(tx.rules, **caps.of(tx, name))


@operation("read", access="agent")
def own_caps(tx: Transaction) -> tuple[OwnCap, ...]:
    """The caps that are set for single agents. An agent sees only its own."""
    named = sorted(caps.split(name)[::-1] for name in tx.snapshot.chosen_rules)
    return tuple(
        OwnCap(agent=agent, rule=rule, value=caps.of(tx, agent)[rule])
        for agent, rule in named
        if agent and rule in CAPS and tx.reader in (None, agent)
    )


@operation("synced", access="operator")
def configure(tx: Transaction, name: str, value: str | None, agent: str | None = None) -> None:
    """Set a rule from text such as `10`, `15m` or `2MiB`. None restores its default.

    A cap may be `off`, and may be set for one `agent`, whose default is the post office's cap.
    """
    name = known(name)
    setting = setting_name(tx, name, agent)
    parsed = (
        None if value is None else parse(tx, name, validation.text(value, "The value", 100_000))
    )
    if parsed is None or (parsed == caps.OFF and name in CAPS and agent is None):
        tx.rows("office.unset", name=setting)
    else:
        tx.rows("office.set", name=setting, value=json.dumps(parsed))
    tx.rows("office.revise")
    whose = "" if agent is None else f" for {tx.agent(agent).name}"
    detail = f"{name} = {'its default' if value is None else value}{whose}"
    tx.record("configured", None, None, validation.note(detail))
    for each in map(AgentRow, tx.rows("agents.all")) if name in CAPS else ():
        if each.ready:  # A cap may have kept its mail waiting.
            tx.ring(each.name)


def setting_name(tx: Transaction, rule: str, agent: str | None) -> str:
    """The name under which a rule is stored, for all or for one agent."""
    if agent is None:
        return rule
    if rule not in CAPS:
        raise Invalid(
            f"The rule {rule} holds for all agents alike.",
            f"Only these can be set for one agent: {', '.join(CAPS)}.",
        )
    return caps.setting(rule, tx.agent(agent).name)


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
    if name in CAPS:
        return _cap(name, text.strip().lower())
    if name in SIZES:
        # Notices from postmaster have to fit too.
        return validation.count(units.size(text), name, LARGEST_SIZE, least=256)
    if name in QUOTAS:
        return units.size(text, 100_000 * 2**30)
    if isinstance(getattr(Rules, name), float):
        if (seconds := units.seconds(text)) < 0.001 and name == "lease":
            raise Invalid("A lease cannot be 0.", "Give a time such as 15m.")
        return seconds
    whole = text.strip().isdecimal() and len(text) < 12
    return validation.count(int(text) if whole else text, name, 10**9)


def _cap(name: str, text: str) -> int | float | str:
    if text == caps.OFF:
        return text
    most, is_price = _LARGEST_CAPS[name], name == "daily_usd"
    with contextlib.suppress(ValueError):
        if 0 <= (cap := float(text.removeprefix("$")) if is_price else int(text)) <= most:
            return abs(cap)
    wanted = "dollars, such as 2.50," if is_price else "a whole number"
    raise Invalid(f"{name} cannot be {excerpt(text)}.", f"Give {wanted} from 0 to {most}, or off.")
