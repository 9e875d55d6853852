"""One change that `up` makes."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from dataclasses import dataclass

from agentpost.errors import Unavailable
from agentpost.team.table import at


@dataclass(frozen=True)
class Step:
    """One change. `what` describes it, `key` asks for it, and it edits the host's `files`."""

    key: str
    what: str
    make: Callable[[], object]
    files: tuple[str, ...] = ()

    def take(self) -> None:
        """Make the change."""
        with at(self.key) if self.key else contextlib.nullcontext():
            try:
                self.make()
            except Unavailable as error:
                if error.code == "not_registered":  # Its own hint says that nothing was changed.
                    error.hint = "Fix that, or take the agent out, and run `agentpost up` again."
                raise
