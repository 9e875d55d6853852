"""The morning after a batch."""

import re

import pytest


@pytest.fixture
def night(office, alice, bob):
    office.configure("attempts", 1)
    jobs = ("good", "bad", "silent", "dead", "open")
    sent = {job: alice.send("bob", f"The {job} job.", kind="delegate").id for job in jobs}
    good, bad, silent, dead = bob.receive(limit=4)
    bob.report_usage(tokens=1200, usd=0.5, claim=good.claim)
    (
        good.reply("完成了。"),
        bad.reply("No source.", failed=True),
        silent.done(),
        dead.fail("Choked."),
    )
    alice.done(alice.receive(limit=9))
    office.join("carol").send("bob", "Another's job.", kind="delegate")
    return sent


@pytest.mark.stores("sqlite", "postgres", "http")
def test_each_request_is_listed_with_what_came_of_it_though_that_was_read(alice, night):
    listed = alice.results().requests[::-1]

    assert [each.id for each in listed] == list(night.values())
    assert [(each.status, each.outcome) for each in listed[:4]] == [
        ("replied", "完成了。"),
        ("failed", "No source."),
        ("done", "no result"),
        ("failed", "Choked."),
    ]
    assert listed[0].cost.usd == 0.5
    assert listed[4].status == "pending" and "bob" in listed[4].outcome


@pytest.mark.stores("sqlite", "postgres", "http")
def test_the_failed_ones_come_a_page_at_a_time(alice, night):
    first = alice.results(failed=True, limit=2)
    second = alice.results(failed=True, limit=2, before=first.older)

    found = [each.id for each in (*first.requests, *second.requests)]
    assert found == [night["dead"], night["silent"], night["bad"]]
    assert second.older is None


def test_the_command_shows_a_job_beside_its_result(cli, night):
    shown = cli("results", "--failed", "--as", "alice").stdout

    assert '  "The bad job."\n  No source.\n' in shown
    assert "good job" not in shown
    assert len(cli.json("results")) == 6


def test_the_command_says_how_to_answer_a_question_and_to_follow_up_on_a_failure(cli, office, bob):
    me = office.join("me")
    failed = me.send("bob", "Deploy.", kind="delegate")
    me.send("bob", "Serve.", kind="delegate")
    deploy, serve = bob.receive(limit=2)
    deploy.reply("No key.", failed=True)
    bob.send("me", "Which port?", kind="query", cause=serve.claim), serve.defer()

    shown = cli("results", "--as", "me").stdout
    for step in re.findall("agentpost (reply .*)", shown):
        cli(*step.split())

    assert "bob asks: Which port?" in shown
    assert [mail.body for mail in bob.peek()] == ["TEXT", "TEXT"]
    assert "reply to its result" in cli("reply", failed.id, "x", "--as", "me", status=1).stderr
