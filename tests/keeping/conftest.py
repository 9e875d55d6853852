"""Post offices of each kind, as many as a test needs."""

import contextlib
import itertools

import pytest

STORES = ["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)]


@pytest.fixture
def new_url(tmp_path):
    """Gives the URL of another post office of that kind, which does not exist yet."""
    numbers = itertools.count()
    with contextlib.ExitStack() as stack:

        def make(kind="sqlite"):
            if kind == "sqlite":
                return str(tmp_path / f"post{next(numbers)}")
            from tests.backends.postgres import fresh_url

            return stack.enter_context(fresh_url())

        yield make


@pytest.fixture(params=STORES)
def kind(request):
    return request.param


@pytest.fixture
def url(new_url, kind):
    return new_url(kind)
