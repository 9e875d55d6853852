"""Lost responses, restarts and cancellations neither double mail nor strand it."""

import asyncio
import contextlib
import math
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

import agentpost
from agentpost.extensions.bridge import tracked_mail
from agentpost.office.mail import claims, replies
from agentpost.office.values.model import Draft
from agentpost.remote.desk import RemoteDesk
from agentpost.server.middleware.rate_limit import RequestLimits
from tests.backends.http import served
from tests.driving import advance, eventually, listening
from tests.proxy import Proxy

pytestmark = pytest.mark.slow


@pytest.fixture
def proxy(url, alice, bob):
    with served(url) as (address, token), contextlib.closing(Proxy(address)) as proxy:
        proxy.token = token
        yield proxy


@pytest.fixture
def remote(proxy):
    with agentpost.connect(proxy.url, token=proxy.token) as office:
        yield office


@pytest.fixture(params=["the same server", "another server"])
def lose(request, proxy, url):
    """Loses the next response. The retry goes to a server that remembers the request, or not."""
    with contextlib.ExitStack() as stack:
        servers = [proxy.upstream]
        if request.param == "another server":
            servers.append(stack.enter_context(served(url))[0])

        def switch():
            servers.reverse()
            proxy.upstream = servers[0]

        yield lambda: proxy.lose("response", then=switch)


def test_a_lost_response_doubles_no_message_of_any_sort(remote, lose, office, alice, bob):
    sender, reader = remote.agent("alice"), remote.agent("bob")
    lose()
    task = sender.send("bob", "Build it.", kind="delegate")
    (mail,) = reader.receive()
    lose()
    note = reader._desk.call(replies.progress, mail.claim, "Half done.")
    lose()
    result = mail.reply("Built.")
    lose()
    batch = sender.send_many([("bob", "One."), ("bob", "Two.")])
    lose()
    tracked = sender._desk.call(tracked_mail.send_tracked, Draft(to=("bob",), body="Three.")).sent
    lose()
    with pytest.raises(agentpost.Timeout):
        sender.ask("bob", "Four?", timeout=0)

    assert not any(sent.duplicate for sent in (task, note, result, *batch, tracked))
    said = [message.body for message in office.thread(task.id).messages]
    assert said == ["Build it.", "Half done.", "Built."]
    assert [message.body for message in bob.peek()] == ["One.", "Two.", "Three.", "Four?"]


def test_a_key_of_the_callers_own_still_shows_a_duplicate(remote, lose):
    sender = remote.agent("alice")
    first = sender.send("bob", "Once.", key="k")
    lose()
    again = sender.send("bob", "Once.", key="k")
    assert (again.id, again.duplicate) == (first.id, True)


def test_a_retry_gets_the_response_that_was_lost(remote, proxy, alice):
    sent, reader = alice.send("bob", "Work."), remote.agent("bob")
    proxy.lose("response")
    (mail,) = reader.receive(wait=60)
    assert (mail.id, mail.attempt) == (sent.id, 1)
    proxy.lose("response")
    mail.fail("Not now.")
    proxy.lose("response")
    assert remote.cancel(sent.id).status == "cancelled"


def test_a_claim_that_was_lost_with_its_server_ends_with_its_lease(remote, proxy, url, alice):
    sent, reader = alice.send("bob", "Work."), remote.agent("bob")
    with served(url) as (other, _):
        proxy.lose("response", then=lambda: setattr(proxy, "upstream", other))
        assert reader.receive(lease=500) == []
        advance(url, 501)
        assert [(mail.id, mail.attempt) for mail in reader.receive()] == [(sent.id, 2)]


def test_a_wait_that_is_cancelled_with_mail_on_its_way_gives_it_back(proxy, alice, bob):
    sent, on_its_way, over = alice.send("bob", "Work."), threading.Event(), threading.Event()
    proxy.lose("response", then=lambda: on_its_way.set() or over.wait(60))

    async def cancel(desk):
        waiting = asyncio.create_task(desk.wait_async(claims.receive, 60))
        await asyncio.to_thread(on_its_way.wait, 60)
        waiting.cancel()
        with pytest.raises(asyncio.CancelledError):
            await waiting

    with contextlib.closing(RemoteDesk(proxy.url, proxy.token)) as desk:
        asyncio.run(cancel(desk.speaking_as("bob")))
    over.set()
    assert [(mail.id, mail.attempt) for mail in bob.receive()] == [(sent.id, 1)]


@pytest.mark.parametrize("way", ["wait", "wait_async"])
def test_a_wait_rides_out_a_restart(way, url, office, alice, bob):
    with ThreadPoolExecutor() as pool:
        with served(url) as (address, token):
            desk = RemoteDesk(address, token).speaking_as("bob")
            if way == "wait":
                waiting = pool.submit(desk.wait, claims.receive, 120)
            else:
                waiting = pool.submit(asyncio.run, desk.wait_async(claims.receive, 120))
            eventually(lambda: listening(office, "bob"))
        sent = alice.send("bob", "While it was down.")
        with served(url, port=urlsplit(address).port), contextlib.closing(desk):
            assert waiting.result().mail[0].id == sent.id


def test_a_long_wait_is_many_polls(remote, alice):
    reader = remote.agent("bob")
    reader._desk._transport.longest_poll = 0.05
    sent = alice.send("bob", "Later.", delay=0.5)
    assert reader.receive(wait=60)[0].id == sent.id


def test_a_client_that_is_told_to_slow_down_does(url, alice, bob):
    slow = RequestLimits(rate=1, burst=1, operators=10)
    with served(url, limits=slow) as (address, token), agentpost.connect(address, token=token) as o:
        for number in range(12):
            o.agent("alice").send("bob", str(number))
    assert len(bob.peek()) == 12


def test_a_send_that_is_given_up_in_doubt_says_so(remote, proxy, bob, monkeypatch):
    sender = remote.agent("alice")
    monkeypatch.setattr(RemoteDesk, "retry_for", 0.2)
    proxy.lose("response", math.inf)
    with pytest.raises(agentpost.Unavailable, match="may have been carried out"):
        sender.send("bob", "In doubt.")
    assert len(bob.peek()) == 1
