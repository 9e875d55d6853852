"""The daily caps: whether an agent has used, in the last 24 hours, all that it may."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from agentpost.office.engine.transaction import Transaction
from agentpost.office.values.settings import CAPS
from agentpost.office.values.units import say_duration
from agentpost.store.interface import Row

DAY = 86_400_000
PERIOD = 600_000
"""The length of a row of `usage_totals`, and so a part of the format."""
OFF = "off"
"""How an agent's setting frees it from the post office's cap."""


class Reached(NamedTuple):
    """A cap that stops an agent `until` enough of its usage is a day old. One of 0 never ends."""

    agent: str
    rule: str
    limit: float
    until: int | None

    def explained(self, now: int) -> str:
        """What has happened, and the fix."""
        wait = f" for another {say_duration((self.until - now) / 1000)}" if self.until else ""
        return (
            f"{self.agent} has reached its cap, {self.rule} = {self.limit}. Its mail is kept, but "
            f"does not wake it{wait}. To let it go on now, raise the cap: "
            f"agentpost config {self.rule} N --agent {self.agent}"
        )


def setting(rule: str, agent: str) -> str:
    """The name under which an agent's own cap is stored."""
    return f"{rule} {agent}"


def split(name: str) -> tuple[str, str]:
    """The rule and the agent of a setting's name. The agent is empty if it holds for all."""
    rule, _, agent = name.partition(" ")
    return rule, agent


def of(tx: Transaction, agent: str) -> dict[str, Any]:
    """Each cap that holds for the agent. It takes a query only for those that are its own."""
    found = {rule: getattr(tx.rules, rule) for rule in CAPS}
    for rule in CAPS:
        if (name := setting(rule, agent)) in tx.snapshot.chosen_rules:
            for (stored,) in tx.rows("usage.setting", name=name):
                found[rule] = None if (own := json.loads(stored)) == OFF else own
    return found


def window(since: int) -> dict[str, int]:
    """The parameters with which the query `usage.periods` reads all from this time on."""
    return {"since": since, "whole": -(-since // PERIOD) * PERIOD}


def reached(tx: Transaction, agent: str) -> Reached | None:
    """The cap that stops the agent for longest, if any does. With none set, nothing is read."""
    if not tx.snapshot.chosen_rules:
        return None
    limits = {rule: limit for rule, limit in of(tx, agent).items() if limit is not None}
    if not limits:
        return None
    periods = tx.rows("usage.spent_by_period", agent=agent, **window(tx.now - DAY + 1))
    found = []
    for rule, limit in limits.items():
        if not limit:
            return Reached(agent, rule, limit, None)
        column = CAPS.index(rule) + 1
        if filled := _fills(periods, column, limit):
            start, left = filled
            end = start - start % PERIOD + PERIOD
            turns = tx.rows("usage.spent_by_turn", agent=agent, since=start, until=end)
            at, _ = _fills(turns, column, left) or filled
            found.append(Reached(agent, rule, limit, at + DAY))
    return max(found, key=lambda cap: cap.until or 0, default=None)


def reached_by(tx: Transaction, agents: Sequence[str]) -> dict[str, Reached]:
    """The same for many. One pass over the day's usage spares most of them a pass of their own."""
    if len(agents) == 1:
        return {cap.agent: cap for agent in agents if (cap := reached(tx, agent))}
    limited = {agent: of(tx, agent) for agent in agents} if tx.snapshot.chosen_rules else {}
    if all(limit is None for limits in limited.values() for limit in limits.values()):
        return {}
    sums = tx.rows("usage.by_agent", agent=None, **window(tx.now - DAY + 1))
    used = {agent: (turns, tokens, usd) for agent, turns, _, tokens, usd, *_ in sums}
    near = (
        agent
        for agent, limits in limited.items()
        for limit, spent in zip(limits.values(), used.get(agent, (0, 0, 0)), strict=True)
        if limit is not None and spent >= limit * 0.999  # Sums of prices are not exact.
    )
    return {agent: cap for agent in set(near) if (cap := reached(tx, agent))}


def _fills(rows: Sequence[Row], column: int, limit: float) -> tuple[int, float] | None:
    """Going back in time: when the row lies that uses up `limit`, and how much was left for it."""
    for row in reversed(rows):
        if round(limit - row[column], 9) <= 0:
            return row[0], limit
        limit -= row[column]
    return None
