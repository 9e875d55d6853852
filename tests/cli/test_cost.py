"""`cost`, `usage`, and the caps in `config`."""

import os

import httpx
import pytest

pytestmark = pytest.mark.stores("sqlite", "http")


@pytest.mark.slow
def test_cost_says_what_is_not_stated(cli, alice, bob):
    assert cli("cost", "--since", "1d").stdout == "No turn has been recorded in that time.\n"
    assert cli.json("cost") == []
    sent = alice.send("bob", "Count\x1b[31m them")
    claim = {"AGENTPOST_CLAIM": bob.receive()[0].claim}
    report = ("usage", "--as", "bob", "--tokens", "1200", "--usd", "0.25", "--time", "3s")
    assert cli(*report, env=claim).stdout == ""
    bob.report_usage(tokens=300)
    alice.report_usage(tokens=5)

    assert cli("cost").stdout.splitlines() == [
        "agent  turns  tokens  usd               time",
        "bob    2      1,500   at least $0.2500  3s",
        "alice  1      5       not stated",
        "",
        "In all: 3 turns, 1,505 tokens, at least $0.2500 (not stated for 2 turns).",
    ]
    rows = cli.json("cost", "--by", "chain")
    assert [(row["chain"], row["turns"], row["tokens"], row["usd"]) for row in rows] == [
        (sent.id, 2, 1500, 0.25),
        (None, 1, 5, None),
    ]
    assert "\x1b" not in cli("cost", "--by", "thread").stdout


@pytest.mark.parametrize("figure", ["--usd=nan", "--usd=-1", "--tokens=-1"])
def test_an_impossible_figure_is_refused(cli, office, bob, figure):
    assert "cannot be" in cli("usage", "--as", "bob", figure, status=1).stderr
    assert office.cost() == []


def test_config_shows_the_caps_of_single_agents(cli, alice, bob):
    cli("config", "daily_usd", "$20")
    assert cli.json("config", "daily_usd", "2.5", "--agent", "bob") == {"daily_usd": 2.5}
    assert cli.json("config", "--agent", "alice") == {
        "daily_turns": None,
        "daily_tokens": None,
        "daily_usd": 20,
    }
    assert cli("config", "daily_usd").stdout.splitlines()[1] == "daily_usd  2.5  for bob alone"
    assert cli.json("config", "daily_usd", "--reset", "--agent", "bob") == {"daily_usd": 20}


@pytest.mark.stores("http")
def test_the_routes_take_a_report_and_a_duration(url, office, bob):
    headers = {"Authorization": f"Bearer {os.environ['AGENTPOST_TOKEN']}", "Agentpost-Agent": "bob"}
    with httpx.Client(base_url=f"{url}/v1", headers=headers, trust_env=False) as client:
        assert client.post("/report_usage", json={"tokens": 9, "usd": 1}).status_code == 200
        assert client.post("/report_usage", content='{"usd": NaN}').status_code == 400
        (row,) = client.post("/cost", json={"since": "1d"}).json()
    assert (row["agent"], row["turns"], row["tokens"], row["usd"]) == ("bob", 1, 9, 1.0)
