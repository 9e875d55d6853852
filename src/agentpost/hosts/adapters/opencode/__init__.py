"""OpenCode. It is woken over ACP, and its terminals have a plugin."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

from agentpost.hosts import plugin_edits
from agentpost.hosts.acp.host import Acp
from agentpost.hosts.driver import Driver
from agentpost.hosts.settings import Edit


class OpenCode(Acp):
    """Driven through `opencode acp`."""

    title = "OpenCode"
    install = "npm install -g opencode-ai"
    usual_command = ("opencode", "acp")
    variables = ("OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME")
    triggers = None
    powers = "whatever your OpenCode settings allow, which by default is a shell and any edit"
    unable = (
        'By default it cannot do what `permission` in opencode.json sets to "ask". To grant that, '
        'set it to "allow".'
    )
    how_to_limit = "Deny its other tools under `permission` in opencode.json."
    honours = ("model", "may_edit", "env")
    cannot_honour: ClassVar[Mapping[str, str]] = {
        "may_run": "it never asks about a line that names no command, such as `> file`."
    }
    has_terminals = True
    shares_settings = True

    def scope(self) -> Path:
        return self._home("XDG_CONFIG_HOME", ".config") / "opencode"

    def covers(self, folder: Path, profile: str) -> bool:
        return folder.is_relative_to(self.connection.folder)

    def verify(self) -> None:
        """Opens a session for a named agent. Only a terminal on a screen loads the plugin."""
        if self.connection.agent:
            super().verify()

    def edits(self) -> list[Edit]:
        folder, settings = self.scope(), self.terminal_settings
        setup = {
            "link": plugin_edits.command(settings),
            "tools": plugin_edits.command(settings, "opencode_tools"),
        }
        file = next(iter(folder.glob("tui.jsonc")), folder / "tui.json")
        return [
            *plugin_edits.in_folder(
                folder / "agentpost", plugin_edits.javascript(__package__, setup)
            ),
            Edit(str(file), "json5", plugin_edits.WHAT, "./agentpost/index.js", ("plugin",), True),
        ]

    def driver(self) -> Driver:
        from agentpost.hosts.adapters.opencode.driver import OpenCodeDriver

        return OpenCodeDriver(self._launch())

    def opener(self, session: str) -> list[str]:
        return ["opencode", "--session", session]

    def tools(self) -> str:
        return "The mail tools are agentpost_send and so on."
