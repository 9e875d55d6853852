"""The command `log`."""

import json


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
