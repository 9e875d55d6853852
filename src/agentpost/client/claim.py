"""A claim in Python: a message that can be answered, finished or failed."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self

from agentpost.client import drafts
from agentpost.client.lease import LeaseKeeper
from agentpost.errors import StaleClaim
from agentpost.office.desk.protocol import Desk
from agentpost.office.mail import claims, replies, status
from agentpost.office.values.model import Claimed, Delivery, Sent
from agentpost.office.values.units import Duration, seconds
from agentpost.value import replace


class ClaimState:
    """What a claim holds besides its message: its desk, and how far its work has come."""

    ended = False
    _keeper: LeaseKeeper | None = None
    _outer: str | None = None

    def __init__(self, desk: Desk, mail: Claimed) -> None:
        self.desk, self.mail, self._taken = desk, mail, time.monotonic()

    def begin(self) -> None:
        """Begin the work. A claim that has waited its turn in a batch is renewed first."""
        if time.monotonic() - self._taken > self.mail.lease / 3:
            self.desk.call(claims.extend, self.mail.claim)
        self._keeper = LeaseKeeper(self.desk, self.mail.claim, self.mail.lease)

    def enter(self) -> None:
        """Become the cause of what this thread or task sends."""
        self._outer = drafts.handling.get()
        drafts.handling.set(self.mail.claim)

    def leave(self) -> None:
        """Hand that back to the block around this one."""
        drafts.handling.set(self._outer)

    def settle(self, error: BaseException | None) -> None:
        """End the work: done, failed by an exception, or given back on an interruption."""
        if self._keeper:
            self._keeper.stop()
        if self.ended:
            return
        if error is None:
            self.desk.call(claims.done, (self.mail.claim,))
        elif isinstance(error, Exception):
            reason = f"{type(error).__name__}: {_words(error)}"
            with contextlib.suppress(StaleClaim):  # The block's own exception matters more.
                self.desk.call(claims.fail, self.mail.claim, reason)
        else:
            self.desk.call(claims.give_back, (self.mail.claim,))


class ClaimBase(Claimed):
    """A claimed message with its state, which is no field of the value."""

    __slots__ = ("_state",)

    if TYPE_CHECKING:  # A plain annotation would make it a field.

        @property
        def _state(self) -> ClaimState: ...

    @classmethod
    def _of(cls, desk: Desk, mail: Claimed) -> Self:
        claim = object.__new__(cls)
        object.__setattr__(claim, "__dict__", vars(mail))
        object.__setattr__(claim, "_state", ClaimState(desk, mail))
        return claim

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        from copy import deepcopy

        twin = object.__new__(type(self))
        object.__setattr__(twin, "__dict__", deepcopy(vars(self), memo))
        object.__setattr__(twin, "_state", self._state)
        return twin

    def __reduce__(self) -> tuple[Any, ...]:
        # A connection cannot go to another process, so only the fields do.
        return replace, (self._state.mail,)


class Claim(ClaimBase):
    """A message that an agent has claimed. It has the fields of `Claimed`.

    In a `with` block, its lease is renewed for as long as the block runs, and it is the cause of
    whatever the block sends. When the block ends, the claim is finished if it is still open. If the
    block raises, the attempt fails. On Ctrl-C or a cancellation, the mail is given back and uses no
    attempt.

    A claim that was pickled keeps its fields but not its methods. `Agent.done` still takes it.
    """

    def reply(
        self,
        body: str,
        *,
        subject: str | None = None,
        data: dict[str, Any] | None = None,
        attach: drafts.Attachable | Iterable[drafts.Attachable] = (),
        failed: bool = False,
        to_all: bool = False,
        key: str | None = None,
    ) -> Sent:
        """Answer the message and finish the claim. With `failed`, the result is a bad one."""
        desk = self._state.desk
        files = drafts.files(desk, attach)
        content = (body, subject, data, files, failed, to_all, key)
        sent = desk.call(replies.reply, self.claim, *content, by_model=drafts.BY_MODEL)
        self._state.ended = True
        return sent

    def done(self) -> None:
        """Finish the claim without an answer."""
        self._state.desk.call(claims.done, (self.claim,))
        self._state.ended = True

    def fail(self, reason: str = "", *, outage: bool = False) -> Delivery:
        """Give up this attempt. The mail comes again after a pause. An `outage` uses no attempt."""
        delivery = self._state.desk.call(claims.fail, self.claim, _words(reason), bool(outage))
        self._state.ended = True
        return delivery

    def extend(self, lease: Duration | None = None) -> None:
        """Renew the claim for `lease`, or for as long as before."""
        self._state.desk.call(claims.extend, self.claim, None if lease is None else seconds(lease))

    def accept(self) -> None:
        """Take a task on, and keep the claim until the task's deadline."""
        self._state.desk.call(replies.accept, self.claim)

    def progress(self, note: str) -> None:
        """Say how the work goes, and renew the lease. It wakes no one, and uses no turn."""
        self._state.desk.call(replies.progress, self.claim, note)

    def defer(self, note: str = "") -> Delivery:
        """Keep the request open, with no lease, until its subtasks have ended.

        Each of their answers has this claim in `serves`, and it stays good for `reply`.
        """
        from agentpost.office.turns import deferring

        delivery = self._state.desk.call(deferring.defer, self.claim, note)
        self._state.ended = True
        return delivery

    def attachment(self, name: str) -> bytes:
        """Return the content of one of the message's attachments."""
        return self._state.desk.call(status.attachment, self.id, name)

    def __enter__(self) -> Self:
        self._state.begin()
        self._state.enter()
        return self

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        self._state.leave()
        self._state.settle(error)


def _words(reason: object) -> str:
    """A reason as text. Nothing about it may keep a failure from being recorded."""
    try:
        return "" if reason is None else str(reason)
    except Exception:
        return "(it cannot be shown)"
