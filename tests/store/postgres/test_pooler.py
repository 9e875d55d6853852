"""Behind PgBouncer in transaction mode, where other programs get our server session after us."""

import contextlib
import os
import shutil
import socket
import subprocess
import threading

import psycopg
import pytest

import agentpost
from agentpost.office.desk.local import LocalDesk
from tests.backends import postgres
from tests.backends.postgres import execute
from tests.driving import Command, eventually, listening

pytestmark = pytest.mark.postgres

SESSION = """
    SELECT pg_backend_pid(), (SELECT count(*) FROM pg_prepared_statements),
           (SELECT count(*) FROM pg_listening_channels()),
           (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'),
           (SELECT array_agg(name || '=' || setting ORDER BY name) FROM pg_settings
            WHERE name <> 'application_name')
"""


@pytest.fixture
def pooled(url):
    """The URL of a pool with one server session, which all of its clients therefore share."""
    server, database = postgres.server(), url.rpartition("/")[2]
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with open(settings := f"{server.folder}/{database}.ini", "w") as file:
        file.write(
            f"[databases]\n{database} = host=127.0.0.1 port={server.port} user=agentpost "
            f"password={postgres.PASSWORD}\n[pgbouncer]\nlisten_addr = 127.0.0.1\n"
            f"listen_port = {port}\nunix_socket_dir =\nauth_type = any\n"
            "pool_mode = transaction\ndefault_pool_size = 1\n"
        )
    os.chmod(settings, 0o644)
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
    assert program, "PgBouncer is not installed"
    through = f"postgresql://agentpost@127.0.0.1:{port}/{database}"

    def answers():
        with contextlib.suppress(psycopg.OperationalError):
            return execute(through, "SELECT 1")

    with subprocess.Popen([program, "-q", settings], **server.as_its_user) as process:
        try:
            eventually(answers)
            yield through
        finally:
            process.kill()


def test_all_works_and_nothing_outlives_a_transaction(pooled, monkeypatch, tmp_path):
    monkeypatch.setattr(LocalDesk, "fallback", 3600)
    before, got = execute(pooled, SESSION), []
    with agentpost.connect(pooled) as office, agentpost.connect(pooled) as other:
        alice, bob = office.join("alice"), other.join("bob")
        (waiter := threading.Thread(target=lambda: got.extend(bob.receive(wait=3600)))).start()
        eventually(lambda: listening(office, "bob"))
        asked = alice.send("bob", "Is the build green?", kind="query")
        waiter.join()
        got[0].reply("是的")
        assert [mail.body for mail in alice.receive()] == ["是的"]
        assert office.status(asked.id).status == "replied"
        assert [found.id for found in office.search("build")] == [asked.id]
        for words in (["doctor"], ["migrate"], ["export"], ["backup", str(tmp_path / "copy")]):
            Command(pooled)(*words)
        assert execute(pooled, SESSION) == before
    with agentpost.connect(tmp_path / "copy") as copy:
        assert copy.message(asked.id).body == "Is the build green?"
