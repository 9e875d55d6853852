"""The name under which the person writes."""

from __future__ import annotations

from agentpost.office.admin import configure
from agentpost.office.agents import directory
from agentpost.office.values import names
from agentpost.server.dashboard.visit import Action, Done, Page, Shown, Unconfirmed, Visit


def you(visit: Visit) -> Shown:
    """Show who the person is, and the way to be someone else."""
    return "you.html", {}


def introduce(visit: Visit) -> Done | Unconfirmed:
    """Register the person under a `name`, and make them the operator."""
    viewer, say = visit.viewer, visit.language.say
    name = directory.joinable(visit.given["name"].strip())
    others = {names.fold(each) for each in viewer.agents if each != viewer.agent}
    if names.fold(name) in others and viewer.operator and not visit.given["confirmed"]:
        return Unconfirmed(
            ask=say(
                "There is already an agent named {name}. You would write as it, and answer its "
                "mail. Is that you?",
                name=name,
            ),
            yes=say("That is me"),
        )
    name = visit.own_desk.call(directory.join, name, person=True).name
    visit.own_desk.call(configure.configure, "operator", name)
    return Done(say=say("Agents can now write to you as {name}.", name=name))


PAGES: dict[str, Page] = {"you": you}
ACTIONS: dict[str, Action] = {"introduce": introduce}
