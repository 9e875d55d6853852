"""The commands that show how mail stands."""

from markdown_it import MarkdownIt

from tests.driving import advance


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
