"""Each door words the way out of an error for its own callers."""

import pytest


@pytest.mark.slow
@pytest.mark.stores("sqlite", "http")
def test_the_command_names_its_own_options_also_in_json(cli, tmp_path, alice, bob):
    sent = alice.send("bob", "FYI")
    (mail,) = bob.receive()

    def refused(hint, *words):
        assert hint in cli(*words, status=1).stderr
        assert hint in cli.json(*words, status=1)["error"]["hint"]

    refused("Add --as NAME", "inbox")
    refused("add --as NAME", "done", mail.claim, "--as", "alice")
    refused("Reply without --failed.", "reply", mail.claim, "No.", "--failed")
    refused("AGENTPOST_URL or --url", "agents", "--url", str(tmp_path / "nowhere"))
    mail.done()
    refused(f"--thread {sent.id}", "reply", mail.claim, "More.")


def test_an_error_that_only_shares_a_code_keeps_its_own_hint(cli, alice):
    error = cli.json("inbox", "--as", "alice", "--limit", "0", status=1)["error"]

    assert error["code"] == "invalid"
    assert "Reply without" not in error["hint"]
