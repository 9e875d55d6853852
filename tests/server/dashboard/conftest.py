"""A served post office, and ways to visit its dashboard."""

import contextlib

import httpx
import pytest

from agentpost.server.running import Server
from tests.server.dashboard import scene
from tests.server.dashboard.browsing import browser, open_page, page, served  # noqa: F401


@pytest.fixture
def server(url):
    with Server(url) as running:
        yield running


@pytest.fixture
def day(url, office):
    return scene.play(url, office, errands=3)


@pytest.fixture
def visitor(server):
    """Makes a client that posts as the dashboard's script does, and signs it in with a token."""
    with contextlib.ExitStack() as stack:

        def make(token=None):
            client = httpx.Client(
                base_url=f"{server.url}/dashboard/",
                headers={"X-Requested-With": "agentpost"},
                timeout=60,
                verify=False,  # There is no TLS here, and loading the roots takes long.
                trust_env=False,
            )
            stack.enter_context(client)
            if token:
                client.post("sign-in", data={"token": token}).raise_for_status()
            return client

        yield make


@pytest.fixture
def person(server, visitor):
    """A client that came by the link that `serve` prints."""
    return visitor(server.dashboard)


@pytest.fixture
def me(office):
    """The person at the dashboard."""
    person = office.join("lin")
    office.configure("operator", "lin")
    return person
