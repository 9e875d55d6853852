"""Requests for another host's name, or from a page of another origin."""

import pytest

from tests.server.clients import PATHS, serving

pytestmark = pytest.mark.slow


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
        for path in (*PATHS, "/health") if status != 200 else ():
            assert api.operator.post(path, headers=headers).status_code == status
