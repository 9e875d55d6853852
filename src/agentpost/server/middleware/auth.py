"""Turns a token into a desk. Every interface on HTTP gets its desks here."""

from __future__ import annotations

import logging
from collections.abc import Callable
from typing import Any, Concatenate, Self

from agentpost.errors import Error, Refused, Unavailable
from agentpost.extensions.folders.courier.hooks import CourierHooks
from agentpost.office.admin import configure
from agentpost.office.agents import presence, sealed_tokens, tokens
from agentpost.office.desk.local import LocalDesk
from agentpost.office.desk.protocol import P, R, W
from agentpost.office.desk.threads import to_the_end
from agentpost.office.engine.operation import OPERATIONS, Operation
from agentpost.office.engine.transaction import Transaction
from agentpost.office.values.model import Caller
from agentpost.office.values.settings import Rules, largest_json
from agentpost.server.middleware import response_size
from agentpost.server.middleware.meter import Meter, Overflow, weight
from agentpost.server.middleware.rate_limit import RateLimit, RequestLimits
from agentpost.server.middleware.response_size import Paged
from agentpost.server.wait_poller import WaitPoller
from agentpost.store.interface import Store

log = logging.getLogger("agentpost.server")

_FALLBACK = 120.0
"""Seconds after which a waiter for mail checks, though neither bell nor poller has woken it."""


class TokenDesk(LocalDesk):
    """A desk that checks its token in every transaction, so nothing outlasts a revocation."""

    digest: str | None = None
    """The digest of the token, or None on the server's own desk."""
    share: RateLimit | None = None
    """The token's share of the server."""
    sends_lists = False
    """Whether lists go to the client whole, and not as excerpts in a page or a tool's result."""
    _polled = False
    _is_paged = False

    def __init__(self, store: Store) -> None:
        super().__init__(store, CourierHooks(store))
        self._poller = WaitPoller(store)

    def speaking_as(self, agent: str | None) -> Self:
        """Return a desk for another agent, if the token may speak as it."""
        return self.acting_for(tokens.speaking_as(self.caller, agent))

    def run(self, operation: Operation, work: Callable[[Transaction], R]) -> R:
        """Run an operation within the token's limits, unless the token has been revoked."""

        def checked(tx: Transaction) -> R:
            tx.location = "this post office"  # Callers are not told where the store is.
            # A wait that is turned away must still be able to stop showing as a listener.
            if self.digest and operation is not OPERATIONS[presence.leave]:
                tokens.holder(tx, self.digest)
            if self._polled and tx.next_timer is not None:
                self._poller.expect((tx.next_timer - tx.now) / 1000)
                tx.next_timer = None
            return self._metered(tx, operation, work)

        return super().run(operation, checked)

    def _metered(
        self, tx: Transaction, operation: Operation, work: Callable[[Transaction], R]
    ) -> R:
        if self.share is None:
            return work(tx)
        # One message that is claimed must be handed over however large, or it blocks the inbox.
        largest = largest_json(tx.rules) if operation.mode == "read" else None
        room = response_size.PAGE if self._is_paged else largest
        payer = None if self.caller.operator else self.caller.agent
        meter = Meter(tx, room, self.share.make_room, payer, operation.mode == "synced")
        result = work(tx)
        if room:
            meter.check(weight(result))
        return result

    def call(
        self, operation: Callable[Concatenate[Transaction, P], R], /, *a: P.args, **k: P.kwargs
    ) -> R:
        """Run an operation, with a lower limit if its result would be too large."""
        paged = Paged(operation, *a, **k)
        while True:
            given, named = paged.arguments
            try:
                return LocalDesk.call(self._desk_for_page(paged), operation, *given, **named)
            except Overflow as overflow:
                paged.shorten(overflow)

    def _with_first_reads(self, function: Callable[..., Any], a: Any, k: Any) -> Operation:
        """A page is not fetched before it has been measured."""
        return OPERATIONS[function] if self._is_paged else super()._with_first_reads(function, a, k)

    def _desk_for_page(self, paged: Paged) -> Self:
        desk = self.acting_for(self.caller)
        desk._is_paged = paged.limit > 1 and (paged.says_more or self.sends_lists)
        return desk

    async def wait_async(
        self,
        operation: Callable[Concatenate[Transaction, P], W],
        seconds: float,
        /,
        *a: P.args,
        **k: P.kwargs,
    ) -> W:
        """Wait for an outcome, with a lower limit if it would be too large."""
        paged = Paged(operation, *a, **k)
        while True:
            given, named = paged.arguments
            try:
                return await self._desk_for_page(paged)._wait(operation, seconds, *given, **named)
            except Overflow as overflow:
                paged.shorten(overflow)

    async def _wait(self, operation: Callable[..., W], seconds: float, /, *a: Any, **k: Any) -> W:
        """Wait, and leave the timers to the poller. For mail, it also polls and renews presence."""
        if seconds <= 0:
            return await super().wait_async(operation, seconds, *a, **k)
        desk, for_mail = self.acting_for(self.caller), OPERATIONS[operation].waits == "mail"
        desk._polled, desk.fallback = True, _FALLBACK if for_mail else self.fallback
        with self._poller.watching(self.caller.agent if for_mail else None) as desk.store:
            return await LocalDesk.wait_async(desk, operation, seconds, *a, **k)


class Auth:
    """Checks tokens, and gives each its desk and its share of the server."""

    store_url = ""
    """The post office, as this machine's own records name it."""
    public_url: str | None = None
    """The address by which others reach the server, if it has been told one."""

    def __init__(self, store: Store, limits: RequestLimits | None = None) -> None:
        self.desk = TokenDesk(store).acting_for(Caller(origin="http"))
        """An operator's desk that needs no token, for an interface with a sign-in of its own."""
        self.limits = limits or RequestLimits()
        self.rules = Rules()
        """The post office's rules, as they were when a token was last checked."""
        self._rate_limits: dict[str, RateLimit] = {}

    def authenticate(self, token: str | None) -> Caller:
        """Return who holds this token, or raise `Refused` with the code `unauthorized`.

        It blocks.
        """
        digest = tokens.digest_of(token)

        def check(tx: Transaction) -> Caller:
            self.rules = tx.rules
            return tokens.holder(tx, digest)

        try:
            return self.desk.run(OPERATIONS[configure.rules], check)
        except Unavailable as error:
            raise store_failure(error) from None

    def unseal(self, sealed: str, *purposes: str) -> str:
        """Return the token that was sealed for one of these purposes, or raise `Refused`.

        It blocks.
        """
        try:
            return self.desk.run(
                OPERATIONS[configure.rules], lambda tx: sealed_tokens.unseal(tx, sealed, *purposes)
            )
        except Unavailable as error:
            raise store_failure(error) from None

    async def desk_for(self, token: str | None, agent: str | None = None) -> TokenDesk:
        """Return a desk for the token's holder. An operator's token may name another `agent`."""
        digest = tokens.digest_of(token)
        try:
            caller = await to_the_end(lambda: self.authenticate(token), "read")
        except Refused:
            self._rate_limits.pop(digest, None)
            raise
        if digest not in self._rate_limits:
            self._rate_limits[digest] = RateLimit(self.limits, operator=caller.operator)
        desk = self.desk.acting_for(tokens.speaking_as(caller, agent))
        desk.digest, desk.share = digest, self._rate_limits[digest]
        return desk

    async def rate_limit(self, token: str | None) -> RateLimit:
        """Return the token's rate limit.

        It is cached, so a flood of requests costs the store nothing.
        """
        digest = tokens.digest_of(token)
        while digest not in self._rate_limits:
            await self.desk_for(token)
        return self._rate_limits[digest]


def store_failure(error: Error) -> Unavailable:
    """Log a store's error, and return one for an unknown caller that does not name the store."""
    log.warning("%s", error)
    return Unavailable(
        "The server cannot use its store.", "The server's log says why.", code=error.code
    )
