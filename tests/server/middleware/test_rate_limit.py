"""One token cannot take the whole server."""

from agentpost.server.middleware.rate_limit import RequestLimits
from tests.driving import eventually, listening
from tests.server.clients import head, serving


def test_a_flood_from_one_token_is_refused_while_others_are_served(url):
    with serving(url, limits=RequestLimits(rate=0.01, burst=10)) as api:
        noisy, quiet = api.agent("noisy"), api.agent("quiet")
        responses = [noisy.post("/v1/send", json={"to": "quiet", "body": "!"}) for _ in range(30)]
        assert [each.status_code for each in responses] == [200] * 10 + [429] * 20
        assert responses[-1].headers["retry-after"] == "1"
        assert quiet("whoami")["unread"] == 10


def test_one_token_cannot_hold_every_connection_or_all_the_memory(url, office):
    with serving(url, limits=RequestLimits(open_requests=1)) as api:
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
