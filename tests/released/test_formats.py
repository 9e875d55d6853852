"""A released format never changes, and a later one locks us out only if it says so."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest

import agentpost
from agentpost.store import sql
from tests.driving import eventually
from tests.released import stored

PACKAGE = Path(agentpost.__file__).parent
LATER = sql.FORMAT + 1
both_stores = pytest.mark.stores("sqlite", "postgres")


def pinned(format):
    return (stored.folder_of(format) / "schema.sha256").read_text().strip()


@pytest.mark.parametrize("format", range(1, LATER))
def test_the_step_to_a_format_is_never_edited(format):
    assert stored.digest(PACKAGE, format) == pinned(format)


@stored.EACH_SOURCE
@pytest.mark.parametrize("format", range(1, LATER))
def test_a_stored_post_office_gets_the_schema_of_a_new_one(
    url, new_url, store_kind, format, source
):
    stored.restore(url, format, source, 0)
    with agentpost.connect(fresh := new_url(store_kind)) as office:
        office.join("alice")
    assert stored.schema(url) == stored.schema(fresh)


@pytest.mark.slow
def test_the_pinned_step_is_the_one_that_was_released(release):
    assert stored.digest(release.source / "src/agentpost", 1) == pinned(1)


def test_every_query_names_its_columns():
    files = list(PACKAGE.glob("**/queries/*.sql"))
    texts = {str(file.relative_to(PACKAGE)): file.read_text(encoding="utf-8") for file in files}
    unnamed = re.compile(
        r"(?:SELECT|DISTINCT|RETURNING|,)\s*\*|\w\.\*|INTO\s+\w+\s+(?:VALUES|SELECT|WITH)\b", re.I
    )
    found = {name: unnamed.findall(re.sub("--.*", "", text)) for name, text in texts.items()}

    assert "store/queries/office.sql" in found
    assert {name: each for name, each in found.items() if each} == {}


def step(url, *statements, oldest):
    """What a later release's upgrade would do."""
    last = [f"UPDATE office SET format = {LATER}, oldest_format = {oldest}"]
    last += [f"PRAGMA user_version = {LATER}"] * ("://" not in url)
    stored.execute(url, ";".join([*statements, *last]))


def tables(url):
    if "://" in url:
        query = "SELECT tablename FROM pg_tables WHERE schemaname = 'agentpost'"
    else:
        query = "SELECT name FROM pragma_table_list WHERE type = 'table' AND name NOT LIKE 'sql%'"
    return [name for (name,) in stored.execute(url, query)]


@pytest.mark.slow
@both_stores
def test_a_later_format_that_only_adds_goes_on_working_and_is_left_as_it_is(
    url, cli, office, alice, bob, tmp_path, new_url
):
    def converse(word):
        attachment = agentpost.File(name="a", content=b"a")
        asked = alice.send("bob", word, kind="query", key=word, attach=attachment, max_turns=5)
        bob.receive(wait=0.01)[0].reply("yes")
        alice.done(alice.receive())
        assert bob.receive(wait=0.01) == []
        assert office.status(asked.id).status == "replied"
        assert [each.body for each in office.thread(asked.id).messages] == [word, "yes"]
        assert [each.id for each in office.search(word)] == [asked.id]

    converse("before")
    added = [f"ALTER TABLE {name} ADD COLUMN added TEXT DEFAULT 'x'" for name in tables(url)]
    step(url, *added, oldest=sql.FORMAT)
    schema = stored.schema(url)

    converse("running")
    office.close()
    converse("reopened")
    cli("join", "carol", "--group", "team"), cli("token", "create", "carol"), cli("log")
    cli("doctor"), cli("export", str(tmp_path / "export")), cli("prune", "--older-than", "0")
    assert cli.json("import", str(tmp_path / "export"))["messages"] == 6
    assert cli.json("migrate").items() >= {"from_format": LATER, "to_format": LATER}.items()
    assert (stored.format_of(url), stored.schema(url), stored.copies(url)) == (LATER, schema, [])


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
def test_a_later_format_that_locks_us_out_is_named_whatever_it_changed(url, cli, alice, change):
    with agentpost.connect(url) as reader:
        alice.send("alice", "prepares the statements"), reader.agents()
        step(url, change, oldest=LATER)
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
        upgrade.execute(f"UPDATE agentpost.office SET format = {LATER}, oldest_format = {LATER}")
        upgrade.execute("LOCK agentpost.office; ALTER TABLE agentpost.messages RENAME body TO text")
        reading = threads.submit(office.message, sent.id)
        eventually(lambda: stored.execute(url, "SELECT 1 FROM pg_locks WHERE NOT granted"))

    assert reading.exception().code == "newer_store"


@pytest.mark.slow
@both_stores
def test_no_command_copies_or_upgrades_a_store_that_locks_it_out(url, cli, alice, tmp_path):
    step(url, oldest=LATER)
    for words in (["migrate"], ["export"], ["backup", str(tmp_path / "copy")]):
        assert cli.json(*words, status=1)["error"]["code"] == "newer_store"
    assert "Cure: Upgrade agentpost" in cli("doctor", status=1).stdout
    assert stored.format_of(url) == LATER
