"""Runs tool calls, and finishes the mail in a result once the client is known to have it."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Hashable
from typing import NamedTuple

import anyio

from agentpost.errors import Error, Refused, Unavailable
from agentpost.mcp import results
from agentpost.mcp.results import Result
from agentpost.mcp.tool import Call, Tool
from agentpost.office.desk.threads import to_the_end
from agentpost.office.mail import claims
from agentpost.office.tasks import corrections

_REMEMBERED = 1000
_TIME_TO_READ = 5.0
"""A client that is still connected this many seconds after a result is taken to have it."""


class Key(NamedTuple):
    """Identifies a call. The `id` alone would not, since different clients use the same ids."""

    reader: Hashable
    id: str


class Calls:
    """The tool calls of one server.

    It remembers the latest calls that take mail, because a cancellation can arrive after the result
    was sent. Over HTTP, two clients with one token can use the same `key`. So there a cancellation
    only does what is harmless to the wrong call: it ends a wait, or has an answer shown again.

    The answers in a result are finished when their reader makes its next call. On standard input
    they are also finished if the client is still connected a few seconds later.
    """

    def __init__(self) -> None:
        self._latest: dict[Key, tuple[Call, asyncio.Task[Result]]] = {}
        self._cancelled_early: Key | None = None
        self._unconfirmed: dict[Call, Hashable] = {}
        self._timers: set[asyncio.Task[None]] = set()

    async def run(self, key: Key, tool: Tool, call: Call) -> Result:
        """Run the tool and return its result, with a line about any urgent mail that waits."""
        if key == self._cancelled_early and tool.takes_mail and not call.over_http:
            self._cancelled_early = None
            raise _cancelled()
        # anyio cancels again at every await. In a task of its own the tool is cancelled once, and
        # can clean up.
        task = asyncio.create_task(self._run(key.reader, tool, call))
        self._latest.pop(key, None)
        if tool.takes_mail:
            self._latest[key] = (call, task)
            if len(self._latest) > _REMEMBERED:
                del self._latest[next(iter(self._latest))]
        try:
            await asyncio.wait([task])
            if task.cancelled():
                raise _cancelled()
            result = task.result()
        except (asyncio.CancelledError, Error):
            _cancel_once(task)
            with anyio.CancelScope(shield=True):
                await asyncio.gather(task, return_exceptions=True)
                await _undo(call)
            raise
        if call.shown:
            self._await_confirmation(key.reader, call)
        return result

    async def disconnect(self, has_read_all: Callable[[], Awaitable[bool]]) -> None:
        """Finish or put back the unconfirmed mail, once the client on standard input has gone."""
        for timer in self._timers:
            timer.cancel()
        if self._unconfirmed:
            client_has_it = await has_read_all()
            for call in list(self._unconfirmed):
                await (self._confirm(call) if client_has_it else _undo(call, keep_claim=True))

    async def _run(self, reader: Hashable, tool: Tool, call: Call) -> Result:
        for earlier in [each for each, whose in self._unconfirmed.items() if whose == reader]:
            await self._confirm(earlier)
        result = await tool.run(call)
        # The tool has done its work, so an error now would make the model repeat it.
        with contextlib.suppress(Error):
            result |= await to_the_end(lambda: _corrections(call))
        return result

    def _await_confirmation(self, reader: Hashable, call: Call) -> None:
        self._unconfirmed[call] = reader
        if len(self._unconfirmed) > _REMEMBERED:  # That mail comes again when its lease ends.
            del self._unconfirmed[next(iter(self._unconfirmed))]
        if not call.over_http:
            timer = asyncio.create_task(self._confirm(call, delay=_TIME_TO_READ))
            self._timers.add(timer)
            timer.add_done_callback(self._timers.discard)

    async def _confirm(self, call: Call, delay: float = 0) -> None:
        await asyncio.sleep(delay)
        async with call.settling:
            try:
                if call.shown:
                    await to_the_end(call.shown.finish)
            except Unavailable:
                return  # The next call tries again.
            except Error:
                pass  # The mail was cancelled, or has gone to another reader.
            self._unconfirmed.pop(call, None)

    def find(self, key: Key) -> Call | None:
        """Return the call with this key, if it takes mail and has not been cancelled."""
        return self._latest[key][0] if key in self._latest else None

    async def cancel(self, key: Key, *, only_if_running: bool = False) -> None:
        """End a call that its client has given up on, and put back the mail that it took."""
        if key not in self._latest:
            self._cancelled_early = key  # The cancellation may have overtaken its call.
            return
        call, task = self._latest.pop(key)
        if not task.done():
            _cancel_once(task)
        elif not only_if_running:
            await _undo(call, keep_claim=call.over_http)


def _cancelled() -> Refused:
    return Refused("The call was cancelled.", "No mail was taken.", code="cancelled")


def _cancel_once(task: asyncio.Task[Result]) -> None:
    if not task.cancelling():
        task.cancel()


def _corrections(call: Call) -> Result:
    """Name the urgent mail that waits. The model takes this line as ours, so it quotes no mail."""
    found = call.desk.call(corrections.corrections, call.turn.cause, call.turn.senders(call.desk))
    if not found.mail:
        return {}
    waiting = results.some([mail.id for mail in found.mail], found.more)
    return {"read_first": f"Mail is urgent or about your work: call read with id {waiting}."}


async def _undo(call: Call, keep_claim: bool = False) -> None:
    """Put back the mail that a call took. If that fails, it returns when its lease ends."""
    shown, claim = call.shown, None if keep_claim else call.claim
    call.shown = call.claim = None
    with anyio.CancelScope(shield=True):
        async with call.settling:
            with contextlib.suppress(Error):
                if shown:
                    await asyncio.to_thread(shown.put_back)
        with contextlib.suppress(Error):
            if claim:
                call.turn.drop(claim)
                await asyncio.to_thread(call.desk.call, claims.give_back, (claim,))
