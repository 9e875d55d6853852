"""Serves a whole team from one process, and makes sure that only one process does."""

from __future__ import annotations

import contextlib
import functools
import json
import threading
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

import filelock

from agentpost.alerts import serving as alerts
from agentpost.client import address, project
from agentpost.errors import Refused, Unavailable
from agentpost.hosts import serving as hosts
from agentpost.hosts import settings
from agentpost.store import gitignore
from agentpost.team import agent_tokens, questions, workers
from agentpost.team.file import Team

Addresses = dict[str, str]
"""The server's `url` and the `dashboard`'s link. A team at another's server has neither."""

_ADDRESSES = "serving.json"
_PORTS = range(20000, 30000)  # Below those that systems give to outgoing connections.


@contextlib.contextmanager
def setting_up(team: Team) -> Iterator[None]:
    """Hold the lock that lets one `up` at a time change a team.

    A team cannot be moved to another post office while it is being served.
    """
    with contextlib.ExitStack() as stack:
        try:
            Path(project.state_of(team.folder)).mkdir(0o700, parents=True, exist_ok=True)
            # The home folder can be a git repository too.
            gitignore.ignore_store(project.state_of(team.folder), is_ours=True)
            stack.enter_context(filelock.FileLock(_state(team, "setup.lock")))
        except OSError as error:
            hint = "Set XDG_STATE_HOME to a folder that you may write."
            raise Unavailable(f"Cannot write {error.filename}: {error.strerror}.", hint) from None
        if (last := project.accepted(team.folder)) and last.url != team.url:
            with alone(team) as is_free:
                if not is_free:
                    raise Refused(
                        "The team is being served, so its post office cannot change.",
                        "Stop the other `agentpost up`, or its unit, and run this again.",
                        code="team_is_served",
                    )
        yield


@contextlib.contextmanager
def alone(team: Team) -> Iterator[bool]:
    """Yield whether no other process serves the team. If so, none can until the block ends."""
    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(filelock.FileLock(_state(team, "serving.lock"), timeout=0))
        except filelock.Timeout:
            is_free = False
        else:
            is_free = True
            _state(team, _ADDRESSES).unlink(missing_ok=True)
        yield is_free


def addresses(team: Team) -> Addresses:
    """Return the addresses of the process that serves the team, or {} if it has none yet."""
    try:
        return dict(json.loads(_state(team, _ADDRESSES).read_bytes()))
    except FileNotFoundError:
        return {}


def serve(
    team: Team,
    *,
    port: int | None,
    public_url: str | None,
    as_json: bool,
    on_ready: Callable[[Addresses], None],
    on_trouble: Callable[[str], None],
) -> None:
    """Serve hosts, commands, folders, alerts and the dashboard, until a signal interrupts it."""
    with contextlib.ExitStack() as stack:
        found: Addresses = {}
        wait: Callable[[], object] = threading.Event().wait
        if address.is_remote(team.url):
            _make_missing_tokens(team)
            stack.enter_context(hosts.serving(team.url))
            stack.enter_context(alerts.serving(team.url, on_trouble))
        else:
            found, wait = _start_server(stack, team, port, public_url)
        settings.write(_state(team, _ADDRESSES), json.dumps(found).encode())
        on_ready(found)
        stack.enter_context(workers.serving(team, as_json, on_trouble))
        stack.enter_context(questions.showing(team.url, on_trouble))
        wait()


def _make_missing_tokens(team: Team) -> None:
    """Create tokens for a team that was set up without them, since `up --last` plans no steps."""
    with contextlib.closing(address.open_desk(team.url)) as desk:
        for name in agent_tokens.lacking(team, None):
            agent_tokens.create(team, desk, name)


def _start_server(
    stack: contextlib.ExitStack, team: Team, port: int | None, public_url: str | None
) -> tuple[Addresses, Callable[[], object]]:
    from agentpost.server.running import Server

    server_on = functools.partial(Server, team.url, public_url=public_url)
    # The same port each time keeps a browser signed in.
    own = _PORTS[zlib.crc32(ascii(team.folder).encode()) % len(_PORTS)]
    try:
        server = stack.enter_context(server_on(port=own if port is None else port))
    except Unavailable as error:
        if error.code != "cannot_listen":
            raise
        if port is not None:
            error.hint = "Choose another with --port."
            raise
        server = stack.enter_context(server_on(port=0))
    return {"url": server.url, "dashboard": server.dashboard}, server.wait


def _state(team: Team, name: str) -> Path:
    return Path(project.state_of(team.folder), name)
