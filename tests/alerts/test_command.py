"""`agentpost alerts`, and real processes that send."""

import json
import socket
import time
from pathlib import Path

import pytest

from agentpost.alerts import addresses, channels, health
from agentpost.alerts.serving import serving
from agentpost.errors import Invalid
from tests.alerts.receivers import SECRET, receiving, subscribe
from tests.driving import eventually, listening


def problems(cli):
    checks = cli.json("doctor", status=None)["checks"]
    (check,) = [each for each in checks if each["name"] == "alerts"]
    return " ".join(finding["problem"] for finding in check["findings"])


@pytest.mark.parametrize(
    "wrong",
    [
        SECRET,
        f"nosuch://{SECRET}",
        f"https://127.0.0.1/{SECRET}",
        f"tgram://{SECRET}",
        f"json://127.0.0.1:99999/{SECRET}",
        f"json://[/{SECRET}",
        "json://",
        "ntfy://",
        "ntfy://localhost:8080",
        f"ntfy://127.0.0.1/{SECRET}!?mode=private",
        f"json://127.0.0.1/{SECRET} json://127.0.0.1/b",
        f"json://127.0.0.1/{SECRET}\n\0",
    ],
)
def test_a_wrong_address_is_refused_and_not_repeated(wrong):
    with pytest.raises(Invalid) as refusal:
        channels.service_of(wrong)
    assert SECRET not in str(refusal.value)


@pytest.mark.slow
def test_an_address_is_added_tried_and_removed_and_stays_private(cli, url, me, receiver, tmp_path):
    added = cli("alerts", "add", receiver.urls["ntfy"], "--as", "ME", env={"LC_ALL": "zh_CN.UTF-8"})
    again = cli("alerts", "add", "-", "--as", "me", "--language", "zh", input=receiver.urls["ntfy"])
    (listed,) = cli.json("alerts", "list")
    assert list(listed.values())[1:] == ["me", "ntfy", "zh", "no sender runs"]
    assert receiver.texts == [] and "nothing runs" in problems(cli)

    receiver.status = 401
    failed = cli("alerts", "test", status=1)
    assert "status 401" in failed.stdout and "status 401" in problems(cli)
    receiver.status = 200
    cli("alerts", "test", listed["id"])
    assert receiver.texts == ["agentpost: 测试\n给 me 的提醒会发到这里。"]

    said = [each.stdout + each.stderr for each in (added, again, failed, cli("export"))]
    assert SECRET not in "".join(said) + problems(cli)
    assert not any(SECRET.encode() in f.read_bytes() for f in Path(url).glob("*") if f.is_file())
    folder = addresses.folder_of(url)
    assert not any(path.stat().st_mode & 0o077 for path in (folder, *folder.rglob("*")))

    cli("alerts", "remove", listed["id"])
    assert list(folder.iterdir()) == []
    assert "no such address" in cli("alerts", "remove", listed["id"], status=1).stderr


@pytest.mark.slow
def test_add_names_what_is_wrong_and_keeps_nothing(cli, url, me, receiver):
    for words, status, cause in (
        ((receiver.urls["ntfy"],), 2, "--as NAME"),
        (("--as", "nobody", "--", "cat"), 1, "No agent named"),
        (("--as", "me", "--", "no-such-program", "-x"), 1, "no program"),
    ):
        assert cause in cli("alerts", "add", *words, status=status).stderr
    assert addresses.listed(url) == []


@pytest.mark.slow
def test_a_programs_receipt_is_no_answer(cli, office, me, alice, tmp_path):
    cli("alerts", "add", "--as", "me", "--", "sh", "-c", "cat >> got; echo ok", cwd=tmp_path)
    asked = alice.send("me", "Ship $(it)?", kind="query")
    for _ in range(2):
        cli("run", "--once", "--as", "bob", "--", "cat")
    expected = f"agentpost: alice asks me\n“Ship $(it)?”\nRead: agentpost thread {asked.id}\n"
    assert (tmp_path / "got").read_text() == expected
    assert office.status(asked.id).status == "pending"


@pytest.mark.slow
def test_an_alert_leaves_within_two_seconds(url, me, alice, receiver):
    # The best of several, so that a loaded machine passes and a slower sender does not.
    def delay(number):
        alice.send("me", "Well?", kind="query")
        began = time.monotonic()
        eventually(lambda: len(receiver.texts) > number)
        return time.monotonic() - began

    subscribe(url, receiver)
    with serving(url):
        assert any(delay(number) < 2 for number in range(8))


@pytest.mark.slow
def test_a_person_with_no_operator_is_told_how_to_hear_of_stopped_mail(cli, office, alice):
    cure = "agentpost config operator"
    assert cli("doctor").stdout.count(cure) == 1
    assert cli("alerts", "add", "--as", "alice", "--", "true").stderr.count(cure) == 1
    office.configure("operator", "alice")
    assert cure not in cli("doctor", status=None).stdout


@pytest.mark.slow
@pytest.mark.stores("sqlite", "postgres")
def test_an_alert_survives_a_kill_and_goes_once_from_many_senders(cli, url, me, alice, receiver):
    receiver.awake.clear()
    first = cli.start("serve", "--port", "0")
    subscribe(url, receiver)
    alice.send("me", "First?", kind="query")
    eventually(lambda: receiver.tries)
    first.kill()
    first.wait()
    receiver.awake.set()

    servers = [cli.start("serve", "--port", "0", "--json") for _ in range(2)]
    assert all(json.loads(each.stdout.readline()) for each in servers)
    eventually(lambda: receiver.texts)
    alice.send("me", "Second?", kind="query")
    eventually(lambda: len(receiver.texts) > 1)
    alice.send("me", "Third?", kind="query")
    eventually(lambda: "Third" in receiver.texts[-1])
    assert [text.splitlines()[1] for text in receiver.texts] == [
        "“First?”",
        "“Second?”",
        "“Third?”",
    ]


@pytest.mark.slow
def test_addresses_that_hang_or_are_down_delay_nothing(cli, url, office, me, alice, receiver):
    with receiving() as hanging, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        down = f"json://127.0.0.1:{closed.getsockname()[1]}/{SECRET}"
        addresses.add(url, "me", service="JSON", language="en", url=down)
        hanging.awake.clear()
        stuck = subscribe(url, hanging)
        subscribe(url, receiver)
        worker = cli.start("run", "--as", "bob", "--", "tr", "a-z", "A-Z")
        alice.send("me", "Hello.")
        eventually(lambda: hanging.tries and receiver.texts and listening(office, "bob"))
        assert alice.ask("bob", "still here", timeout=60).body == "STILL HERE"

        eventually(lambda: health.trouble(stuck))
        found = problems(cli)
        assert "could not be reached" in found and repr(stuck) in found
        worker.terminate()
        printed = "".join(worker.communicate(timeout=60))
    assert "do not reach" in printed and SECRET not in printed + found


def test_a_person_with_alerts_is_not_told_to_run_a_command(cli, url, me, alice, receiver):
    subscribe(url, receiver)
    alice.send("me", "Well?", kind="query")
    assert "run --as me" not in cli("doctor", status=1).stdout


def test_a_damaged_record_is_named(cli, url, me, receiver):
    address = subscribe(url, receiver)
    (address.state / "address.json").write_text("{")
    assert "address.json is damaged" in problems(cli)
