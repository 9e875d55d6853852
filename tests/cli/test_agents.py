"""`leave`, and what `agents` says that each is doing."""

import re

import pytest

from agentpost.office.agents import activity


@pytest.mark.stores("sqlite", "http")
def test_a_mistyped_agent_leaves_and_its_history_stays(cli, office, alice):
    sent = office.join("reviwer").send("alice", "Hello.")

    assert cli.json("leave", "reviwer") == {"left": "reviwer", "cancelled": 0}

    assert [agent["name"] for agent in cli.json("agents")] == ["alice"]
    assert "Hello." in cli("thread", sent.id).stdout
    assert "has left" in cli("send", "reviwer", "Hi.", "--as", "alice", status=1).stderr


def test_an_agent_with_open_mail_leaves_only_when_told_to_cancel_it(cli, office, alice, bob):
    task = alice.send("bob", "Port it.", kind="delegate")

    assert "agentpost leave bob --cancel" in cli("leave", "bob", status=1).stderr
    assert office.status(task.id).status == "pending"

    assert "Cancelled its unfinished mail (1)" in cli("leave", "bob", "--cancel").stdout
    assert "cancelled" in alice.receive()[0].body


@pytest.mark.stores("sqlite", "http")
def test_agents_says_what_each_is_doing_and_how_to_look(cli, office, alice, bob, carol):
    dave = office.join("dave")
    alice.send("bob", "Ship it.", kind="delegate")
    with bob.receive()[0] as task:
        part = bob.send("carol", "Write the parser.", kind="delegate")
        task.defer()
    carol.receive()
    carol._desk.call(activity.note_session, part.id, "codex resume 41")
    alice.send("dave", "Hello.")
    dave.receive()[0].fail("503 from the model", outage=True)

    table, details = cli("agents").stdout.split("\n\n")

    assert [row.split()[:2] for row in table.splitlines()[1:]] == [
        ["alice", "idle"],
        ["bob", "waiting"],
        ["carol", "working"],
        ["dave", "down"],
    ]
    waiting, working, job, session, down = details.splitlines()
    assert (waiting, working) == ("bob is waiting for carol.", "carol is working.")
    assert job.startswith(f"  {part.id} from bob, for ") and job.endswith("Write the parser.")
    assert session.endswith(": codex resume 41")
    assert down.startswith("dave has been down for ") and down.endswith("503 from the model")


def test_an_agent_at_its_cap_is_shown_with_a_cure_that_works(cli, office, alice):
    office.configure("daily_turns", 1)
    alice.report_usage(tokens=5)

    cure = re.search(r"agentpost (config .*)", cli("agents").stdout)[1]
    cli(*cure.replace(" N ", " 2 ").split())

    assert "daily_turns" in cure and "capped" not in cli("agents").stdout
