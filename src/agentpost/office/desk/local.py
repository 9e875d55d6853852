"""The desk on a store itself: a transaction for each call, a doorbell for each wait."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Callable
from typing import Any, Concatenate, Generic, Self

from agentpost.errors import Error, Refused, Unavailable
from agentpost.office.agents import presence
from agentpost.office.desk.hooks import Hooks
from agentpost.office.desk.protocol import P, R, W
from agentpost.office.desk.threads import to_the_end
from agentpost.office.engine.operation import OPERATIONS, TURN_WATCHERS, Operation
from agentpost.office.engine.snapshot import RulesCache
from agentpost.office.engine.transaction import Transaction, channel_of
from agentpost.office.values.marks import joined
from agentpost.office.values.model import Caller, Outcome, Sent
from agentpost.store import lock_wait
from agentpost.store.interface import EVERYTHING, Mode, NeedsTurn, Store
from agentpost.value import replace

_RETRIES = 3
_NOTE = Operation(name="note_refusal", mode="write", access="agent", waits=None, creates=False)


class LocalDesk:
    """A `Desk` that opens the store itself."""

    fallback = 3.0
    """Seconds after which a waiter looks again though no bell has rung. At most 10."""

    def __init__(self, store: Store, hooks: Hooks | None = None) -> None:
        self.store = store
        self.hooks = hooks or Hooks()
        self.caller = Caller()
        self.marks = ""
        """Those of the caller's process. They stay, whoever it goes on to speak as."""
        self._rules = RulesCache()
        self._is_distant = store.is_distant
        self._is_busy = False
        """Whether its last wait was over at the first look, as the next one may well be."""

    @property
    def location(self) -> str:
        """The store's folder or URL."""
        return self.store.location

    def acting_for(self, caller: Caller) -> Self:
        """Return a desk for another caller, on the same store."""
        desk = object.__new__(type(self))
        vars(desk).update(vars(self), caller=caller)
        return desk

    def speaking_as(self, agent: str | None) -> Self:
        """Return a desk for another agent.

        It is for the interface to check that the caller may be it.
        """
        caller = self.caller
        return self.acting_for(Caller(agent=agent, operator=caller.operator, origin=caller.origin))

    def marked(self, marks: str) -> Self:
        """Return a desk for a process with these marks too, which can only narrow its rights."""
        desk = self.acting_for(self.caller)
        desk.marks = joined(self.marks, marks)
        return desk

    def call(
        self, operation: Callable[Concatenate[Transaction, P], R], /, *a: P.args, **k: P.kwargs
    ) -> R:
        """Run an operation in a transaction of its own."""
        how = self._with_first_reads(operation, a, k) if self._is_distant else OPERATIONS[operation]
        return self.run(how, lambda tx: operation(tx, *a, **k))

    def _with_first_reads(self, function: Callable[..., Any], a: Any, k: Any) -> Operation:
        operation = OPERATIONS[function]
        if not self._is_distant:
            return operation
        from agentpost.office.desk import first_reads

        reads = first_reads.of(operation.name, self.caller.agent, *a, **k)
        return replace(operation, first_reads=reads) if reads else operation

    def run(self, operation: Operation, work: Callable[[Transaction], R]) -> R:
        """Run `work` in a transaction, with the rights of the caller.

        All calls and waits come here.
        """
        return self._run_marked(operation, work) if self.marks else self._run(operation, work)

    def _run_marked(self, operation: Operation, work: Callable[[Transaction], R]) -> R:
        from agentpost.office.agents import confinement

        def confined(tx: Transaction) -> R:
            confinement.admit(tx, operation, self.marks)
            return work(tx)

        try:
            return self._run(operation, confined)
        except Refused as refusal:
            if refusal.code == "forbidden":
                tried = refusal.message
                with contextlib.suppress(Error):
                    self._run(_NOTE, lambda tx: confinement.note_refusal(tx, self.marks, tried))
            raise

    def _run(self, operation: Operation, work: Callable[[Transaction], R]) -> R:
        if operation.access != "agent" or operation.creates:
            self._admit(operation)
        retries = _RETRIES
        mode = "light" if operation.is_light and self._is_distant else operation.mode
        while True:
            try:
                tx = Transaction(self.store, mode, self.caller, self._rules, operation.first_reads)
                if hooked := tx.snapshot.revision != self.hooks.idle_at:
                    tx = self._after_hooks(tx, operation, mode)
                if tx.snapshot.next_timer <= tx.now:
                    tx = self._after_timers(tx, mode)
                try:
                    result = work(tx)
                    if tx.changed:
                        from agentpost.office.tasks import endings

                        endings.settle(tx)
                    rung = tx.rung() if hooked else None
                    tx.commit()
                except BaseException:
                    tx.session.rollback()
                    raise
                break
            except NeedsTurn:
                mode = operation.mode
            except Unavailable as error:
                # Only after an interruption is it certain that nothing was kept.
                if error.code != "interrupted" or not retries:
                    raise
                retries, mode = retries - 1, operation.mode
        if rung and (warnings := self.hooks.after_commit(rung)) and isinstance(result, Sent):
            return replace(result, warnings=(*result.warnings, *warnings))
        return result

    def _admit(self, operation: Operation) -> None:
        local = self.caller.origin != "http"
        if operation.access != "agent" and not (
            self.caller.operator and (operation.access == "operator" or local)
        ):
            who = "an operator" if operation.access == "operator" else "who can open the store"
            raise Refused(f"Only {who} can do this.", "Ask the operator.", code="forbidden")
        if operation.creates and local:
            self.store.create()

    def _after_hooks(self, tx: Transaction, operation: Operation, mode: Mode) -> Transaction:
        """Let the hooks do what must come first, and return the transaction to go on in."""
        try:
            if (prepare := self.hooks.preparation(tx, operation)) is None:
                return tx
        except BaseException:
            tx.session.rollback()
            raise
        tx.session.rollback()
        with _lock_wait(operation.mode):
            prepare()
        return self._begin(mode)

    def _after_timers(self, tx: Transaction, mode: Mode) -> Transaction:
        """Settle all that has fallen due, and return the transaction in which to go on."""
        from agentpost.office.desk import timers
        from agentpost.office.tasks import endings

        tx.session.rollback()
        ignored = (Unavailable,) if mode == "read" else ()  # A full disk must not stop a read.
        with contextlib.suppress(*ignored), _lock_wait(mode):
            more = True
            while more:
                tx = self._begin("write")
                try:
                    more = timers.settle(tx)
                    endings.settle(tx)
                    tx.commit()
                finally:
                    tx.session.rollback()
        return self._begin(mode)

    def _begin(self, mode: Mode) -> Transaction:
        return Transaction(self.store, mode, self.caller, self._rules)

    def wait(
        self,
        operation: Callable[Concatenate[Transaction, P], W],
        seconds: float,
        /,
        *a: P.args,
        **k: P.kwargs,
    ) -> W:
        """Look, hang up a bell, and look again before each sleep, so that no ring is missed."""
        how = self._with_first_reads(operation, a, k)
        waiter = _Waiter(self, how, lambda tx: operation(tx, *a, **k), seconds)
        with self.hooks.waiting() if seconds > 0 else contextlib.nullcontext():
            if waiter.look(first=True):
                return waiter.outcome
            try:
                with contextlib.closing(self.store.bell(waiter.channel)) as bell:
                    while not waiter.look():
                        bell.wait(waiter.pause)
            except BaseException:
                waiter.undo()
                raise
        return waiter.outcome

    async def wait_async(
        self,
        operation: Callable[Concatenate[Transaction, P], W],
        seconds: float,
        /,
        *a: P.args,
        **k: P.kwargs,
    ) -> W:
        """Wait as `wait` does. Each look runs to its end in a thread, so that it can be undone."""
        how = self._with_first_reads(operation, a, k)
        waiter = _Waiter(self, how, lambda tx: operation(tx, *a, **k), seconds)
        mode = how.mode
        try:
            with self.hooks.waiting() if seconds > 0 else contextlib.nullcontext():
                if not await to_the_end(lambda: waiter.look(first=True), mode):
                    with contextlib.closing(self.store.bell(waiter.channel)) as bell:
                        while not await to_the_end(waiter.look, mode):
                            await bell.wait_async(waiter.pause)
        except BaseException:
            await to_the_end(waiter.undo, mode)
            raise
        return waiter.outcome

    def close(self) -> None:
        """Close the store's connections."""
        self.hooks.close()
        self.store.close()


def _lock_wait(mode: Mode) -> contextlib.AbstractContextManager[None]:
    """Limit the wait for the write lock if the caller only reads."""
    return lock_wait.briefly() if mode == "read" else contextlib.nullcontext()


class _Waiter(Generic[W]):
    """The state of one wait, apart from how it sleeps."""

    outcome: W

    def __init__(
        self,
        desk: LocalDesk,
        operation: Operation,
        work: Callable[[Transaction], W],
        seconds: float,
    ) -> None:
        self._desk, self._operation, self._work = desk, operation, work
        self._deadline = time.monotonic() + seconds
        # Most looks find nothing. If there is no time to wait, this one is a plain call.
        is_idle = seconds > 0 and operation.mode != "read" and desk._is_distant
        self._light = replace(operation, is_light=True) if is_idle else operation
        self._id, self._shown = "", False
        self._renew_at = self._look_at = 0.0

    @property
    def channel(self) -> str:
        agent = TURN_WATCHERS if self._operation.waits == "turns" else self._desk.caller.agent
        return EVERYTHING if self._operation.waits == "events" else channel_of(agent or "")

    @property
    def pause(self) -> float:
        return max(min(self._look_at, self._deadline) - time.monotonic(), 0.001)

    def look(self, first: bool = False) -> bool:
        """Run the operation once. True if the wait is over."""
        now = time.monotonic()
        last = now >= self._deadline

        def work(tx: Transaction) -> W:
            outcome = self._work(tx)
            timer = (tx.next_timer - tx.now) / 1000 if tx.next_timer else self._desk.fallback
            # A timer that is past has not been settled, since a writer is stuck.
            self._look_at = time.monotonic() + min(timer if timer > 0 else 0.2, self._desk.fallback)
            if self._operation.waits == "mail" and not first:
                self._show_presence(tx, now, waiting=not (last or outcome.ready))
            return outcome

        desk = self._desk
        self.outcome = desk.run(self._operation if first and desk._is_busy else self._light, work)
        desk._is_busy = first and self.outcome.ready
        if self._shown:
            self._renew_at, self._shown = now + presence.LIFETIME / 2, False
        return last or self.outcome.ready

    def _show_presence(self, tx: Transaction, now: float, *, waiting: bool) -> None:
        if waiting and now >= self._renew_at:
            self._id = self._id or os.urandom(8).hex()
            presence.register(tx, self._id)
            self._shown = True
        elif self._id and not waiting:
            presence.stop_waiting(tx, self._id)

    def undo(self) -> None:
        """Stop showing as a listener after an interruption, and give back what was claimed."""
        from agentpost.office.mail import claims

        outcome: Outcome | None = getattr(self, "outcome", None)
        with contextlib.suppress(Error):
            if outcome is not None and (taken := outcome.claims_taken()):
                self._desk.call(claims.give_back, taken)
            if self._id:
                self._desk.call(presence.leave, self._id)
