import contextlib
import itertools
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import agentpost
from agentpost.client import admin
from agentpost.client.address import open_desk
from agentpost.store.postgres import connection, opening, pool
from agentpost.store.postgres.store import PostgresStore
from tests.backends import postgres
from tests.backends.postgres import PASSWORD, execute
from tests.driving import eventually
from tests.proxy import Proxy

pytestmark = pytest.mark.postgres


def revision(url):
    return execute(url, "SELECT revision FROM agentpost.office")[0][0]


@pytest.fixture
def relay(url, store):
    with contextlib.closing(Proxy(url)) as opened:
        yield opened


@pytest.fixture
def about_to_commit(relay):
    with contextlib.closing(PostgresStore(relay.url)) as store:
        session = store.begin("synced")
        session.rows("office.snapshot", {"caller": ""})
        session.rows("office.revise", {})
        yield session


def test_a_commit_whose_reply_is_lost_is_found_to_have_happened(url, relay, about_to_commit):
    relay.lose("response", then=lambda: eventually(lambda: revision(url)))
    about_to_commit.commit(())
    assert (relay.to_lose["response"], revision(url) > 0) == (0, True)


@pytest.mark.parametrize("crash", [False, True])
def test_a_commit_that_never_arrived_is_found_not_to_have(url, relay, about_to_commit, crash):
    def crash_and_use_the_id_again():
        postgres.restart("immediate")
        with agentpost.connect(url) as office:
            office.join("alice"), office.join("bob")

    relay.lose("request", then=crash_and_use_the_id_again if crash else None)
    with pytest.raises(agentpost.Unavailable, match="Nothing was changed") as raised:
        about_to_commit.commit(())
    assert (raised.value.code, revision(url)) == ("interrupted", 0)


def test_a_commit_that_cannot_be_traced_says_so(relay, about_to_commit, monkeypatch):
    monkeypatch.setattr(pool, "OUTAGE", 0.2)
    relay.lose("response", then=relay.close)
    with pytest.raises(agentpost.Unavailable) as raised:
        about_to_commit.commit(())
    assert raised.value.code == "outcome_unknown"


@pytest.mark.parametrize("mode", ["fast", "immediate"])
def test_a_restart_under_load_fails_loses_and_doubles_no_send(url, alice, bob, mode):
    sent, stop = [], threading.Event()

    def send(name):
        with agentpost.connect(url) as office:
            sender = office.agent("alice")
            for number in itertools.takewhile(lambda _: not stop.is_set(), itertools.count()):
                sent.append(sender.send("bob", f"{name}{number}").body)

    def let_some_through():
        enough = len(sent) + 60
        eventually(lambda: len(sent) > enough)

    with ThreadPoolExecutor(3) as threads:
        senders = [threads.submit(send, name) for name in "abc"]
        try:
            for _ in range(2):
                let_some_through()
                postgres.restart(mode)
            let_some_through()
        finally:
            stop.set()
        for sender in senders:
            sender.result()
    stored = execute(url, "SELECT body FROM agentpost.messages")
    assert sorted(body for (body,) in stored) == sorted(sent)
    assert bob.receive(), "a connection from before the restart is replaced"


def test_an_export_that_loses_its_connection_does_not_start_over_in_its_file(relay, alice):
    pages = []

    def write(page):
        pages.append(page)
        if len(pages) == 2:
            relay.lose("request")

    with contextlib.closing(open_desk(relay.url)) as desk, pytest.raises(agentpost.Error) as raised:
        admin.export(desk, write)
    assert (raised.value.code, len(pages)) == ("export_interrupted", 2)


@pytest.mark.parametrize("halfway", [False, True])
def test_a_client_that_stops_with_the_lock_loses_it(url, store, monkeypatch, halfway):
    monkeypatch.setattr(opening, "IDLE", 0.5)
    stopped = store.begin("write")
    stopped.rows("office.revise", {})
    stopped.rows("office.snapshot", {"caller": ""})
    if halfway:  # A statement without its Sync: to the server, the session is not idle.
        wire = stopped._connection._wire
        wire.send_query_params(connection.call("office.snapshot", {"caller": ""})[0], [])
        wire.flush()
    with agentpost.connect(url) as office:
        office.join("alice")
    with pytest.raises(agentpost.Unavailable, match="Nothing was changed"):
        stopped.commit(())
    assert revision(url) == 0


def test_errors_are_one_line_without_the_password(url, cli):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{closed.getsockname()[1]}/db"
        for address, code in {
            f"postgresql://me:{PASSWORD}@{place}": "unreachable",
            f"postgresql://{place}?password={PASSWORD}&sslpassword={PASSWORD}": "unreachable",
            url.replace(PASSWORD, PASSWORD + "x"): "login_failed",
            url + "x": "no_database",
            f"postgresql://me:a@{PASSWORD}@{place}": "invalid_url",
            f"postgresql://me:a/{PASSWORD}@{place}": "invalid_url",
            f"postgresql://me:%{PASSWORD}@{place}": "invalid_url",
            f"postgresql://127.0.0.1:{PASSWORD}/db": "invalid_url",
            f"postgresql://{place}?{PASSWORD}": "invalid_url",
        }.items():
            with pytest.raises(agentpost.Error) as raised:
                agentpost.connect(address).join("alice")
            assert raised.value.code == code
            assert PASSWORD not in str(raised.value) and "\n" not in str(raised.value)
    assert PASSWORD not in cli("join", "alice").stdout + cli("inbox", "--as", "alice").stdout
