"""OpenClaw. An agent is one of the installation's agents.

Each connection has a plugin, which offers the mail tools, since an MCP server is not told who
calls it. The plugin of a connection with no name serves the agents that have none of their own.
"""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from agentpost.errors import Error, Invalid, NotFound
from agentpost.hosts import plugin_edits, settings
from agentpost.hosts.driver import Driver
from agentpost.hosts.failures import failure
from agentpost.hosts.host import Host
from agentpost.hosts.settings import Edit

if TYPE_CHECKING:
    from agentpost.hosts.adapters.openclaw.gateway import Address


class OpenClaw(Host):
    """Driven through its gateway if one runs, and else by `openclaw agent --local`."""

    title = "OpenClaw"
    install = "npm install -g openclaw"
    variables = ("OPENCLAW_HOME", "OPENCLAW_PROFILE", "OPENCLAW_STATE_DIR", "OPENCLAW_CONFIG_PATH")
    name_variables = ("OPENCLAW_PROFILE",)
    # `$name` loads a skill, and the path of a picture attaches it.
    triggers = re.compile(
        r"\$(?=[\w-])|\.(?=(?:png|jpe?g|gif|webp|bmp|tiff?|hei[cf])\b)", re.IGNORECASE
    )
    several = "Name another of its agents with --profile."
    powers = "all of this agent's tools, which by default run shell commands without asking"
    least_powers = None
    how_to_limit = "Connect an agent of its own, whose `tools` settings allow only the mail tools."
    unable = (
        "If you have OpenClaw ask before commands, a woken turn is denied them unless someone is "
        "there to ask. To grant one: openclaw approvals allowlist add --agent ID PROGRAM"
    )
    can_ask = True
    honours = ("model",)
    cannot_honour: ClassVar[Mapping[str, str]] = dict.fromkeys(
        ("may_edit", "may_run", "env"), "its turns run in your gateway, under that one's settings."
    )
    has_terminals = True

    def profile(self) -> str:
        if not self.connection.agent:
            if self.connection.profile:
                raise Invalid(
                    "With no name, all of OpenClaw's agents are connected.",
                    "Leave out --profile, or add --as NAME.",
                    code="unknown_profile",
                )
            return ""
        agents = self._agents()
        wanted = (self.connection.profile or self.connection.agent).lower()
        if wanted in agents:
            return wanted
        if len(agents) == 1 and not self.connection.profile:
            return agents[0]
        raise NotFound(
            f'OpenClaw has no agent "{wanted}", only {", ".join(agents)}.',
            "Say which of them is meant with --profile.",
            code="unknown_profile",
        )

    def scope(self) -> Path:
        return self._file() / (self.connection.profile or "*")

    def installation(self) -> Path:
        return self._file()

    def edits(self) -> list[Edit]:
        file, name = str(self._file()), self._name()
        # The plugin's hook on prompts counts as access to the session.
        plugin = {"enabled": True, "hooks": {"allowConversationAccess": True}}
        # The files come first, since a running gateway loads the plugin as soon as it is named.
        edits = plugin_edits.in_folder(self._state() / "extensions" / name, self._plugin())
        edits.append(Edit(file, "json5", plugin_edits.WHAT, plugin, ("plugins", "entries", name)))
        if settings.read(self._file(), "json5").get("plugins", {}).get("allow"):
            edits.append(Edit(file, "json5", plugin_edits.WHAT, name, ("plugins", "allow"), True))
        return [*edits, self._skill(self._state() / "skills")]

    def verify(self) -> None:
        inspect = ("plugins", "inspect", self._name(), "--runtime", "--json")
        output = self._run(self.connection.program, *inspect)
        plugin = (output.document() or {}).get("plugin", {})
        self._expect(f"{self._name()}__send" in plugin.get("toolNames", ()), output)

    def driver(self) -> Driver:
        # Other commands load this module too, and must not pay for the client's libraries.
        from agentpost.hosts.adapters.openclaw.driver import OpenClawDriver

        return OpenClawDriver(self, self.gateway_address)

    def gateway_address(self) -> Address | None:
        """Returns where the gateway listens, or None if only OpenClaw's own command can tell."""
        from agentpost.hosts.adapters.openclaw.gateway import address_in

        try:
            return address_in(settings.read(self._file(), "json5"), self.process_environment())
        except Error:
            return None  # OpenClaw's own command will say what is wrong with the file.

    def opener(self, session: str) -> list[str]:
        return ["openclaw", "tui", "--session", session]

    def tools(self) -> str:
        name = f"{self._name()}__send"
        return f"The mail tools are named {name} and so on; if not listed, use tool_search."

    def _name(self) -> str:
        return f"agentpost-{self.connection.profile or 'terminals'}"

    def _state(self) -> Path:
        profile = self.connection.env.get("OPENCLAW_PROFILE", "default")
        folder = ".openclaw" if profile.lower() == "default" else f".openclaw-{profile}"
        return self._home("OPENCLAW_STATE_DIR", str(self._home("OPENCLAW_HOME", "") / folder))

    def _file(self) -> Path:
        return self._home("OPENCLAW_CONFIG_PATH", str(self._state() / "openclaw.json"))

    def _agents(self) -> list[str]:
        config = settings.read(self._file(), "json5")
        agents = config.get("agents", {})
        if "$include" in config or "$include" in json.dumps(agents):
            output = self._run(self.connection.program, "agents", "list", "--json")
            if output.status:
                raise failure(self.title, output.err, began=False)
            return [agent["id"] for agent in output.document()]
        ids = list(agents.get("entries", {})) or [agent["id"] for agent in agents.get("list", [])]
        return [id.lower() for id in ids] or ["main"]

    def _plugin(self) -> dict[str, str]:
        name, state, tools = self._name(), self.connection.state, plugin_edits.tools()
        setup = {"name": name, "agent": self.connection.profile, "state": state, "tools": tools}
        setup["link"] = plugin_edits.command(state, "openclaw_conversations")
        package = {"name": name, "type": "module", "openclaw": {"extensions": ["./index.js"]}}
        names = [f"{name}__{tool['name']}" for tool in tools]
        manifest: dict[str, Any] = {"id": name, "activation": {"onStartup": True}}
        manifest["contracts"] = {"agentToolResultMiddleware": ["openclaw"], "tools": names}
        # OpenClaw hides a plugin's tools from the profiles that are not named here.
        manifest["toolMetadata"] = {each: {"profiles": ["coding", "messaging"]} for each in names}
        return plugin_edits.javascript(__package__, setup) | {
            "woken.js": plugin_edits.source(__package__, "woken.js"),
            "package.json": json.dumps(package | {"version": "1.0.0"}),
            "openclaw.plugin.json": json.dumps(manifest | {"configSchema": {"type": "object"}}),
        }
