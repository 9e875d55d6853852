"""A released format never changes, and a later one is refused."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest

import agentpost
from agentpost.store import sql
from tests.driving import eventually
from tests.released import stored

PACKAGE = Path(agentpost.__file__).parent
RELEASED = (1, 2)
LATER = sql.FORMAT + 1
both_stores = pytest.mark.stores("sqlite", "postgres")


@pytest.mark.parametrize("format", RELEASED)
def test_the_step_to_a_format_is_never_edited(format):
    released = (stored.folder_of(format) / "schema.sha256").read_text().strip()
    assert stored.digest(PACKAGE, format) == released


@stored.EACH_SOURCE
@pytest.mark.parametrize("format", RELEASED)
def test_a_stored_post_office_gets_the_schema_of_a_new_one(
    url, new_url, store_kind, format, source
):
    stored.restore(url, format, source)
    for each in (url, fresh := new_url(store_kind)):
        with agentpost.connect(each) as office:
            office.join("alice")
    assert stored.schema(url) == stored.schema(fresh)


def step(url, *statements):
    """What a later release's upgrade would do."""
    last = [f"UPDATE office SET format = {LATER}"]
    if "://" not in url:
        last.append(f"PRAGMA user_version = {LATER}")
    stored.execute(url, ";".join([*statements, *last]))


@both_stores
@pytest.mark.parametrize(
    "change",
    [
        "SELECT 1",
        "ALTER TABLE deliveries RENAME COLUMN due_at TO due",
        "ALTER TABLE office RENAME COLUMN revision TO edition",
        "ALTER TABLE messages RENAME COLUMN body TO text",
        "ALTER TABLE events RENAME TO history",
        "ALTER TABLE agents DROP COLUMN about; ALTER TABLE agents ADD COLUMN about INTEGER",
        "ALTER TABLE agents ADD COLUMN revision INTEGER",
    ],
)
def test_a_later_format_is_named_whatever_it_changed(url, cli, alice, change):
    with agentpost.connect(url) as reader:
        alice.send("alice", "prepares the statements"), reader.agents()
        step(url, change)
        for running in (lambda: alice.send("alice", "no"), reader.agents) * 2:
            with pytest.raises(agentpost.Unavailable) as raised:
                running()
            assert raised.value.code == "newer_store"
    assert cli.json("agents", status=1)["error"]["code"] == "newer_store"


@pytest.mark.stores("postgres")
def test_a_read_that_has_waited_for_an_upgrade_sees_its_format(url, office, alice):
    sent = alice.send("alice", "hello")
    office.message(sent.id)
    with ThreadPoolExecutor() as threads, psycopg.connect(url) as upgrade:
        upgrade.execute(f"UPDATE agentpost.office SET format = {LATER}")
        upgrade.execute("LOCK agentpost.office; ALTER TABLE agentpost.messages RENAME body TO text")
        reading = threads.submit(office.message, sent.id)
        eventually(lambda: stored.execute(url, "SELECT 1 FROM pg_locks WHERE NOT granted"))

    assert reading.exception().code == "newer_store"


@pytest.mark.slow
@both_stores
def test_no_command_copies_or_upgrades_a_store_of_a_later_format(url, cli, alice, tmp_path):
    step(url)
    for words in (["migrate"], ["export"], ["backup", str(tmp_path / "copy")]):
        assert cli.json(*words, status=1)["error"]["code"] == "newer_store"
    assert "Fix: Upgrade agentpost" in cli("doctor", status=1).stdout
    assert stored.format_of(url) == LATER
