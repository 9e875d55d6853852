"""One suite for every kind of post office: SQLite, PostgreSQL, and the HTTP client."""

import contextlib

import pytest

from tests import driving


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.postgres), "http"])
def places(request, tmp_path, monkeypatch):
    """The URL for clients, and that of the store behind it."""
    with contextlib.ExitStack() as stack:
        url = store = str(tmp_path / "post")
        if request.param == "postgres":
            from tests.backends.postgres import fresh_url

            url = store = stack.enter_context(fresh_url())
        elif request.param == "http":
            from tests.backends.http import served

            url, token = stack.enter_context(served(store))
            monkeypatch.setenv("AGENTPOST_TOKEN", token)
        yield url, store


@pytest.fixture
def url(places):
    return places[0]


@pytest.fixture
def later(places):
    """Moves the store's clock on by so many seconds."""
    return lambda seconds: driving.advance(places[1], seconds)
