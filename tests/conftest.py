"""Every test gets a home and a post office of its own."""

import os
import signal

import pytest
from hypothesis import HealthCheck, settings

import agentpost
from tests.driving import Command

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A shell starts a background job with Ctrl-C ignored, which our child processes would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def private_environment(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
    for name in list(os.environ):
        if name.startswith(("AGENTPOST_", "XDG_")) and not name.startswith("AGENTPOST_TEST_"):
            monkeypatch.delenv(name)


@pytest.fixture
def url(tmp_path):
    """The folder of a post office that does not exist yet."""
    return str(tmp_path / "post")


@pytest.fixture
def office(url):
    with agentpost.connect(url) as opened:
        yield opened


@pytest.fixture
def desk(office):
    """For the operations that only commands offer."""
    return office._desk


@pytest.fixture
def alice(office):
    return office.join("alice")


@pytest.fixture
def bob(office):
    return office.join("bob")


@pytest.fixture
def carol(office):
    return office.join("carol")


@pytest.fixture
def cli(url):
    """The real `agentpost` command, on the test's post office."""
    with Command(url) as command:
        yield command
