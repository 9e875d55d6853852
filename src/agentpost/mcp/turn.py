"""Tracks which request a model is working on, so that the mail it sends gets the right cause."""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from agentpost.errors import NotFound, StaleClaim
from agentpost.office.desk.protocol import Desk
from agentpost.office.mail import status
from agentpost.office.turns import deferring, wake_policy
from agentpost.office.values import ids
from agentpost.office.values.model import Claimed, Message


class Turn:
    """A model's turn on the mail of `claim`. With no claim, the post office infers the cause.

    A turn is `woken` if no person is there. Its worker then defers the request when the turn ends.
    A worker that gives `on_hold` is told of all other mail that the model claims, and settles that
    too. Mail from outside the turn's own work interrupts it only if it is from one of `senders`.
    A turn `in_terminal` has a person, and mail wakes that terminal once the turn is over.
    """

    def __init__(
        self,
        claim: str | None = None,
        woken: bool = False,
        senders: tuple[str, ...] | None = None,
        on_hold: Callable[[str], None] | None = None,
        in_terminal: bool = False,
    ) -> None:
        self.claim, self.woken, self._senders, self._on_hold = claim, woken, senders, on_hold
        self.settles_mail, self.in_terminal = on_hold is not None, in_terminal
        self._causes: dict[int, str] = {}
        self._own_mail: list[Message] | None = None

    @classmethod
    def of_environment(cls) -> Turn:
        """Return the turn of the program under `run` that started this server, if one did."""
        claim, woken = os.environ.get("AGENTPOST_CLAIM"), os.environ.get("AGENTPOST_WOKEN")
        return cls(claim or None, bool(woken))

    @property
    def cause(self) -> str | None:
        """The claim on the last request that the model has read, or else the turn's own claim.

        The agent's newest claim would not do, since that may be another turn's. Nor would a note
        that the model has read: subtasks sent after it must still keep the turn's request open.
        """
        return self.claim and next(reversed(self._causes.values()), self.claim)

    def take(self, mail: Claimed) -> None:
        """Record that the model has read this mail.

        A request that it is or serves becomes the cause.
        """
        request = mail.claim if mail.expects_reply else mail.serves
        if self.claim and request:
            self._causes.pop(ids.parse(request), None)
            self._causes[ids.parse(request)] = mail.claim

    def hold(self, claim: str) -> None:
        """Tell the worker that the model holds this claim, so that it does not outlast the turn."""
        if self._on_hold and claim != self.claim:
            self._on_hold(claim)

    def drop(self, claim: str) -> None:
        """Forget mail that the model has not seen after all."""
        self._causes = {request: each for request, each in self._causes.items() if each != claim}

    @contextlib.contextmanager
    def ending(self, claim: str) -> Iterator[None]:
        """Stop using a request as the cause once the block has ended it, or found it to be over."""
        try:
            yield
        except StaleClaim:
            self._causes.pop(ids.parse(claim), None)
            raise
        self._causes.pop(ids.parse(claim), None)

    def own_mail(self, desk: Desk) -> list[Message]:
        """Return the mail that began the turn, and the request that this mail serves."""
        if self.claim and self._own_mail is None:
            self._own_mail = []
            with contextlib.suppress(NotFound, StaleClaim):
                request = desk.call(deferring.briefing, self.claim).request
                self._own_mail = [desk.call(status.message, self.claim), *filter(None, [request])]
        return self._own_mail or []

    def senders(self, desk: Desk) -> tuple[str, ...]:
        """Return who may interrupt the turn. Someone who may not wake a host may not steer it."""
        if self._senders is not None:
            return self._senders
        if self.woken:
            return tuple(mail.sender for mail in self.own_mail(desk))
        return (wake_policy.ANYONE,)

    def whole_claim(self, id: str) -> str:
        """Return the turn's claim if it is on the message `id`, and else `id` itself."""
        return self.claim if self.claim and ids.parse(self.claim) == ids.parse(id) else id


@dataclass
class SessionAccess:
    """What a woken session's secret gives: the agent's desk, but only while it has a `turn`."""

    agent: str
    desk: Desk
    marks: str = ""
    turn: Turn | None = None
    listed: threading.Event = field(default_factory=threading.Event)
