"""Plans the steps that make a post office and its hosts match the team file.

Planning checks everything and changes nothing. What the last accepted file set up, and the new one
no longer has, is undone. What was set up by hand is left alone, unless the file says otherwise.
"""

from __future__ import annotations

import contextlib
import os
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from agentpost.client import address, project
from agentpost.errors import Invalid, NotFound
from agentpost.extensions.folders.courier import linking
from agentpost.hosts import settings
from agentpost.office.admin import configure, retiring
from agentpost.office.agents import directory
from agentpost.office.desk.protocol import Desk
from agentpost.office.values import names
from agentpost.office.values.model import AgentInfo
from agentpost.office.values.settings import MEANINGS, Rules
from agentpost.team import agent_tokens, file, host_steps
from agentpost.team.file import Agent, Team
from agentpost.team.step import Step
from agentpost.team.table import at, mistake
from agentpost.worker import command

_Settings = dict[tuple[str, str], str]


@dataclass(frozen=True)
class Plan:
    """The `steps` in order. The plan is `blind` if it was made without reading the post office."""

    steps: tuple[Step, ...]
    blind: bool


@dataclass(frozen=True)
class _Office:
    """The post office as it is now. Agents are keyed by case-folded name, and links by path."""

    agents: dict[str, AgentInfo] = field(default_factory=dict)
    rules: _Settings = field(default_factory=lambda: _settings(Rules()))
    links: set[str] = field(default_factory=set)


def plan(team: Team, desk: Desk, *, dry_run: bool = False) -> Plan:
    """Plan the steps, or raise an error for the first mistake in the file.

    A dry run does not contact a `url` that `up` has not accepted.
    """
    last = project.accepted(team.folder)
    old = last_team(last)
    wanted_rules = _try_rules(team)
    _check_this_machine(team)
    known = (file.own_post_office(team.folder), last.url if last else None)
    blind = dry_run and team.url not in known
    office = _Office() if blind else _read_office(team, desk)
    tokenless = agent_tokens.lacking(team, None if blind else desk)
    disconnects, connects = host_steps.plan(team, old, desk, tokenless)
    if old and old.url != team.url:  # What the old file set up stays in its own post office.
        old = None
    is_accepted = last and (last.content, last.url) == (team.content, team.url)
    accept = Step(
        "", f"use this {project.FILE} for commands in {team.folder}", partial(_accept, team)
    )
    # The last accepted file is the only record of what to undo, so it is replaced after the
    # undoing. That comes before hosts are connected, which is the likeliest step to fail.
    steps = [
        *_links(team, old, office, desk),
        *_agents(team, old, office, desk),
        *_rules(team, old, office, desk, wanted_rules),
        *_tokens(team, desk, tokenless),
        *disconnects,
        *_departures(team, old, office, desk),
        *([] if is_accepted else [accept]),
        *connects,
    ]
    return Plan(tuple(steps), blind)


def last_team(last: project.Accepted | None) -> Team | None:
    """Return the team of an accepted file, or None if this release can no longer parse it."""
    with contextlib.suppress(Invalid):
        return replace(file.parse(last.folder, last.content), url=last.url) if last else None
    return None


def _accept(team: Team) -> None:
    record = project.Accepted(folder=team.folder, url=team.url, content=team.content)
    settings.write(Path(project.state_of(team.folder), project.RECORD), record.to_bytes())


def _try_rules(team: Team) -> _Settings:
    """Check the rules by setting them in a scratch post office, and return the values it stored."""
    readers = [name for link in team.links for name in link.reads_here]
    known = [*(agent.name for agent in team.agents), *readers]
    with (
        tempfile.TemporaryDirectory(prefix="agentpost-") as scratch,
        contextlib.closing(address.open_desk(scratch)) as desk,
    ):
        for agent in team.agents:
            with at(agent.key):
                desk.call(directory.join, agent.name, person=agent.person, served=agent.is_served)
        for name in readers:
            desk.call(directory.join, name)
        for rule in team.rules:
            with at(rule.key):
                try:
                    desk.call(configure.configure, rule.name, rule.value, rule.agent)
                except NotFound as error:
                    near = names.suggest(str(error.values.get("name", "")), known)
                    error.hint = f"{near}An agent that a rule names needs its [agents.NAME] line."
                    raise
        return _settings(desk.call(configure.rules), desk.call(configure.own_caps))


def _check_this_machine(team: Team) -> None:
    folders = {each.key: each.folder for each in team.agents}
    for key, folder in (folders | {each.key: each.folder for each in team.links}).items():
        if not os.path.isdir(folder):
            raise mistake(f"{key}.folder", f"There is no folder {folder}.", "Make it first.")
    for agent in team.agents:
        if words := agent.command or agent.host_command:
            with at(f"{agent.key}.command"), contextlib.chdir(agent.folder):
                if " " in words[0].strip() and not os.path.exists(words[0]):
                    hint = 'Give each word by itself: ["tr", "a-z", "A-Z"]'
                    raise Invalid("No shell is used.", hint, code="unknown_program")
                command.check(words)
    if team.links and address.is_remote(team.url):
        fault = "Folders are carried by a process that opens the store itself."
        raise mistake("links", fault, "Link them on the server's machine.")


def _read_office(team: Team, desk: Desk) -> _Office:
    with at("url") if team.url != file.own_post_office(team.folder) else contextlib.nullcontext():
        try:
            agents = {names.fold(agent.name): agent for agent in desk.call(directory.agents)}
        except NotFound as error:
            if error.code != "no_post_office":
                raise
            return _Office()
        links = () if address.is_remote(team.url) else linking.linked(desk)
        paths = {link.path for link in links if not link.is_copy}
        rules = _settings(desk.call(configure.rules), desk.call(configure.own_caps))
        return _Office(agents, rules, paths)


def _links(team: Team, old: Team | None, office: _Office, desk: Desk) -> Iterator[Step]:
    before = {link.folder: link.reads_here for link in old.links} if old else {}
    for folder in sorted((before.keys() & office.links) - {link.folder for link in team.links}):
        yield Step("links", f"unlink {folder}", partial(linking.unlink, desk, folder))
    for link in team.links:
        if link.folder not in office.links or before.get(link.folder) != link.reads_here:
            what = f"link {link.folder}, read there by {', '.join(link.reads_here) or 'no one'}"
            yield Step(link.key, what, partial(linking.link, desk, link.folder, link.reads_here))


def _agents(team: Team, old: Team | None, office: _Office, desk: Desk) -> Iterator[Step]:
    before = {names.fold(agent.name): agent for agent in old.agents} if old else {}
    for agent in team.agents:
        was, now = before.get(names.fold(agent.name)), office.agents.get(names.fold(agent.name))
        about = "" if agent.about is None and was and was.about else agent.about
        has = now.groups if now else ()
        enter = tuple(group for group in agent.groups if group not in has)
        leave = tuple(g for g in (was.groups if was else ()) if g in has and g not in agent.groups)
        changes = [f"in @{group}" for group in enter] + [f"out of @{group}" for group in leave]
        if now and about not in (None, now.about):
            changes.append("its description")
        person = _person(agent, was, now, office.rules["operator", ""])
        if now and person not in (None, now.person):
            changes.append("a person" if person else "no person")
        if changes or not now:
            what = f"{'update' if now else 'join'} {agent.name}"
            what += f": {', '.join(changes)}" if changes else ""
            make = partial(
                desk.call, directory.join, agent.name, about, enter, leave, person, agent.is_served
            )
            yield Step(agent.key, what, make)


def _person(agent: Agent, was: Agent | None, now: AgentInfo | None, operator: str) -> bool | None:
    """Return whether the agent is to be a person, or None to leave that as it is."""
    if agent.person is not None:
        return agent.person
    if agent.is_served:
        return False if now and now.person else None
    if was and was.person is not None:  # The key was taken out.
        return agent.is_person or names.fold(agent.name) == operator
    return None


def _departures(team: Team, old: Team | None, office: _Office, desk: Desk) -> Iterator[Step]:
    """Retire each agent that was taken out of the file, or mail to it would wait for ever.

    One that reads in a linked folder is still served, by that folder.
    """
    readers = (name for link in team.links for name in link.reads_here)
    staying = {names.fold(name) for name in (*(agent.name for agent in team.agents), *readers)}
    linked_by_hand = office.links - {link.folder for link in (old.links if old else ())}
    for gone in old.agents if old else ():
        now = office.agents.get(names.fold(gone.name))
        if now and names.fold(gone.name) not in staying and now.folder not in linked_by_hand:
            what = f"take {now.name} off the list, and cancel any open mail to it or from it"
            yield Step("agents", what, partial(desk.call, retiring.retire, now.name, True))


def _tokens(team: Team, desk: Desk, tokenless: Iterable[str]) -> Iterator[Step]:
    for name in tokenless:
        make = partial(agent_tokens.create, team, desk, name)
        yield Step("url", f"give {name} a token of its own", make)
    for name in agent_tokens.unneeded(team):
        yield Step(
            "url", f"revoke the token of {name}", partial(agent_tokens.revoke, team, desk, name)
        )


def _rules(
    team: Team, old: Team | None, office: _Office, desk: Desk, wanted: _Settings
) -> Iterator[Step]:
    rules = {_setting(r.name, r.agent): r for r in (*(old.rules if old else ()), *team.rules)}
    for setting, rule in rules.items():
        if wanted.get(setting) != office.rules.get(setting):
            # Without the key, the operator is the file's first person.
            unset = wanted[setting] or None if rule.name == "operator" else None
            value = rule.value if rule in team.rules else unset
            what = f"set {rule.name}{f' for {rule.agent}' if rule.agent else ''} to "
            what += "its default" if value is None else value or "nothing"
            make = partial(desk.call, configure.configure, rule.name, value, rule.agent)
            yield Step(rule.key, what, make)


def _setting(rule: str, agent: str | None) -> tuple[str, str]:
    return rule, names.fold(agent or "")


def _settings(rules: Rules, caps: Iterable[configure.OwnCap] = ()) -> _Settings:
    """Return the rules and caps, case-folded, since the file may spell a name in another case."""
    found = {_setting(name, None): getattr(rules, name) for name in MEANINGS}
    found |= {_setting(cap.rule, cap.agent): cap.value for cap in caps}
    return {setting: names.fold(str(value)) for setting, value in found.items()}
