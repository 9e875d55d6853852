"""Reads A2A tasks out of the mail. No server holds a task's state, so any server can answer."""

from __future__ import annotations

import json
from datetime import datetime
from typing import Any, Literal, NamedTuple

from agentpost.errors import NotFound
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import MessageRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.mail.status import status_name
from agentpost.office.values import ids, validation
from agentpost.office.values.model import File, Message, Outcome, State, StatusName
from agentpost.office.values.units import moment
from agentpost.value import Value

Phase = Literal[
    "submitted",
    "working",
    "input-required",
    "auth-required",
    "completed",
    "failed",
    "rejected",
    "canceled",
]
OPEN = ("submitted", "working")
ENDED = ("completed", "failed", "rejected", "canceled")

KEY = "a2a"
"""The key in a message's data for what A2A says beyond body, data and attachments."""

# A held message waits for a person's permission, which is what A2A means by auth-required.
_BY_STATUS: dict[StatusName, Phase] = {
    "pending": "submitted",
    "delivered": "working",
    "replied": "completed",
    "done": "completed",
    "held": "auth-required",
    "failed": "failed",
    "expired": "failed",
    "cancelled": "canceled",
}


def extras(data: dict[str, Any]) -> dict[str, Any]:
    """Return what a message's data holds under `KEY`."""
    found = data.get(KEY)
    return found if isinstance(found, dict) else {}


class Step(NamedTuple):
    """One message of the client, and how it stands."""

    task: int
    message: int
    context: str
    purpose: str
    state: State
    claims: int
    code: str
    changed_at: int
    answer: int | None
    question: int | None
    """What the agent has asked the client, who has yet to answer."""
    answer_data: str | None
    answer_state: State | None
    noted_at: int | None
    notes: int

    @property
    def phase(self) -> Phase:
        """What the task's state would be if this were its only step."""
        if self.purpose == "silence":
            return "canceled"
        if self.question:
            return "input-required"
        status = status_name(self.state, self.code)
        if status == "pending" and self.claims:  # A task does not go back to being submitted.
            return "working"
        said = extras(json.loads(self.answer_data or "{}")).get("state")
        named: tuple[Phase, ...] = ("input-required", "auth-required", "rejected")
        return next((p for p in named if p == said), _BY_STATUS[status])


class TaskMessage(Value):
    """A message of a task. An answer has the `phase` that it led to, and its files."""

    message: Message
    role: Literal["request", "note", "answer"]
    phase: Phase | None = None
    files: tuple[File, ...] = ()


class TaskRecord(Value):
    """A task. `revision` changes whenever anything else does; `awaited` are its open requests."""

    id: str
    context: str
    phase: Phase
    reason: str
    changed_at: datetime
    started: bool
    revision: int
    awaited: tuple[str, ...]
    uncollected: bool
    messages: tuple[TaskMessage, ...]


class TaskChange(Outcome):
    """The task, if it has changed."""

    task: TaskRecord | None

    @property
    def ready(self) -> bool:
        """Whether the task has changed."""
        return self.task is not None


class TaskPage(Value):
    """Some of `total` tasks. If there are more, they follow `cursor`."""

    tasks: tuple[TaskRecord, ...]
    total: int
    cursor: tuple[int, int] | None


@operation("read", access="agent")
def a2a_agent(tx: Transaction, agent: str) -> tuple[str, str]:
    """Return an agent's name as it was registered, and its description."""
    found = tx.agent(agent)
    return found.name, found.about


@operation("read", access="agent")
def a2a_task(tx: Transaction, agent: str, id: str) -> TaskRecord:
    """Return one of the tasks that the caller gave this agent."""
    return record(tx, steps_of(tx, agent, id))


@operation("read", access="agent", waits="events")
def a2a_change(tx: Transaction, agent: str, id: str, revision: int) -> TaskChange:
    """Return the task once it differs from the record with this revision."""
    steps = steps_of(tx, agent, id)
    return TaskChange(task=None if _revision(steps) == revision else record(tx, steps))


@operation("read", access="agent", waits="news")
def a2a_result(tx: Transaction, agent: str, id: str) -> TaskChange:
    """Return the task once it has ended or needs the client. Only the client's bell wakes this."""
    steps = steps_of(tx, agent, id)
    return TaskChange(task=None if phase_of(steps) in OPEN else record(tx, steps))


@operation("read", access="agent")
def a2a_tasks(
    tx: Transaction,
    agent: str,
    context: str | None,
    phase: Phase | None,
    since: int,
    cursor: tuple[int, int] | None,
    limit: int,
    with_files: bool,
) -> TaskPage:
    """List the caller's tasks for this agent, the most recently changed first."""
    tasks: dict[int, list[Step]] = {}
    context = context and validation.text(context, "The contextId")
    for row in tx.rows("a2a.of_client", **pair(tx, agent), context=context):
        tasks.setdefault(row[0], []).append(Step._make(row))
    places = [
        (_changed_at(steps), task)
        for task, steps in tasks.items()
        if _changed_at(steps) >= since and (phase is None or phase == phase_of(steps))
    ]
    rest = sorted((place for place in places if cursor is None or place < cursor), reverse=True)
    return TaskPage(
        tasks=tuple(record(tx, tasks[task], with_files) for _, task in rest[:limit]),
        total=len(places),
        cursor=rest[limit - 1] if len(rest) > limit else None,
    )


def pair(tx: Transaction, agent: str) -> dict[str, str]:
    """Return the parameters that confine a query to the tasks that the caller gave this agent."""
    return {"client": tx.me.name, "agent": tx.agent(agent).name}


def steps_of(tx: Transaction, agent: str, id: str) -> list[Step]:
    """Return a task's steps, oldest first."""
    between = pair(tx, agent)
    if rows := tx.rows("a2a.of_task", **between, task=ids.parse(id)):
        return list(map(Step._make, rows))
    raise NotFound(f"You gave {between['agent']} no task {id[:40]}.", code="unknown_message")


def phase_of(steps: list[Step]) -> Phase:
    """Return a task's state: that of its last step, unless an earlier one is open or has asked."""
    if any(step.question for step in steps):
        return "input-required"
    last = steps[-1].phase
    return "working" if last in ENDED and any(step.phase in OPEN for step in steps) else last


def record(tx: Transaction, steps: list[Step], with_files: bool = True) -> TaskRecord:
    """Return a task with its messages, in the order in which they were sent."""
    last = steps[-1]
    messages = {
        row[0]: TaskMessage(message=MessageRow._make(row).message(), role="note")
        for row in tx.rows("a2a.notes", task=last.task)
    }
    for step in steps:
        if step.purpose != "silence":
            request = tx.message(step.message).message()
            messages[step.message] = TaskMessage(message=request, role="request")
        if step.answer and (answer := tx.find_message(step.answer, tx.me.name)):
            files = _files(tx, answer) if with_files else ()
            messages[answer.id] = TaskMessage(
                message=answer.message(), role="answer", phase=step.phase, files=files
            )
    return TaskRecord(
        id=ids.show(last.task),
        context=last.context,
        phase=phase_of(steps),
        reason=_reason(tx, steps),
        changed_at=moment(_changed_at(steps)),
        started=last.phase == "working" or last.claims > 0,
        revision=_revision(steps),
        awaited=tuple(ids.show(step.message) for step in steps if step.phase in OPEN),
        uncollected=any(step.answer_state == "unread" for step in steps),
        messages=tuple(messages[id] for id in sorted(messages)),
    )


def _files(tx: Transaction, message: MessageRow) -> tuple[File, ...]:
    return tuple(
        File(name=each.name, content=bytes(content), media_type=each.media_type)
        for each in message.message().attachments
        for (content,) in tx.rows("messages.attachment", message=message.id, name=each.name)
    )


def _reason(tx: Transaction, steps: list[Step]) -> str:
    """Return the agent's open question, or the reason why there is no answer."""
    for step in steps:
        if step.question:
            return tx.message(step.question).body
    last = steps[-1]
    if last.state == "held":
        release = f"agentpost release {ids.show(last.message)}"
        because = tx.copies(last.message)[0].reason
        return f"Held, because {because}. A person can let it go on: {release}"
    if last.state in ("dead", "expired") or last.code == "unconfirmed":
        return f"It was not finished: {tx.copies(last.message)[0].reason[-2000:] or last.state}"
    return ""


def _changed_at(steps: list[Step]) -> int:
    return max(max(step.changed_at, step.noted_at or 0) for step in steps)


def _revision(steps: list[Step]) -> int:
    return hash(tuple(step._replace(answer_state=None) for step in steps))
