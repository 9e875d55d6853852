"""A post office in Python: its agents, its history, and stepping in."""

from __future__ import annotations

import os
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Self

from agentpost.client import address, drafts
from agentpost.client.agent import Agent
from agentpost.errors import Invalid, excerpt
from agentpost.office.admin import configure
from agentpost.office.agents import directory, pins
from agentpost.office.agents.pins import Pin
from agentpost.office.approvals import approvals
from agentpost.office.desk.protocol import Desk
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
    """The post office in a folder, or at a postgresql:// or http(s):// URL.

    The default is AGENTPOST_URL, else that of the team whose folder this is, else ~/.agentpost. The
    token's is AGENTPOST_TOKEN. Only `join` creates a post office.
    """
    return PostOffice(address.open_desk(url, token))


class PostOffice:
    """Get it from `connect`. It is safe across threads, and after a fork."""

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
        """Register a name, unless it is known, and speak as it. Say whether it is a `person`."""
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
        """Speak as an agent that has joined; by default AGENTPOST_AGENT, or the token's."""
        name = name or os.environ.get("AGENTPOST_AGENT")
        desk = self._desk.speaking_as(names.checked(name) if name else None)
        return Agent(desk, desk.call(directory.whoami).name)

    def leave(self, name: str, *, cancel: bool = False) -> None:
        """Retire an agent. With unfinished mail that is refused, unless told to `cancel` it."""
        from agentpost.office.admin import retiring

        self._desk.call(retiring.retire, name, bool(cancel))

    def agents(self) -> list[AgentInfo]:
        """Every agent, with whether it is listening and how much mail it has."""
        return list(self._desk.call(directory.agents))

    def message(self, id: str) -> Message:
        """One message."""
        return self._desk.call(status.message, id)

    def attachment(self, id: str, name: str) -> bytes:
        """The content of one of a message's attachments."""
        return self._desk.call(status.attachment, id, name)

    def status(self, id: str) -> Status:
        """What each recipient has done with a message."""
        return self._desk.call(status.status, id)

    def subtasks(self, id: str, *, limit: int = 200) -> list[Mail]:
        """A request and all below it, each before its own subtasks: see `Message.parent`."""
        from agentpost.office.reports import tree

        return unabridged(self._desk.call(tree.task_tree, id, False, limit).tasks)

    def cost(
        self, *, since: Duration | None = None, by: Grouping = "agent", limit: int = 100
    ) -> list[CostRow]:
        """What each agent, thread or chain has used `since` so long ago, the costliest first."""
        validation.text(by, "The grouping")
        length = None if since is None else seconds(since)
        return list(self._desk.call(cost.cost, length, by, limit))

    def request_cost(self, id: str) -> Cost:
        """What a request has cost, with its subtasks to any depth."""
        return self._desk.call(cost.request_cost, id)

    def thread(self, id: str, *, after: str | None = None, limit: int = 200) -> Thread:
        """The thread of any message in it, with a page of its messages."""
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
        """Messages with all the words, newest first. The next page is `before` the last id."""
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
        """The tool calls of woken turns that wait for a yes, oldest first."""
        return list(self._desk.call(approvals.approvals))

    def approve(self, id: str) -> Approval:
        """Let a waiting turn make its tool call, once."""
        return self._desk.call(approvals.approve, id, drafts.BY_MODEL)

    def refuse(self, id: str, reason: str = "") -> Approval:
        """Deny a waiting turn its tool call. Its model is told the `reason`."""
        return self._desk.call(approvals.refuse, id, reason)

    def held(self, *, after: str | None = None, limit: int = 50) -> list[Mail]:
        """Mail that a limit has stopped, oldest first."""
        return unabridged(self._desk.call(status.stopped, "held", after, limit))

    def dead(self, *, after: str | None = None, limit: int = 50) -> list[Mail]:
        """Mail that has used its attempts, oldest first."""
        return unabridged(self._desk.call(status.stopped, "dead", after, limit))

    def release(self, id: str) -> Status:
        """Deliver a held message, and renew the budgets of its conversation."""
        return self._desk.call(control.release, id)

    def retry(self, id: str) -> Status:
        """Give a dead or expired message fresh attempts, and revive what was sent `after` it."""
        return self._desk.call(control.retry, id)

    def cancel(self, id: str) -> Cancellation:
        """Withdraw a message from all who have not finished it, with all that is open below it."""
        return self._desk.call(control.cancel, id)

    def cancel_chain(self, id: str) -> int:
        """Cancel all that is open or held in this message's chain. Returns how many messages."""
        return self._desk.call(control.cancel_chain, id).cancelled

    def pin(self, text: str, *, to: drafts.Recipients = ()) -> Pin:
        """Pin a standing rule for these agents and @groups, or for everyone. It wakes no one."""
        return self._desk.call(pins.pin, text, drafts.recipients(to))

    def pins(self) -> list[Pin]:
        """The standing rules, oldest first."""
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
        """Let go of the connections."""
        self._desk.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
