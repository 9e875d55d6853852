"""The team's page: every agent, and what can be done about one."""

from __future__ import annotations

from agentpost.office.agents import directory
from agentpost.office.limits import pausing
from agentpost.office.mail import control
from agentpost.office.values import names
from agentpost.server.dashboard.visit import Action, Done, Page, Shown, Visit


def agents(visit: Visit) -> Shown:
    """Show every agent, or those that `q` describes."""
    sought = names.fold(visit.given["q"])
    found = [
        agent
        for agent in visit.desk.call(directory.roster)
        if sought in names.fold(" @".join((f"{agent.name} {agent.about}", *agent.groups)))
    ]
    return "agents.html", {"agents": found, "q": visit.given["q"]}


def mute(visit: Visit) -> Done:
    """Hold all that an agent sends."""
    say, agent = visit.language.say, visit.given["agent"]
    visit.own_desk.call(control.mute_agent, agent)
    return Done(say=say("Muted. All that {name} sends is held, but for its answers.", name=agent))


def unmute(visit: Visit) -> Done:
    """Stop holding what an agent sends."""
    visit.own_desk.call(control.mute_agent, visit.given["agent"], muted=False)
    return Done(say=visit.language.say("Unmuted. What was held stays so until you release it."))


def resume(visit: Visit) -> Done:
    """Let an agent have mail again."""
    agent = visit.given["agent"]
    visit.own_desk.call(pausing.resume, (agent,))
    return Done(say=visit.language.say("{name} gets mail again.", name=agent))


PAGES: dict[str, Page] = {"agents": agents}
ACTIONS: dict[str, Action] = {"mute-agent": mute, "unmute-agent": unmute, "resume": resume}
