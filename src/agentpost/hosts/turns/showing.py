"""Turns a host's events into those that `watch` shows. What a tool returns is never kept."""

from __future__ import annotations

import dataclasses
import json

from agentpost.hosts import events
from agentpost.hosts.host import Host
from agentpost.worker.job import Job


def show(event: events.Event, job: Job, host: Host, secret: str) -> None:
    """Adds the event to the turn's tail, if people would care. `secret` is the session's."""

    def cleaned(text: str) -> str:
        return host.without_secrets(text).replace(secret, "…")

    match event:
        case events.Text():
            job.record("text", cleaned(event.text))
        case events.ToolCall(is_draft=False):
            job.record("tool", cleaned(_in_words(event.action)), event.tool)
        case events.Denied():
            job.record("denied", cleaned(_in_words(event.action)), event.tool)


def with_denial_shown(request: events.PermissionRequest, job: Job) -> events.PermissionRequest:
    """The same request, whose answer also goes into the tail if it is no."""

    def answer(decision: events.Decision) -> None:
        if not decision.allowed:  # The call itself has been shown.
            job.record("denied", decision.reason.partition(". ")[0], request.tool)
        request.answer(decision)

    return dataclasses.replace(request, answer=answer)


def _in_words(action: events.Action) -> str:
    if isinstance(action, str):
        return action
    if isinstance(command := action.get("command"), str):
        return command
    return json.dumps(action, ensure_ascii=False, default=str)
