"""Clients that send or read too slowly."""

import pytest

from agentpost.server.middleware.rate_limit import RequestLimits
from tests.driving import eventually
from tests.server.clients import head, refusal, serving

pytestmark = pytest.mark.slow


def test_slow_clients_are_turned_away_while_others_are_served(url):
    with serving(url, limits=RequestLimits(header_time=1)) as api:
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
    with serving(url, limits=RequestLimits(stall_time=0.1)) as api:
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


def test_the_time_for_headers_ends_neither_a_long_request_nor_an_idle_connection(url):
    with serving(url, limits=RequestLimits(header_time=0.5)) as api:
        bob = api.agent("bob")
        connection, body = api.connect(), b'{"wait": 1}'
        connection.sendall(head(bob, "/v1/none", 0))
        assert refusal(connection)[0] == 404
        assert bob("receive", wait=1)["mail"] == []
        connection.sendall(head(bob, "/v1/receive", len(body)) + body)
        assert connection.recv(12) == b"HTTP/1.1 200"
