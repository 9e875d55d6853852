"""Where Claude Code keeps its settings for a folder, and what they say of MCP servers."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agentpost.errors import Invalid
from agentpost.hosts import settings

LOCAL = ".claude/settings.local.json"
SHELLS = ("Bash", "PowerShell")


@dataclass(frozen=True)
class Files:
    """The files that Claude Code reads when it starts in `folder`, which is part of `project`."""

    #: `~/.claude`, and `~/.claude.json`, which Claude Code itself rewrites all the time.
    home: Path
    registry: Path
    project: Path
    folder: Path

    def settings(self) -> list[Path]:
        """The user's and the project's settings, and each `.mcp.json` from the folder upward."""
        return [*self._own_settings(), self.folder / ".claude/settings.json", *self._server_lists()]

    def instructions(self) -> list[Path]:
        """Return the standing instructions that are read once, at the start."""
        names = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md")
        found = [place / name for place in self._places() for name in names]
        return [self.home / "CLAUDE.md", *found]

    def registered_servers(self) -> list[object]:
        """Return the part of the registry that says which MCP servers start."""
        registry = _table(self.registry)
        project = self._project_in(registry)
        choices = [value for key, value in sorted(project.items()) if key.endswith("Servers")]
        return [registry.get("mcpServers"), *filter(None, choices)]

    def unapproved_servers(self) -> list[str]:
        """The project's servers that a terminal would ask about, and `-p` would just start."""
        choices = [self._project_in(_table(self.registry)), *map(_table, self._own_settings())]
        if any(choice.get("enableAllProjectMcpServers") is True for choice in choices):
            return []
        offered = {
            name for file in self._server_lists() for name in _part(_table(file), "mcpServers")
        }
        for choice in choices:
            if isinstance(approved := choice.get("enabledMcpjsonServers"), list):
                offered = {name for name in offered if name not in approved}
        return sorted(offered)

    def command_rules(self) -> list[str]:
        """Return the rules with which the settings allow commands."""
        files = (*self._own_settings(), self.folder / ".claude/settings.json")
        lists = [_part(_table(file), "permissions").get("allow") for file in files]
        lists.append(self._project_in(_table(self.registry)).get("allowedTools"))
        rules = (rule for each in lists if isinstance(each, list) for rule in each)
        return [rule for rule in map(str, rules) if rule.partition("(")[0] in SHELLS]

    def largest_number(self, variable: str) -> int:
        """The largest whole number that the `env` of any settings file gives a variable, or 0."""
        values = (str(_part(_table(file), "env").get(variable)) for file in self.settings())
        return max((int(each) for each in values if re.fullmatch("[0-9]{1,9}", each)), default=0)

    def _own_settings(self) -> list[Path]:
        """Return those that come from the user, and not from the repository."""
        files = (self.home / "settings.json", self.project / LOCAL, self.folder / LOCAL)
        return list(dict.fromkeys(files))

    def _server_lists(self) -> list[Path]:
        return [place / ".mcp.json" for place in self._places()]

    def _places(self) -> list[Path]:
        return [self.folder, *self.folder.parents]

    def _project_in(self, registry: Mapping[str, Any]) -> Mapping[str, Any]:
        return _part(_part(registry, "projects"), self.project.as_posix())


def _table(file: Path) -> Mapping[str, Any]:
    """Claude Code goes on without a file that it cannot parse, and so do we.

    We accept more than it does, so that no server which it finds escapes us.
    """
    try:
        found: Mapping[str, Any] = settings.read(file, "json5")
    except Invalid:
        return {}
    return found


def _part(table: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    found = table.get(key)
    return found if isinstance(found, Mapping) else {}
