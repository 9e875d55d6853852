"""Tells the person what will keep mail waiting that they have just sent or set going again."""

from __future__ import annotations

from collections.abc import Iterable

from agentpost.office.reports import needs
from agentpost.server.dashboard.rendering import link
from agentpost.server.dashboard.visit import Done, Offer, Visit

_MOST_NAMED = 2


def with_outlook(
    visit: Visit, said: str, recipients: Iterable[str], *, any_one: bool = False
) -> Done:
    """Say what was done, and then why these recipients will not take the mail now, if so."""
    say, recipients = visit.language.say, tuple(dict.fromkeys(recipients))
    hindrances = visit.desk.call(needs.hindrances, recipients)
    if not hindrances or (any_one and len(hindrances) < len(recipients)):
        return Done(say=said)
    reasons = [visit.language.reason(why)[:200] for why in hindrances[:_MOST_NAMED]]
    if len(hindrances) > _MOST_NAMED:
        reasons.append(say("and so on for {n} more", n=len(hindrances) - _MOST_NAMED))
    offer, first = None, hindrances[0]
    if visit.viewer.operator and first.code in ("agent_paused", "agent_failing"):
        name = str(first.values["name"])
        label = say("Resume {name}", name=name)
        offer = Offer(label=label, action=link("do/resume"), fields={"agent": name})
    return Done(say=said + " " + say("It has to wait: {why}.", why="; ".join(reasons)), offer=offer)
