import asyncio
import contextlib
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import agentpost
from agentpost.client.search import search
from agentpost.office.mail import events, status
from agentpost.office.values.model import Caller
from agentpost.store.postgres.store import PostgresStore
from tests.backends import postgres
from tests.backends.postgres import execute
from tests.driving import eventually
from tests.proxy import Proxy

pytestmark = pytest.mark.postgres

SESSIONS = "SELECT pid, query FROM pg_stat_activity WHERE application_name = 'agentpost'"


def revision(session):
    return session.rows("office.snapshot", {"caller": ""})[0][1]


def test_reading_creates_nothing(url, office):
    with pytest.raises(agentpost.NotFound, match="no post office at postgresql://agentpost@127"):
        office.agents()
    assert execute(url, "SELECT 1 FROM pg_namespace WHERE nspname = 'agentpost'") == []


def test_many_create_it_at_once_and_only_in_its_own_schema(url, office):
    def join(name):
        with agentpost.connect(url) as own:
            own.join(name)

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(join, "abcdefgh"))
    assert len(office.agents()) == 8
    assert execute(url, "SELECT 1 FROM pg_tables WHERE schemaname = 'public'") == []


def test_a_user_needs_no_more_than_a_schema_of_its_own(url):
    execute(url, "CREATE USER humble PASSWORD 'pw'")
    with agentpost.connect(url.replace(f"agentpost:{postgres.PASSWORD}", "humble:pw")) as office:
        with pytest.raises(agentpost.Unavailable, match="permission denied"):
            office.join("alice")
        execute(url, "CREATE SCHEMA agentpost AUTHORIZATION humble")
        assert office.join("alice").send("alice", "hello").body == "hello"


def test_a_newer_store_is_refused(url, office, alice):
    execute(url, "UPDATE agentpost.office SET format = 99")
    office.close()
    with pytest.raises(agentpost.Unavailable, match="format 99"):
        office.join("bob")


def test_a_dropped_post_office_is_missed_and_can_be_made_again(url, office, alice):
    execute(url, "DROP SCHEMA agentpost CASCADE")
    with pytest.raises(agentpost.NotFound):
        office.agents()
    assert office.join("bob").name == "bob"


def test_a_database_that_cannot_hold_all_text_is_refused():
    with (
        postgres.server().fresh_url(options="ENCODING LATIN1 TEMPLATE template0") as url,
        pytest.raises(agentpost.Unavailable, match="LATIN1"),
    ):
        agentpost.connect(url).join("alice")


def test_writers_of_different_processes_take_turns(url, store):
    def count(_):
        with contextlib.closing(PostgresStore(url)) as own:
            for _ in range(25):
                session = own.begin("write")
                value = dict(session.rows("office.settings", {})).get("n", "0")
                session.rows("office.set", {"name": "n", "value": str(int(value) + 1)})
                session.commit(())

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(count, range(4)))
    assert execute(url, "SELECT value FROM agentpost.settings") == [("100",)]


def test_a_reader_sees_one_snapshot_and_holds_up_no_writer(store):
    reader = store.begin("read")
    assert revision(reader) == 0
    writer = store.begin("synced")
    writer.rows("office.revise", {})
    writer.commit(())
    assert revision(reader) == 0
    reader.rollback()


def test_a_send_is_synced_even_where_the_database_would_not(url, office, alice):
    execute(url, f"ALTER DATABASE {url.rpartition('/')[2]} SET synchronous_commit = off")
    column = "synced text DEFAULT current_setting('synchronous_commit')"
    execute(url, f"ALTER TABLE agentpost.receipts ADD {column}")
    office.close()
    alice.send("alice", "one"), alice.receive(), alice.send("alice", "two")
    latest = execute(url, "SELECT synced FROM agentpost.receipts ORDER BY xid")[-3:]
    assert latest == [("on",), ("off",), ("on",)]


def test_a_send_takes_few_round_trips(url, alice, bob):
    with contextlib.closing(Proxy(url)) as relay, agentpost.connect(relay.url) as office:
        sender = office.agent("alice")
        sender.send("bob", "prepares the statements")
        before = relay.requests
        sender.send("bob", "counts")
        assert relay.requests - before <= 5


def test_a_forked_child_has_connections_of_its_own(url, office, alice, bob):
    bob.receive(wait=0.05)
    eventually(lambda: len(execute(url, SESSIONS)) == 2)
    before = {pid for pid, _ in execute(url, SESSIONS)}
    if (child := os.fork()) == 0:
        try:
            alice.send("bob", "from the child"), alice.receive(wait=0.05)
            office.close()
        finally:
            os._exit(0)
    assert [mail.body for mail in bob.receive(wait=60)] == ["from the child"]
    os.waitpid(child, 0)
    assert before <= {pid for pid, _ in execute(url, SESSIONS)}


def rings(bell):
    started = time.monotonic()
    bell.wait(60)
    return time.monotonic() - started < 50


def test_one_connection_feeds_all_bells_and_rings_them_after_a_restart(url, store):
    bells = [store.bell(f"c{n}") for n in range(100)]
    assert all(map(rings, bells))  # Each rings once its channel is heard.
    assert sum(query.startswith("LISTEN") for _, query in execute(url, SESSIONS)) == 1

    async def ring_one():
        waits = [asyncio.create_task(bell.wait_async(60)) for bell in bells]
        await asyncio.to_thread(lambda: store.begin("write").commit(["c7"]))
        woken, _ = await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        return woken == {waits[7]}

    assert asyncio.run(ring_one())
    postgres.restart()
    assert all(map(rings, bells))
    for bell in bells:
        bell.close()
    store.close()
    eventually(lambda: execute(url, SESSIONS) == [])


@pytest.mark.parametrize("analysed", ["never", "while small", "when large"])
def test_indexes_are_used_whatever_the_statistics(url, office, alice, bob, analysed):
    def rows_read():
        office.close()  # A session reports its counts as it ends.
        eventually(lambda: execute(url, SESSIONS) == [])
        return execute(
            url,
            "SELECT (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes)"
            " + (SELECT sum(seq_tup_read) FROM pg_stat_user_tables)",
        )[0][0]

    confined = office._desk.acting_for(Caller(agent="bob", operator=False))

    options = {"priority": "urgent", "expires": 999, "deadline": 999, "new_chain": True}

    def converse():
        for _ in range(2):
            asked = alice.send("bob", "?", kind="query", **options)
            bob.receive()[0].reply("!")
            alice.receive()[0].done()
            office.status(asked.id), office.thread(asked.id), office.held(), office.agents()
            assert confined.call(status.message, asked.id) and confined.call(events.log, limit=5)

    for table in "deliveries", "messages", "events":
        execute(url, f"ALTER TABLE agentpost.{table} SET (autovacuum_enabled = off)")
    if analysed == "while small":
        converse()
        execute(url, "ANALYZE")
    for _ in range(3):
        alice.send_many([("bob", "backlog")] * 1000, new_chain=True)
    if analysed == "when large":
        execute(url, "ANALYZE")
    before = rows_read()
    converse()
    assert 0 < rows_read() - before < 1000


def test_a_read_only_database_can_still_be_searched(url, office, alice):
    alice.send_many([("alice", f"note {n}") for n in range(50)])
    execute(url, f"ALTER DATABASE {url.rpartition('/')[2]} SET default_transaction_read_only = on")
    office.close()
    assert [found.body for found in search(office._desk, "7")] == ["note 7"]
    with pytest.raises(agentpost.Unavailable, match="read-only"):
        alice.send("alice", "more")


@pytest.mark.parametrize("forks", [False, True])
def test_a_program_that_never_closes_its_post_office_ends_in_silence(url, alice, forks):
    code = f"""if True:
        import logging, os, agentpost
        logging.basicConfig()  # psycopg_pool would tell of a thread that it waited for in vain.
        alice = agentpost.connect({url!r}).agent("alice")
        if {forks} and (child := os.fork()):
            os.waitpid(child, 0)
        alice.send("alice", "hello")
    """
    done = subprocess.run([sys.executable, "-Wignore", "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr, len(alice.peek())) == (0, "", 1 + forks)


def test_without_psycopg_the_error_names_the_extra():
    code = "import sys; sys.modules['psycopg'] = None; import agentpost.cli.main as m; m.main()"
    command = [sys.executable, "-c", code, "agents", "--url", "postgresql:///nowhere"]
    assert "'.[postgres]'" in subprocess.run(command, capture_output=True, text=True).stderr
