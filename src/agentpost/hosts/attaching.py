"""Opens a woken agent's session in a person's terminal, and keeps its turns out meanwhile."""

from __future__ import annotations

import contextlib
import signal
import subprocess
import time
from collections.abc import Callable, Iterator

from agentpost.client.address import open_desk
from agentpost.errors import NotFound, Refused, Unavailable
from agentpost.extensions.sessions import attaching
from agentpost.hosts import sessions
from agentpost.hosts.catalogue import host_of
from agentpost.hosts.connection import Connection
from agentpost.hosts.host import ATTACH, Host
from agentpost.hosts.turns.takeover import Takeover
from agentpost.office.desk.protocol import Desk

_TIME_TO_LET_GO = 30.0


def attach(connection: Connection, id: str | None, say: Callable[[str], None]) -> int:
    """Runs the host on the session of the message `id`, or the current one. Returns its status."""
    host = host_of(connection)
    if not host.opener(""):
        raise Refused(
            f"{host.name()} does not say how one of its sessions is opened in a terminal.",
            f"To follow its work: agentpost watch {connection.agent}",
            code="wrong_state",
        )
    desk = open_desk(connection.url, connection.token).speaking_as(connection.agent)
    with contextlib.closing(desk):
        session = desk.call(attaching.session_to_attach, sessions.key_of(connection, desk), id)
        with Takeover(connection).of(session):
            host_id = _when_free(desk, session, connection.agent)
            say(f"Opening {connection.agent}'s session. When you leave it, its work goes on.")
            return _run(host, host_id)


def _when_free(desk: Desk, session: str, agent: str) -> str:
    """Two processes in one session would each miss what the other adds to it."""
    give_up = time.monotonic() + _TIME_TO_LET_GO
    while (state := desk.call(attaching.session_state, session)).is_open:
        if time.monotonic() > give_up:
            raise Unavailable(
                f"The process that serves {agent} has not let go of its session.",
                "Nothing was opened. See whether `agentpost run` is suspended or stuck.",
            )
        time.sleep(0.05)
    if state.host_id is None:
        raise NotFound(
            f"{agent}'s host has kept nothing of that session.",
            f"To see how its turn went: agentpost tail {agent}",
        )
    return state.host_id


def _run(host: Host, host_id: str) -> int:
    connection = host.connection
    env = host.process_environment() | {ATTACH: connection.state}
    del env["AGENTPOST_WOKEN"]
    command = host.opener(host_id)
    try:
        with _leaving_keys_to_the_host():
            return subprocess.run(command, cwd=connection.folder, env=env, check=False).returncode
    except OSError as error:
        raise Unavailable(
            f"Cannot start {command[0]} in {connection.folder}: {error.strerror}.",
            "`agentpost doctor` checks the connection.",
        ) from None


@contextlib.contextmanager
def _leaving_keys_to_the_host() -> Iterator[None]:
    """Ctrl-C reaches both processes. A handler, unlike SIG_IGN, is not passed on to the child."""
    before = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
