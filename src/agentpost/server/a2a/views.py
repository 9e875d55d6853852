"""Shows a task's record in A2A's terms: whole, or as the events from one record to the next."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from a2a import types

from agentpost.extensions.a2a.tasks import OPEN, Phase, TaskMessage, TaskRecord, extras
from agentpost.server.a2a.parts import to_parts

STATES: dict[Phase, types.TaskState] = {
    "submitted": types.TaskState.TASK_STATE_SUBMITTED,
    "working": types.TaskState.TASK_STATE_WORKING,
    "input-required": types.TaskState.TASK_STATE_INPUT_REQUIRED,
    "auth-required": types.TaskState.TASK_STATE_AUTH_REQUIRED,
    "completed": types.TaskState.TASK_STATE_COMPLETED,
    "failed": types.TaskState.TASK_STATE_FAILED,
    "rejected": types.TaskState.TASK_STATE_REJECTED,
    "canceled": types.TaskState.TASK_STATE_CANCELED,
}
Update = types.TaskStatusUpdateEvent | types.TaskArtifactUpdateEvent


def task(record: TaskRecord) -> types.Task:
    """Return the task. Its results are its artifacts, and all other messages are its history."""
    return types.Task(
        id=record.id,
        context_id=record.context,
        status=_status(record),
        artifacts=[_artifact(each) for each in record.messages if _is_result(each)],
        history=[_message(record, each) for each in record.messages if not _is_result(each)],
    )


def direct_message(record: TaskRecord) -> types.Message | None:
    """Return the answer, if the agent wants it given as a message and not as a task."""
    last = record.messages[-1]
    if _is_result(last) and extras(last.message.data).get("as") == "message":
        return _message(record, last)
    return None


def updates(old: TaskRecord, new: TaskRecord) -> Iterator[Update]:
    """Yield the events between two records, with every note and result in order."""
    where: dict[str, Any] = {"task_id": new.id, "context_id": new.context}
    known = {each.message.id for each in old.messages}
    fresh = [each for each in new.messages if each.message.id not in known]
    shown = _status(old)

    def change(status: types.TaskStatus) -> Iterator[Update]:
        nonlocal shown
        if (status.state, status.message) != (shown.state, shown.message):
            shown = status
            yield types.TaskStatusUpdateEvent(status=status, **where)

    if old.phase == "submitted" and new.started:
        yield from change(_state("working", new.changed_at))
    for each in fresh:
        at = each.message.sent_at
        if _is_result(each):
            yield types.TaskArtifactUpdateEvent(artifact=_artifact(each), last_chunk=True, **where)
        elif each.role == "note":
            yield from change(_state("working", at, _message(new, each)))
        elif each.phase in ("input-required", "auth-required") and each is not fresh[-1]:
            yield from change(_state(each.phase, at, _message(new, each)))
    yield from change(_status(new))


def _status(record: TaskRecord) -> types.TaskStatus:
    if not record.messages:  # All but its cancellation has been pruned.
        return _state(record.phase, record.changed_at)
    last, said = record.messages[-1], None
    if record.reason:
        said = types.Message(
            message_id=f"{last.message.id}-{record.phase}",
            task_id=record.id,
            context_id=record.context,
            role=types.Role.ROLE_AGENT,
            parts=[types.Part(text=record.reason)],
        )
    elif not _is_result(last) and (
        last.phase == record.phase or (last.role == "note" and record.phase in OPEN)
    ):
        said = _message(record, last)
    return _state(record.phase, record.changed_at, said)


def _state(phase: Phase, at: datetime, said: types.Message | None = None) -> types.TaskStatus:
    return types.TaskStatus(state=STATES[phase], message=said, timestamp=at)


def _is_result(each: TaskMessage) -> bool:
    return each.phase == "completed"


def _artifact(each: TaskMessage) -> types.Artifact:
    return types.Artifact(artifact_id=each.message.id, parts=to_parts(each.message, each.files))


def _message(record: TaskRecord, each: TaskMessage) -> types.Message:
    mail, asks = each.message, each.role == "request"
    return types.Message(
        message_id=extras(mail.data)["messageId"] if asks else mail.id,
        task_id=record.id,
        context_id=record.context,
        role=types.Role.ROLE_USER if asks else types.Role.ROLE_AGENT,
        parts=to_parts(mail, each.files),
    )
