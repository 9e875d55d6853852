"""How much of each daily cap is used, and which caps cannot stop their agent.

A cap on tokens or on the price counts only what turns have stated. If an agent's host states no
price, a cap on the price never stops it, however much it uses.
"""

from __future__ import annotations

from collections.abc import Sequence

from agentpost.office.agents import caps
from agentpost.office.engine.rows import AgentRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.values.model import AgentInfo, Cap
from agentpost.store.interface import Row


def of(tx: Transaction, agents: Sequence[AgentRow]) -> dict[str, tuple[Cap, ...]]:
    """Return these agents' caps by their names, as far as the caller may read them."""
    readable = [agent for agent in agents if tx.reader in (None, agent.name)]
    limits = {agent.name: _limits(tx, agent) for agent in readable}
    if not any(limits.values()):
        return {}
    only = readable[0].name if len(readable) == 1 else None
    rows = tx.rows("usage.by_agent", agent=only, **caps.window(tx.now - caps.DAY + 1))
    sums = {row[0]: row[1:] for row in rows}
    return {
        agent.name: _caps(agent, limits[agent.name], sums.get(agent.name, (0,) * 6))
        for agent in readable
    }


def warnings(agent: AgentInfo) -> list[tuple[str, str]]:
    """Say in English what is wrong, and how to fix it, for each cap that cannot stop the agent.

    The fix is empty if another of its caps does stop it.
    """
    stated = {"daily_usd": "a price", "daily_tokens": "its tokens"}
    return [
        (
            f"The cap {cap.rule} = {cap.limit:.15g} cannot stop {agent.name}: none of its turns in "
            f"the last 24 hours has stated {stated[cap.rule]}.",
            _fix(agent, cap),
        )
        for cap in agent.caps
        if not cap.effective
    ]


def _fix(agent: AgentInfo, cap: Cap) -> str:
    if not agent.has_only_ineffective_caps:
        return ""
    return f"Cap what it does state: agentpost config {cap.instead} N --agent {agent.name}"


def _limits(tx: Transaction, agent: AgentRow) -> dict[str, float]:
    return {rule: limit for rule, limit in caps.of(tx, agent.name).items() if limit is not None}


def _caps(agent: AgentRow, limits: dict[str, float], sums: Row) -> tuple[Cap, ...]:
    turns, millis, tokens, usd, with_tokens, with_price = sums
    # A turn states its figures as it ends. One that is under way or met an outage proves nothing.
    has_ended_a_turn = not agent.down_since and (millis or turns > agent.in_progress)
    has_had_its_chance = with_tokens or with_price or has_ended_a_turn
    used = {"daily_turns": turns, "daily_tokens": tokens, "daily_usd": abs(round(float(usd), 9))}
    stated = {"daily_turns": turns, "daily_tokens": with_tokens, "daily_usd": with_price}
    found = []
    for rule, limit in limits.items():
        if has_had_its_chance and limit and not stated[rule]:
            instead = "daily_tokens" if with_tokens else "daily_turns"
            found.append(Cap(rule=rule, limit=limit, used=None, effective=False, instead=instead))
        else:
            found.append(Cap(rule=rule, limit=limit, used=used[rule]))
    return tuple(found)
