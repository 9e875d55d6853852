"""Here, every post office is in PostgreSQL."""

import contextlib

import pytest

from agentpost.store.postgres.store import PostgresStore
from tests.backends import postgres


@pytest.fixture
def url():
    with postgres.fresh_url() as fresh:
        yield fresh


@pytest.fixture
def store(url):
    with contextlib.closing(PostgresStore(url)) as opened:
        opened.create()
        yield opened
