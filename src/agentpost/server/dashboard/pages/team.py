"""The team's page: every agent with its role and rights, the pins, and pausing."""

from __future__ import annotations

from collections.abc import Sequence

from agentpost.errors import Error
from agentpost.office.agents import directory, pins, profiles
from agentpost.office.limits import pausing
from agentpost.office.mail import control
from agentpost.office.values import names
from agentpost.office.values.model import AgentInfo
from agentpost.server.dashboard.rendering import link
from agentpost.server.dashboard.visit import (
    PAGE,
    Action,
    Done,
    Offer,
    Page,
    Shown,
    Unconfirmed,
    Visit,
    WrongField,
)
from agentpost.translation.language import Language

_NAMED = 3


def agents(visit: Visit) -> Shown:
    """Show the pins, and a page of the agents that `q` describes: the one that has `at` on it."""
    desk, viewer, sought = visit.desk, visit.viewer, names.fold(visit.given["q"])
    everyone = desk.call(directory.roster)
    found = [agent for agent in everyone if sought in names.fold(_searched_text(agent))]
    found.sort(key=lambda agent: (agent.person, agent.is_terminal))
    at = next((place for place, agent in enumerate(found) if agent.name == visit.given["at"]), 0)
    skip = visit.given.number("skip") or at - at % PAGE
    groups = sorted({f"@{group}" for agent in everyone for group in agent.groups})
    return "agents.html", {
        "agents": found[skip : skip + PAGE],
        "count": len(found),
        "skip": skip,
        "size": PAGE,
        "at": visit.given["at"],
        "everyone": everyone,
        "roles": {role.agent: role for role in desk.call(profiles.roles)},
        "q": visit.given["q"],
        "pausable": desk.call(pausing.preview_pause, all=True) if viewer.operator else None,
        "pins": desk.call(pins.pins),
        "may_pin": viewer.agent in viewer.persons or (viewer.operator and viewer.agent is None),
        "addresses": groups + [agent.name for agent in everyone if not agent.person],
    }


def pause(visit: Visit) -> Done | Unconfirmed:
    """Pause one `agent`, or `all`. With `now`, also stop their turns.

    One agent is paused at once. The person is asked first if it is all, or if a turn would stop.
    """
    language, now = visit.language, bool(visit.given["now"])
    say, ngettext = language.say, language.count
    chosen, all = _chosen(visit)
    before = visit.desk.call(pausing.preview_pause, chosen, all)
    stopped = before.turns if now else 0
    if (all or stopped) and (before.agents or stopped) and not visit.given["confirmed"]:
        return _ask_to_pause(before, now, language)
    visit.desk.call(pausing.pause, chosen, all, now)
    sentences, offer = [], None
    if before.agents:
        sentences.append(say("Paused {name}. Mail is kept.", name=_some(before.agents, language)))
    if stopped:
        sentences.append(
            ngettext("{n} turn is being stopped.", "{n} turns are being stopped.", stopped)
        )
    elif before.turns:
        sentences.append(_go_on(before.turns, language))
        fields = {"all": "1"} if all else {"agent": chosen[0]}
        offer = Offer(label=say("Stop now"), action=link("do/pause"), fields=fields | {"now": "1"})
    return Done(say=" ".join(sentences) or say("There was nothing to pause or stop."), offer=offer)


def resume(visit: Visit) -> Done:
    """Let one `agent`, or `all`, have mail again, and say what still keeps the mail waiting."""
    language = visit.language
    say, ngettext = language.say, language.count
    resumed = visit.desk.call(pausing.resume, *_chosen(visit)).agents
    if not resumed:
        return Done(say=say("No one was paused. Nothing was changed."))
    sentences = [say("Resumed {name}.", name=_some(resumed, language))]
    behind = [each for each in visit.desk.call(directory.agents_named, resumed) if each.unread]
    if waiting := sum(agent.unread for agent in behind):
        sentences.append(
            ngettext("{n} message was waiting.", "{n} messages were waiting.", waiting)
        )
    if capped := [agent.name for agent in behind if agent.capped]:
        name = _some(capped, language)
        sentences.append(say("{name} is at its daily cap, so it is not woken.", name=name))
    if absent := [agent.name for agent in behind if not (agent.listening or agent.working_on)]:
        name = _some(absent, language)
        sentences.append(say("No one is listening as {name}, so it waits.", name=name))
    return Done(say=" ".join(sentences))


def mute(visit: Visit) -> Done:
    """Hold all that an agent sends."""
    say, agent = visit.language.say, visit.given["agent"]
    visit.own_desk.call(control.mute_agent, agent)
    return Done(say=say("Muted. All that {name} sends is held, but for its answers.", name=agent))


def unmute(visit: Visit) -> Done:
    """Stop holding what an agent sends."""
    visit.own_desk.call(control.mute_agent, visit.given["agent"], muted=False)
    return Done(say=visit.language.say("Unmuted. What was held stays so until you release it."))


def pin(visit: Visit) -> Done:
    """Pin the `body` as a standing rule, for those in `to` or else for everyone."""
    say, to = visit.language.say, visit.given["to"].strip()
    if not visit.given["body"].strip():
        raise WrongField("body", say("Write something first."), "blank")
    try:
        pinned = visit.own_desk.call(pins.pin, visit.given["body"], (to,) if to else ())
    except Error as error:
        with visit.about("body" if error.code == "too_large" or not to else "to"):
            raise
    if not pinned.to:
        return Done(say=say("Pinned. Every agent is shown it before its next turn."))
    name = _some(pinned.to, visit.language)
    return Done(say=say("Pinned for {name}, to be shown before the next turn.", name=name))


def unpin(visit: Visit) -> Done:
    """Remove a standing rule, and offer to pin it again. Repeating it is harmless."""
    say, desk = visit.language.say, visit.own_desk
    if all(each.id != visit.given["id"] for each in desk.call(pins.pins)):
        return Done(say=say("That had been dealt with already. Nothing was changed."))
    gone = desk.call(pins.unpin, visit.given["id"])
    fields = {"body": gone.text, "to": ",".join(gone.to)}
    undo = Offer(label=say("Pin it again"), action=link("do/pin"), fields=fields)
    return Done(say=say("Unpinned. The rule no longer holds."), offer=undo)


def _searched_text(agent: AgentInfo) -> str:
    groups = (f"@{group}" for group in agent.groups)
    return " ".join((agent.name, agent.about, agent.host, agent.model, *groups))


def _chosen(visit: Visit) -> tuple[tuple[str, ...], bool]:
    """The names that a form gives, and whether it is for all agents instead."""
    return ((), True) if visit.given["all"] else ((visit.given["agent"],), False)


def _ask_to_pause(preview: pausing.PausePreview, now: bool, language: Language) -> Unconfirmed:
    say, ngettext = language.say, language.count
    sentences = []
    if preview.agents:
        sentences.append(
            ngettext(
                "This pauses {n} agent, whose mail is kept until you resume it.",
                "This pauses {n} agents, whose mail is kept until you resume them.",
                len(preview.agents),
            )
        )
    if not preview.turns:
        sentences.append(say("No turn is under way."))
    elif now:
        sentences.append(
            ngettext(
                "It stops {n} turn under way, whose mail goes back to the inbox.",
                "It stops {n} turns under way, whose mail goes back to the inbox.",
                preview.turns,
            )
        )
    else:
        sentences.append(_go_on(preview.turns, language))
    return Unconfirmed(ask=" ".join(sentences), yes=say("Stop now") if now else say("Pause"))


def _go_on(turns: int, language: Language) -> str:
    ngettext = language.count
    return ngettext(
        "{n} turn under way goes on to its end.", "{n} turns under way go on to their end.", turns
    )


def _some(agents: Sequence[str], language: Language) -> str:
    first = ", ".join(agents[:_NAMED])
    if len(agents) <= _NAMED:
        return first
    return language.say("{names} and {n} more", names=first, n=len(agents) - _NAMED)


PAGES: dict[str, Page] = {"agents": agents}
ACTIONS: dict[str, Action] = {
    "pause": pause,
    "resume": resume,
    "mute-agent": mute,
    "unmute-agent": unmute,
    "pin": pin,
    "unpin": unpin,
}
