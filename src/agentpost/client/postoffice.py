"""A post office in Python: its agents, its history, and stepping in."""

from __future__ import annotations

import os
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Self

from agentpost.client import address, drafts
from agentpost.client.agent import Agent
from agentpost.errors import Invalid, excerpt
from agentpost.extensions.tails import reading as tails
from agentpost.extensions.tails.model import TurnEvent, TurnEvents
from agentpost.office.admin import configure
from agentpost.office.agents import directory, pins
from agentpost.office.agents.pins import Pin
from agentpost.office.approvals import approvals
from agentpost.office.desk.protocol import Desk
from agentpost.office.limits import pausing
from agentpost.office.limits.pausing import Paused, Resumed
from agentpost.office.mail import control, status, threads
from agentpost.office.usage import cost
from agentpost.office.usage.cost import Cost, CostRow, Grouping
from agentpost.office.values import names, validation
from agentpost.office.values.model import (
    AgentInfo,
    Approval,
    Cancellation,
    Kind,
    Mail,
    Message,
    Status,
    Thread,
    unabridged,
)
from agentpost.office.values.units import Duration, seconds


def connect(url: str | os.PathLike[str] | None = None, *, token: str | None = None) -> PostOffice:
    """Open the post office in a folder, or at a `postgresql://` or `http(s)://` URL.

    Without `url`, it is the one in `AGENTPOST_URL`, else that of the current folder's team, else
    `~/.agentpost`. The default `token` is `AGENTPOST_TOKEN`. Only `join` creates a post office.
    """
    return PostOffice(address.open_desk(url, token))


class PostOffice:
    """A post office, as `connect` returns it. It is safe to use across threads and after a fork."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk

    def __repr__(self) -> str:
        return f"<PostOffice at {self._desk.location}>"

    def join(
        self,
        name: str,
        *,
        about: str | None = None,
        groups: Iterable[str] = (),
        person: bool | None = None,
    ) -> Agent:
        """Register an agent, or update one that exists, and return it.

        `about` tells other agents what it is for. `person` says whether a human uses the name.
        """
        # All is checked first, so that a refusal leaves no new post office behind.
        name, about = (
            directory.joinable(name),
            None if about is None else directory.description(about),
        )
        if not isinstance(person, bool | None):
            raise Invalid(f"person cannot be {excerpt(person)}.", "Give True or False.")
        given: tuple[str, ...] = drafts.several(groups or (), (str,), "a group's name")
        joined = self._desk.call(
            directory.join, name, about, tuple(map(directory.group_name, given)), person=person
        )
        return Agent(self._desk, joined.name)

    def agent(self, name: str | None = None) -> Agent:
        """Return an agent that has joined. The default is `AGENTPOST_AGENT`, or the token's."""
        name = name or os.environ.get("AGENTPOST_AGENT")
        desk = self._desk.speaking_as(names.checked(name) if name else None)
        return Agent(desk, desk.call(directory.whoami).name)

    def leave(self, name: str, *, cancel: bool = False) -> None:
        """Retire an agent. If it has unfinished mail, this is refused unless `cancel` is true."""
        from agentpost.office.admin import retiring

        self._desk.call(retiring.retire, name, bool(cancel))

    def agents(self) -> list[AgentInfo]:
        """List every agent, with what it is doing and how much mail it has."""
        return list(self._desk.call(directory.agents))

    def message(self, id: str) -> Message:
        """Return the message with this id."""
        return self._desk.call(status.message, id)

    def attachment(self, id: str, name: str) -> bytes:
        """Return the content of one of a message's attachments."""
        return self._desk.call(status.attachment, id, name)

    def status(self, id: str) -> Status:
        """Return what each recipient has done with a message."""
        return self._desk.call(status.status, id)

    def subtasks(self, id: str, *, limit: int = 200) -> list[Mail]:
        """List a request and all its subtasks, parents first. `message.parent` links them."""
        from agentpost.office.reports import tree

        return unabridged(self._desk.call(tree.task_tree, id, False, limit).tasks)

    def cost(
        self, *, since: Duration | None = None, by: Grouping = "agent", limit: int = 100
    ) -> list[CostRow]:
        """List what each agent, thread or chain has used, the most costly first.

        `since` is a duration, such as `"12h"`. Without it, all time is covered.
        """
        validation.text(by, "The grouping")
        length = None if since is None else seconds(since)
        return list(self._desk.call(cost.cost, length, by, limit))

    def request_cost(self, id: str) -> Cost:
        """Return what a request has cost, with all its subtasks."""
        return self._desk.call(cost.request_cost, id)

    def thread(self, id: str, *, after: str | None = None, limit: int = 200) -> Thread:
        """Return the thread that a message is in, with a page of its messages."""
        return self._desk.call(threads.thread, id, after, limit)

    def search(
        self,
        text: str = "",
        *,
        agent: str | None = None,
        kind: Kind | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
        before: str | None = None,
        limit: int = 20,
    ) -> list[Message]:
        """Find the messages that have all these words, newest first.

        For the next page, pass the last id as `before`.
        """
        from agentpost.client.search import search

        if kind is not None:
            validation.text(kind, "The kind")
        return search(
            self._desk,
            text,
            agent=None if agent is None else names.checked(agent),
            kind=kind,
            since=since,
            until=until,
            before=before,
            limit=limit,
        )

    def close_thread(self, id: str, reason: str = "") -> None:
        """End a conversation: what is sent in it from now on is held."""
        self._desk.call(threads.close_thread, id, reason)

    def approvals(self) -> list[Approval]:
        """List the tool calls that wait for approval, oldest first."""
        return list(self._desk.call(approvals.approvals))

    def approve(self, id: str) -> Approval:
        """Let a waiting turn make its tool call, once."""
        return self._desk.call(approvals.approve, id, drafts.BY_MODEL)

    def refuse(self, id: str, reason: str = "") -> Approval:
        """Deny a waiting turn its tool call. Its model is told the `reason`."""
        return self._desk.call(approvals.refuse, id, reason)

    def held(self, *, after: str | None = None, limit: int = 50) -> list[Mail]:
        """List the mail that a rule has stopped, oldest first."""
        return unabridged(self._desk.call(status.stopped, "held", after, limit))

    def dead(self, *, after: str | None = None, limit: int = 50) -> list[Mail]:
        """List the mail that has used all its attempts, oldest first."""
        return unabridged(self._desk.call(status.stopped, "dead", after, limit))

    def release(self, id: str) -> Status:
        """Deliver a held message, and renew the budgets of its conversation."""
        return self._desk.call(control.release, id)

    def retry(self, id: str) -> Status:
        """Give a dead or expired message fresh attempts, and revive what was sent `after` it."""
        return self._desk.call(control.retry, id)

    def cancel(self, id: str) -> Cancellation:
        """Cancel a message for all who have not finished it, with its open subtasks."""
        return self._desk.call(control.cancel, id)

    def cancel_chain(self, id: str) -> int:
        """Cancel all open, held and dead mail in this message's chain, and return the count."""
        return self._desk.call(control.cancel_chain, id).cancelled

    def pause(
        self, agents: drafts.Recipients = (), *, all: bool = False, now: bool = False
    ) -> Paused:
        """Stop giving mail to these agents and @groups, or to `all`, until `resume`.

        Their mail is kept. With `now`, the turns that are under way stop too, and use no attempt.
        """
        return self._desk.call(pausing.pause, drafts.recipients(agents), bool(all), bool(now))

    def resume(self, agents: drafts.Recipients = (), *, all: bool = False) -> Resumed:
        """End these agents' pause, close their circuit breakers, and stop waiting for a limit."""
        return self._desk.call(pausing.resume, drafts.recipients(agents), bool(all))

    def watch(
        self,
        agent: str | None = None,
        *,
        after: str | None = None,
        wait: Duration = 0,
        limit: int = 200,
    ) -> TurnEvents:
        """Return what agents have lately said and done. To follow, pass the `cursor` as `after`."""
        return self._desk.wait(tails.watch, seconds(wait), agent, after, limit)

    def tail(self, id: str | None = None, *, agent: str | None = None) -> list[TurnEvent]:
        """Return what is kept of the turns on a message, or of an `agent`'s latest turn."""
        return list(self._desk.call(tails.tail, id, agent))

    def pin(self, text: str, *, to: drafts.Recipients = ()) -> Pin:
        """Pin a standing rule for these agents and @groups, or for everyone. It wakes no one."""
        return self._desk.call(pins.pin, text, drafts.recipients(to))

    def pins(self) -> list[Pin]:
        """List the standing rules, oldest first."""
        return list(self._desk.call(pins.pins))

    def unpin(self, id: str) -> Pin:
        """Remove a standing rule, and return it."""
        return self._desk.call(pins.unpin, id)

    def confirm(self, letter: str, request: str) -> Status:
        """Accept a letter from a linked folder as the answer to a request that it did not name."""
        from agentpost.extensions.folders.operations import confirming

        return self._desk.call(confirming.confirm, letter, request)

    def configure(
        self, name: str, value: str | float | timedelta | None, *, agent: str | None = None
    ) -> None:
        """Set one of the rules that `agentpost config` lists. None restores its default.

        A daily cap can be set for one `agent`.
        """
        if isinstance(value, timedelta):
            value = value.total_seconds()
        try:
            text = None if value is None else str(value)
        except ValueError:
            raise Invalid(f"A rule cannot be {excerpt(value)}.", "Give a smaller one.") from None
        self._desk.call(
            configure.configure, name, text, None if agent is None else names.checked(agent)
        )

    def close(self) -> None:
        """Close the connections. Leaving a `with` block does this too."""
        self._desk.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
