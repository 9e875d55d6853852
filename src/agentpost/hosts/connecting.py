"""Connects an agent to a host, updates that, and disconnects it: all of the changes, or none."""

from __future__ import annotations

import contextlib
import itertools
import os
import shlex
import shutil
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from agentpost.client import address
from agentpost.errors import Error, Invalid, NotFound, Refused, Unavailable, excerpt
from agentpost.hosts import profile as profiles
from agentpost.hosts import settings, sharing
from agentpost.hosts.applying import applying
from agentpost.hosts.catalogue import HOSTS, host_of
from agentpost.hosts.connection import Connection, all_connections, connections, load, state_of
from agentpost.hosts.role import Role
from agentpost.hosts.settings import Change, Edit
from agentpost.office.agents import directory
from agentpost.office.desk.protocol import Desk
from agentpost.office.values import names

_NO_WAY = "it offers no way to set that for one agent."
# The folders in which earlier releases kept what is now in the table `terminals`.
_FORMER_MARKS = ("open", "watchers", "wakers", "announced", "failures")


def describe(
    host: str, url: str, agent: str, *, folder: Path, profile: str = "", command: Sequence[str] = ()
) -> Connection:
    """Return the connection that this environment would make, with the host's program and profile.

    With no `agent`, it is the one for all of the host's terminals.
    """
    kind = HOSTS[host]
    if not (agent or kind.has_terminals):
        raise Invalid(
            f"The terminals of {kind.title} cannot have addresses. {kind.no_terminals}".strip(),
            f"Give it a name, and keep `agentpost run` going: agentpost connect {host} --as NAME",
            code="unsupported",
        )
    if not folder.is_dir():
        raise NotFound(f"There is no folder {folder}.", "Make it first.", code="unknown_folder")
    env = {name: os.environ[name] for name in ("PATH", *kind.variables) if os.environ.get(name)}
    for name in env.keys() - {"PATH", *kind.name_variables}:
        env[name] = os.path.abspath(os.path.expanduser(env[name]))
    connection = Connection(
        agent=agent,
        url=url,
        host=host,
        program=os.path.abspath(_program(host, command, folder)),
        folder=str(folder.resolve()),
        state=str(state_of(url, agent)),
        profile=profile,
        token=os.environ.get("AGENTPOST_TOKEN", "") if address.is_remote(url) else "",
        env=env,
        command=tuple(command),
    )
    with _odd_settings(connection):
        connection = replace(connection, profile=kind(connection).profile())
        state = connection.state if agent else kind(connection).terminal_settings
    return replace(connection, state=state)


def _program(host: str, command: Sequence[str], folder: Path) -> str:
    kind = HOSTS[host]
    if command and kind.usual_command is None:
        raise Invalid(
            f"{kind.title} takes no command.",
            f"Leave it out: the `{host}` on PATH is started.",
            code="unsupported",
        )
    if not command and kind.usual_command == ():
        raise Invalid(
            "This needs the command that starts the agent.",
            "Add it, as in: -- goose acp",
            code="no_command",
        )
    name = command[0] if command else host
    if program := shutil.which(folder / name if os.path.dirname(name) else name):
        return str(program)
    if command:
        hint = "Check its spelling, and PATH. No shell is used, so give each word by itself."
        raise NotFound(f"There is no program {excerpt(name)} to run.", hint, code="unknown_program")
    raise Unavailable(
        f"{kind.title} is not installed: there is no `{host}` on PATH.",
        f"To install it: {kind.install}",
        code="host_missing",
    )


def connect(
    new: Connection, desk: Desk | None, *, about: str | None = None, dry_run: bool = False
) -> list[Change]:
    """Register the agent and its tools, check that the host has them, and return the changes.

    A connection with no agent needs no `desk`.
    """
    _refuse_unsupported(new)
    if not dry_run:  # What is refused leaves nothing behind, not even the file of the lock.
        connect(new, desk, dry_run=True)
    with _alone(new, dry_run):
        old = load(Path(new.state))
        _refuse_conflicts(new, old)
        before = sharing.sharers(*_sharing_with(new), *filter(None, [old]))
        after = _wanted({each.state: each for each in (*before, new)}.values())
        undo, do = _to_undo(before, after), _edits(after)
        changes, _ = settings.plan(undo, do)
        if dry_run:
            return changes
        if desk:
            desk.call(directory.join, new.agent, about, served=True)
        host = host_of(next(each for each in after if each.state == new.state))
        with applying(undo, do, host.settings_lock()) as (changes, record):
            host.verify()
            if old is None:  # Sessions that were left here are not this host's.
                shutil.rmtree(new.state, ignore_errors=True)
            _save(after, record)
        if desk:
            profiles.publish(desk, new)
    return changes


def disconnect(url: str, agent: str, *, dry_run: bool = False) -> tuple[Connection, list[Change]]:
    """Undo `connect`. The agent and its mail stay in the post office."""
    old = load(state_of(url, agent))
    if old is None:
        raise not_connected(url, agent)
    changes = remove(old, dry_run=dry_run)
    if not dry_run:
        # The host's settings must be freed even if the post office has gone.
        desk = address.open_desk(old.url, old.token or None)
        with contextlib.closing(desk), contextlib.suppress(Error):
            profiles.withdraw(desk, old)
    return old, changes


def remove(old: Connection, *, dry_run: bool = False) -> list[Change]:
    """Take a connection out of its host's settings, forget it, and return the changes."""
    with _alone(old, dry_run):
        before = sharing.sharers(load(Path(old.state)) or old)
        after = _wanted([each for each in before if each.state != old.state])
        undo, do = _to_undo(before, after), _edits(after)
        changes, _ = settings.plan(undo, do)
        if not dry_run:
            with applying(undo, do, host_of(old).settings_lock()) as (changes, record):
                _save(after, record)
                old.forget()
    return changes


def update(old: Connection, *, dry_run: bool = False) -> list[Change]:
    """Replace what another release wrote into the host's settings with what this one writes.

    No host is started. A connection that this release made is left alone, even if its user has
    since changed those settings.
    """
    with _alone(old, dry_run):
        before = sharing.sharers(*filter(None, [load(Path(old.state))]))
        after = _wanted(before)
        if _written(before) == _written(after):
            return []
        undo, do = _to_undo(before, after), _edits(after)
        if dry_run:
            return settings.plan(undo, do)[0]
        with applying(undo, do, host_of(old).settings_lock()) as (changes, record):
            _save(after, record)
    for each, marks in itertools.product(after, _FORMER_MARKS):
        shutil.rmtree(Path(each.state, marks), ignore_errors=True)
    return changes


def update_all(url: str, *, dry_run: bool = False) -> list[str]:
    """Update every connection to the post office at `url`, and return what to tell the user.

    A connection that cannot be updated stays as it is, and does not hold up the others.
    """
    told = []
    for each in (c for c in all_connections() if c.url == url or not c.agent):
        whose = each.agent or "the terminals"
        try:
            changes = update(each, dry_run=dry_run)
        except Error as error:
            told.append(f"Cannot update the connection of {whose}. {error}")
            continue
        if changes:
            verb = "Would update" if dry_run else "Updated"
            files = ", ".join(str(change.file) for change in changes)
            told.append(f"{verb} the connection of {whose} to {place_of(each)}: {files}")
    return told


def update_installation(new: Connection) -> list[Change]:
    """Update the named connections whose terminals the connection `new` also covers.

    The settings of an earlier release would make every one of those terminals the named agent.
    """
    same = (each for each in connections() if host_of(each).terminal_settings == new.state)
    return [change for each in same for change in update(each)]


def as_connected(new: Connection) -> Connection:
    """Return `new`, with those whose settings it shares or would share."""
    states = dict.fromkeys(each.state for each in (*sharing.sharers(*_sharing_with(new)), new))
    return replace(new, sharers=tuple(states) if len(states) > 1 else ())


def refuse_role_key(host: str, key: str, role: Role, mail_tools_only: bool = False) -> None:
    """Raise if the role's `key`, one of `Role.host_keys`, cannot be honoured in `host`."""
    kind = HOSTS[host]
    if key not in kind.honours:
        able = ", ".join(name for name, each in HOSTS.items() if key in each.honours)
        raise Invalid(
            f"{kind.title} cannot honour {key}: {kind.cannot_honour.get(key, _NO_WAY)}",
            f"Leave it out, and use its own settings. Or choose a host that can: {able}.",
            code="unsupported",
        )
    if key in ("may_edit", "may_run") and mail_tools_only and getattr(role, key):
        raise Invalid(
            f"With the mail tools only, {key} has no tool to allow.",
            "Leave out one of the two.",
            code="unsupported",
        )
    if key == "env" and (pinned := sorted(role.env.keys() & {"HOME", *kind.variables})):
        raise Invalid(
            f"{pinned[0]} moves the settings of {kind.title}, which the connection has to know.",
            "Set it in the shell from which you connect the agent.",
            code="unsupported",
        )


def _refuse_unsupported(new: Connection) -> None:
    host = host_of(new)
    for key in new.role.host_keys():
        refuse_role_key(new.host, key, new.role, new.mail_tools_only)
    if new.mail_tools_only and host.least_powers is None:
        raise Invalid(
            f"{host.title} cannot limit the tools of a single turn.",
            host.how_to_limit,
            code="unsupported",
        )
    if new.approvals and not host.can_ask:
        raise Invalid(
            f"{host.title} cannot put a woken turn's tool calls to you for approval.",
            f"Leave out --approvals. {host.unable}".strip(),
            code="unsupported",
        )
    if new.approvals and new.mail_tools_only:
        raise Invalid(
            "With the mail tools only, there is nothing to approve.",
            "Add --no-mail-tools-only or --no-approvals.",
            code="unsupported",
        )


def not_connected(url: str, agent: str | None) -> NotFound:
    """Return the error for an agent that has no connection, or for there being none at all."""
    near = names.suggest(agent or "", (each.agent for each in connections(url)))
    return NotFound(
        f"{agent} is not connected to a host." if agent else "No agent is connected to a host.",
        f"{near}To connect one: agentpost connect {'|'.join(HOSTS)} --as {agent or 'NAME'}",
        code="not_connected",
    )


def _refuse_conflicts(new: Connection, old: Connection | None) -> None:
    place = (new.host, new.folder, host_of(new).scope())
    if old and old.agent and (old.host, old.folder, host_of(old).scope()) != place:
        raise Refused(
            f"{old.agent} is already connected to {place_of(old)}.",
            f"Choose another name, or first: agentpost disconnect --as {old.agent}",
            code="already_connected",
        )
    for other in connections():
        if other.state != new.state and sharing.collide(new, other):
            url = "URL" if "://" in other.url else shlex.quote(other.url)
            elsewhere = f" --url {url}" if other.url != new.url else ""
            raise Refused(
                f"{place_of(other)} already speaks as {other.agent}.",
                f"{host_of(new).several} To free it: "
                f"agentpost disconnect --as {other.agent}{elsewhere}",
                code="seat_taken",
            )


def place_of(connection: Connection) -> str:
    """Return where a connected agent lives, in words."""
    profile = f" ({connection.profile})" if connection.profile else ""
    host = f"{HOSTS[connection.host].title}{profile}"
    return f"{host} in {connection.folder}" if connection.agent else host


def _sharing_with(new: Connection) -> list[Connection]:
    others = (each for each in all_connections() if each.state != new.state)
    return [each for each in others if sharing.share(new, each)]


def _wanted(sharers: Collection[Connection]) -> list[Connection]:
    """Return these connections, which are all that share settings, with the edits they need."""
    states, wanted = tuple(each.state for each in sharers), []
    for each in sharers:
        connection = replace(each, sharers=states if len(states) > 1 else ())
        with _odd_settings(connection):
            edits = host_of(connection).edits()
        if not os.path.isdir(connection.folder):  # A work tree that was removed is to stay so.
            edits = [edit for edit in edits if edit.format == "text"]
        wanted.append(replace(connection, edits=tuple(edits)))
    return wanted


def _edits(sharers: Iterable[Connection]) -> list[Edit]:
    return [edit for each in sharers for edit in each.edits]


def _written(sharers: Iterable[Connection]) -> list[tuple[object, ...]]:
    return [(edit.file, edit.keys, edit.value) for edit in _edits(sharers)]


def _to_undo(before: Sequence[Connection], after: Sequence[Connection]) -> list[Edit]:
    """Return the edits of `before`, less the files, such as the skill, that others still use."""
    states = {each.state for each in before}
    others = _edits(each for each in all_connections() if each.state not in states)
    kept = {edit.file for edit in others} - {edit.file for edit in _edits(after)}
    return [edit for edit in _edits(before) if edit.format != "text" or edit.file not in kept]


def _save(sharers: Iterable[Connection], record: Iterable[Edit]) -> None:
    made = iter(record)
    for each in sharers:
        replace(each, edits=tuple(next(made) for _ in each.edits)).save()


def _alone(connection: Connection, dry_run: bool) -> contextlib.AbstractContextManager[object]:
    """Keep out another `connect`, which could change the same records."""
    from filelock import FileLock

    if dry_run or not HOSTS[connection.host].shares_settings:
        return contextlib.nullcontext()
    return FileLock(Path(connection.state).with_name(f"{connection.host}.lock"))


@contextlib.contextmanager
def _odd_settings(connection: Connection) -> Iterator[None]:
    """Explain settings that parse, but hold a number where the host wants a table."""
    try:
        yield
    except (AttributeError, TypeError, KeyError) as error:
        raise Invalid(
            f"The settings of {HOSTS[connection.host].title} have an unexpected form ({error}).",
            "Nothing was changed. Fix them, then try again.",
            code="unreadable_settings",
        ) from error
