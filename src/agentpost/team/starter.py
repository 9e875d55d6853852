"""Writes a project's first agentpost.toml, from the hosts that are installed."""

from __future__ import annotations

import contextlib
import os
import shutil
import textwrap
from pathlib import Path

from agentpost.client import address, project
from agentpost.errors import Error, Refused, Unavailable
from agentpost.hosts import connecting, service
from agentpost.hosts.catalogue import HOSTS
from agentpost.team import file

_HEAD = """\
# This project's team of agents. To set it up and serve it:  agentpost up
# To see first what that would change:                       agentpost up --dry-run
# Commit this file. The mail is kept outside the project.

# The agent, usually a person, who is told of all that is stopped.
operator = "me"

# The post office is this project's own, unless you name another.
# url = "postgresql://db.example.org/post"

# `agentpost config` lists the rules.
[rules]
# max_turns = 8

# An agent with no host and no command reads its own mail: agentpost inbox --as me
[agents.me]
"""

_HOST_KEYS = """\
# about = "Reviews changes"  # what it is for; the other agents see it
# groups = ["devs"]          # mail to @devs reaches all of them
# folder = "."               # where it is woken
"""

_TAIL = """\
# Any agent that speaks the Agent Client Protocol can be woken too.
# [agents.helper]
# host = "acp"
# command = ["goose", "acp"]

# Any program is an agent: the message is its input, and its output is the reply.
# [agents.shouter]
# command = ["tr", "a-z", "A-Z"]
"""


def write(folder: str) -> dict[str, str]:
    """Never replaces a file. Returns each host found, with why it cannot be used, if it cannot."""
    path = os.path.join(folder, project.FILE)
    if os.path.lexists(path):
        hint = "Edit it, or run it: agentpost up"
        raise Refused(f"{path} exists already.", hint, code="team_file_exists")
    named = [name for name, host in HOSTS.items() if host.usual_command != ()]
    found = {host: _obstacle(folder, host) for host in named if shutil.which(host)}
    parts = [_section(folder, host, obstacle) for host, obstacle in found.items()]
    if not found:
        remark = f"No host was found on PATH. These can be woken: {', '.join(named)}."
        parts = [_comment(remark) + '# [agents.dev]\n# host = "claude"\n' + _HOST_KEYS]
    try:
        with open(path, "x", encoding="utf-8", errors="replace") as stream:
            stream.write("\n".join([_HEAD, *parts, _TAIL]))
    except OSError as error:
        raise Unavailable(f"Cannot write {path}: {error.strerror}.") from None
    return found


def _profile(folder: str, host: str) -> str:
    """Without a profile of the project's own, Codex would speak as this agent in every project."""
    return service.name_of(os.path.basename(folder), folder) if host == "codex" else ""


def _obstacle(folder: str, host: str) -> str:
    url = file.own_post_office(folder)
    try:
        new = connecting.describe(
            host, url, host, folder=Path(folder), profile=_profile(folder, host)
        )
        with contextlib.closing(address.open_desk(url)) as desk:
            connecting.connect(new, desk, dry_run=True)
    except Error as error:
        return str(error)
    return ""


def _section(folder: str, host: str, obstacle: str) -> str:
    lines = [f"[agents.{host}]", f'host = "{host}"']
    if profile := _profile(folder, host):
        lines.append(f'profile = "{profile}"  # in a terminal, give it to --profile')
    if HOSTS[host].can_ask:
        lines.append("# approvals = true         # ask the operator for what it may not do unasked")
    title, powers = HOSTS[host].title, HOSTS[host].powers
    if obstacle:
        remark = f"{title} is left out. {obstacle}"
        lines = [f"# {line.removeprefix('# ')}" for line in lines]
    else:
        remark = f"Mail wakes {title}. Whoever writes to it can make it use {powers}."
    return _comment(remark) + "\n".join([*lines, _HOST_KEYS])


def _comment(text: str) -> str:
    printable = "".join(each if each.isprintable() else " " for each in text)
    lines = textwrap.wrap(printable, 96, break_long_words=False, break_on_hyphens=False)
    return "".join(f"# {line}\n" for line in lines)
