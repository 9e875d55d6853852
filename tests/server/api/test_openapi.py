"""The OpenAPI description is true, and no request made from it breaks the server."""

import pytest
import schemathesis
from hypothesis import given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from agentpost.server.api import catalogue, openapi
from agentpost.server.middleware.rate_limit import RequestLimits
from tests.server.clients import serving


def test_it_describes_the_promised_routes_and_no_other(api):
    paths = api.client(None).get("/openapi.json").json()["paths"]
    assert {path.removeprefix("/v1/") for path in paths} == {
        *("approvals", "approval", "approve", "refuse"),
        *("send", "send_many", "ask", "reply", "progress", "receive", "peek", "done", "fail"),
        *("extend", "accept", "give_back", "whoami", "agents", "message", "status", "thread"),
        *("trace", "tasks", "log", "search", "join", "stopped", "cancel", "retry", "release"),
        *("close_thread", "events", "attachments/{id}/{name}", "/health"),
        *("defer", "task_tree", "retire", "report_usage", "cost", "request_cost", "confirm"),
        *("cancel_chain", "pin", "pins", "unpin"),
        *("watch", "tail", "pause", "resume", "results"),
    }


@pytest.mark.slow
@pytest.mark.timeout(900)
@pytest.mark.parametrize("routes", ["promised", "internal"])
@pytest.mark.stores("sqlite", "postgres")
def test_schemathesis_finds_no_server_error(routes, url, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "*")
    with serving(url, limits=RequestLimits(rate=10**6)) as api:
        description = openapi.document()
        if routes == "internal":
            description = _of_the_internal_routes(monkeypatch)
        schema = schemathesis.openapi.from_dict(description)
        schema.validate()
        for operation in schema.get_all_operations():
            if operation.ok().path != "/v1/events":  # A stream has no end to wait for.
                _try(api, operation.ok())


def _of_the_internal_routes(monkeypatch):
    promised = {name for names in catalogue.PROMISED.values() for name in names}
    with monkeypatch.context() as patch:
        patch.setattr(catalogue, "PROMISED", {"Internal": catalogue.reachable().keys() - promised})
        description = openapi.document.__wrapped__()
    posted = {path: item for path, item in sorted(description["paths"].items()) if "post" in item}
    return description | {"paths": {p.replace("v1", "internal"): i for p, i in posted.items()}}


def _try(api, operation):
    """Some cases are given a real name, id or claim, so that they get past the first check."""
    name = operation.path.replace("/", "_").replace("{", "").replace("}", "")
    agent = api.agent(name)
    agent("send", to=name, body="A task.", kind="delegate")
    (mail,) = agent("receive")["mail"]
    real = dict.fromkeys(("id", "thread", "question"), mail["id"]) | {"claim": mail["claim"]}
    real |= dict.fromkeys(("to", "agent", "target", "recipient"), name)
    modes = [operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]

    @settings(max_examples=25)
    @given(st.one_of(modes), st.booleans())
    def check(case, aimed):
        headers = {"Authorization": f"Bearer {api.operator.token}", "Agentpost-Agent": name}
        if isinstance(case.body, dict):
            case.body |= {key: real[key] for key in case.body.keys() & real.keys() if aimed}
            if "wait" in case.body or operation.path == "/v1/ask":
                case.body["wait"] = 0.001
        checks = [not_a_server_error, status_code_conformance, response_schema_conformance]
        case.call_and_validate(base_url=api.url, headers=headers, checks=checks)

    check()
