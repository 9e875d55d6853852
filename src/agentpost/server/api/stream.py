"""The history as server-sent events. An event's id is a cursor, so a client resumes from it."""

from __future__ import annotations

from collections.abc import AsyncIterator
from typing import Any

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from agentpost.errors import Error, Invalid
from agentpost.office.mail.events import log
from agentpost.office.values.model import Events
from agentpost.remote import wire
from agentpost.server import responses
from agentpost.server.middleware.auth import TokenDesk

PARAMETERS = {
    "after": "An event's id, or the `cursor` from /v1/log. Without it, the stream starts now.",
    "agent": "Only what concerns this agent.",
    "thread": "Only this thread, named by any message in it.",
    "type": "Only events of this type, such as `sent`.",
}
_HEARTBEAT = 20.0
_PAGE = 200


async def events(request: Request) -> Response:
    """Follow the events that the caller may see."""
    desk: TokenDesk = request.state.desk
    filters: dict[str, Any] = {name: value or None for name, value in request.query_params.items()}
    if unknown := filters.keys() - PARAMETERS.keys():
        hint = f"The parameters are: {', '.join(PARAMETERS)}."
        raise Invalid(f"There is no parameter {min(unknown)[:40]!r}.", hint, code="unknown_field")
    after = filters.pop("after", None)
    after = request.headers.get("last-event-id") or after
    # The first read comes before the headers, so that a bad request gets its status.
    first = await desk.wait_async(log, 0, after, limit=_PAGE if after else 1, **filters)
    if not after:
        first = Events(events=(), cursor=first.cursor)
    headers = responses.PRIVATE | {"X-Accel-Buffering": "no"}
    return StreamingResponse(_follow(desk, first, filters), 200, headers, "text/event-stream")


async def _follow(desk: TokenDesk, page: Events, filters: dict[str, Any]) -> AsyncIterator[bytes]:
    try:
        while True:
            lines = (b"id: %s\ndata: %s\n\n" % (e.id.encode(), wire.encode(e)) for e in page.events)
            # An id with no data is not an event. It keeps the connection alive, and says where to
            # resume.
            yield b"".join(lines) or f"id: {page.cursor}\n\n".encode()
            page = await desk.wait_async(log, _HEARTBEAT, page.cursor, limit=_PAGE, **filters)
    except Error as error:
        yield b"event: error\ndata: %s\n\n" % wire.encode({"error": error.to_json()})
