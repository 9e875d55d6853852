"""The reference of the HTTP API, from the OpenAPI description that the server offers."""

from collections.abc import Iterator

from agentpost.error_codes import MEANINGS
from agentpost.office.values.model import Draft
from agentpost.server import responses
from agentpost.server.api import openapi
from tools.reference.markdown import line, prose, table
from tools.reference.schemas import Schema, fields, name_of, split, type_of


def page() -> Iterator[str]:
    """Yield the blocks of the page."""
    document = openapi.document()
    yield "# HTTP API"
    yield "A running server describes these routes at `/openapi.json`."
    yield "[The guide](../http.md) has examples."
    for path, methods in document["paths"].items():
        for method, route in methods.items():
            yield f"## {method.upper()} {path}"
            yield from _route(route, document["components"]["schemas"])
    yield "## Status of an error"
    yield _statuses()


def _route(route: Schema, components: Schema) -> Iterator[str]:
    yield prose(route["description"])
    if body := route.get("requestBody"):
        request = components[name_of(body["content"]["application/json"]["schema"])]
        is_draft = request.get("properties", {}).keys() >= Draft._names
        yield fields(request, split(Draft.__doc__ or "")[1] if is_draft else {}, defaults=True)
        result = route["responses"]["200"]["content"]["application/json"]["schema"]
        yield f"Result: {type_of(result)}."
    in_query = [each for each in route.get("parameters", ()) if each["in"] == "query"]
    yield table(
        ("parameter", "meaning"), ((f"`{p['name']}`", line(p["description"])) for p in in_query)
    )


def _statuses() -> str:
    """List each class of error under its usual status, and the codes that have another."""
    found: dict[int, list[str]] = {}
    for kind, codes in MEANINGS.items():
        usual = responses.status_of(kind(""))
        if usual != 500:
            found.setdefault(usual, []).append(
                f"[{kind.__name__}](errors.md#{kind.__name__.lower()})"
            )
        for code in codes:
            if (status := responses.status_of(kind("", code=code))) != usual:
                found.setdefault(status, []).append(f"`{code}`")
    return table(("status", "errors"), ((str(s), ", ".join(found[s])) for s in sorted(found)))
