"""The page of what turns have cost, and of the daily caps."""

from __future__ import annotations

from typing import NamedTuple

from agentpost.errors import Invalid
from agentpost.office.admin import configure
from agentpost.office.agents import directory
from agentpost.office.reports import spending
from agentpost.office.usage.cost import Cost, say_usd
from agentpost.office.values import units
from agentpost.office.values.model import AgentInfo
from agentpost.office.values.settings import CAPS
from agentpost.server.dashboard.visit import (
    Action,
    Done,
    Page,
    Parameters,
    Shown,
    Visit,
    WrongField,
)

_HOUR, _DAY = 3600, 86400
_SPANS = (_HOUR, 6 * _HOUR, _DAY, 7 * _DAY, 30 * _DAY)
"""Those that have a tab. Any other can be typed."""
_REQUESTS = 15
_AGENTS = 25


class AgentLine(NamedTuple):
    """A row of the table of agents. One that has left has no `info`."""

    name: str
    spent: Cost
    info: AgentInfo | None


def cost(visit: Visit) -> Shown:
    """Show the cost of the last `span`, which is in seconds unless there is a `unit`."""
    given, skip = visit.given, visit.given.number("skip") or 0
    spent = visit.desk.call(spending.spending, _span(given), _REQUESTS, skip, _before(given))
    everyone = {agent.name: agent for agent in visit.desk.call(directory.roster)}
    figures = {each.agent: each.spent for each in spent.agents}
    for name, agent in everyone.items():
        if name == given["edit"] or (agent.caps and not agent.person):
            figures.setdefault(name, Cost())
    lines = [AgentLine(name, each, everyone.get(name)) for name, each in figures.items()]
    measures = _measures(spent.total)
    return "cost.html", {
        "spending": spent,
        "agents": lines if given["agents"] == "all" else _first(lines, given["edit"]),
        "agent_count": len(lines),
        "spans": _SPANS,
        "measures": measures,
        "measure": given["measure"] if given["measure"] in measures else measures[0],
        "edit": given["edit"],
        "before": given["before"],
        "skip": skip,
        "size": _REQUESTS,
        "most_turns": spending.MOST_TURNS,
    }


def set_cap(visit: Visit) -> Done:
    """Give one agent a daily cap of its own, or with the `limit` "off" free it from one."""
    say, ngettext = visit.language.say, visit.language.count
    name, rule = visit.given["agent"], visit.given["rule"]
    if rule not in CAPS:
        raise Invalid(f"There is no daily cap named {rule[:40]!r}.", values={"parameter": "rule"})
    try:
        visit.desk.call(configure.configure, rule, visit.given["limit"], name)
    except Invalid:
        problem = say("A cap is a number from 0 up. Only dollars can have a fraction.")
        raise WrongField("limit", problem) from None
    agent = visit.desk.speaking_as(name).call(directory.whoami)
    cap = next((each for each in agent.caps if each.rule == rule), None)
    if cap is None:
        sentences = [say("{name} no longer has that cap.", name=agent.name)]
    else:
        amount = {
            "daily_usd": f"${cap.limit:,.2f}" if cap.limit >= 0.01 else say_usd(cap.limit),
            "daily_tokens": say("{n} tokens", n=int(cap.limit)),
            "daily_turns": ngettext("{n} turn", "{n} turns", int(cap.limit)),
        }[rule]
        sentences = [say("{name} may use {amount} a day.", name=agent.name, amount=amount)]
    if agent.capped:
        sentences.append(say("{name} is at its daily cap, so it is not woken.", name=agent.name))
    elif cap and not cap.effective:
        sentences.append(say("But its turns do not state that figure, so this cannot stop it."))
    return Done(say=" ".join(sentences))


def _first(lines: list[AgentLine], edited: str) -> list[AgentLine]:
    """The costliest agents, and all those whose caps need a change, since links lead to them."""
    return [
        line
        for place, line in enumerate(lines)
        if place < _AGENTS
        or line.name == edited
        or (line.info and (line.info.capped or line.info.has_only_ineffective_caps))
    ]


def _span(given: Parameters) -> float:
    try:
        return units.seconds(given["span"] + given["unit"]) if given["span"] else _DAY
    except Invalid as error:
        raise Invalid(error.message, error.hint, values={"parameter": "span"}) from None


def _before(given: Parameters) -> int | None:
    text = given["before"]
    if text and not (text.isdecimal() and len(text) < 16):
        raise Invalid(f"{text[:40]!r} is not a time.", values={"parameter": "before"})
    return int(text) if text else None


def _measures(total: Cost) -> list[str]:
    """The figures that are known. The first is drawn unless another is asked for."""
    order = ("tokens", "usd", "turns") if total.has_unpriced_tokens else ("usd", "tokens", "turns")
    return [name for name in order if getattr(total, name) is not None]


PAGES: dict[str, Page] = {"cost": cost}
ACTIONS: dict[str, Action] = {"cap": set_cap}
