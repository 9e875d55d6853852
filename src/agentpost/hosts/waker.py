"""Wakes one connected agent's host for each message, and makes its last words the reply."""

from __future__ import annotations

import asyncio
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from agentpost.client.address import open_desk
from agentpost.hosts import prompt
from agentpost.hosts.catalogue import host_of
from agentpost.hosts.connection import Connection
from agentpost.hosts.conversations import Conversations
from agentpost.hosts.host import ConversationLost, Turn
from agentpost.hosts.program import Limits, Outage, alone
from agentpost.office.admin import configure
from agentpost.office.desk.local import to_the_end
from agentpost.office.mail import claims, wake_policy
from agentpost.office.mail.wake_policy import Arrival
from agentpost.office.values.model import Claimed, Inbox
from agentpost.worker.results import Report, Result
from agentpost.worker.worker import LEASE, Worker

TIMEOUT = 1800.0
"""Seconds for a turn, unless told otherwise."""

# A quick answer can beat the hook that says which conversation asked.
_HOOK_DELAY = 5.0
# How soon mail that was left to a terminal is looked at again, in case that has closed.
_RECHECK = 2.0
_LONGEST_REST = 60.0


@dataclass(frozen=True)
class Options:
    """How to serve. `senders` may wake from outside, besides the connection's own."""

    senders: tuple[str, ...] = ()
    slots: int = 1
    timeout: float = TIMEOUT
    once: bool = False
    only: str | None = None  # of the mail that is already there, the one message to handle
    on_report: Callable[[Report], None] = lambda _: None
    on_trouble: Callable[[str], None] = lambda _: None


class Waker:
    """A worker whose handler is a host's turn."""

    def __init__(self, connection: Connection, options: Options) -> None:
        self._host, self._options = host_of(connection), options
        self._desk = open_desk(connection.url, connection.token).speaking_as(connection.agent)
        self._conversations = Conversations(connection, self._desk)
        self._senders = (*connection.senders, *options.senders)
        self._rest, self._rest_until = 0.0, 0.0
        self._worker: Worker | None = None
        self._stopped, self._began = False, time.monotonic()

    def run(self) -> None:
        """Serves until `stop`, or with `once` until no mail is due."""
        try:
            self._worker = Worker(
                self._desk,
                self._handle,
                slots=self._options.slots,
                once=self._options.once,
                lease=min(LEASE, self._desk.call(configure.rules).lease),
                source=self._next,
                on_report=self._options.on_report,
                on_trouble=self._options.on_trouble,
            )
            if not self._stopped:
                with self._conversations.waking():
                    self._worker.run()
        finally:
            self._desk.close()

    def stop(self) -> None:
        """Ends the turns under way, and gives their mail back. Safe from any thread."""
        self._stopped = True
        if self._worker:
            self._worker.stop()

    async def _next(self, seconds: float, lease: float) -> Inbox:
        """Claims the first message that may wake the host and is not for an open conversation."""
        agent, deadline = self._host.connection.agent, time.monotonic() + seconds
        nothing = Inbox(agent=agent, mail=(), more=0)
        if (rest := self._rest_until - time.monotonic()) > 0:
            await asyncio.sleep(min(rest, seconds))
            return nothing
        passed: tuple[str, ...] = ()
        while True:
            left = max(deadline - time.monotonic(), 0)
            wait = min(left, _RECHECK) if passed else left
            found = await self._desk.wait_async(wake_policy.arrivals, wait, self._senders, passed)
            if not found.mail:
                return Inbox(agent=agent, mail=(), more=0, note=found.note)
            for arrival in found.mail:
                if (inbox := await self._claim(arrival, lease)) and inbox.mail:
                    return inbox
                passed += (arrival.id,)

    async def _claim(self, arrival: Arrival, lease: float) -> Inbox | None:
        taken: list[Inbox] = []

        def claim() -> None:
            if self._is_ours(arrival):
                taken.append(self._desk.call(claims.pick, arrival.id, lease))

        try:
            await to_the_end(claim)
        except asyncio.CancelledError:
            if taken and taken[0].mail:
                self._desk.call(claims.give_back, (taken[0].mail[0].claim,))
            raise
        return taken[0] if taken else None

    def _is_ours(self, arrival: Arrival) -> bool:
        # Whoever wrote since we began was told that someone listens.
        is_backlog = arrival.age > time.monotonic() - self._began
        if is_backlog and self._options.only not in (None, arrival.id):
            return False
        if not self._conversations.any_open():
            return True
        conversation, source = self._conversations.of(arrival.thread)
        if self._conversations.holder(conversation):
            return False
        is_known = conversation is not None and source == arrival.thread
        return is_known or not arrival.is_reply or arrival.age > _HOOK_DELAY

    def _handle(self, mail: Claimed, stop: threading.Event) -> Result:
        try:
            answer = self._in_its_conversation(mail, Limits(self._options.timeout, stop))
        except Outage as outage:
            # Or a backlog would start the host again and again, once for each message.
            self._rest = min(self._rest * 2 or 1, _LONGEST_REST)
            self._rest_until = time.monotonic() + self._rest
            return Result(kind="outage", text=str(outage))
        self._rest = 0
        return Result(kind="answer", text=answer)

    def _in_its_conversation(self, mail: Claimed, limits: Limits) -> str:
        """Hosts let two turns run in one conversation, and then garble its history."""
        conversations = self._conversations
        while True:
            conversation, source = conversations.of(mail.thread)
            with alone(conversations.lock(conversation or source), limits):
                if conversations.of(mail.thread)[0] != conversation:
                    continue  # The turn that we waited for has begun or renamed it.
                turn = self._turn(mail, conversation, limits)
                if conversation and turn.conversation != conversation:
                    conversations.succeed(conversation, turn.conversation)
                conversations.bind(mail.thread, turn.conversation)
                return turn.answer

    def _turn(self, mail: Claimed, conversation: str | None, limits: Limits) -> Turn:
        host = self._host
        text = prompt.for_mail(mail, host.tools() if host.connection.edits else "", host.triggers)
        try:
            return host.turn(text, conversation, limits)
        except ConversationLost:
            return host.turn(text, None, limits)
