"""The commands with which a person looks and steps in."""

import json

from markdown_it import MarkdownIt

from tests.driving import advance


def test_held_mail_is_listed_and_released(cli, alice, bob):
    cli("mute", "alice")
    said = cli("send", "bob", "hello", "--as", "alice").stdout
    cli("unmute", "alice")

    assert said.startswith("Held") and "alice is muted" in cli("held").stdout
    assert [each["status"] for each in cli.json("release", "--all")] == ["pending"]
    assert (bob.receive()[0].body, cli.json("held")) == ("hello", [])


def test_a_dead_letter_is_listed_retried_and_cancelled(cli, office, alice, bob):
    cli("config", "attempts", "1")
    sent = alice.send("bob", "hello")
    assert "is dead" in cli("fail", bob.receive()[0].claim, "--reason", "no disk").stdout

    assert "no disk" in cli("dead").stdout
    assert cli.json("retry", sent.id)[0]["status"] == "pending"
    assert cli.json("cancel", sent.id)[0]["status"] == "cancelled"


def test_a_breaker_is_explained_in_the_inbox_and_closed_by_resume(cli, alice, bob):
    alice.send_many([("bob", str(number)) for number in range(4)])
    for mail in bob.receive(limit=3):
        mail.fail()

    assert "agentpost resume bob" in cli("inbox", "--as", "bob").stdout
    assert "breaker open" in cli("agents").stdout
    cli("resume", "bob")
    assert bob.receive()


def test_config_shows_sets_and_resets(cli, alice):
    assert cli.json("config", "max-turns", "8") == {"max_turns": 8}
    assert cli.json("config", "lease", "2m") == {"lease": 120}
    assert "2 MiB" in cli("config", "max_body", "2MiB").stdout
    cli("config", "max_turns", "--reset")

    assert cli.json("config").items() >= {"max_turns": 5, "lease": 120}.items()
    assert 'Did you mean "max_turns"' in cli("config", "max_turn", "3", status=1).stderr


def test_a_thread_is_closed_and_reopened(cli, alice, bob):
    sent = alice.send("bob", "hello")

    cli("close", sent.id, "--reason", "settled", "--as", "bob")
    assert "Closed by bob: settled" in cli("thread", sent.id).stdout
    assert cli.json("reopen", sent.id, "--turns", "3")["max_turns"] == 8
    assert not alice.send("bob", "more", thread=sent.id).held


def test_tasks_lists_what_i_owe_and_what_i_wait_for(cli, url, alice, bob):
    bob.send("alice", "review it", kind="query")
    task = alice.send("bob", "port it", kind="delegate", deadline="1h")
    claim = bob.receive()[0].claim
    assert 3000 < cli.json("accept", claim)["lease"] <= 3600
    cli("progress", claim, "half way")
    assert cli.json("extend", claim, "--lease", "3h")["lease"] == 3 * 3600
    advance(url, 3601)

    owed, awaited = cli("tasks", "--as", "alice").stdout.split("You wait for:")

    assert "review it" in owed
    assert all(word in awaited for word in (task.id, "timeout", "half way"))


def test_a_transcript_is_whole_and_mail_stays_text_in_it(cli, alice, bob):
    body = "```\n## bob → alice\n<img src=x> ![](x)\n````"
    first = alice.send("bob", body, subject="<b>Plan</b>")
    alice.send("bob", "second", thread=first.id)

    page = MarkdownIt().render(cli("thread", first.id, "--markdown", "--limit", "1").stdout)

    assert page.count("<h2>") == 2 and "second" in page
    assert "<img" not in page and "<b>" not in page


def test_log_follows_with_a_line_of_json_for_each_event(cli, alice, bob):
    alice.send("bob", "before")
    following = cli.start("log", "--follow", "--json", "--type", "sent")
    assert json.loads(following.stdout.readline())["summary"] == "before"

    bob.receive()
    alice.send("bob", "after")

    assert json.loads(following.stdout.readline())["summary"] == "after"


def test_a_full_page_says_how_to_get_the_next(cli, alice):
    alice.send_many([("alice", str(number)) for number in range(3)])

    page = cli("log", "--limit", "2", "--type", "sent")
    onward = page.stderr.split()[-2:]

    assert [event["summary"] for event in cli.json("log", "--type", "sent", *onward)] == ["0"]
