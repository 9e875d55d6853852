"""How the mail tools learn which woken turn they work for, and tell it what they have claimed.

The tools are another process, started by the host. So a turn keeps a private folder while it lasts,
whose path reaches them in their environment or, from a host's plugin, with each call.
"""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import time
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
    """A turn on the mail of `claim`. Mail from outside may reach it if it is from `senders`.

    `approvals` is how many seconds it waits for the operator's yes to a tool call; 0 if it does
    not ask.
    """

    folder: Path
    claim: str
    senders: tuple[str, ...]
    approvals: float = 0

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

    def is_over(self) -> bool:
        """Whether the turn has ended."""
        return not self.folder.exists()

    @contextlib.contextmanager
    def waiting_for_person(self) -> Iterator[None]:
        """Notes a wait in a file's name. Should this process be killed, it lasts its longest."""
        began, waits = time.time(), self.folder / "waits"
        note = waits / f"{began}-{began + self.approvals}"
        with contextlib.suppress(OSError):
            note.touch()
        try:
            yield
        finally:
            with contextlib.suppress(OSError):
                note.rename(waits / f"{began}-{time.time()}")

    def waited(self, since: float = 0) -> float:
        """The seconds after the time `since` in which any of its tool calls waited for a person."""
        total, now = 0.0, time.time()
        for began, ended in self._waits():
            total += max(min(ended, now) - max(began, since), 0)
            since = max(since, ended)
        return total

    def unanswered(self) -> int:
        """How many of those waits have run their whole time."""
        now = time.time()
        return sum(began + self.approvals <= ended <= now for began, ended in self._waits())

    def _waits(self) -> list[tuple[float, ...]]:
        return sorted(tuple(map(float, n.name.split("-"))) for n in self.folder.glob("waits/*"))


@contextlib.contextmanager
def begin(
    folder: Path, claim: str, senders: tuple[str, ...], approvals: float = 0
) -> Iterator[WokenTurn]:
    """Keeps a turn's folder, which goes away even if this process is killed."""
    shutil.rmtree(folder, ignore_errors=True)
    with reaper.guarding(str(folder)):
        try:
            (folder / "claims").mkdir(parents=True)
            (folder / "waits").mkdir()
            record = {"claim": claim, "senders": senders, "approvals": approvals}
            (folder / _RECORD).write_text(json.dumps(record))
            yield WokenTurn(folder, claim, senders, approvals)
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def find(folder: str | Path) -> WokenTurn | None:
    """The turn that keeps this folder, if one does."""
    try:
        record = json.loads(Path(folder, _RECORD).read_bytes())
        claim, senders = str(record["claim"]), tuple(record["senders"])
        return WokenTurn(Path(folder), claim, senders, record.get("approvals", 0))
    except (OSError, ValueError, LookupError, TypeError):
        return None


def turn_of(arguments: MutableMapping[str, object]) -> WokenTurn | None:
    """The turn that makes this call of a tool, if it is a woken one. Takes our argument out."""
    given = arguments.pop(_ARGUMENT, None)
    folder = os.environ.get(WOKEN) or os.environ.get(_WOKEN_FOR_HERMES) or given
    return find(folder) if isinstance(folder, str) and os.path.isabs(folder) else None
