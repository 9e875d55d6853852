"""A Python caller has no command line to add a flag to."""

import pytest

import agentpost


@pytest.mark.stores("sqlite", "http")
def test_python_is_not_told_to_add_a_flag(office, tmp_path, alice, bob):
    def refused(code, attempt):
        with pytest.raises(agentpost.Error) as caught:
            attempt()
        assert caught.value.code == code
        assert caught.value.hint and "--" not in caught.value.hint

    alice.send("bob", "FYI")
    (mail,) = bob.receive()

    refused("no_agent", office.agent)
    refused("not_yours", lambda: alice.done([mail]))
    refused("invalid", lambda: mail.reply("No.", failed=True))
    refused("no_post_office", agentpost.connect(tmp_path / "nowhere").agents)
    mail.done()
    refused("already_finished", lambda: mail.reply("More."))
