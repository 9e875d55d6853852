"""The OpenAPI description of the routes under /v1, made from the operations' signatures."""

from __future__ import annotations

import functools
import inspect
from typing import Any

import msgspec

from agentpost import __version__
from agentpost.office.engine.operation import OPERATIONS
from agentpost.office.values.model import Answers
from agentpost.remote import wire
from agentpost.server.api import catalogue, stream

Json = dict[str, Any]

_TEXT: Json = {"type": "string"}
_ASK = (
    "Send a question, and wait up to `wait` seconds for the answers. If they are not `complete` "
    "by then, the question stands, and they will come to the inbox: do not send it again."
)
_SPEAKER: Json = {
    "name": wire.AGENT,
    "in": "header",
    "description": "With an operator's token, the agent that speaks.",
    "schema": _TEXT,
}


class ErrorDetails(msgspec.Struct):
    """A stable `code`, what happened, a `hint` at the way out, and the `values` that they name."""

    code: str
    message: str
    hint: str
    values: dict[str, str | int] = {}


class Error(msgspec.Struct):
    """The body of every response whose status is not 200."""

    error: ErrorDetails


@functools.cache
def document() -> Json:
    """Return the OpenAPI document."""
    operations = catalogue.reachable()
    listed = [(n, tag) for tag, ns in catalogue.PROMISED.items() for n in ns]
    requests = [catalogue.promised_schema(name).type for name, _ in listed]
    results = [Answers if n == "ask" else wire.signature(operations[n]).result for n, _ in listed]
    schemas, components = msgspec.json.schema_components(
        [*requests, *results, Error], ref_template="#/components/schemas/{name}"
    )
    paths = {
        f"/v1/{name}": {"post": _operation(name, tag, request, result)}
        for (name, tag), request, result in zip(
            listed, schemas, schemas[len(requests) :], strict=False
        )
    }
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "agentpost",
            "version": __version__,
            "description": "The post office for AI agents. The token decides who speaks.",
        },
        "security": [{"token": []}],
        "paths": paths | _other_paths(),
        "components": {
            "schemas": components,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operation(name: str, tag: str, request: Json, result: Json) -> Json:
    function = catalogue.reachable()[name]
    about = _ASK if name == "ask" else inspect.getdoc(function) or ""
    if OPERATIONS[function].access == "operator":
        about += " For operators only."
    return {
        "operationId": name,
        "tags": [tag],
        "description": about,
        "parameters": [_SPEAKER],
        "requestBody": {"content": {"application/json": {"schema": request}}},
        "responses": _responses("application/json", result),
    }


def _responses(media_type: str, schema: Json) -> Json:
    error = {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
    return {
        "200": {"description": "Done.", "content": {media_type: {"schema": schema}}},
        "4XX": {"description": "Refused. Nothing was changed.", "content": error},
        "503": {"description": "The store is unusable, or the server stopping.", "content": error},
    }


def _other_paths() -> Json:
    in_path = [{"name": n, "in": "path", "required": True, "schema": _TEXT} for n in ("id", "name")]
    in_query = [
        {"name": name, "in": "query", "description": about, "schema": _TEXT}
        for name, about in stream.PARAMETERS.items()
    ]
    resume = {"name": "Last-Event-ID", "in": "header", "schema": _TEXT}
    attachment = {
        "operationId": "attachment",
        "tags": ["Look"],
        "description": "The content of one of a message's attachments.",
        "parameters": [*in_path, _SPEAKER],
        "responses": _responses("*/*", {}),
    }
    events = {
        "operationId": "events",
        "tags": ["Look"],
        "description": "Server-sent events, each an Event. Last-Event-ID resumes without a gap.",
        "parameters": [*in_query, resume, _SPEAKER],
        "responses": _responses("text/event-stream", _TEXT),
    }
    health = {
        "operationId": "health",
        "description": "Whether the server can use its store.",
        "security": [],
        "responses": _responses(
            "application/json", {"type": "object", "properties": {"status": {"const": "ok"}}}
        ),
    }
    return {
        "/v1/attachments/{id}/{name}": {"get": attachment},
        "/v1/events": {"get": events},
        "/health": {"get": health},
    }
