"""However a task ends, the commands tell its sender the truth."""

import pytest


def test_done_on_a_task_sends_its_sender_one_notice(cli, alice, bob, later):
    task = alice.send("bob", "Port it.", kind="delegate", deadline="1h")
    cli("done", bob.receive()[0].claim)
    later(7200)

    (notice,) = cli.json("inbox", "--as", "alice", "--limit", "9")

    assert notice["purpose"] == "notice" and task.id in notice["body"]


def test_a_command_that_prints_no_result_is_reported_with_its_standard_error(cli, alice, bob):
    alice.send("bob", "Port it.", kind="delegate")
    cli.start("run", "--as", "bob", "--", "sh", "-c", "echo refused >&2")

    (notice,) = cli.json("inbox", "--as", "alice", "--wait", "30", "--limit", "9")

    assert notice["purpose"] == "notice" and "refused" in notice["body"]


def test_a_task_to_two_is_replied_though_one_copy_was_cancelled(cli, alice, bob, carol):
    task = alice.send("bob,carol", "Port it.", kind="delegate")
    bob.receive()[0].reply("Ported.")
    cli("cancel", task.id, "--to", "carol")

    assert cli("status", task.id).stdout.startswith(f"{task.id}: replied\n")


@pytest.mark.parametrize(("speaker", "notices"), [((), 1), (("--as", "alice"), 0)])
def test_a_sender_is_told_when_another_cancels_its_task(cli, alice, bob, speaker, notices):
    task = alice.send("bob", "Port it.", kind="delegate")
    cli("cancel", task.id, *speaker)

    assert ["cancelled" in mail.body for mail in alice.receive(limit=9)] == [True] * notices


def test_a_blank_answer_gets_a_warning(cli, alice, bob):
    alice.send("bob", "Green?", kind="query")

    assert "blank" in cli("reply", bob.receive()[0].claim, "-", input="").stdout


def test_sending_to_oneself_gets_a_warning(cli, alice):
    assert "to itself" in cli("send", "alice", "Hello.", "--as", "alice").stdout


@pytest.mark.stores("sqlite", "http")
def test_what_was_only_peeked_at_is_finished_or_answered_by_its_id(cli, office, alice, bob):
    alice.send("bob", "FYI")
    alice.send("bob", "Green?", kind="query")
    note, question = cli.json("inbox", "--peek", "--as", "bob")

    cli("reply", question["id"], "Yes.", "--as", "bob")
    cli("done", note["id"], "--as", "bob")

    assert [office.status(each["id"]).status for each in (note, question)] == ["done", "replied"]


def test_without_a_name_peeked_mail_asks_for_one(cli, alice, bob):
    sent = alice.send("bob", "FYI")

    assert "--as NAME" in cli("done", sent.id, status=1).stderr
