"""Reads agentpost.toml. This contacts no post office and no host, and runs nothing."""

from __future__ import annotations

import os
import re
import tomllib
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from agentpost.client import address, project
from agentpost.errors import Invalid, excerpt
from agentpost.hosts.catalogue import HOSTS, canonical
from agentpost.hosts.connection import checked_approval_timeout
from agentpost.hosts.role import Role
from agentpost.office.agents import directory
from agentpost.office.values import names, units
from agentpost.office.values.settings import CAPS, MEANINGS
from agentpost.team import keys, role_keys
from agentpost.team.table import Table, at, mistake, with_line_numbers
from agentpost.text import decode

LARGEST = 256 * 2**10

_TOP_KEYS = tuple(keys.AT_THE_TOP)
_COMMON_KEYS = tuple(keys.FOR_ANY_AGENT)
_KEYS_BY_KIND = {
    "host": (*keys.FOR_HOST_OR_COMMAND, *keys.FOR_HOST),
    "command": tuple(keys.FOR_HOST_OR_COMMAND),
}


@dataclass(frozen=True)
class Agent:
    """An agent that a `host` or a `command` serves. With neither, it reads its own mail."""

    key: str
    name: str
    about: str | None
    groups: tuple[str, ...]
    person: bool | None
    folder: str
    host: str
    profile: str
    senders: tuple[str, ...]
    mail_tools_only: bool
    approvals: bool
    approval_timeout: float | None
    host_command: tuple[str, ...]  # what starts the host, in place of its usual command
    command: tuple[str, ...]
    role: Role  # a command has only its `env`, `timeout` and `workers`
    instructions_file: str  # `up` reads it into the role

    @property
    def is_served(self) -> bool:
        """Whether a host or a command reads its mail."""
        return bool(self.host or self.command)

    @property
    def is_person(self) -> bool:
        """Whether the file makes it a person, by its key or by its name."""
        by_name = names.fold(self.name) == "me" and not self.is_served
        return by_name if self.person is None else self.person


@dataclass(frozen=True)
class Rule:
    """A rule, for all or for one `agent`. Its `value` is text, as `config` takes it."""

    key: str
    name: str
    value: str
    agent: str | None = None


@dataclass(frozen=True)
class Link:
    """A folder of letters or role files, and the agents who stay on its files."""

    key: str
    folder: str
    reads_here: tuple[str, ...]


@dataclass(frozen=True)
class Team:
    """The team that a project's file describes. Its folders are absolute paths."""

    folder: str
    content: bytes
    url: str
    agents: tuple[Agent, ...]
    rules: tuple[Rule, ...]
    links: tuple[Link, ...]


def read(folder: str) -> Team:
    """Read the team file of the project in `folder`."""
    path = os.path.join(folder, project.FILE)
    if not os.path.isfile(path):
        raise _unreadable(f"{path} is not a file.")
    try:
        with open(path, "rb") as file:
            content = file.read(LARGEST + 1)
    except OSError as error:
        raise _unreadable(f"Cannot read {path}: {error.strerror}.") from None
    if len(content) > LARGEST:
        raise _unreadable(f"{path} is over {units.say_size(LARGEST)}.")
    with with_line_numbers(content):
        return parse(folder, content)


def parse(folder: str, content: bytes) -> Team:
    """Parse `content` as the team file of the project in `folder`."""
    top = Table("", _toml(content))
    top.allow([*_TOP_KEYS, "rules", "agents", "links"])
    agents = _agents(top.table("agents"), folder)
    for agent in agents:
        if agent.approvals and not (top.get("operator", str) or any(a.is_person for a in agents)):
            hint = 'Name one at the top of the file, as in: operator = "me"'
            raise mistake(f"{agent.key}.approvals", "There is no operator to ask.", hint)
    return Team(
        folder=folder,
        content=content,
        url=_url(top, folder),
        agents=agents,
        rules=tuple(_rules(top)),
        links=_links(top, folder, agents),
    )


def own_post_office(folder: str) -> str:
    """Return the URL of the post office for a project whose file has no `url`."""
    return address.resolve(os.path.join(project.state_of(folder), "post"))


def _unreadable(message: str, hint: str = "") -> Invalid:
    return Invalid(message, hint, code="invalid_team_file")


def _toml(content: bytes) -> dict[str, object]:
    try:
        text = decode(content, project.FILE)
        return tomllib.loads(text)
    except Invalid as error:
        raise _unreadable(error.message, "Save it as UTF-8.") from None
    except RecursionError:
        raise _unreadable(f"{project.FILE} nests too deeply.") from None
    except ValueError as error:
        raise _unreadable(
            f"{project.FILE} is not valid TOML: {error}{_quote(text, error)}.",
            "Text goes in straight quotes: \"15m\", or 'C:\\work' if it has backslashes. "
            'A name that is not ASCII does too: [agents."审稿"]',
        ) from None


def _quote(text: str, error: ValueError) -> str:
    """Quote the text at the place of a TOML error, with invisible characters escaped."""
    if place := re.search(r"line (\d+), column (\d+)\)$", str(error)):
        rest = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :]
        return f", at {excerpt(rest, 20)}" if rest else ""
    return ""


def _url(top: Table, folder: str) -> str:
    url = top.get("url", str)
    if url is None:
        return own_post_office(folder)
    if not url.strip():
        raise mistake("url", "This is empty.", "Leave it out for the project's own post office.")
    with at("url"):
        return address.resolve(url if "://" in url else _beside(folder, url))


def _beside(folder: str, path: str) -> str:
    return os.path.join(folder, os.path.expanduser(path))


def _rules(top: Table) -> Iterator[Rule]:
    if (operator := top.get("operator", str)) is not None:
        yield Rule("operator", "operator", operator)
    table = top.table("rules")
    table.allow([name for name in MEANINGS if name not in _TOP_KEYS], _TOP_KEYS)
    for name, value in table.values.items():
        if name == "allow" and isinstance(value, list):
            value = ", ".join(table.texts(name, '["manager:*", "*:manager"]'))
        yield Rule(table.key_of(name), name, str(value))
    agents = top.table("agents")
    for agent in agents.values:
        own = agents.table(agent)
        for name in (name for name in CAPS if name in own.values):
            yield Rule(own.key_of(name), name, str(own.values[name]), agent)


def _agents(table: Table, folder: str) -> tuple[Agent, ...]:
    agents: dict[str, Agent] = {}
    for name in table.values:
        agent = _agent(name, table.table(name), folder)
        if (first := agents.setdefault(names.fold(agent.name), agent)) is not agent:
            raise mistake(
                agent.key, f"This is the same name as {first.name}.", "Names ignore case."
            )
    if not agents:
        raise mistake("agents", "The file names no agent.", "Add a line such as: [agents.me]")
    return tuple(agents.values())


def _agent(name: str, table: Table, folder: str) -> Agent:
    _check_keys(table)
    with at(table.key):
        name = directory.joinable(name)
    with at(table.key_of("about")):
        about = table.get("about", str)
        about = about and directory.description(about)
    with at(table.key_of("groups")):
        groups = dict.fromkeys(map(directory.group_name, table.texts("groups", '["devs"]')))
    host, command, person = _host(table), _command(table), table.get("person", bool)
    if person and (host or command):
        fault = "A person has no host and no command."
        raise mistake(table.key_of("person"), fault, "Give the person a name of their own.")
    return Agent(
        key=table.key,
        name=name,
        about=about,
        groups=tuple(groups),
        person=person,
        folder=os.path.realpath(_beside(folder, table.get("folder", str) or "")),
        host=host,
        profile=table.get("profile", str) or "",
        senders=_senders(table),
        mail_tools_only=bool(table.get("mail_tools_only", bool)),
        approvals=bool(table.get("approvals", bool)),
        approval_timeout=_approval_timeout(table),
        host_command=command if host else (),
        command=() if host else command,
        role=role_keys.role_of(table),
        instructions_file=role_keys.instructions_file(table, folder),
    )


def _check_keys(table: Table) -> None:
    for name, value in table.values.items():
        if isinstance(value, dict) and name not in (*_COMMON_KEYS, "env"):
            name_so_far = table.key.removeprefix("agents.")
            hint = f'Put a name with a dot in quotes: [agents."{name_so_far}.{name[:64]}"]'
            raise mistake(table.key_of(name), "An agent has no table within it.", hint)
    table.allow(
        dict.fromkeys([*_COMMON_KEYS, *_KEYS_BY_KIND["host"], *_KEYS_BY_KIND["command"]]), _TOP_KEYS
    )
    kinds = [kind for kind in _KEYS_BY_KIND if kind in table.values]
    usual = HOSTS[_host(table)].usual_command if "host" in kinds else None
    if len(kinds) > 1 and usual is None:
        raise mistake(table.key, "An agent has a host or a command, not both.", "Remove one.")
    if len(kinds) == 1 and usual == ():
        hint = 'Say what starts the agent, as in: command = ["goose", "acp"]'
        raise mistake(table.key_of("command"), "This is missing.", hint)
    for name in table.values:
        if name not in (*_COMMON_KEYS, *(_KEYS_BY_KIND[kinds[0]] if kinds else ())):
            needed = " or a ".join(kind for kind, known in _KEYS_BY_KIND.items() if name in known)
            raise mistake(table.key_of(name), f"This is only for an agent with a {needed}.")


def _host(table: Table) -> str:
    host = table.get("host", str)
    if host is not None and canonical(host) not in HOSTS:
        fault = f"There is no host {excerpt(host)}."
        raise mistake(table.key_of("host"), fault, names.suggest(host, HOSTS))
    return canonical(host or "")


def _senders(table: Table) -> tuple[str, ...]:
    senders = table.texts("from", '["me", "@devs"]')
    with at(table.key_of("from")):
        for sender in set(senders) - {"*"}:
            names.checked(sender.removeprefix("@"))
    return senders


def _command(table: Table) -> tuple[str, ...]:
    command = table.texts("command", '["python3", "review.py"]')
    if "command" in table.values and not (command and command[0]):
        raise mistake(table.key_of("command"), "This names no program.")
    return command


def _approval_timeout(table: Table) -> float | None:
    if "approval_timeout" not in table.values:
        return None
    with at(table.key_of("approval_timeout")):
        return checked_approval_timeout(units.seconds(str(table.values["approval_timeout"])))


def _links(top: Table, folder: str, agents: Collection[Agent]) -> tuple[Link, ...]:
    listed = top.values.get("links", [])
    if not isinstance(listed, list):
        raise mistake("links", "This must be a list of tables.", "Begin each with [[links]]")
    served = {names.fold(agent.name) for agent in agents if agent.is_served}
    links: dict[str, Link] = {}
    for number, values in enumerate(listed, 1):
        link = _link(Table(f"links[{number}]", values), folder, served)
        if links.setdefault(link.folder, link) is not link:
            raise mistake(f"{link.key}.folder", "This folder is linked twice.", "Remove one.")
    return tuple(links.values())


def _link(table: Table, folder: str, served: Collection[str]) -> Link:
    table.allow(keys.FOR_LINK, _TOP_KEYS)
    if not (path := table.get("folder", str)):
        raise mistake(table.key_of("folder"), "This is missing.", "Name the folder to link.")
    key = table.key_of("reads_here")
    if "reads_here" not in table.values:
        hint = 'List the agents who stay on the files: reads_here = ["hermes"]'
        raise mistake(key, "This is missing.", hint)
    with at(key):
        readers = tuple(map(directory.joinable, table.texts("reads_here", '["hermes"]')))
    for reader in readers:
        if names.fold(reader) in served:
            fault = f"{reader} has a host or a command, and so reads in the post office."
            raise mistake(key, fault, "Take it off this list.")
    return Link(table.key, os.path.realpath(_beside(folder, path)), readers)
