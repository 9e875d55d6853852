"""Requests that are too large or too deep."""

import pytest

from agentpost.office.admin import configure
from tests.server.clients import PATHS, head, refusal


def test_an_oversized_request_is_refused_before_its_body_is_sent(api):
    bob = api.agent("bob")
    for path in PATHS:
        connection = api.connect()
        connection.sendall(head(bob, path, 10**10))
        status, error = refusal(connection)
        assert (status, error["code"]) == (413, "too_large") and "MiB" in error["message"]


@pytest.mark.slow
def test_an_endless_body_in_chunks_is_cut_off(api):
    chunks = (b" " * 2**20 for _ in range(70))
    assert api.agent("bob").post("/v1/send", content=chunks).status_code == 413


def test_the_limit_on_requests_follows_the_limit_on_attachments(api):
    api.desk.call(configure.configure, "max_attachments", "100MiB")
    connection = api.connect()
    connection.sendall(head(api.agent("bob"), "/v1/send", 140 * 10**6, "Expect: 100-continue"))
    assert connection.recv(12) == b"HTTP/1.1 100"


@pytest.mark.slow
def test_deep_or_teeming_json_is_refused_at_every_door(api):
    bob, deep = api.agent("bob"), '{"a":' * 100_000 + "1" + "}" * 100_000
    headers = {"Content-Type": "application/json", "Accept": "*/*", "A2A-Version": "1.0"}
    for path in PATHS[:-1]:
        response = bob.post(path, content=f'{{"params": {deep}}}', headers=headers)
        assert (response.status_code, response.json()["error"]["code"]) == (400, "invalid_data")
        response = bob.post(path, content="[" + "[]," * 2_000_000 + "[]]", headers=headers)
        assert (response.status_code, response.json()["error"]["code"]) == (413, "too_large")
    assert bob("send", to="bob", body="[{," * 300_000)["body"].startswith("[{,")
