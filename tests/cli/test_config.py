"""The command `config`."""


def test_config_shows_sets_and_resets(cli, alice):
    assert cli.json("config", "max-turns", "8") == {"max_turns": 8}
    assert cli.json("config", "lease", "2m") == {"lease": 120}
    assert "2 MiB" in cli("config", "max_body", "2MiB").stdout
    cli("config", "max_turns", "--reset")

    assert cli.json("config").items() >= {"max_turns": 5, "lease": 120}.items()
    assert 'Did you mean "max_turns"' in cli("config", "max_turn", "3", status=1).stderr
