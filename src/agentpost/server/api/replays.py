"""Remembers recent responses, so that a client can repeat a request safely, or withdraw it."""

from __future__ import annotations

import asyncio
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from starlette.responses import Response

from agentpost.errors import Refused, Unavailable

_KEPT_FOR = 60.0
_MOST_BYTES = 16 * 2**20
_OVERHEAD = 1000

Name = tuple[str | None, str]
"""The digest of a token, and the id that its holder gave the request."""


@dataclass(frozen=True)
class Served:
    """A response, and the claims that it hands out."""

    response: Response | None
    claims: tuple[str, ...] = ()

    @property
    def size(self) -> int:
        """About how much memory it takes."""
        return _OVERHEAD + 80 * len(self.claims) + (len(self.response.body) if self.response else 0)


class Replays:
    """The last minute's responses, in one server's memory.

    For what it has forgotten, idempotency keys prevent a second send, and leases bring claims back.
    """

    def __init__(self) -> None:
        self._served: OrderedDict[Name, tuple[float, Served]] = OrderedDict()
        self._running: dict[Name, asyncio.Task[Served]] = {}
        self._bytes = 0

    async def once(self, name: Name, serve: Callable[[], Awaitable[Served]], waits: bool) -> Served:
        """Serve a request, or repeat its response if it has been served already.

        If the client leaves, a request that `waits` is cancelled. Any other runs to its end.
        """
        await self._end(name, cancel=waits)
        if name in self._served:
            if (served := self._served[name][1]).response is None:
                raise _withdrawn()
            return served

        async def run() -> Served:
            served = await serve()
            self._keep(name, served)
            return served

        task = self._running[name] = asyncio.create_task(run())
        task.add_done_callback(lambda _: self._forget(name, task))
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError:
            await self._end(name, cancel=waits)
            raise
        if task.cancelled():
            # A first try that was held up on its way can arrive after the client's second one.
            raise Unavailable(
                "Another copy of this request has taken its place.", "Try again.", code="busy"
            )
        return task.result()

    async def withdraw(self, name: Name) -> tuple[str, ...]:
        """End a request, even one that has yet to arrive. Returns the claims that it handed out."""
        await self._end(name, cancel=True)
        claims = self._served[name][1].claims if name in self._served else ()
        self._keep(name, Served(None))
        return claims

    async def _end(self, name: Name, *, cancel: bool) -> None:
        while (task := self._running.get(name)) and not task.done():
            if cancel:
                task.cancel()
            await asyncio.wait([task])

    def _forget(self, name: Name, task: asyncio.Task[Served]) -> None:
        if self._running.get(name) is task:
            del self._running[name]
        if not task.cancelled():
            task.exception()  # Its client may have left, and asyncio would complain.

    def _keep(self, name: Name, served: Served) -> None:
        now = time.monotonic()
        if name in self._served:
            self._bytes -= self._served.pop(name)[1].size
        while self._served and (
            self._bytes > _MOST_BYTES or next(iter(self._served.values()))[0] < now - _KEPT_FOR
        ):
            self._bytes -= self._served.popitem(last=False)[1][1].size
        self._served[name] = (now, served)
        self._bytes += served.size


def _withdrawn() -> Refused:
    return Refused("This request was withdrawn.", "Make a new one.", code="withdrawn")
