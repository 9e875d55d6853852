"""Each kind of trouble is made for real; `doctor` finds it, and its cure ends it."""

import contextlib
import json
import os
import re
import shlex
import shutil
import socket
import subprocess
from pathlib import Path

import apsw
import pytest

import agentpost
from agentpost.client.address import open_desk
from agentpost.office.agents import tokens
from tests.backends import postgres
from tests.backends.http import served
from tests.driving import Command, advance, eventually, listening


def wrong(cli, **options):
    """The findings by check. The exit status must agree with them."""
    done = cli("doctor", "--json", status=None, **options)
    report = json.loads(done.stdout)
    found = {check["name"]: check["findings"] for check in report["checks"] if check["findings"]}
    assert (done.returncode, report["ok"]) == (int(bool(found)), not found)
    assert all(finding["cure"] for findings in found.values() for finding in findings)
    return found


def take(cli, finding):
    """Run the command with which a cure ends."""
    cli(*shlex.split(re.split("(?::|, or) agentpost ", finding["cure"])[-1]))


def test_a_sound_post_office_passes_every_check_whoever_the_shell_speaks_as(cli, url, alice, bob):
    alice.send("bob", "Later.", delay="1h")
    text = cli("doctor", env={"AGENTPOST_AGENT": "nobody"}).stdout
    assert (text.count("\n  ok "), text.splitlines()[-1]) == (10, "Nothing is wrong.")
    assert url in text


@pytest.mark.slow
def test_an_outage_is_found_at_once_while_mail_waits_for_it(cli, alice, bob):
    alice.send("bob", "Hello.")
    bob.receive()[0].fail("429 Too Many Requests", outage=True)
    (finding,) = wrong(cli)["hosts"]
    assert re.fullmatch("bob has been down for .* 429 Too Many Requests", finding["problem"])


def test_an_outage_is_found_once_it_has_lasted_five_minutes(cli, url, office, alice, bob):
    sent = alice.send("bob", "Hello.")
    bob.receive()[0].fail("Please run /login", outage=True)
    office.cancel(sent.id)
    assert wrong(cli) == {}
    advance(url, 300)
    (finding,) = wrong(cli)["hosts"]
    assert re.fullmatch("bob has been down for 5m.* Please run /login", finding["problem"])
    take(cli, finding)
    assert wrong(cli) == {}


@pytest.mark.slow
def test_an_operator_with_mail_is_not_told_to_run_a_command(cli, office, alice, bob):
    office.configure("operator", "bob")
    alice.send("bob", "Hello.")
    (finding,) = wrong(cli)["listeners"]
    assert "agentpost alerts add" in finding["cure"] and "run" not in finding["cure"]
    take(cli, finding)
    assert wrong(cli) == {}


def test_a_missing_post_office_is_reported_and_not_made(cli, url):
    text = cli("doctor", status=1).stdout
    assert "There is no post office" in text
    assert "Fix: Check the address, or AGENTPOST_URL" in text
    assert not os.path.exists(url)


@pytest.mark.slow
def test_mail_with_no_listener_is_found_until_someone_listens(cli, office, alice, bob):
    alice.send("bob", "Hello.")
    (finding,) = wrong(cli)["listeners"]
    assert finding["problem"] == "bob has 1 message waiting, and no one is listening."
    cli.start("run", "--as", "bob", "--", "cat")
    eventually(lambda: listening(office, "bob"))
    assert wrong(cli) == {}


def make_trouble(office):
    """A dead letter, an open breaker and a held message, all between alice and bob."""
    alice, bob = office.join("alice"), office.join("bob")
    office.configure("attempts", 1)
    office.configure("breaker_failures", 1)
    first = alice.send("bob", "Poison.")
    bob.receive()[0].fail("Choked.")
    office.close_thread(first.id)
    alice.send("bob", "More.", thread=first.id)
    alice.done(alice.receive(limit=10))


@pytest.mark.slow
def test_the_cures_of_stuck_mail_set_it_going(cli, office):
    make_trouble(office)
    found = wrong(cli)
    assert list(found) == ["breakers", "dead mail", "held mail"]
    for (finding,) in found.values():
        take(cli, finding)
    assert len(office.agent("bob").receive(limit=10)) == 2
    assert wrong(cli) == {}


@pytest.mark.slow
def test_mail_that_strangers_can_read_is_found_and_cured(cli, url, alice):
    os.chmod(url, 0o755)
    assert wrong(cli) == {}
    os.chmod(f"{url}/mail.db", 0o644)
    (finding,) = wrong(cli)["permissions"]
    subprocess.run(shlex.split(finding["cure"]), check=True)
    assert wrong(cli) == {}


@pytest.mark.slow
def test_a_folder_without_a_post_office_is_not_said_to_need_other_permissions(tmp_path):
    tmp_path.chmod(0o777)
    assert list(wrong(Command(str(tmp_path)))) == ["store"]


@pytest.mark.slow
def test_a_doorbell_that_cannot_be_hung_is_found(cli, url, alice):
    Path(url, "bells").write_text("in the way")
    (finding,) = wrong(cli)["doorbell"]
    assert f"Remove {url}/bells" in finding["cure"]


def test_a_log_that_never_shrinks_is_found(cli, url, alice):
    os.truncate(f"{url}/mail.db-wal", 300 * 2**20)
    assert "300 MiB" in wrong(cli)["file system"][0]["problem"]


@pytest.mark.slow
def test_a_linked_folder_that_has_gone_is_found(cli, tmp_path):
    folder = tmp_path / "letters"
    (folder / "ann-to-ben").mkdir(parents=True)
    cli("link", str(folder))
    shutil.rmtree(folder)
    (finding,) = wrong(cli)["links"]
    take(cli, finding)
    assert wrong(cli) == {}


@pytest.fixture
def closed(url, office, alice, bob):
    """The file of a post office that no one has open, with mail in it."""
    alice.send_many([("bob", "x" * 3000)] * 50)
    office.close()
    with contextlib.closing(apsw.Connection(f"{url}/mail.db")) as connection:
        connection.pragma("wal_checkpoint", "truncate")
    return Path(url, "mail.db")


@pytest.mark.parametrize("where", [0, -20 * 4096], ids=["header", "a page of mail"])
def test_a_damaged_file_is_found_and_left_as_it_is(cli, closed, where):
    content = bytearray(closed.read_bytes())
    content[where : where + 4096] = b"\xff" * 4096
    closed.write_bytes(content)
    assert "damaged" in wrong(cli)["store"][0]["problem"]
    assert closed.read_bytes() == content


@pytest.mark.parametrize(
    ("change", "fault"),
    [("UPDATE agents SET ready = 0", "counts of bob"), ("DELETE FROM messages", "their message")],
)
def test_rows_that_were_changed_by_hand_are_found(cli, closed, change, fault):
    with contextlib.closing(apsw.Connection(str(closed))) as connection:
        connection.execute(change)
    assert fault in wrong(cli)["store"][0]["problem"]


@pytest.mark.slow
def test_over_http_a_token_is_told_only_of_its_own_mail(url, office, carol):
    make_trouble(office)
    with served(url) as (address, operator), contextlib.closing(open_desk(url)) as desk:
        seen = {
            name: list(wrong(Command(address, AGENTPOST_TOKEN=token)))
            for name, token in {
                "operator": operator,
                "bob": desk.call(tokens.create_token, "bob").secret,
                "carol": desk.call(tokens.create_token, "carol").secret,
                "stranger": "wrong",
            }.items()
        }
    assert seen == {
        "operator": ["breakers", "dead mail", "held mail"],
        "bob": ["breakers", "dead mail"],
        "carol": [],
        "stranger": ["store"],
    }


@pytest.mark.slow
@pytest.mark.parametrize("scheme", ["http://", "postgresql://me:hunter2@"])
def test_a_post_office_that_cannot_be_reached_is_a_finding_without_the_password(scheme):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        cli = Command(f"{scheme}127.0.0.1:{unheard.getsockname()[1]}/post", AGENTPOST_TOKEN="x")
        text = cli("doctor", status=1).stdout
    assert "WRONG    store" in text
    assert "hunter2" not in text


@pytest.mark.postgres
def test_on_postgresql_it_makes_no_schema_and_hears_the_doorbell():
    with postgres.fresh_url() as url, agentpost.connect(url) as office:
        for _ in range(2):
            assert "no post office" in wrong(Command(url))["store"][0]["problem"]
        make_trouble(office)
        assert list(wrong(Command(url))) == ["breakers", "dead mail", "held mail"]
        assert "ok       doorbell" in Command(url)("doctor", status=1).stdout
