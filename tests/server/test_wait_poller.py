"""Many waiters share one thread, which wakes them when no bell does."""

import shutil
import threading

import pytest

from tests.driving import advance, eventually, listening
from tests.server.clients import serving

pytestmark = pytest.mark.slow


def test_waiters_take_no_thread_each_and_a_timer_wakes_only_its_own(api, office, monkeypatch):
    from agentpost.office.mail import claims

    waiters = [api.begin(api.agent(f"a{n}"), "/v1/receive", wait=600) for n in range(40)]
    eventually(lambda: all(agent.listening for agent in office.agents()))
    assert threading.active_count() < 30
    looks, reader = [], claims.reader
    monkeypatch.setattr(claims, "reader", lambda tx: looks.append(tx.me.name) or reader(tx))
    office.agent("a1").send("a0", "Later.", delay=0.2)
    assert waiters[0].recv(12) == b"HTTP/1.1 200"
    assert set(looks) == {"a0"}


def test_a_waiter_goes_on_listening_and_is_woken_though_its_bell_is_gone(url, office, monkeypatch):
    from agentpost.office.agents import presence
    from agentpost.office.desk.local import LocalDesk

    monkeypatch.setattr(LocalDesk, "fallback", 0.05)
    monkeypatch.setattr(presence, "LIFETIME", 0.6)
    with serving(url) as api:
        waiter = api.begin(api.agent("Bob"), "/v1/receive", wait=600)
        eventually(lambda: listening(office, "Bob"))
        advance(url, 1000)
        eventually(lambda: listening(office, "Bob"))
        shutil.rmtree(f"{url}/bells")
        office.agent("bob").send("bob", "Unannounced.")
        assert waiter.recv(12) == b"HTTP/1.1 200"
