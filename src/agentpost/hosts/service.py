"""Service units that keep a command running for one user."""

from __future__ import annotations

import plistlib
import re
from collections.abc import Mapping, Sequence
from pathlib import Path


def systemd(command: Sequence[str], env: Mapping[str, str]) -> str:
    """A user unit, headed by how to install it."""
    start = " ".join(_quote(word).replace("$", "$$") for word in command)
    return "\n".join(
        [
            "# Save as ~/.config/systemd/user/agentpost.service, then:",
            "#   systemctl --user enable --now agentpost",
            "#   loginctl enable-linger    (to keep it running after you log out)",
            "# Keys that a host takes from your shell go in ~/.config/agentpost.env.",
            "[Unit]",
            "Description=Wake agents when agentpost has mail for them",
            "",
            "[Service]",
            f"ExecStart={start}",
            *(f"Environment={_quote(f'{name}={value}')}" for name, value in env.items()),
            "EnvironmentFile=-%h/.config/agentpost.env",
            "Restart=always",
            "RestartSec=10",
            "# agentpost stops its hosts itself, so that their mail loses no attempt.",
            "KillMode=mixed",
            "",
            "[Install]",
            "WantedBy=default.target",
            "",
        ]
    )


def launchd(command: Sequence[str], env: Mapping[str, str]) -> str:
    """A launch agent, headed by how to install it."""
    log = str(Path.home() / "Library/Logs/agentpost.log")
    job = {
        "Label": "agentpost",
        "ProgramArguments": list(command),
        "EnvironmentVariables": dict(env),
        "KeepAlive": True,
        "RunAtLoad": True,
        "StandardOutPath": log,
        "StandardErrorPath": log,
    }
    how = (
        "<!-- Save as ~/Library/LaunchAgents/agentpost.plist, then:\n"
        "     launchctl bootstrap gui/$(id -u) ~/Library/LaunchAgents/agentpost.plist -->\n"
    )
    return plistlib.dumps(job).decode().replace("<plist", f"{how}<plist", 1)


def _quote(word: str) -> str:
    word = word.replace("%", "%%")
    if re.fullmatch(r"[\w%/=:.,+-]+", word):
        return word
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
