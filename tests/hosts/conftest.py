"""Sandboxes for the tests that drive real hosts."""

import contextlib

import pytest

from tests.hosts.sandbox import Sandbox


@pytest.fixture
def sandbox(tmp_path_factory):
    # A short path, since Codex puts a socket in it.
    with contextlib.closing(Sandbox(tmp_path_factory.mktemp("s"))) as made:
        yield made
        print(made.log.read_text())
