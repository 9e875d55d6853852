"""The routes under /a2a/NAME: the card, and JSON-RPC. The token was checked before them."""

from __future__ import annotations

import contextlib
import logging
from collections.abc import AsyncIterator
from urllib.parse import quote

from a2a.server.context import ServerCallContext
from a2a.server.request_handlers.response_helpers import build_error_response
from a2a.server.routes import create_agent_card_routes
from a2a.server.routes.common import ServerCallContextBuilder
from a2a.server.routes.jsonrpc_dispatcher import JsonRpcDispatcher
from a2a.utils.constants import AGENT_CARD_WELL_KNOWN_PATH, VERSION_HEADER
from a2a.utils.errors import A2AError, ContentTypeNotSupportedError, InvalidRequestError
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route, Router
from starlette.types import ASGIApp

from agentpost.extensions.a2a.tasks import a2a_agent
from agentpost.server import public_url
from agentpost.server.a2a.card import card
from agentpost.server.a2a.following import AgentTasks
from agentpost.server.a2a.handler import Handler
from agentpost.server.middleware.auth import Auth

_VERSION = VERSION_HEADER.lower()

# The SDK logs a client's mistakes with their text and a traceback. Only our faults belong there.
for _module in (JsonRpcDispatcher.__module__, "a2a.utils.version_validator"):
    logging.getLogger(_module).addFilter(lambda record: str(record.msg).startswith("Unhandled"))


@contextlib.asynccontextmanager
async def create_app(auth: Auth) -> AsyncIterator[ASGIApp]:
    """Serve /a2a."""
    dispatcher = JsonRpcDispatcher(Handler(), _Contexts())

    async def call(request: Request) -> Response:
        await _agent_tasks(request).call(a2a_agent)
        if refusal := await _refusal(request):
            return JSONResponse(build_error_response(None, refusal))
        return await dispatcher.handle_requests(request)

    async def show_card(request: Request) -> Response:
        return await _card(request, auth.public_url or public_url.as_asked_for(request))

    yield Router(
        [
            Route("/{agent}" + AGENT_CARD_WELL_KNOWN_PATH, show_card),
            Route("/{agent}", call, methods=["POST"]),
            Route("/{agent}/", call, methods=["POST"]),
        ],
        redirect_slashes=False,
    )


async def _refusal(request: Request) -> A2AError | None:
    """Return the error for a mistake in the request that the SDK would let through."""
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if media_type not in ("application/json", "application/a2a+json"):
        return ContentTypeNotSupportedError("Send it as application/json.")
    try:
        (await request.json())["id"].encode()
    except UnicodeEncodeError:  # The SDK would do what was asked, and then fail to answer.
        return InvalidRequestError("The id is not valid Unicode.")
    except (ValueError, RecursionError, LookupError, TypeError, AttributeError):
        pass  # The id is not a string, or the SDK has an error of its own for this.
    if request.state.desk.caller.agent is None:
        return InvalidRequestError("Only an agent can give a task. Use an agent's token.")
    return None


async def _card(request: Request, base: str) -> Response:
    name, about = await _agent_tasks(request).call(a2a_agent)
    described = card(name, about, f"{base}/a2a/{quote(name)}")
    (route,) = create_agent_card_routes(described, cache_control="private, max-age=300")
    response: Response = await route.endpoint(request)
    return response


def _agent_tasks(request: Request) -> AgentTasks:
    return AgentTasks(request.state.desk, request.path_params["agent"])


class _Contexts(ServerCallContextBuilder):
    def build(self, request: Request) -> ServerCallContext:
        headers = {name: text for name, text in request.headers.items() if name != "authorization"}
        # A client that cannot set headers may name its version in the query.
        for name, text in request.query_params.items():
            if name.lower() == _VERSION:
                headers.setdefault(_VERSION, text)
        return ServerCallContext(state={"headers": headers, "agent_tasks": _agent_tasks(request)})
