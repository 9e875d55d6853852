"""How the mail tools learn which woken turn they work for, and tell it what they have claimed.

The tools are another process, started by the host. So a turn keeps a private folder while it lasts,
whose path reaches them in their environment or, from a host's plugin, with each call.
"""

from __future__ import annotations

import contextlib
import json
import os
import shutil
from collections.abc import Iterator, MutableMapping
from dataclasses import dataclass
from pathlib import Path

from agentpost.worker import reaper

WOKEN = "AGENTPOST_WOKEN"
CLAIM = "AGENTPOST_CLAIM"
# Of all variables, Hermes passes on to an MCP server only a few fixed ones and those of XDG.
_WOKEN_FOR_HERMES = f"XDG_{WOKEN}"
# OpenClaw's gateway starts the tools itself, so our plugin adds this argument.
_ARGUMENT = "agentpost_woken"
_RECORD = "turn.json"


@dataclass(frozen=True)
class WokenTurn:
    """A turn on the mail of `claim`. Mail from outside may reach it if it is from `senders`."""

    folder: Path
    claim: str
    senders: tuple[str, ...]

    def variables(self) -> dict[str, str]:
        """What the host's environment must hold."""
        return {CLAIM: self.claim, WOKEN: str(self.folder), _WOKEN_FOR_HERMES: str(self.folder)}

    def note_claim(self, claim: str) -> None:
        """Says that the model has claimed other mail, which is to be settled when the turn ends."""
        with contextlib.suppress(OSError):  # The turn is over, and the lease will run out.
            (self.folder / "claims" / claim).touch()

    def claims(self) -> list[str]:
        """What has been noted."""
        return sorted(file.name for file in self.folder.glob("claims/*"))

    def note_tools(self) -> None:
        """Says that the host has fetched the list of the mail tools."""
        with contextlib.suppress(OSError):
            (self.folder / "tools").touch()

    def has_tools(self) -> bool:
        """Whether that has been noted."""
        return (self.folder / "tools").exists()


@contextlib.contextmanager
def begin(folder: Path, claim: str, senders: tuple[str, ...]) -> Iterator[WokenTurn]:
    """Keeps a turn's folder, which goes away even if this process is killed."""
    shutil.rmtree(folder, ignore_errors=True)
    with reaper.guarding(str(folder)):
        try:
            (folder / "claims").mkdir(parents=True)
            (folder / _RECORD).write_text(json.dumps({"claim": claim, "senders": senders}))
            yield WokenTurn(folder, claim, senders)
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def find(folder: str | Path) -> WokenTurn | None:
    """The turn that keeps this folder, if one does."""
    try:
        record = json.loads(Path(folder, _RECORD).read_bytes())
        return WokenTurn(Path(folder), str(record["claim"]), tuple(record["senders"]))
    except (OSError, ValueError, LookupError, TypeError):
        return None


def turn_of(arguments: MutableMapping[str, object]) -> WokenTurn | None:
    """The turn that makes this call of a tool, if it is a woken one. Takes our argument out."""
    given = arguments.pop(_ARGUMENT, None)
    folder = os.environ.get(WOKEN) or os.environ.get(_WOKEN_FOR_HERMES) or given
    return find(folder) if isinstance(folder, str) and os.path.isabs(folder) else None
