"""The same API for asyncio, with every call to be awaited.

    async with agentpost.aio.connect() as office:
        bob = await office.join("bob")
        for mail in await bob.receive(wait=5):
            await mail.reply("Yes.")

Waiting takes no thread. A `receive` that is cancelled gives back what it had just claimed, and the
answer to a cancelled `ask` goes to the inbox. Other calls run in a thread.
"""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Coroutine, Generator, Iterable
from typing import Any, Concatenate, Self, Unpack

import agentpost
from agentpost import (
    AgentInfo,
    Answer,
    Approval,
    Attachment,
    Cost,
    CostRow,
    Delivery,
    Error,
    File,
    Invalid,
    Mail,
    Message,
    NotFound,
    Refused,
    Sent,
    StaleClaim,
    Status,
    Thread,
    Timeout,
    TurnEvent,
    TurnEvents,
    Unanswered,
    Unavailable,
)
from agentpost.client import asking, drafts
from agentpost.client.claim import ClaimBase
from agentpost.extensions.tails import reading as tails
from agentpost.office.desk.protocol import P, R
from agentpost.office.desk.threads import to_the_end
from agentpost.office.mail import claims
from agentpost.office.values.units import Duration, seconds

__all__ = [
    "Agent",
    "AgentInfo",
    "Answer",
    "Approval",
    "Attachment",
    "Claim",
    "Cost",
    "CostRow",
    "Delivery",
    "Error",
    "File",
    "Invalid",
    "Mail",
    "Message",
    "NotFound",
    "PostOffice",
    "Refused",
    "Sent",
    "StaleClaim",
    "Status",
    "Thread",
    "Timeout",
    "TurnEvent",
    "TurnEvents",
    "Unanswered",
    "Unavailable",
    "connect",
]


def _in_thread(
    method: Callable[Concatenate[Any, P], R],
) -> Callable[Concatenate[Any, P], Coroutine[Any, Any, R]]:
    async def run(self: Any, /, *a: P.args, **k: P.kwargs) -> R:
        return await to_the_end(lambda: method(self._sync, *a, **k))

    functools.update_wrapper(run, method)
    return run


class Claim(ClaimBase):
    """See `agentpost.Claim`. Use it with `async with`."""

    @property
    def _sync(self) -> Self:
        return self  # The synchronous methods need only what `ClaimBase` has.

    reply = _in_thread(agentpost.Claim.reply)
    done = _in_thread(agentpost.Claim.done)
    fail = _in_thread(agentpost.Claim.fail)
    extend = _in_thread(agentpost.Claim.extend)
    accept = _in_thread(agentpost.Claim.accept)
    defer = _in_thread(agentpost.Claim.defer)
    progress = _in_thread(agentpost.Claim.progress)
    attachment = _in_thread(agentpost.Claim.attachment)

    async def __aenter__(self) -> Self:
        try:
            await to_the_end(self._state.begin)
        except BaseException as error:
            await to_the_end(functools.partial(self._state.settle, error))
            raise
        self._state.enter()
        return self

    async def __aexit__(self, _type: object, error: BaseException | None, _trace: object) -> None:
        self._state.leave()
        await to_the_end(lambda: self._state.settle(error))


class Agent:
    """See `agentpost.Agent`."""

    def __init__(self, agent: agentpost.Agent) -> None:
        self.name = agent.name
        self._sync = agent

    def __repr__(self) -> str:
        return repr(self._sync)

    send = _in_thread(agentpost.Agent.send)
    send_many = _in_thread(agentpost.Agent.send_many)
    peek = _in_thread(agentpost.Agent.peek)
    done = _in_thread(agentpost.Agent.done)
    confirm = _in_thread(agentpost.Agent.confirm)
    report_usage = _in_thread(agentpost.Agent.report_usage)
    tasks = _in_thread(agentpost.Agent.tasks)
    results = _in_thread(agentpost.Agent.results)

    async def ask(
        self,
        to: str,
        body: str,
        *,
        timeout: Duration = asking.DEFAULT_TIMEOUT,
        **options: Unpack[drafts.AskOptions],
    ) -> Message:
        """Send a question, and return its answer. If cancelled, the answer goes to the inbox."""
        question = asking.for_one(await to_the_end(lambda: self._sync._question(to, body, options)))
        found = await asking.ask_async(self._sync._desk, question, seconds(timeout))
        return asking.only_answer(found, seconds(timeout))

    async def ask_all(
        self,
        to: drafts.Recipients,
        body: str,
        *,
        timeout: Duration = asking.DEFAULT_TIMEOUT,
        **options: Unpack[drafts.AskOptions],
    ) -> list[Answer]:
        """Ask several agents at once, and return what came from each within the timeout."""
        question = await to_the_end(lambda: self._sync._question(to, body, options))
        return list((await asking.ask_async(self._sync._desk, question, seconds(timeout))).answers)

    async def claim(self, claim: str) -> Claim:
        """One of this agent's claims from its text, such as the `serves` of an answer."""
        desk = self._sync._desk
        return Claim._of(desk, await to_the_end(lambda: desk.call(claims.claimed, claim)))

    async def receive(
        self, *, wait: Duration = 0, limit: int = 1, lease: Duration | None = None
    ) -> list[Claim]:
        """Claim up to `limit` messages, waiting for the first. Empty if none came."""
        desk, length = self._sync._desk, None if lease is None else seconds(lease)
        inbox = await desk.wait_async(claims.receive, seconds(wait), limit, length)
        return [Claim._of(desk, mail) for mail in inbox.mail]


class PostOffice:
    """See `agentpost.PostOffice`. Use it with `async with`, or await it."""

    def __init__(self, office: agentpost.PostOffice) -> None:
        self._sync = office

    def __repr__(self) -> str:
        return repr(self._sync)

    async def join(
        self,
        name: str,
        *,
        about: str | None = None,
        groups: Iterable[str] = (),
        person: bool | None = None,
    ) -> Agent:
        """Register a name, unless it is known, and speak as it. Say whether it is a `person`."""
        return Agent(
            await to_the_end(
                lambda: self._sync.join(name, about=about, groups=groups, person=person)
            )
        )

    async def agent(self, name: str | None = None) -> Agent:
        """Speak as an agent that has joined; by default AGENTPOST_AGENT, or the token's."""
        return Agent(await to_the_end(lambda: self._sync.agent(name)))

    async def watch(
        self,
        agent: str | None = None,
        *,
        after: str | None = None,
        wait: Duration = 0,
        limit: int = 200,
    ) -> TurnEvents:
        """What agents have lately said and done. To follow, pass the last `cursor` as `after`."""
        return await self._sync._desk.wait_async(tails.watch, seconds(wait), agent, after, limit)

    leave = _in_thread(agentpost.PostOffice.leave)
    agents = _in_thread(agentpost.PostOffice.agents)
    message = _in_thread(agentpost.PostOffice.message)
    attachment = _in_thread(agentpost.PostOffice.attachment)
    status = _in_thread(agentpost.PostOffice.status)
    subtasks = _in_thread(agentpost.PostOffice.subtasks)
    cost = _in_thread(agentpost.PostOffice.cost)
    request_cost = _in_thread(agentpost.PostOffice.request_cost)
    thread = _in_thread(agentpost.PostOffice.thread)
    search = _in_thread(agentpost.PostOffice.search)
    close_thread = _in_thread(agentpost.PostOffice.close_thread)
    approvals = _in_thread(agentpost.PostOffice.approvals)
    approve = _in_thread(agentpost.PostOffice.approve)
    refuse = _in_thread(agentpost.PostOffice.refuse)
    held = _in_thread(agentpost.PostOffice.held)
    dead = _in_thread(agentpost.PostOffice.dead)
    release = _in_thread(agentpost.PostOffice.release)
    retry = _in_thread(agentpost.PostOffice.retry)
    cancel = _in_thread(agentpost.PostOffice.cancel)
    confirm = _in_thread(agentpost.PostOffice.confirm)
    cancel_chain = _in_thread(agentpost.PostOffice.cancel_chain)
    pause = _in_thread(agentpost.PostOffice.pause)
    resume = _in_thread(agentpost.PostOffice.resume)
    tail = _in_thread(agentpost.PostOffice.tail)
    pin = _in_thread(agentpost.PostOffice.pin)
    pins = _in_thread(agentpost.PostOffice.pins)
    unpin = _in_thread(agentpost.PostOffice.unpin)
    configure = _in_thread(agentpost.PostOffice.configure)
    close = _in_thread(agentpost.PostOffice.close)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def __await__(self) -> Generator[Any, None, Self]:
        return self.__aenter__().__await__()


def connect(url: str | os.PathLike[str] | None = None, *, token: str | None = None) -> PostOffice:
    """See `agentpost.connect`."""
    return PostOffice(agentpost.connect(url, token=token))
