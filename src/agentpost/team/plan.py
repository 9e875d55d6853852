"""The steps from what is so to what the file says. Planning checks all, and changes nothing.

What the last accepted file set up, and this one no longer has, is undone. What was set up by hand
is left alone, unless the file says otherwise.
"""

from __future__ import annotations

import contextlib
import itertools
import os
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from agentpost.client import address, project
from agentpost.errors import Invalid, NotFound, Unavailable
from agentpost.extensions.folders.courier import linking
from agentpost.hosts import connecting, connection, settings, sharing
from agentpost.hosts.catalogue import host_of
from agentpost.hosts.connection import Connection
from agentpost.hosts.role import Role, read_instructions
from agentpost.office.admin import configure, retiring
from agentpost.office.agents import directory
from agentpost.office.desk.protocol import Desk
from agentpost.office.values import names
from agentpost.office.values.model import AgentInfo
from agentpost.office.values.settings import MEANINGS, Rules
from agentpost.team import agent_tokens, file
from agentpost.team.file import Agent, Team
from agentpost.team.table import at, mistake
from agentpost.worker import command

_Settings = dict[tuple[str, str], str]


@dataclass(frozen=True)
class Step:
    """One change: `what` it is, the `key` that asks for it, and the host's `files` it edits."""

    key: str
    what: str
    make: Callable[[], object]
    files: tuple[str, ...] = ()

    def take(self) -> None:
        """Makes the change."""
        with at(self.key) if self.key else contextlib.nullcontext():
            try:
                self.make()
            except Unavailable as error:
                if error.code == "not_registered":  # Its own hint says that nothing was changed.
                    error.hint = "Fix that, or take the agent out, and run `agentpost up` again."
                raise


@dataclass(frozen=True)
class Plan:
    """The `steps` in their order. It is `blind` if it could not look into the post office."""

    steps: tuple[Step, ...]
    blind: bool


@dataclass(frozen=True)
class _Office:
    """What the post office holds, by folded name and by path."""

    agents: dict[str, AgentInfo] = field(default_factory=dict)
    rules: _Settings = field(default_factory=lambda: _settings(Rules()))
    links: set[str] = field(default_factory=set)


def plan(team: Team, desk: Desk, *, dry_run: bool = False) -> Plan:
    """Raises for the first mistake. A dry run contacts no `url` that `up` has not accepted."""
    last = project.accepted(team.folder)
    old = last_team(last)
    wanted_rules = _rehearse(team)
    _check_this_machine(team)
    known = (file.own_post_office(team.folder), last.url if last else None)
    blind = dry_run and team.url not in known
    office = _Office() if blind else _look(team, desk)
    tokenless = agent_tokens.lacking(team, None if blind else desk)
    disconnects, connects = _hosts(team, old, desk, tokenless)
    if old and old.url != team.url:  # What it set up is in another post office, and stays there.
        old = None
    is_accepted = last and (last.content, last.url) == (team.content, team.url)
    accept = Step(
        "", f"use this {project.FILE} for commands in {team.folder}", partial(_keep, team)
    )
    # The last file is the only record of what to undo, so it goes once that is done. The new one
    # is kept before a host is connected, which is the likeliest step to fail.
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
    """The team of an accepted file, unless this release can no longer read it."""
    with contextlib.suppress(Invalid):
        return replace(file.parse(last.folder, last.content), url=last.url) if last else None
    return None


def _keep(team: Team) -> None:
    record = project.Accepted(folder=team.folder, url=team.url, content=team.content)
    settings.write(Path(project.state_of(team.folder), project.RECORD), record.to_bytes())


def _rehearse(team: Team) -> _Settings:
    """Only a post office can check a rule, so a scratch one does. Returns what it made of them."""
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


def _look(team: Team, desk: Desk) -> _Office:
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
    """Whether it is to be a person, or None to leave that as it is."""
    if agent.person is not None:
        return agent.person
    if agent.is_served:
        return False if now and now.person else None
    if was and was.person is not None:  # The key was taken out.
        return agent.is_person or names.fold(agent.name) == operator
    return None


def _departures(team: Team, old: Team | None, office: _Office, desk: Desk) -> Iterator[Step]:
    """An agent that is taken out of the file leaves, or mail to it would wait for ever.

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
    """Folded, since a name is stored as its agent first spelt it, which the file need not do."""
    found = {_setting(name, None): getattr(rules, name) for name in MEANINGS}
    found |= {_setting(cap.rule, cap.agent): cap.value for cap in caps}
    return {setting: names.fold(str(value)) for setting, value in found.items()}


def _hosts(
    team: Team, old: Team | None, desk: Desk, tokenless: Collection[str]
) -> tuple[list[Step], list[Step]]:
    wanted = [(agent, _describe(team, agent)) for agent in team.agents if agent.host]
    _refuse_shared_settings(wanted)
    places = {(each.state, each.host, each.folder, each.profile) for _, each in wanted}
    before = [connection.state_of(old.url, a.name) for a in old.agents if a.host] if old else []
    leaving = [
        each
        for each in map(connection.load, before)
        if each and (each.state, each.host, each.folder, each.profile) not in places
    ]
    connects = []
    for agent, new in wanted:
        # `connect` would refuse a name or settings that are not free yet.
        waits = any(each.state == new.state or each.host == new.host for each in leaving)
        with at(agent.key):
            changes = [] if waits else connecting.connect(new, desk, dry_run=True)
        now = connection.load(Path(new.state))
        if changes or agent.name in tokenless or not now or _essence(now) != _essence(new):
            what = f"connect {agent.name} to {connecting.place_of(new)}"
            files = tuple(str(change.file) for change in changes)
            connects.append(Step(agent.key, what, partial(_connect, team, new, desk), files))
    return [_disconnect(each) for each in leaving], connects


def _connect(team: Team, new: Connection, desk: Desk) -> None:
    """An earlier step may have made its token."""
    connecting.connect(replace(new, token=agent_tokens.of(team, new.agent)), desk)


def _describe(team: Team, agent: Agent) -> Connection:
    role = _role(agent)
    with at(agent.key):
        new = connecting.describe(
            agent.host,
            team.url,
            agent.name,
            folder=Path(agent.folder),
            profile=agent.profile,
            command=agent.host_command,
        )
    return replace(
        new,
        token=agent_tokens.of(team, agent.name),
        role=role,
        senders=agent.senders,
        mail_tools_only=agent.mail_tools_only,
        approvals=agent.approvals,
        approval_timeout=agent.approval_timeout or new.approval_timeout,
    )


def _role(agent: Agent) -> Role:
    """Its role with the instructions in its file, if its host can honour all of that."""
    for key in agent.role.host_keys():
        with at(f"{agent.key}.{key}"):
            connecting.refuse_role_key(agent.host, key, agent.role, agent.mail_tools_only)
    if not agent.instructions_file:
        return agent.role
    with at(f"{agent.key}.instructions_file"):
        return replace(agent.role, instructions=read_instructions(Path(agent.instructions_file)))


def _essence(each: Connection) -> Connection:
    """PATH differs from shell to shell, and is no reason to connect again."""
    return replace(each, edits=(), env={**each.env, "PATH": ""})


def _refuse_shared_settings(wanted: list[tuple[Agent, Connection]]) -> None:
    """`connect` sees only the connections that exist, and not those planned beside it."""
    for (_, other), (agent, new) in itertools.combinations(wanted, 2):
        if sharing.collide(new, other):
            with at(agent.key):
                fault = f"{connecting.place_of(other)} would already speak as {other.agent}."
                raise Invalid(fault, host_of(new).several, code="seat_taken")


def _disconnect(old: Connection) -> Step:
    _, changes = connecting.disconnect(old.url, old.agent, dry_run=True)
    what = f"disconnect {old.agent} from {connecting.place_of(old)}"
    files = tuple(str(change.file) for change in changes)
    return Step("agents", what, partial(connecting.disconnect, old.url, old.agent), files)
