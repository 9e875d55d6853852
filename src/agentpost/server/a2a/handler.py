"""Translates A2A's methods into operations, and the post office's errors into A2A's."""

from __future__ import annotations

import contextlib
from collections.abc import AsyncGenerator, Iterator
from typing import Any, NoReturn

from a2a import types
from a2a.server.context import ServerCallContext
from a2a.server.events import Event
from a2a.server.request_handlers.request_handler import RequestHandler
from a2a.utils import errors, proto_utils
from a2a.utils import task as paging

from agentpost.client.failures import after_sending
from agentpost.errors import Error, Invalid, NotFound, Unavailable
from agentpost.extensions.a2a import requests, tasks
from agentpost.extensions.a2a.tasks import TaskRecord
from agentpost.server.a2a import parts, views
from agentpost.server.a2a.following import AgentTasks

_PHASES = {state: phase for phase, state in views.STATES.items()}


class Handler(RequestHandler):
    """The handler of A2A's methods. It has no state: each call's context has the caller's tasks."""

    async def on_message_send(
        self, params: types.SendMessageRequest, context: ServerCallContext
    ) -> types.Task | types.Message:
        """Post the message; unless told otherwise, wait until the task ends or needs the client."""
        waits = not params.configuration.return_immediately
        with _serving(params, context) as agent_tasks:
            task = await _send(agent_tasks, params, context, waits)
            with after_sending(task.id):
                task = await (agent_tasks.result(task) if waits else agent_tasks.hand_over(task))
        if (message := views.direct_message(task)) is not None:
            return message
        return paging.apply_history_length(views.task(task), params.configuration)

    async def on_message_send_stream(
        self, params: types.SendMessageRequest, context: ServerCallContext
    ) -> AsyncGenerator[Event]:
        """Post the message, and yield each change of its task as it happens."""
        with _serving(params, context) as agent_tasks:
            task = await _send(agent_tasks, params, context, waits=True)
            async with contextlib.aclosing(agent_tasks.changes(task)) as changes:
                first = views.task(await anext(changes))
                yield paging.apply_history_length(first, params.configuration)
                while task.phase in tasks.OPEN:
                    known, task = task, await anext(changes)
                    for update in views.updates(known, task):
                        yield update

    async def on_subscribe_to_task(
        self, params: types.SubscribeToTaskRequest, context: ServerCallContext
    ) -> AsyncGenerator[Event]:
        """Yield the task, and each change until it ends."""
        with _serving(params, context) as agent_tasks:
            task = await agent_tasks.call(tasks.a2a_task, params.id)
            if task.phase in tasks.ENDED:
                raise errors.UnsupportedOperationError("The task has ended. GetTask shows it.")
            async with contextlib.aclosing(agent_tasks.changes(task)) as changes:
                yield views.task(await anext(changes))
                while task.phase not in tasks.ENDED:
                    known, task = task, await anext(changes)
                    for update in views.updates(known, task):
                        yield update

    async def on_get_task(
        self, params: types.GetTaskRequest, context: ServerCallContext
    ) -> types.Task:
        """Return the task as it is now."""
        paging.validate_history_length(params)
        with _serving(params, context) as agent_tasks:
            task = await agent_tasks.hand_over(await agent_tasks.call(tasks.a2a_task, params.id))
        return paging.apply_history_length(views.task(task), params)

    async def on_list_tasks(
        self, params: types.ListTasksRequest, context: ServerCallContext
    ) -> types.ListTasksResponse:
        """List the tasks that the caller gave this agent."""
        size = params.page_size if params.HasField("page_size") else 50
        paging.validate_page_size(size)
        paging.validate_history_length(params)
        with _serving(params, context) as agent_tasks:
            page = await agent_tasks.call(
                tasks.a2a_tasks,
                context=params.context_id or None,
                phase=_PHASES.get(params.status),
                since=params.status_timestamp_after.ToMilliseconds(),
                cursor=_cursor(params.page_token),
                limit=size,
                with_files=params.include_artifacts,
            )
        return types.ListTasksResponse(
            tasks=[paging.apply_history_length(views.task(each), params) for each in page.tasks],
            next_page_token="-".join(map(str, page.cursor or ())),
            page_size=size,
            total_size=page.total,
        )

    async def on_cancel_task(
        self, params: types.CancelTaskRequest, context: ServerCallContext
    ) -> types.Task:
        """Withdraw the task."""
        with _serving(params, context, ended=errors.TaskNotCancelableError) as agent_tasks:
            task = await agent_tasks.hand_over(
                await agent_tasks.call(requests.a2a_cancel, params.id)
            )
        return views.task(task)

    async def on_get_extended_agent_card(self, params: Any, context: ServerCallContext) -> NoReturn:
        """Refuse. There is no extended card, since the ordinary one already needs a token."""
        raise errors.UnsupportedOperationError("There is no extended card.")

    async def _no_push(self, params: Any, context: ServerCallContext) -> NoReturn:
        raise _push_refused()

    on_create_task_push_notification_config = _no_push
    on_get_task_push_notification_config = _no_push
    on_list_task_push_notification_configs = _no_push
    on_delete_task_push_notification_config = _no_push


async def _send(
    agent_tasks: AgentTasks,
    params: types.SendMessageRequest,
    context: ServerCallContext,
    waits: bool,
) -> TaskRecord:
    paging.validate_history_length(params.configuration)
    if params.configuration.HasField("task_push_notification_config"):
        raise _push_refused()
    draft = parts.to_draft(params, context.state["headers"].get("idempotency-key"))
    message = params.message
    return await agent_tasks.call(
        requests.a2a_send, draft, message.task_id, message.context_id, waits
    )


def _push_refused() -> errors.A2AError:
    return errors.PushNotificationNotSupportedError(
        "This server calls no URL that it is given. Stream the task, or poll it."
    )


def _cursor(token: str) -> tuple[int, int] | None:
    at, _, task = token.partition("-")
    try:
        return (int(at), int(task)) if token else None
    except ValueError:
        raise Invalid("That is not a page token.", "Pass the last nextPageToken.") from None


@contextlib.contextmanager
def _serving(
    params: Any,
    context: ServerCallContext,
    ended: type[errors.A2AError] = errors.UnsupportedOperationError,
) -> Iterator[AgentTasks]:
    """Check the request, yield the caller's tasks, and translate errors, keeping their `code`."""
    proto_utils.validate_proto_required_fields(params)
    try:
        yield context.state["agent_tasks"]
    except Error as error:
        data = {"code": error.code} | ({"id": error.id} if error.id else {})
        if isinstance(error, NotFound):
            raise errors.TaskNotFoundError("You gave this agent no such task.", data) from None
        if error.code == "task_ended":
            raise ended(str(error), data) from None
        if isinstance(error, Unavailable):
            raise errors.InternalError(str(error), data) from None
        kind = (
            errors.InvalidParamsError if isinstance(error, Invalid) else errors.InvalidRequestError
        )
        raise kind(str(error), data) from None
