"""Keeps an `agentpost run` going for each agent with a command, as the accepted file changes."""

from __future__ import annotations

import contextlib
import os
import subprocess
import threading
import time
from collections.abc import Callable, Iterator

from agentpost.client import project
from agentpost.errors import Error
from agentpost.hosts.host import AGENTPOST
from agentpost.team import agent_tokens
from agentpost.team.file import Agent, Team
from agentpost.team.plan import last_team
from agentpost.worker import reaper

_POLL = 0.5
_RETRY = 10.0

Say = Callable[[str], None]


class _Worker:
    """One agent's process, which is started again if it ends."""

    def __init__(self, agent: Agent, variables: dict[str, str], as_json: bool, say: Say) -> None:
        words = ["run", "--as", agent.name, "--workers", str(agent.role.workers or 1)]
        words += ["--json"] if as_json else []
        words += ["--timeout", f"{agent.role.timeout:f}"] if agent.role.timeout else []
        self._command = [*AGENTPOST, *words, "--", *agent.command]
        self._agent, self._variables, self._say = agent, variables, say
        self._process: subprocess.Popen[bytes] | None = None
        self._guard = contextlib.ExitStack()
        self._start_at = 0.0

    def keep_running(self) -> None:
        if self._process and (status := self._process.poll()) is not None:
            self.wait()
            self._pause(f"ended with status {status}")
        if self._process is None and time.monotonic() >= self._start_at:
            try:
                self._start()
            except OSError as error:
                self._pause(f"cannot start in {self._agent.folder}: {error.strerror}")

    def stop(self) -> None:
        """Tell the process to give its unfinished mail back, and to exit."""
        if self._process:
            self._process.terminate()

    def wait(self) -> None:
        if self._process:
            self._process.wait()
        self._process = None
        self._guard.close()

    def _start(self) -> None:
        reaper.prepare()
        self._process = subprocess.Popen(
            self._command,
            cwd=self._agent.folder,
            env=self._variables,
            stdin=subprocess.DEVNULL,
            start_new_session=True,
        )
        self._guard.enter_context(reaper.guarding(self._process.pid))

    def _pause(self, what: str) -> None:
        self._start_at = time.monotonic() + _RETRY
        self._say(f"The worker of {self._agent.name} {what}. Trying again in {_RETRY:g}s.")


@contextlib.contextmanager
def serving(team: Team, as_json: bool, say: Say) -> Iterator[None]:
    """Serve the team's commands in the background. The workers print to our own output."""
    stopping = threading.Event()
    thread = threading.Thread(target=_follow, args=(team, as_json, say, stopping), name="workers")
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()


def _follow(team: Team, as_json: bool, say: Say, stopping: threading.Event) -> None:
    running: dict[tuple[object, ...], _Worker] = {}
    try:
        while True:
            wanted = {_settings(team, each): each for each in team.agents if each.command}
            _end([running.pop(key) for key in running.keys() - wanted.keys()])
            for key, agent in wanted.items():
                if key not in running:
                    running[key] = _Worker(agent, _environment(team, agent), as_json, say)
                running[key].keep_running()
            if stopping.wait(_POLL):
                return
            team = _latest(team)
    finally:
        _end(list(running.values()))


def _settings(team: Team, agent: Agent) -> tuple[object, ...]:
    """Return the settings of an agent whose change restarts its worker."""
    token = agent_tokens.token_of(team, agent.name)
    return agent.name, agent.command, agent.folder, repr(agent.role), token


def _environment(team: Team, agent: Agent) -> dict[str, str]:
    """Return our environment, with the team's post office and the agent's own token."""
    variables = {name: value for name, value in os.environ.items() if name != "AGENTPOST_TOKEN"}
    if token := agent_tokens.token_of(team, agent.name):
        variables["AGENTPOST_TOKEN"] = token
    return variables | agent.role.env | {"AGENTPOST_URL": team.url}


def _latest(team: Team) -> Team:
    """Return the team as `up` last accepted it. An edit to the file changes nothing until then."""
    with contextlib.suppress(Error):
        last = project.accepted(team.folder)
        if last and last.content != team.content and last.url == team.url:
            return last_team(last) or team
    return team


def _end(workers: list[_Worker]) -> None:
    for worker in workers:
        worker.stop()
    for worker in workers:
        worker.wait()
