"""The OpenAPI description of the promised routes, made from the operations' signatures."""

from __future__ import annotations

import functools
import inspect
from typing import Any

import msgspec

from agentpost import __version__
from agentpost.office.engine.operation import OPERATIONS
from agentpost.office.values.model import Answers
from agentpost.remote import wire
from agentpost.server.api import catalogue, fields, stream

Json = dict[str, Any]

_TEXT: Json = {"type": "string"}
_ASK = (
    "Send a question, and wait up to `wait` seconds for the answers. If they are not `complete` "
    "by then, the question stands, and they will come to the inbox: do not send it again."
)
_ERROR: Json = {
    "type": "object",
    "required": ["error"],
    "properties": {
        "error": {
            "type": "object",
            "required": ["code", "message", "hint"],
            "properties": {"code": _TEXT, "message": _TEXT, "hint": _TEXT},
        }
    },
}
_SPEAKER: Json = {
    "name": wire.AGENT,
    "in": "header",
    "description": "With an operator's token, the agent that speaks.",
    "schema": _TEXT,
}


@functools.cache
def document() -> Json:
    """The whole description."""
    operations = catalogue.reachable()
    listed = [(n, tag) for tag, ns in catalogue.PROMISED.items() for n in ns]
    forms = [catalogue.promised_form(name).type for name, _ in listed]
    results = [Answers if n == "ask" else wire.signature(operations[n]).result for n, _ in listed]
    schemas, components = msgspec.json.schema_components(
        [*forms, *results], ref_template="#/components/schemas/{name}"
    )
    for name in (*(form.__name__ for form in forms), "Draft", "File"):
        _as_request(components[name])
    paths = {
        f"/v1/{name}": {"post": _operation(name, tag, request, result)}
        for (name, tag), request, result in zip(
            listed, schemas, schemas[len(forms) :], strict=False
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
            "schemas": components | {"Error": _ERROR},
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _as_request(schema: Json) -> None:
    """Add what `fields` does beyond the types."""
    schema["additionalProperties"] = False
    if schema["title"].endswith("Request"):
        schema.pop("description", None)
    for name, field in schema["properties"].items():
        usual = {"default": field.pop("default")} if "default" in field else {}
        if name in fields.DURATIONS:
            about = "Seconds, or the likes of 90s, 15m or 2h."
            field = {"anyOf": [*field.get("anyOf", [field]), _TEXT], "description": about}
        elif field.get("items") == _TEXT:
            field = {"anyOf": [_TEXT, field]}
        schema["properties"][name] = field | usual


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
