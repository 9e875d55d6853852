"""Hermes Agent. An agent is a profile."""

from __future__ import annotations

import json
import math
import os
import re
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

from agentpost.errors import NotFound
from agentpost.hosts import plugin_edits, settings
from agentpost.hosts.driver import Driver
from agentpost.hosts.host import Host
from agentpost.hosts.settings import Edit

_DISCOVERY_TIMEOUT = 30
_TIME_TO_RELAY = 10
_MAY_START_TURNS = ("plugins", "entries", "agentpost", "allow_gateway_injection")


class Hermes(Host):
    """Driven through the gateway that its own TUI speaks to."""

    title = "Hermes Agent"
    aliases = ("hermes-agent",)
    install = "curl -fsSL https://hermes-agent.nousresearch.com/install.sh | bash"
    variables = ("HERMES_HOME",)
    several = "Each agent needs a --profile of its own."
    powers = "all of this profile's tools, which by default run shell commands without asking"
    least_powers = "the mail tools and nothing else"
    unable = (
        "By default it cannot run a command that Hermes takes for dangerous, such as rm -r. To "
        "grant one, add it to command_allowlist in the profile's config.yaml."
    )
    can_ask = True
    honours = ("model", "env")
    cannot_honour: ClassVar[Mapping[str, str]] = {
        "may_edit": "it does not ask before it edits.",
        "may_run": "it asks only about the commands that it takes for dangerous.",
    }
    # `@file:…` and the like are replaced by what they name. And Hermes takes "00~" and "01~" for
    # a terminal's marks around pasted text, so it would turn "9:00~10:00" into "9:10:00".
    triggers = re.compile(r"@(?=diff|staged|file:|folder:|git:|url:)|(?<=0[01])~")
    has_terminals = True

    def profile(self) -> str:
        root, home = self._root(), self._own_home()
        sticky = root / "active_profile"
        profile = (
            self.connection.profile.lower()
            or (home.name if home != root else "")
            or (sticky.read_text("utf-8").strip() if sticky.exists() else "")
            or "default"
        )
        known = ["default", *sorted(folder.name for folder in root.glob("profiles/*/"))]
        if profile not in known:
            raise NotFound(
                f'Hermes has no profile "{profile}", only {", ".join(known)}.',
                f"To make it: hermes profile create {shlex.quote(profile)}",
                code="unknown_profile",
            )
        return profile

    def scope(self) -> Path:
        profile = self.connection.profile
        home = self._root() if profile == "default" else self._root() / "profiles" / profile
        return home / "config.yaml"

    def edits(self) -> list[Edit]:
        config = self.scope()
        return [
            *plugin_edits.in_folder(config.with_name("plugins") / "agentpost", self._plugin()),
            Edit(str(config), "yaml", plugin_edits.WHAT, "agentpost", ("plugins", "enabled"), True),
            # Releases after 0.19 let a plugin start a turn in `hermes --tui` only with this.
            Edit(str(config), "yaml", plugin_edits.WHAT, True, _MAY_START_TURNS),
            *self._named_agents_tools(),
            *self._time_for_approvals(),
            self._skill(config.with_name("skills")),
        ]

    def _named_agents_tools(self) -> list[Edit]:
        """They are for woken turns and the messaging gateway. A terminal has the plugin's."""
        if not self.connection.agent:
            return []
        file = str(self.scope())
        wait = settings.read(self.scope(), "yaml").get("mcp_discovery_timeout")
        wait = (
            max(wait, _DISCOVERY_TIMEOUT) if isinstance(wait, int | float) else _DISCOVERY_TIMEOUT
        )
        return [
            Edit(file, "yaml", "the mail tools", self.server, ("mcp_servers", "agentpost")),
            # By default a turn waits 1.5 s for its servers, and then goes on without them.
            Edit(file, "yaml", "a longer wait for tools", wait, ("mcp_discovery_timeout",)),
        ]

    def _time_for_approvals(self) -> list[Edit]:
        """By default Hermes gives up after a minute, while the operator has ten."""
        if not self.connection.approvals:
            return []
        seconds = math.ceil(self.connection.approval_timeout) + _TIME_TO_RELAY
        what = "a longer wait for approvals"
        return [Edit(str(self.scope()), "yaml", what, seconds, ("approvals", "timeout"))]

    def verify(self) -> None:
        hermes = (self.connection.program, "-p", self.connection.profile)
        if self.connection.agent:
            output = self._run(*hermes, "mcp", "test", "agentpost")
            self._expect(bool(re.search(r"Tools discovered: [1-9]", output.out)), output)
        else:
            output = self._run(*hermes, "plugins", "list", "--enabled", "--json")
            enabled = [plugin["name"] for plugin in output.document() or ()]
            self._expect("agentpost" in enabled, output)

    def driver(self) -> Driver:
        from agentpost.hosts.adapters.hermes.driver import HermesDriver

        return HermesDriver(self, self.scope().parent)

    def opener(self, session: str) -> list[str]:
        return ["hermes", "-p", self.connection.profile, "--resume", session]

    def _own_home(self) -> Path:
        if sys.platform == "win32":
            local = os.environ.get("LOCALAPPDATA") or "AppData/Local"
            return self._home("HERMES_HOME", f"{local}/hermes")
        return self._home("HERMES_HOME", ".hermes")

    def _root(self) -> Path:
        home = self._own_home()
        return home.parent.parent if home.parent.name == "profiles" else home

    def _plugin(self) -> dict[str, str]:
        link = plugin_edits.command(self.terminal_settings)
        parts = ("__init__.py", "link.py", "terminal.py")
        return {part: plugin_edits.source(__package__, f"plugin/{part}") for part in parts} | {
            "setup.json": json.dumps({"link": link, "tools": plugin_edits.tools()}),
            "plugin.yaml": "name: agentpost\ndescription: Gives each terminal an address.\n",
        }
