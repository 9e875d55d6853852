"""Every test gets a home and a post office of its own."""

import contextlib
import gc
import itertools
import os
import shutil
import signal
import sys

import pytest
from hypothesis import HealthCheck, settings

import agentpost
from agentpost.client.address import open_store
from tests.driving import Command, advance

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

# Containers often set this, and then each of some thousand child processes compiles agentpost anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False


@pytest.fixture(autouse=True)
def private_environment(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
    for name in list(os.environ):
        if name.startswith(("AGENTPOST_", "XDG_")) and not name.startswith("AGENTPOST_TEST_"):
            monkeypatch.delenv(name)


def pytest_collection_finish():
    """Or each full garbage collection walks through all that the test files have imported."""
    gc.freeze()


def store_kinds(*kinds):
    """The kinds as parameters. Those that need a server are left to the longer run."""
    marks = {"sqlite": (), "postgres": pytest.mark.postgres, "http": pytest.mark.slow}
    return [pytest.param(kind, marks=marks[kind]) for kind in kinds]


def pytest_generate_tests(metafunc):
    marker = metafunc.definition.get_closest_marker("stores")
    if marker and "store_kind" in metafunc.fixturenames:
        metafunc.parametrize("store_kind", store_kinds(*marker.args))


@pytest.fixture
def store_kind():
    """SQLite, unless the test has a mark such as `stores("sqlite", "postgres", "http")`."""
    return "sqlite"


@pytest.fixture
def new_url(tmp_path):
    """Gives the URL of another store, in which there is no post office yet."""
    numbers = itertools.count(1)
    with contextlib.ExitStack() as stack:

        def make(kind="sqlite"):
            if kind != "postgres":
                return str(tmp_path / f"post{next(numbers)}")
            from tests.backends.postgres import fresh_url

            return stack.enter_context(fresh_url())

        yield make


@pytest.fixture
def store_url(store_kind, new_url, tmp_path):
    """The store itself, in which there is no post office yet."""
    return new_url("postgres") if store_kind == "postgres" else str(tmp_path / "post")


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("empty") / "post"
    with contextlib.closing(open_store(str(folder))) as store:
        store.create()
    return folder


@pytest.fixture
def created(store_kind, store_url, empty_store):
    """Copies an empty SQLite store into place. Building one takes longer than most tests do."""
    if store_kind != "postgres" and not os.path.exists(store_url):
        shutil.copytree(empty_store, store_url)


@pytest.fixture
def url(store_kind, store_url, monkeypatch, request):
    """Where clients find the post office: at its store, or for `http` at a server on SQLite."""
    if store_kind != "http":
        yield store_url
        return
    from tests.backends.http import served

    request.getfixturevalue("created")
    with served(store_url) as (address, token):
        monkeypatch.setenv("AGENTPOST_TOKEN", token)
        yield address


@pytest.fixture
def later(store_url):
    """Moves the store's clock on by so many seconds."""
    return lambda seconds: advance(store_url, seconds)


@pytest.fixture
def office(url):
    with agentpost.connect(url) as opened:
        yield opened


@pytest.fixture
def desk(office):
    """For the operations that only commands offer."""
    return office._desk


@pytest.fixture
def alice(office, created):
    return office.join("alice")


@pytest.fixture
def bob(office, created):
    return office.join("bob")


@pytest.fixture
def carol(office, created):
    return office.join("carol")


@pytest.fixture
def cli(url):
    """The real `agentpost` command, on the test's post office."""
    with Command(url) as command:
        yield command
