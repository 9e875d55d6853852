"""A real server on loopback, in a thread of the test's process."""

import contextlib

from agentpost.office.agents import tokens
from agentpost.server.running import Server


@contextlib.contextmanager
def served(store_url, **options):
    """Serve the store, which is created if need be. Gives the URL and an operator's token."""
    with Server(store_url, **options) as server:
        yield server.url, server.desk.call(tokens.create_operator_token).secret
