"""The first release, and a post office that it has written."""

import pytest

from tests.released.release import Release

_WRITE = """
import agentpost, json
office = agentpost.connect()
alice, bob = office.join("alice"), office.join("bob", about="评审", groups=["team"])
office.configure("attempts", 1)
sent = []
def send(body, **options):
    sent.append(alice.send("bob", body, new_chain=True, **options).id)
send("answered", kind="query"); bob.receive()[0].reply("yes")
send("dead"); bob.receive()[0].fail("choked")
send("claimed", kind="delegate", deadline="9h"); (open,) = bob.receive(lease="1h")
send("cancelled"); office.cancel(sent[-1])
send("delayed", delay="1d")
send("附件在此", key="k", data={"n": 1}, attach=agentpost.File(name="a", content=bytes(range(256))))
print(json.dumps({"sent": sent, "claim": open.claim}))
"""


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    return Release(tmp_path_factory.mktemp("release"))


@pytest.fixture
def written(release, store_url):
    """The ids that the release has `sent` in the test's store, and a `claim` that is open."""
    return release.evaluate(store_url, _WRITE)
