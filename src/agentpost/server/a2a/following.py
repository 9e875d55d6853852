"""Gives a task to its client: at once, when it needs the client, or at each change."""

from __future__ import annotations

import contextlib
import functools
import time
from collections.abc import AsyncGenerator, Callable
from typing import Concatenate

import anyio

from agentpost.client import asking
from agentpost.extensions.a2a import requests, tasks
from agentpost.extensions.a2a.tasks import TaskRecord
from agentpost.office.agents import presence
from agentpost.office.desk.protocol import Desk, P, R
from agentpost.office.desk.threads import to_the_end
from agentpost.office.engine.operation import OPERATIONS
from agentpost.office.engine.transaction import Transaction

_RENEWAL = presence.LIFETIME / 3


class AgentTasks:
    """One client's tasks for one agent."""

    def __init__(self, desk: Desk, agent: str) -> None:
        self._desk, self._agent = desk, agent

    async def call(
        self,
        operation: Callable[Concatenate[Transaction, str, P], R],
        /,
        *a: P.args,
        **k: P.kwargs,
    ) -> R:
        """Run an operation for this agent."""
        mode = OPERATIONS[operation].mode
        return await to_the_end(lambda: self._desk.call(operation, self._agent, *a, **k), mode)

    async def hand_over(self, task: TaskRecord, *, waiting: bool = False) -> TaskRecord:
        """Finish the answers in it, as `ask` does, so that they do not also come as mail."""
        if task.uncollected or waiting:
            asked = (each.message.id for each in task.messages if each.role == "request")
            over = tuple(id for id in asked if id not in task.awaited)
            awaited = task.awaited if waiting else ()
            await to_the_end(lambda: self._desk.call(requests.a2a_collect, over, awaited), "write")
        return task

    async def result(self, task: TaskRecord) -> TaskRecord:
        """Wait until the task has ended or needs the client, and return it."""
        async with contextlib.aclosing(self.changes(task, every=False)) as changes:
            async for task in changes:
                if task.phase not in tasks.OPEN:
                    break
        return task

    async def changes(self, task: TaskRecord, *, every: bool = True) -> AsyncGenerator[TaskRecord]:
        """Yield the task, and then each later record of it. The caller must close the generator."""
        renew_at, change = 0.0, tasks.TaskChange(task=task)
        try:
            while True:
                task = change.task or task
                if time.monotonic() >= renew_at or change.task:
                    renew_at = time.monotonic() + _RENEWAL
                    await self.hand_over(task, waiting=True)
                if change.task:
                    yield task
                if every:
                    change = await self._desk.wait_async(
                        tasks.a2a_change, _RENEWAL, self._agent, task.id, task.revision
                    )
                else:
                    change = await self._desk.wait_async(
                        tasks.a2a_result, _RENEWAL, self._agent, task.id
                    )
        finally:
            with anyio.CancelScope(shield=True):
                for id in task.awaited:
                    await to_the_end(functools.partial(asking.abandon, self._desk, id), "write")
