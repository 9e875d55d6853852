"""Here, every post office is in PostgreSQL."""

import contextlib

import pytest

from agentpost.store.postgres.store import PostgresStore


@pytest.fixture
def store_kind():
    return "postgres"


@pytest.fixture
def store(url):
    with contextlib.closing(PostgresStore(url)) as opened:
        opened.create()
        yield opened
