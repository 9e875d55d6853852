"""`inbox` and `attachment`, run as real processes."""

import json
import os
import re
import subprocess

import pytest

from tests.driving import AGENTPOST, eventually, listening


@pytest.fixture(autouse=True)
def two_agents(cli, alice, bob):
    cli.env["AGENTPOST_AGENT"] = "alice"


def test_the_inbox_gives_the_next_step_and_says_how_many_more_wait(cli, office, alice):
    first = alice.send("bob", "one", kind="collaborate")
    alice.send("bob", "two", thread=first.id)

    one, two = (cli("inbox", "--as", "bob").stdout for _ in range(2))

    assert "Turn 1 of 5" in one and "An answer is expected" in one and "1 more waiting" in one
    assert f"agentpost thread {first.id}" in two and "more waiting" not in two
    cli(*re.search(r"agentpost (done \S+)", two)[1].split(), env={"AGENTPOST_AGENT": ""})
    assert office.agents()[1].in_progress == 1


def test_an_empty_inbox_names_the_agent_and_the_post_office(cli, url):
    assert cli("inbox").stdout == f"No mail for alice at {url}.\n"
    assert cli.json("inbox", "--wait", "0.05", status=3) == []


def test_peeking_claims_nothing(cli, alice, bob):
    alice.send("bob", "hello")

    assert "claim" not in cli.json("inbox", "--as", "bob", "--peek")[0]
    assert bob.receive()[0].attempt == 1


def test_mail_that_could_not_be_shown_is_given_back(url, alice, bob):
    alice.send("bob", "hello")
    read, write = os.pipe()
    os.close(read)

    done = subprocess.run(
        [*AGENTPOST, "inbox", "--as", "bob", "--url", url], stdout=write, stderr=subprocess.PIPE
    )

    os.close(write)
    assert (done.returncode, done.stderr) == (1, b"")
    assert bob.receive()[0].attempt == 1


def test_a_waiting_inbox_is_woken(cli, office, alice):
    waiting = cli.start("inbox", "--as", "bob", "--wait", "2m", "--json")
    eventually(lambda: listening(office, "bob"))
    alice.send("bob", "hello")

    assert json.loads(waiting.communicate()[0])[0]["body"] == "hello"


def test_attachments_are_saved_without_replacing_anything(cli, tmp_path):
    (tmp_path / "报告.bin").write_bytes(bytes(range(256)))
    sent = cli.json("send", "bob", "see", "--attach", str(tmp_path / "报告.bin"))

    cli("attachment", sent["id"], "--to", str(tmp_path / "got"))

    assert (tmp_path / "got" / "报告.bin").read_bytes() == bytes(range(256))
    assert "exists" in cli("attachment", sent["id"], "--to", str(tmp_path), status=1).stderr


def test_an_answer_is_shown_with_the_opening_of_its_request(cli, alice, bob):
    task = alice.send("bob", "Convert the 三月 sales.", kind="delegate")
    bob.receive()[0].reply("Done.")

    for words in (["--peek"], []):
        assert f'In reply to: {task.id} "Convert the 三月 sales."' in cli("inbox", *words).stdout


def test_a_notice_is_shown_with_the_opening_of_its_request_and_no_data(cli, alice, bob):
    task = alice.send("bob", "Convert the sales.", kind="delegate")
    bob.receive()[0].done()

    shown = cli("inbox").stdout
    assert f'About: {task.id} "Convert the sales."' in shown and "Data:" not in shown
