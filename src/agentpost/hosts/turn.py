"""One turn of a host: what the waker gives an adapter, and what that learns on the way."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from agentpost.hosts.program import Cutoff
from agentpost.worker.woken import WokenTurn


@dataclass(frozen=True)
class Usage:
    """All tokens in and out, cached ones too, and the price if the host states one."""

    tokens: int
    usd: float | None = None

    def since(self, before: Usage) -> Usage | None:
        """What was added to a running total. None if that has been reset meanwhile."""
        if self.tokens < before.tokens:
            return None
        is_priced = self.usd is not None and (before.usd is not None or not before.tokens)
        usd = (self.usd or 0) - (before.usd or 0)
        return Usage(self.tokens - before.tokens, usd if is_priced and usd >= 0 else None)


@dataclass
class Turn:
    """A turn in `session`, which is None until a host that chooses its ids has named a new one."""

    prompt: str
    session: str | None
    is_new: bool
    cutoff: Cutoff
    woken: WokenTurn
    on_session: Callable[[str], None] = lambda _: None
    #: What the host has said of this turn alone. It counts if there is no running total.
    reported: Usage | None = None

    def goes_on_in(self, session: str) -> None:
        """Says which session it is, as soon as that is known: the turn may yet be cut off."""
        if session != self.session:
            self.session = session
            self.on_session(session)
