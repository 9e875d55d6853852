"""Decides which of an export's rules a post office takes. No import loosens a limit on an agent."""

from __future__ import annotations

import json
import shlex
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from agentpost.errors import Refused
from agentpost.office.admin import configure, records
from agentpost.office.agents import caps
from agentpost.office.engine.rows import AgentRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.limits import allowlist
from agentpost.office.values import validation
from agentpost.office.values.settings import CAPS, Rules
from agentpost.value import replace


def checked(tx: Transaction, record: records.Setting) -> tuple[str, object]:
    """The name and the value under which a setting would be stored."""
    rule, agent = caps.split(record.name)
    rule = configure.known(rule)
    text = " ".join(record.value) if isinstance(record.value, tuple) else str(record.value)
    value = configure.parse(tx, rule, validation.text(text, "The value", 100_000))
    return configure.setting_name(tx, rule, agent or None), value


def take(
    tx: Transaction,
    theirs: Mapping[str, Any],
    agents: Sequence[str],
    newcomers: Collection[str],
    *,
    has_had_mail: bool,
    shares_history: bool,
) -> list[str]:
    """Store the export's settings that apply here, and return the names of the others that differ.

    A post office that has had no mail takes all that it has not set. Any other takes the caps of
    the `newcomers` among the export's `agents`, and the own caps of the rest where they are lower.
    One that `shares_history` with the export takes only the newcomers', since it may have lifted
    the others on purpose.
    """
    ours = {name: json.loads(value) for name, value in tx.rows("office.settings")}

    def is_lower(rule: str, cap: Any) -> bool:
        return cap != caps.OFF and (rule not in ours or cap < ours[rule])

    taken, left_out = {}, []
    for name, value in theirs.items():
        rule, agent = caps.split(name)
        if value == caps.OFF and name in CAPS:
            continue
        applies = not has_had_mail or (agent and is_lower(rule, value))
        if name not in ours and (agent in newcomers or (applies and not shares_history)):
            taken[name] = value
        elif value != ours.get(name, getattr(Rules, name, None)):
            left_out.append(name)
    for rule in left_out:
        if rule in CAPS and is_lower(rule, theirs[rule]):
            for agent in newcomers:
                taken.setdefault(caps.setting(rule, agent), theirs[rule])
    if "allow" in left_out and newcomers:
        _refuse_new_rights(tx, ours.get("allow", ()), theirs["allow"], agents, newcomers)
    for name, value in taken.items():
        tx.rows("office.set", name=name, value=json.dumps(value))
    if taken:
        tx.rows("office.revise")
    return left_out


def _refuse_new_rights(
    tx: Transaction,
    ours: Sequence[str],
    theirs: Sequence[str],
    agents: Sequence[str],
    newcomers: Collection[str],
) -> None:
    """Refuse an import that would let an agent write where the export's allow list did not.

    The two lists cannot be joined without changing what one of them means.
    """

    def barred(pairs: Sequence[str], sender: str) -> list[str]:
        rules, tx.rules = tx.rules, replace(tx.rules, allow=tuple(pairs))
        try:
            return allowlist.barred(tx, sender, agents if sender in newcomers else newcomers)
        finally:
            tx.rules = rules

    for sender in agents:
        if gained := set(barred(theirs, sender)) - set(barred(ours, sender)) - {sender}:
            here = [AgentRow(row).name for row in tx.rows("agents.all")]
            as_now = ours or [f"{name}:*" for name in here if name not in agents]
            both = ", ".join(dict.fromkeys([*as_now, *theirs]))
            raise Refused(
                f"The export's allow list keeps {sender} from writing to {min(gained)}, "
                "and this post office's rules would not.",
                "Nothing was imported. Add its agents, set one list for all, and import again: "
                f"agentpost join {shlex.join(sorted(newcomers))}; "
                f"agentpost config allow {shlex.quote(both)}",
                code="allow_list_differs",
            )
