"""Requests that are too large, too deep, too slow, too many, or from the wrong place."""

import json
from http.client import HTTPResponse

import pytest

from agentpost.office.admin import configure
from agentpost.server.middleware.rate_limit import Limits
from tests.driving import eventually, listening
from tests.server.api import head, serving

DOORS = ("/v1/send", "/internal/send", "/mcp", "/a2a/bob", "/dashboard/do/send")


def refusal(connection):
    with HTTPResponse(connection) as response:
        response.begin()
        return response.status, json.loads(response.read())["error"]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1"}, 200),
        ({"Host": "[::1]:1"}, 200),
        ({"Host": "POST.example.:443"}, 200),
        ({"Host": "rebound.example"}, 421),
        ({"Host": "127.0.0.1.rebound.example"}, 421),
        ({"Host": "["}, 421),
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        ({"Host": "localhost:1", "Origin": "http://localhost:2"}, 403),
        ({"Host": "post.example", "Origin": "https://post.example:8443"}, 403),
        ({"Origin": "https://post.example"}, 200),
        ({"Origin": "https://page.example"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_host_and_origin_must_be_the_servers_own(url, headers, status):
    with serving(url, names=["post.example"]) as api:
        assert api.operator.post("/v1/agents", headers=headers).status_code == status
        for path in (*DOORS, "/health") if status != 200 else ():
            assert api.operator.post(path, headers=headers).status_code == status


def test_an_oversized_request_is_refused_before_its_body_is_sent(api):
    bob = api.agent("bob")
    for path in DOORS:
        connection = api.connect()
        connection.sendall(head(bob, path, 10**10))
        status, error = refusal(connection)
        assert (status, error["code"]) == (413, "too_large") and "MiB" in error["message"]


def test_an_endless_body_in_chunks_is_cut_off(api):
    chunks = (b" " * 2**20 for _ in range(70))
    assert api.agent("bob").post("/v1/send", content=chunks).status_code == 413


def test_the_limit_on_requests_follows_the_limit_on_attachments(api):
    api.desk.call(configure.configure, "max_attachments", "100MiB")
    connection = api.connect()
    connection.sendall(head(api.agent("bob"), "/v1/send", 140 * 10**6, "Expect: 100-continue"))
    assert connection.recv(12) == b"HTTP/1.1 100"


def test_deep_or_teeming_json_is_refused_at_every_door(api):
    bob, deep = api.agent("bob"), '{"a":' * 100_000 + "1" + "}" * 100_000
    headers = {"Content-Type": "application/json", "Accept": "*/*", "A2A-Version": "1.0"}
    for path in DOORS[:-1]:
        response = bob.post(path, content=f'{{"params": {deep}}}', headers=headers)
        assert (response.status_code, response.json()["error"]["code"]) == (400, "invalid_data")
        response = bob.post(path, content="[" + "[]," * 2_000_000 + "[]]", headers=headers)
        assert (response.status_code, response.json()["error"]["code"]) == (413, "too_large")
    assert bob("send", to="bob", body="[{," * 300_000)["body"].startswith("[{,")


def test_slow_clients_are_turned_away_while_others_are_served(url):
    with serving(url, limits=Limits(head_time=1)) as api:
        bob = api.agent("bob")
        silent, in_head, in_body, in_next = (api.connect() for _ in range(4))
        in_head.sendall(b"POST /v1/send HTTP/1.1\r\nHo")
        in_body.sendall(head(bob, "/v1/send", 1000) + b"{")
        in_next.sendall(head(bob, "/v1/none", 0))
        assert refusal(in_next)[0] == 404
        in_next.sendall(b"POST /v1/se")
        assert bob("receive", wait=1.5)["mail"] == []
        for connection in (in_head, in_body, in_next):
            status, error = refusal(connection)
            assert (status, error["code"]) == (408, "too_slow")
        assert silent.recv(1) == b""


def test_a_client_that_does_not_read_its_response_is_dropped(url):
    with serving(url, limits=Limits(stall_time=0.1)) as api:
        bob = api.agent("bob")
        bob("send_many", drafts=[{"to": "bob", "body": "x" * 10**6}] * 20)
        connection = api.begin(bob, "/v1/peek")
        connection.recv(1)

        def dropped():
            try:
                connection.send(b" ")
            except ConnectionError:
                return True

        eventually(dropped)


def test_a_flood_from_one_token_is_refused_while_others_are_served(url):
    with serving(url, limits=Limits(rate=0.01, burst=10)) as api:
        noisy, quiet = api.agent("noisy"), api.agent("quiet")
        responses = [noisy.post("/v1/send", json={"to": "quiet", "body": "!"}) for _ in range(30)]
        assert [each.status_code for each in responses] == [200] * 10 + [429] * 20
        assert responses[-1].headers["retry-after"] == "1"
        assert quiet("whoami")["unread"] == 10


def test_one_token_cannot_hold_every_connection_or_all_the_memory(url, office):
    with serving(url, limits=Limits(open_requests=1)) as api:
        noisy, quiet = api.agent("noisy"), api.agent("quiet")
        waiter = api.begin(noisy, "/v1/receive", wait=600)
        eventually(lambda: listening(office, "noisy"))
        assert "requests open" in noisy("whoami", 429)["message"]
        assert quiet("whoami")["name"] == "quiet"
        waiter.close()
        eventually(lambda: noisy.post("/v1/whoami").status_code == 200)
        uploads = [api.connect() for _ in range(3)]
        for upload in uploads:
            upload.sendall(head(api.operator, "/v1/send", 60 * 2**20, "Expect: 100-continue"))
            assert upload.recv(12)[-3:] == (b"429" if upload is uploads[-1] else b"100")


def test_a_fault_is_logged_and_the_client_told_no_more_than_that(api, monkeypatch, caplog):
    from agentpost.office.mail import claims

    bob = api.agent("bob")
    monkeypatch.setattr(claims, "reader", lambda tx: 1 / 0)
    assert bob("receive", 500)["code"] == "server_fault"
    assert "ZeroDivisionError" in caplog.text and bob.token not in caplog.text


@pytest.mark.postgres
def test_health_fails_quickly_while_the_database_is_down_and_tells_nothing_of_it(caplog):
    from tests.backends import postgres

    with postgres.fresh_url() as store, serving(store) as api:
        stranger = api.client(None)
        postgres.server().stop()
        try:
            response = stranger.get("/health", timeout=20)
        finally:
            postgres.server().start()
        assert response.status_code == 503 and "postgres" not in response.text
        eventually(lambda: stranger.get("/health").status_code == 200)
    assert postgres.PASSWORD not in caplog.text
