"""What every host must be able to do, and what they share."""

from __future__ import annotations

import functools
import os
import re
import shlex
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from importlib import resources
from pathlib import Path
from typing import Any, ClassVar
from urllib.parse import urlsplit

from agentpost.client import hidden_url
from agentpost.errors import Unavailable
from agentpost.hosts import program
from agentpost.hosts.connection import Connection, state_of_terminals
from agentpost.hosts.driver import Driver
from agentpost.hosts.program import Cutoff, Output
from agentpost.hosts.settings import Edit
from agentpost.office.values import marks

# -P keeps a file in the host's working folder from standing in for a module.
PYTHON = (sys.executable, "-P", "-m")
AGENTPOST = (*PYTHON, "agentpost")
SKILL = resources.files("agentpost").joinpath("skills/agentpost/SKILL.md")

ATTACH = "AGENTPOST_ATTACH"
"""The variable that names a connection's folder, so that a terminal is taken for its agent."""
FLAGS = "flags"
"""The folder that exists only while some terminal's turn is to be told something."""


def mcp_server(url: str, agent: str, token: str = "") -> dict[str, Any]:
    """Return how a host starts an agent's MCP server, which gets next to no environment from it."""
    args, env = [*AGENTPOST[1:], "mcp", "--as", agent], {}
    if urlsplit(url).password or "password=" in url:
        env["AGENTPOST_URL"] = url  # Arguments show in the process list.
    else:
        args += ["--url", url]
    if token:
        env["AGENTPOST_TOKEN"] = token
    return {"command": AGENTPOST[0], "args": args} | ({"env": env} if env else {})


class Host(ABC):
    """A host program, for one connection. The defaults are what most hosts have in common."""

    title: ClassVar[str]
    #: Other names by which `connect` knows it.
    aliases: ClassVar[tuple[str, ...]] = ()
    install: ClassVar[str]
    #: The command that starts it, where the user may give another. Empty if they must give one.
    usual_command: ClassVar[tuple[str, ...] | None] = None
    #: Variables that say where the host's settings are. A connection pins them.
    variables: ClassVar[tuple[str, ...]]
    #: Those of them that hold a name, not a path.
    name_variables: ClassVar[tuple[str, ...]] = ()
    #: The characters that this host would act on in a prompt.
    triggers: ClassVar[re.Pattern[str] | None] = None
    #: How one installation holds several agents.
    several: ClassVar[str]
    #: Whether agents with the same `scope` can share it, as `sharing` describes.
    shares_settings: ClassVar[bool] = False
    #: What a woken turn can do, and what is left of that with the mail tools only.
    powers: ClassVar[str]
    least_powers: ClassVar[str | None]
    #: What a woken turn cannot do under the host's default settings, and how the user grants it.
    unable: ClassVar[str] = ""
    #: Whether a woken turn can put a tool call to the operator: `connect --approvals`.
    can_ask: ClassVar[bool] = False
    #: Those of `role.HOST_KEYS` that its driver honours in full, and for some others why not.
    honours: ClassVar[tuple[str, ...]] = ()
    cannot_honour: ClassVar[Mapping[str, str]] = {}
    #: What to do instead, where a single turn cannot be limited.
    how_to_limit: ClassVar[str] = ""
    #: What the user must still do before an open session hears of mail.
    approval: ClassVar[str] = ""
    #: Whether its terminals can have addresses of their own, and if not, why.
    has_terminals: ClassVar[bool] = False
    no_terminals: ClassVar[str] = ""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        #: What its sessions carry, so that the post office gives them only a turn's rights.
        self.mark = ""
        self.server = mcp_server(connection.url, connection.agent, connection.token)

    def name(self) -> str:
        """Return what the host is called where its errors are quoted."""
        return Path(self.connection.program).name if self.usual_command == () else self.title

    def profile(self) -> str:
        """Check and return the host's own agent or profile that is meant, or else its default."""
        return self.connection.profile

    @abstractmethod
    def scope(self) -> Path:
        """Return the settings in which the agent lives. No scope is inside another's."""

    def installation(self) -> Path:
        """Return the settings whose terminals a connection with no agent covers."""
        return self.scope()

    @functools.cached_property
    def terminal_settings(self) -> str:
        """The folder that the hooks and plugins of all connections of its installation name."""
        own = self.connection
        return str(state_of_terminals(own.host, self.installation(), beside=own.state))

    def terminal_server(self) -> dict[str, Any]:
        """Return how a host starts the MCP server that speaks for whichever terminal calls it."""
        args = [*AGENTPOST[1:], "mcp", "--connection", self.terminal_settings]
        return {"command": AGENTPOST[0], "args": args}

    def covers(self, folder: Path, profile: str) -> bool:
        """Return whether this agent's settings hold for a terminal in that folder and profile."""
        return profile in ("", self.connection.profile)

    def settings_lock(self) -> Path | None:
        """Return the folder that the host makes while it changes its settings, if it does."""
        return None

    def advice(self) -> list[str]:
        """Return what `connect` tells the user last."""
        return [self.approval]

    def problems(self) -> Iterable[tuple[str, str]]:
        """Return what `doctor` should say of the host's own settings, each with the way out."""
        return ()

    @abstractmethod
    def edits(self) -> list[Edit]:
        """Return the settings that register the tools, the skill and the hooks."""

    @abstractmethod
    def verify(self) -> None:
        """Ask the host whether it has the tools, and raise if not."""

    @abstractmethod
    def driver(self) -> Driver:
        """Return what keeps this agent's woken sessions open. Making it starts no process."""

    @abstractmethod
    def opener(self, session: str) -> list[str]:
        """Return the command that opens a session in a terminal, or none if the host has none."""

    def in_a_shell(self, command: list[str]) -> str:
        """Return a line that starts the host as this agent."""
        pinned = [
            f"{name}={shlex.quote(value)}" for name, value in self.session_variables().items()
        ]
        line = " ".join([*pinned, shlex.join(command)])
        return f"cd {shlex.quote(self.connection.folder)} && {line}"

    def session_variables(self) -> dict[str, str]:
        """Return what a person's session needs in its environment: where the settings are."""
        env = self.connection.env
        return {name: env[name] for name in self.variables if name in env}

    def has_tools(self) -> bool:
        """Return whether a turn has the mail tools, which it has only if the agent is connected."""
        return bool(self.connection.edits)

    def tools(self) -> str:
        """Return how the model reaches the mail tools, since hosts often hide them."""
        return "The mail tools are mcp__agentpost__send and so on; if not listed, search for them."

    def _home(self, variable: str, default: str) -> Path:
        return Path(self.connection.env.get(variable) or Path.home() / default).expanduser()

    def _skill(self, skills: Path) -> Edit:
        text = SKILL.read_text("utf-8")
        return Edit(str(skills / "agentpost/SKILL.md"), "text", "the skill", text)

    def _run(self, *command: str) -> Output:
        env, folder = self.process_environment(), self.connection.folder
        return program.run(command, folder=folder, env=env, cutoff=Cutoff())

    def process_environment(self) -> dict[str, str]:
        """Return the environment in which the host runs as this agent, with no one present."""
        # The waker's own name and token, or another agent's settings, must not reach this agent.
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.removeprefix("XDG_").startswith("AGENTPOST_") and name not in self.variables
        }
        connection = self.connection
        ours = {
            "AGENTPOST_URL": hidden_url.hide(connection.url),
            "AGENTPOST_AGENT": connection.agent,
        }
        ours["AGENTPOST_WOKEN"] = "1"
        # A service starts with a bare PATH, on which a host would not find its Node.
        paths = (each.get("PATH") for each in (connection.role.env, connection.env, os.environ))
        ours["PATH"] = os.pathsep.join(dict.fromkeys(filter(None, paths)))
        if connection.token:
            ours["AGENTPOST_TOKEN"] = marks.joined(connection.token, self.mark)
        if all_marks := marks.joined(marks.of_this_process(), self.mark):
            ours[marks.VARIABLE] = all_marks
        # The mail tools are served on the loopback interface, which a proxy could not reach.
        given = inherited | connection.role.env
        direct = given.get("no_proxy") or given.get("NO_PROXY")
        if direct != "*":
            ours["NO_PROXY"] = ours["no_proxy"] = f"{direct},127.0.0.1" if direct else "127.0.0.1"
        return given | connection.env | ours

    def without_secrets(self, words: str) -> str:
        """Return what the host has said, less the token or the password that it was given."""
        for secret in self.server.get("env", {}).values():
            words = words.replace(secret, "…")
        return words

    def _expect(self, took: bool, output: Output) -> None:
        if not took:
            words = " ".join(self.without_secrets(output.out + output.err).split())[:800]
            raise Unavailable(
                f"{self.title} does not offer the mail tools. It says: {words}",
                "Nothing was changed. Fix that, then connect again.",
                code="not_registered",
            )
