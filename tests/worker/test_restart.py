"""A process whose post office has been replaced or upgraded past it exits, and says why."""

import contextlib
import os
import queue
import shutil
import subprocess

import apsw
import pytest

from agentpost.client.lease import LeaseKeeper
from agentpost.hosts.catalogue import host_of
from agentpost.hosts.connection import Connection, state_of
from agentpost.store.sqlite import database
from tests.backends import postgres
from tests.driving import eventually, listening
from tests.mcp.test_command import Host
from tests.worker.processes import is_alive, pids_in

UPGRADE = "UPDATE office SET format = format + 1"


@pytest.fixture(params=["recreated", "upgraded"])
def change(request, cli, url):
    """Changes the post office, and returns words that the error must then have."""

    def recreate():
        shutil.rmtree(url)
        cli("join", "alice", "bob")
        return "deleted"

    def upgrade():
        with contextlib.closing(apsw.Connection(database.path(url))) as connection:
            connection.set_busy_timeout(30_000)
            connection.execute(UPGRADE)
        return "newer"

    return recreate if request.param == "recreated" else upgrade


@pytest.fixture
def connection(url, bob, tmp_path):
    made = Connection("bob", url, "claude", "/nowhere", str(tmp_path), str(state_of(url, "bob")))
    made.save()
    return made


def exits_with(process, cause):
    assert process.wait(60) == 1
    said = process.stderr.read()
    assert cause in said.partition("error: ")[2] and "Traceback" not in said


@pytest.mark.slow
def test_an_idle_worker_exits(cli, office, bob, change):
    worker = cli.start("run", "--as", "bob", "--", "cat")
    eventually(lambda: listening(office, "bob"))
    exits_with(worker, change())


@pytest.mark.stores("postgres")
def test_on_postgresql_a_worker_exits_after_an_upgrade(cli, url, office, bob):
    worker = cli.start("run", "--as", "bob", "--", "cat")
    eventually(lambda: listening(office, "bob"))
    postgres.execute(url, UPGRADE.replace("office", "agentpost.office"))
    exits_with(worker, "newer")


@pytest.mark.stores("postgres")
def test_on_postgresql_a_worker_serves_the_new_post_office_or_exits(cli, url, office, bob):
    worker = cli.start("run", "--as", "bob", "--", "cat")
    eventually(lambda: listening(office, "bob"))
    postgres.execute(url, "DROP SCHEMA agentpost CASCADE")
    cli("join", "alice", "bob")
    sent = cli.json("send", "bob", "Still there?", "--kind", "query", "--as", "alice")
    eventually(lambda: worker.poll() or cli.json("status", sent["id"])["status"] == "replied")
    if worker.returncode:  # It asked in the moment in which there was none.
        exits_with(worker, "no post office")


@pytest.mark.slow
def test_a_busy_worker_ends_its_program_and_exits(cli, office, alice, bob, change, tmp_path):
    office.configure("lease", 2)
    alice.send("bob", "work")
    script = "echo $$ > pid; sleep 600"
    worker = cli.start("run", "--as", "bob", "--", "sh", "-c", script, cwd=tmp_path)
    (program,) = pids_in(tmp_path / "pid", 1)
    exits_with(worker, change())
    assert not is_alive(program)


@pytest.mark.slow
def test_a_waker_exits(cli, office, connection, change):
    waker = cli.start("run")
    eventually(lambda: listening(office, "bob"))
    exits_with(waker, change())


@pytest.mark.slow
def test_a_terminals_watcher_exits(office, connection, change, monkeypatch):
    monkeypatch.delenv("CLAUDE_CODE_ENTRYPOINT", raising=False)
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", connection.folder)
    command = [*host_of(connection).hook_command(), "--pid", str(os.getpid()), "--watch"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stderr=pipe, text=True) as watcher:
        try:
            with watcher.stdin as event:
                event.write('{"hook_event_name": "SessionStart", "session_id": "one"}')
            eventually(lambda: listening(office, "bob"))
            cause = change()
            assert watcher.wait(60) == 1
            assert cause in watcher.stderr.read()
        finally:
            watcher.kill()


@pytest.mark.slow
def test_the_mcp_server_tells_the_model_and_exits(cli, change):
    host = Host(cli, "bob")
    cause = change()
    host.say("tools/call", 1, name="read", arguments={})
    assert cause in host.hear()["content"][0]["text"]
    exits_with(host.process, cause)


def test_a_lease_is_no_longer_renewed(desk, alice, bob, change):
    alice.send("bob", "work")
    (mail,) = bob.receive()
    cause, lost = change(), queue.Queue()
    LeaseKeeper(desk, mail.claim, 0.1, on_lost=lost.put)
    assert cause in lost.get(timeout=60).message
