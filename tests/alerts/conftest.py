import contextlib
import os

import pytest

from tests.alerts.receivers import Stepped, receiving, subscribe


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture
def receiver():
    with receiving() as running:
        yield running


@pytest.fixture
def me(office):
    person = office.join("me")
    office.configure("operator", "me")
    return person


@pytest.fixture
def new_sender(url, receiver, me):
    with contextlib.ExitStack() as stack:

        def make(**options):
            options.setdefault("token", os.environ.get("AGENTPOST_TOKEN", ""))
            sender = Stepped(subscribe(url, receiver, **options))
            return stack.enter_context(contextlib.closing(sender))

        yield make


@pytest.fixture
def sender(new_sender):
    return new_sender()
