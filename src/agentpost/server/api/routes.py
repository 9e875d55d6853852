"""The JSON API: a route for each operation, attachments, and the event stream."""

from __future__ import annotations

import asyncio
import contextlib
import functools
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from agentpost.client import asking, search
from agentpost.errors import Error, Invalid, NotFound
from agentpost.office.desk.threads import to_the_end
from agentpost.office.engine.operation import OPERATIONS
from agentpost.office.mail import claims
from agentpost.office.search.search import index_mail
from agentpost.office.values import names
from agentpost.office.values.model import Outcome
from agentpost.remote import wire
from agentpost.server import responses
from agentpost.server.api import catalogue, fields, stream
from agentpost.server.api.replays import Replays, Served
from agentpost.server.middleware.auth import Auth, TokenDesk
from agentpost.store import lock_wait

_THREADS_OF_A_TOKEN = 4
"""How many writes of one token run at once, so that a flood from it delays no one else.

It may run as many reads besides, since those do not wait for its writes.
"""
_LARGE = 100_000


@contextlib.asynccontextmanager
async def create_app(auth: Auth) -> AsyncIterator[Starlette]:
    """Serve /v1 and /internal. The middleware has already checked each request's token."""
    api = _Api()
    await asyncio.to_thread(catalogue.reachable)
    promised = [n for section in catalogue.PROMISED.values() for n in section]
    yield application(
        *(
            Route(f"/v1/{name}", functools.partial(api.promised, name), methods=["POST"])
            for name in promised
        ),
        Route("/v1/attachments/{id}/{name:path}", api.attachment),
        Route("/v1/events", stream.events),
        Route(f"{wire.ROOT}/requests/{{name}}", api.withdraw, methods=["DELETE"]),
        Route(f"{wire.ROOT}/{{operation}}", api.internal, methods=["POST"]),
        Route("/internal/{operation}", _refuse_older_client, methods=["POST"]),
    )


def application(*routes: Route) -> Starlette:
    """Return an application with these routes, whose errors are all JSON."""

    async def refuse(request: Request, error: Any) -> Response:
        if isinstance(error, Error):
            return responses.failure(error)
        path = request.scope["path"][:80]
        if error.status_code == 405:
            hint = f"Use {error.headers['Allow']}."
            wrong = Invalid(f"{path} takes no {request.method}.", hint, code="wrong_method")
            return responses.failure(wrong, error.headers)
        near = names.suggest(path, (route.path for route in routes if route.path[:3] == path[:3]))
        hint = f"{near}/openapi.json lists them."
        return responses.failure(NotFound(f"There is no {path}.", hint, code="unknown_route"))

    async def pass_on(request: Request, error: Exception) -> Response:
        raise error

    handlers = {Error: refuse, HTTPException: refuse, Exception: pass_on}
    app = Starlette(routes=routes, exception_handlers=handlers)
    app.router.redirect_slashes = False
    return app


class _Api:
    def __init__(self) -> None:
        self._replays = Replays()
        self._slots: dict[tuple[str | None, bool], asyncio.Semaphore] = defaultdict(
            lambda: asyncio.Semaphore(_THREADS_OF_A_TOKEN)
        )

    async def promised(self, name: str, request: Request) -> Response:
        if request.query_params:
            hint = "Put the fields into the body, as JSON."
            raise Invalid("This route takes no query string.", hint, code="unknown_field")
        arguments, wait = await self._read(request, catalogue.promised_schema(name))
        desk: TokenDesk = request.state.desk
        if name == "ask":
            return responses.result(await asking.ask_async(desk, arguments["draft"], wait))
        if name == "search" and arguments["text"]:
            async with self._slots[desk.digest, True]:
                await to_the_end(lambda: search.catch_up(desk), "read")
        return responses.result(await self._run(desk, name, arguments, wait))

    async def internal(self, request: Request) -> Response:
        name, desk = request.path_params["operation"], request.state.desk
        if name not in catalogue.reachable():
            raise NotFound(f"This server has no operation {name[:80]!r}.", code="unknown_route")
        arguments, wait = await self._read(request, catalogue.schema(name))
        request_id = request.headers.get(wire.REQUEST, "")[:64]

        async def serve() -> Served:
            value = await self._run(desk, name, arguments, wait)
            taken = value.claims_taken() if isinstance(value, Outcome) else ()
            return Served(responses.result(value), taken)

        if request_id and OPERATIONS[catalogue.reachable()[name]].mode != "read":
            served = await self._replays.once((desk.digest, request_id), serve, waits=wait > 0)
        else:
            served = await serve()
        assert served.response is not None
        return served.response

    async def withdraw(self, request: Request) -> Response:
        desk: TokenDesk = request.state.desk
        if taken := await self._replays.withdraw((desk.digest, request.path_params["name"][:64])):
            await to_the_end(lambda: desk.call(claims.give_back, taken), "write")
        return responses.result(None)

    async def _read(
        self, request: Request, schema: fields.RequestSchema
    ) -> tuple[dict[str, Any], float]:
        body = await request.body()

        def read() -> tuple[dict[str, Any], float]:
            return schema.read(fields.parse(body))

        return await asyncio.to_thread(read) if len(body) > _LARGE else read()

    async def _run(self, desk: TokenDesk, name: str, arguments: dict[str, Any], wait: float) -> Any:
        operation: Callable[..., Any] = catalogue.reachable()[name]
        desk.sends_lists = True
        if wait:
            return await desk.wait_async(operation, wait, **arguments)
        mode = OPERATIONS[operation].mode
        if name == "index_mail":
            async with self._slots[desk.digest, True]:
                return await to_the_end(lambda: _index_briefly(desk), "read")
        async with self._slots[desk.digest, mode == "read"]:
            if OPERATIONS[operation].waits:  # A wait of no length gives back if it is cancelled.
                return await desk.wait_async(operation, 0, **arguments)
            return await to_the_end(lambda: desk.call(operation, **arguments), mode)

    async def attachment(self, request: Request) -> Response:
        desk: TokenDesk = request.state.desk
        id, name = request.path_params["id"], request.path_params["name"]
        message = await self._run(desk, "message", {"id": id}, 0)
        content = await self._run(desk, "attachment", {"id": id, "name": name}, 0)
        media_type = next(each.media_type for each in message.attachments if each.name == name)
        return responses.download(name, media_type, content)


async def _refuse_older_client(request: Request) -> Response:
    """Clients before protocol 3 call this path, and show whatever error they are given."""
    raise wire.other_release(2, wire.PROTOCOL)


def _index_briefly(desk: TokenDesk) -> int:
    """Index new mail before a search. If the store is busy, the search goes on without that."""
    with lock_wait.briefly():
        return desk.call(index_mail)
    return 0
