"""Connects an agent to a host, and disconnects it: all of the changes, or none."""

from __future__ import annotations

import contextlib
import os
import shlex
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from agentpost.client import address
from agentpost.errors import Invalid, NotFound, Refused, Unavailable, excerpt
from agentpost.hosts import settings
from agentpost.hosts.catalogue import HOSTS, host_of
from agentpost.hosts.connection import Connection, connections, load, state_of
from agentpost.hosts.settings import Change, Edit
from agentpost.office.agents import directory
from agentpost.office.desk.protocol import Desk
from agentpost.office.values import names


def describe(
    host: str, url: str, agent: str, *, folder: Path, profile: str = "", command: Sequence[str] = ()
) -> Connection:
    """The connection that this environment would make, with the host's program and profile."""
    kind = HOSTS[host]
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
        return replace(connection, profile=kind(connection).profile())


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
    new: Connection, desk: Desk, *, about: str | None = None, dry_run: bool = False
) -> list[Change]:
    """Registers the agent and its tools, and checks that the host has them. Returns the changes."""
    host, old = host_of(new), load(Path(new.state))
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
    _refuse_conflicts(new, old)
    with _odd_settings(new):
        edits = host.edits()
    wanted = {edit.file for edit in edits}
    undo = [edit for edit in old.edits if edit.file in wanted or _is_own(edit, old)] if old else []
    changes, record = settings.plan(undo, edits)
    if not dry_run:
        desk.call(directory.join, new.agent, about)
        with _changing(changes):
            host.verify()
            if old is None:  # Sessions that were left here are not this host's.
                shutil.rmtree(new.state, ignore_errors=True)
            replace(new, edits=tuple(record)).save()
    return changes


def disconnect(url: str, agent: str, *, dry_run: bool = False) -> tuple[Connection, list[Change]]:
    """Undoes `connect`. The agent and its mail stay in the post office."""
    old = load(state_of(url, agent))
    if old is None:
        raise not_connected(url, agent)
    changes, _ = settings.plan([edit for edit in old.edits if _is_own(edit, old)], [])
    if not dry_run:
        with _changing(changes):
            old.forget()
    return old, changes


def not_connected(url: str, agent: str | None) -> NotFound:
    """The error for an agent that has no connection, or for there being none at all."""
    near = names.suggest(agent or "", (each.agent for each in connections(url)))
    return NotFound(
        f"{agent} is not connected to a host." if agent else "No agent is connected to a host.",
        f"{near}To connect one: agentpost connect {'|'.join(HOSTS)} --as {agent or 'NAME'}",
        code="not_connected",
    )


def _refuse_conflicts(new: Connection, old: Connection | None) -> None:
    scope = host_of(new).scope()
    if old and (old.host, old.folder, host_of(old).scope()) != (new.host, new.folder, scope):
        raise Refused(
            f"{old.agent} is already connected to {place_of(old)}.",
            f"Choose another name, or first: agentpost disconnect --as {old.agent}",
            code="already_connected",
        )
    for other in connections():
        if other.host == new.host and other.state != new.state:
            theirs = host_of(other).scope()
            if scope.is_relative_to(theirs) or theirs.is_relative_to(scope):
                url = "URL" if "://" in other.url else shlex.quote(other.url)
                elsewhere = f" --url {url}" * (other.url != new.url)
                raise Refused(
                    f"{place_of(other)} already speaks as {other.agent}.",
                    f"{host_of(new).several} To free it: "
                    f"agentpost disconnect --as {other.agent}{elsewhere}",
                    code="seat_taken",
                )


def place_of(connection: Connection) -> str:
    """Where a connected agent lives, in words."""
    profile = f" ({connection.profile})" if connection.profile else ""
    return f"{HOSTS[connection.host].title}{profile} in {connection.folder}"


def _is_own(edit: Edit, owner: Connection) -> bool:
    """The agents of one installation share its copy of the skill."""
    others = (each for each in connections() if each.state != owner.state)
    return edit.format != "text" or all(e.file != edit.file for o in others for e in o.edits)


@contextlib.contextmanager
def _odd_settings(connection: Connection) -> Iterator[None]:
    """Settings can parse, and still hold a number where the host wants a table."""
    try:
        yield
    except (AttributeError, TypeError, KeyError) as error:
        raise Invalid(
            f"The settings of {HOSTS[connection.host].title} have an unexpected form ({error}).",
            "Nothing was changed. Mend them, then try again.",
            code="unreadable_settings",
        ) from error


@contextlib.contextmanager
def _changing(changes: Sequence[Change]) -> Iterator[None]:
    """Makes the changes, and puts every file back as it was if they or the block fail."""
    files = [file for change in changes for file in (change.file, change.backup) if file]
    before = {file: (file.read_bytes(), file.stat().st_mode) for file in files if file.exists()}
    try:
        settings.commit(changes)
        yield
    except BaseException as error:
        for file in files:
            with contextlib.suppress(OSError):
                settings.write(file, *before[file]) if file in before else settings.remove(file)
        if isinstance(error, OSError):
            raise Unavailable(
                f"Cannot write {error.filename}: {error.strerror}.",
                "Nothing was changed.",
                code="unwritable_settings",
            ) from None
        raise
