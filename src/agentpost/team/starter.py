"""Writes a project's first agentpost.toml: a manager, a developer and a reviewer.

They live in the hosts that are installed, and get only the keys that their hosts can honour.
"""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import subprocess
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from agentpost.client import address, project
from agentpost.errors import Error, Refused, Unavailable
from agentpost.hosts import connecting, service, sharing
from agentpost.hosts.catalogue import HOSTS
from agentpost.hosts.connection import Connection
from agentpost.hosts.role import Role
from agentpost.team import file, project_tests

DAILY_TURNS, DAILY_USD = 200, 20
RISK = "An agent that may edit files and run tests can in effect run anything, as you."

_FIRST_CHOICES = ("claude", "codex")
_RIGHTS = ("may_edit", "may_run")
_READING_GIT = ("git status", "git diff", "git log", "git show")

_FILE_START = f"""\
# This project's team of agents. To set it up and serve it:  agentpost up
# To see first what that would change:                       agentpost up --dry-run
# Commit this file. The mail is kept outside the project.

# The agent, usually a person, who is told of all that is stopped.
operator = "me"

# The post office is this project's own, unless you name another.
# url = "postgresql://db.example.org/post"

# `agentpost config` lists the rules. These caps hold for each agent, over 24 hours.
[rules]
daily_turns = {DAILY_TURNS}
daily_usd = {DAILY_USD}  # counts only where the host states a price

# An agent with no host and no command reads its own mail: agentpost inbox --as me
[agents.me]
person = true
"""

_FILE_END = """\
# Any agent that speaks the Agent Client Protocol can be woken too.
# [agents.helper]
# host = "acp"
# command = ["goose", "acp"]

# Any program is an agent: the message is its input, and its output is the reply.
# [agents.shouter]
# command = ["tr", "a-z", "A-Z"]
"""


@dataclass(frozen=True)
class Member:
    """An agent of the first team."""

    name: str
    about: str
    role: Role
    host: str = "claude"

    def in_host(self, host: str) -> Member:
        """Return this member in another host, without the rights that the host cannot honour."""
        dropped: dict[str, Any] = {key: None for key in _RIGHTS if key not in HOSTS[host].honours}
        return replace(self, host=host, role=replace(self.role, **dropped))

    def in_words(self) -> str:
        """Say in a sentence what this member may do."""
        host, rights = HOSTS[self.host], self.role.rights_in_words()
        if all(key in host.honours for key in _RIGHTS):
            return f"{self.name}, in {host.title}, {rights}."
        if rights:
            return f"{self.name}, in {host.title}, {rights}. Its own settings decide the rest."
        return f"{self.name}, in {host.title}, may use {host.powers}."


@dataclass(frozen=True)
class Written:
    """The `members`, the project's `tests` if any were found, and why hosts are `left_out`.

    It `lacks_git_identity` if a member may commit, and git would not know as whom.
    """

    members: tuple[Member, ...]
    tests: tuple[str, ...]
    left_out: dict[str, str]
    lacks_git_identity: bool


def write(folder: str) -> Written:
    """Write the file. One that exists is never replaced."""
    path = os.path.join(folder, project.FILE)
    if os.path.lexists(path):
        hint = "Edit it, or run it: agentpost up"
        raise Refused(f"{path} exists already.", hint, code="team_file_exists")
    named = [name for name, host in HOSTS.items() if host.usual_command != ()]
    usable, left_out = _try_hosts(folder, filter(shutil.which, named))
    tests = project_tests.commands(Path(folder))
    wanted = _wanted(tests or project_tests.PYTHON)
    members = _assign_hosts(wanted, usable)
    if members:
        parts = [_comment(RISK), *(_section(each, usable[each.host].profile) for each in members)]
    else:
        remark = f"No host can be used yet. These can be woken: {', '.join(named)}."
        parts = [
            _comment(f"{remark} {RISK}"),
            *(_as_comment(_section(each, "")) for each in wanted),
        ]
    parts += [_comment(f"{HOSTS[host].title} is left out. {why}") for host, why in left_out.items()]
    for host in [each for each in usable if all(member.host != each for member in members)]:
        spare = Member(host, "Helps out", Role(), host)
        remark = _comment(f"{HOSTS[host].title} is installed too. It may use {HOSTS[host].powers}.")
        parts.append(remark + _as_comment(_section(spare, usable[host].profile)))
    try:
        with open(path, "x", encoding="utf-8", errors="replace") as stream:
            stream.write("\n".join([_FILE_START, *parts, _FILE_END]))
    except OSError as error:
        raise Unavailable(f"Cannot write {path}: {error.strerror}.") from None
    may_commit = any("git commit" in (each.role.may_run or ()) for each in members)
    return Written(members, tests, left_out, may_commit and _lacks_git_identity(folder))


def _lacks_git_identity(folder: str) -> bool:
    """Whether a commit would fail for want of a name or an address, as `git var` then does."""
    try:
        asked = subprocess.run(
            ["git", "var", "GIT_AUTHOR_IDENT"], cwd=folder, capture_output=True, check=False
        )
    except OSError:
        return False
    return asked.returncode != 0


def _wanted(tests: tuple[str, ...]) -> tuple[Member, Member, Member]:
    manager = Role(
        instructions=(
            "You change no files. Hand each piece of work to dev as a task, and have reviewer "
            "check what dev has done. Report once the work has passed."
        ),
        may_edit=False,
        may_run=(),
    )
    dev = Role(
        instructions="Write tests with the code. Once they pass, commit to the current branch.",
        may_edit=True,
        may_run=(*tests, *_READING_GIT, "git add", "git commit"),
    )
    reviewer = Role(
        instructions="Read the change, and run the tests. Say what is wrong, but fix nothing.",
        may_edit=False,
        may_run=(*tests, *_READING_GIT),
    )
    return (
        Member("manager", "Splits a goal into tasks, and reports the result", manager),
        Member("dev", "Writes, tests and commits code", dev),
        Member("reviewer", "Checks changes", reviewer),
    )


def _try_hosts(folder: str, hosts: Iterable[str]) -> tuple[dict[str, Connection], dict[str, str]]:
    """Return the connection that each usable host would get, and why the others are unusable."""
    url, usable, left_out = file.own_post_office(folder), {}, {}
    for host in hosts:
        # Without a profile of the project's own, Codex would speak as its agents in every project.
        profile = service.name_of(os.path.basename(folder), folder) if host == "codex" else ""
        try:
            new = connecting.describe(host, url, host, folder=Path(folder), profile=profile)
            with contextlib.closing(address.open_desk(url)) as desk:
                connecting.connect(new, desk, dry_run=True)
        except Error as error:
            left_out[host] = str(error)
        else:
            usable[host] = new
    return usable, left_out


def _assign_hosts(
    wanted: tuple[Member, Member, Member], usable: dict[str, Connection]
) -> tuple[Member, ...]:
    """Give each member a host, the developer first. Some hosts have room for only one agent."""
    manager, dev, reviewer = wanted
    placed: dict[str, Member] = {}
    for member in (dev, manager, reviewer):
        taken = [each.host for each in placed.values()]
        free = [host for host in usable if host not in taken or _holds_several(usable[host])]
        # A model other than the developer's sees more of its mistakes.
        avoided = taken[:1] if member is reviewer else []
        if free:
            placed[member.name] = member.in_host(_best(free, avoided))
    if len(placed) == 2:  # The manager must not be told to ask a reviewer that is not there.
        alone = "You change no files. Hand each piece of work to dev as a task, and check it."
        role = replace(placed[manager.name].role, instructions=alone)
        placed[manager.name] = replace(placed[manager.name], role=role)
    return tuple(placed[each.name] for each in wanted if each.name in placed)


def _holds_several(connection: Connection) -> bool:
    return not sharing.collide(connection, replace(connection, agent="another", state="another"))


def _best(hosts: list[str], avoided: list[str]) -> str:
    def rank(host: str) -> tuple[int, bool, int]:
        lacking = sum(key not in HOSTS[host].honours for key in _RIGHTS)
        return lacking, host in avoided, (*_FIRST_CHOICES, *HOSTS).index(host)

    return min(hosts, key=rank)


def _section(member: Member, profile: str) -> str:
    values = {
        "host": member.host,
        "profile": profile if member.host == "codex" else "",
        "about": member.about,
        "instructions": member.role.instructions,
        "may_edit": member.role.may_edit,
        "may_run": member.role.may_run,
    }
    lines = [f"{key} = {json.dumps(v)}" for key, v in values.items() if v not in (None, "")]
    if member.name == "dev" and HOSTS[member.host].can_ask:
        lines.append("# approvals = true  # ask the operator for all else")
    return "".join(f"{line}\n" for line in (f"[agents.{member.name}]", *lines))


def _as_comment(section: str) -> str:
    return "".join(f"# {line.removeprefix('# ')}\n" for line in section.splitlines())


def _comment(text: str) -> str:
    printable = "".join(each if each.isprintable() else " " for each in text)
    lines = textwrap.wrap(printable, 96, break_long_words=False, break_on_hyphens=False)
    return "".join(f"# {line}\n" for line in lines)
