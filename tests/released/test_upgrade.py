"""A store that the first release has written meets the present code."""

import contextlib
import json
import os
import shutil
import stat
from pathlib import Path

import pytest

import agentpost
from agentpost.store import sql
from tests.driving import Command, eventually
from tests.released import stored

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]
both_stores = pytest.mark.stores("sqlite", "postgres")


def shown(run, written):
    """What a command says of all that was written."""
    return [run(word, id) for id in written["sent"] for word in ("status", "thread")]


def assert_goes_on(url, written):
    with agentpost.connect(url) as office, Command(url) as cli:
        *_, claimed, _, _, attached = written["sent"]
        assert office.attachment(attached, "a") == bytes(range(256))
        assert [each.id for each in office.search("附件")] == [attached]
        cli("reply", written["claim"], "finished", "--as", "bob")
        assert office.status(claimed).status == "replied"
        assert [mail.body for mail in office.agent("bob").receive(limit=9)] == ["附件在此"]


@both_stores
def test_it_opens_whole_with_its_claims_good_and_the_schema_of_a_new_one(
    url, cli, release, written, new_url, store_kind
):
    then = shown(lambda *words: release.json(url, *words), written)

    assert stored.includes(shown(cli.json, written), then)
    assert stored.format_of(url) == sql.FORMAT
    assert_goes_on(url, written)
    cli("join", "alice", "--url", fresh := new_url(store_kind))
    assert stored.schema(url) == stored.schema(fresh)


@both_stores
@pytest.mark.parametrize("writer", ["the release", "the present code"])
def test_its_export_opens_whole_with_its_claims_good(
    url, cli, release, written, new_url, store_kind, tmp_path, writer
):
    then, file = shown(lambda *words: release.json(url, *words), written), str(tmp_path / "export")
    before = stored.contents(url)
    release.json(url, "export", file) if writer == "the release" else cli("export", file)
    assert (stored.contents(url), stored.copies(url)) == (before, [])

    other = Command(new_url(store_kind))
    other("import", file)
    assert stored.includes(shown(other.json, written), then)
    assert_goes_on(other.env["AGENTPOST_URL"], written)


@both_stores
def test_a_backup_keeps_the_format_and_the_release_opens_it(url, cli, release, written, tmp_path):
    then, before = shown(lambda *words: release.json(url, *words), written), stored.contents(url)
    cli("backup", copy := str(tmp_path / "copy"))

    assert (stored.contents(url), stored.copies(url)) == (before, [])
    assert shown(lambda *words: release.json(copy, *words), written) == then
    assert_goes_on(copy, written)


@both_stores
def test_doctor_and_a_dry_run_tell_of_the_upgrade_and_leave_it(url, cli, written):
    before = stored.contents(url)
    report = cli("doctor", status=1).stdout
    dry_run = cli("migrate", "--dry-run").stdout

    assert f"ok       store (format 1; an upgrade to format {sql.FORMAT} is pending" in report
    assert "1 message is dead." in report
    assert dry_run.startswith("Would upgrade") and f"from format 1 to {sql.FORMAT}" in dry_run
    assert (stored.contents(url), stored.copies(url)) == (before, [])


@both_stores
def test_doctor_and_export_know_an_older_stores_linked_folder_and_leave_it(
    url, cli, release, written, tmp_path
):
    letters = tmp_path / "letters"
    (letters / "alice-to-hermes").mkdir(parents=True)
    release.json(url, "link", letters, "--reads-here", "hermes")
    release.json(url, "send", "hermes", "hello", "--as", "alice")
    before = {path: path.stat().st_mtime_ns for path in letters.rglob("*")}

    assert "  ok       links\n" in cli("doctor", status=1).stdout
    assert str(letters) in cli("export").stdout
    assert "leaves linked folders alone" in cli("backup", str(tmp_path / "copy")).stdout
    assert {path: path.stat().st_mtime_ns for path in letters.rglob("*")} == before
    assert stored.format_of(url) == stored.format_of(tmp_path / "copy") == 1


def test_the_copy_is_private_holds_every_commit_and_is_the_way_back(url, cli, release, written):
    assert os.path.getsize(f"{url}/mail.db-wal"), "the last commits are in the log alone"
    copy = cli.json("migrate", umask=0)["copy"]

    assert stored.copies(url) == [copy] and os.listdir(copy) == ["mail.db"]
    assert [stat.S_IMODE(os.stat(p).st_mode) for p in (copy, f"{copy}/mail.db")] == [0o700, 0o600]
    assert "needs no upgrade" in cli("migrate").stdout

    for file in Path(url).glob("mail.db*"):
        file.unlink()
    shutil.copy(f"{copy}/mail.db", url)
    assert release.json(url, "status", written["sent"][-1])["status"] == "pending"
    release.json(url, "reply", written["claim"], "finished", "--as", "bob")

    again = cli.json("migrate")["copy"]
    counts = [stored.execute(each, "SELECT count(*) FROM messages")[0][0] for each in (copy, again)]
    assert counts[1] == counts[0] + 1, "the first copy is not replaced"


@both_stores
def test_twenty_processes_upgrade_it_once(url, cli, written, store_kind):
    crowd = [cli.start("send", "alice", f"note {n}", "--as", "bob") for n in range(20)]

    assert [process.wait() for process in crowd] == [0] * 20
    assert stored.execute(url, "SELECT count(*) FROM messages WHERE body LIKE 'note%'") == [(20,)]
    assert list(map(stored.format_of, stored.copies(url))) == [1] * (store_kind == "sqlite")
    assert_goes_on(url, written)


_SEND_UNTIL_REFUSED = """
import agentpost, itertools, json
alice = agentpost.connect().agent("alice")
try:
    for sent in itertools.count():
        alice.send("alice", f"note {sent}", new_chain=True)
        if sent == 0:
            print(flush=True)
except agentpost.Error as error:
    print(json.dumps([error.code, sent]))
"""


@contextlib.contextmanager
def running(release, url, *command):
    with release.start(url, *command) as process:
        try:
            yield process
        finally:
            process.kill()


@both_stores
def test_the_release_is_told_of_the_newer_store_and_loses_no_send(url, cli, release, written):
    with running(release, url, release.python, "-c", _SEND_UNTIL_REFUSED) as sender:
        sender.stdout.readline()
        copy = cli.json("migrate")["copy"]
        code, sent = json.loads(sender.stdout.readline())

    assert code == "newer_store"
    for each in filter(None, (url, copy)):
        notes = stored.execute(each, "SELECT count(*) FROM messages WHERE body LIKE 'note%'")
        assert notes == [(sent,)]
    assert release.json(url, "agents", status=1)["error"]["code"] == "newer_store"


@both_stores
def test_migrate_names_the_processes_that_must_restart(url, cli, release, written, store_kind):
    waiting = [*release.command, "inbox", "--as", "alice", "--wait", "500", "--json"]
    release.json(url, "inbox", "--as", "alice", "--limit", "9")
    with (
        running(release, url, *waiting) as waiter,
        running(release, url, *waiting) as killed,
        running(release, url, *release.command, "serve", "--port", "0", "--json") as server,
    ):
        server.stdout.readline()
        eventually(lambda: len(stored.execute(url, "SELECT pid FROM listeners")) == 2)
        killed.kill(), killed.wait()
        text = cli("migrate", "--dry-run").stdout
        done = cli.json("migrate")
        assert json.loads(waiter.stdout.read())["error"]["code"] == "newer_store"

    named = {each["pid"]: (each["program"], each["agents"]) for each in done["restart"]}
    assert named.pop(waiter.pid) == ("agentpost inbox", ["alice"])
    assert f"  {waiter.pid}  agentpost inbox (waiting as alice)\n" in text
    if store_kind == "sqlite":
        assert named == {server.pid: ("agentpost serve", [])}
    else:
        assert named == {} and done["connections"] >= 3


@pytest.mark.stores("http")
def test_a_client_of_a_server_cannot_migrate(cli):
    assert cli.json("migrate", status=1)["error"]["code"] == "forbidden"
