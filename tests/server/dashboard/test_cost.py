"""The page of costs and caps."""

import html
import re

import pytest

from agentpost.office.agents import tokens
from agentpost.office.reports import spending
from tests.server.dashboard.reading import do, text_of

pytestmark = [pytest.mark.slow, pytest.mark.stores("sqlite", "postgres")]


def spend(sender, agent, task, tokens, usd=None):
    sent = sender.send(agent.name, task, kind="delegate", new_chain=True)
    with agent.receive()[0] as mail:
        agent.report_usage(tokens=tokens, usd=usd, claim=mail.claim)
    return sent


def follow(person, page, label):
    found = re.search(f'href="([^"#]*)[^"]*">{label}<', page.text)
    return found and person.get(html.unescape(found[1]).removeprefix("/dashboard/"))


def test_tokens_without_a_price_come_first_and_their_cap_says_that_it_cannot_stop_them(
    person, office, alice, bob, carol
):
    office.configure("daily_usd", 8)
    spend(alice, bob, "Priced work", 200_000, 1.5)
    spend(alice, carol, "Unpriced work", 90_000_000)

    page = person.get("cost")
    shown = text_of(page)

    assert "2 turns · 90,200,000 tokens · ≥ $1.50" in shown
    assert re.search(r"Unpriced work .* 1 90,000,000 not stated .*Priced work .* \$1.50", shown)
    assert "carol The cap of $8.00 cannot stop it" in shown and "bob $1.50 of $8.00" in shown
    assert "No cap can stop carol" in shown
    assert 'aria-current="true">Tokens<' in page.text and '"daily_tokens" selected' in page.text

    done = do(person, "cap", agent="carol", rule="daily_tokens", limit="50000000")

    assert done["say"].startswith("carol may use 50,000,000 tokens a day. carol is at its daily")
    shown = text_of(person.get("cost"))
    assert "carol At its cap 90,000,000 of 50,000,000 tokens" in shown
    assert "No cap can stop" not in shown


def test_a_cap_is_changed_only_by_an_operator_and_to_a_number(person, visitor, desk, office, bob):
    bob.report_usage(tokens=5)
    assert "cannot stop it" in do(person, "cap", agent="bob", rule="daily_usd", limit="2.5")["say"]
    own = visitor(desk.call(tokens.create_token, "bob").secret)
    for client, rule, limit, status in [
        (own, "daily_usd", "off", 403),
        (person, "daily_usd", "-1", 400),
        (person, "daily_turns", "1.5", 400),
        (person, "operator", "bob", 400),
    ]:
        refused = client.post("do/cap", data={"agent": "bob", "rule": rule, "limit": limit})
        assert refused.status_code == status
    assert [(cap.rule, cap.limit) for cap in office.agents()[0].caps] == [("daily_usd", 2.5)]
    assert "no longer has" in do(person, "cap", agent="bob", rule="daily_usd", limit="off")["say"]
    assert office.agents()[0].caps == ()


def test_any_span_from_an_hour_can_be_shown(person, alice, bob, later):
    spend(alice, bob, "Earlier work", 1000, 1)
    later(5 * 3600)
    spend(alice, bob, "Later work", 10, 1)
    for query, turns in [("span=3600", 1), ("span=4.5&unit=h", 1), ("span=90&unit=d", 2), ("", 2)]:
        page = person.get(f"cost?{query}")
        bars = re.findall(r"<title>(\d) turns? ·", page.text)
        assert sum(map(int, bars)) == text_of(page).count(" work") == turns
    for query in ("span=59&unit=m", "span=nan", "span=1&unit=x", "before=soon", "span=9999d"):
        assert person.get(f"cost?{query}").status_code == 400


def test_the_pages_of_requests_lead_to_every_one(person, alice, bob, later, monkeypatch):
    monkeypatch.setattr(spending, "MOST_TURNS", 20)
    for number in range(25):
        spend(alice, bob, f"Task-{number}", 100 + number)
        later(1)

    listed, latest = [], person.get("cost")
    for page in (latest, *(follow(person, latest, to) for to in ("Next page", "Earlier turns"))):
        listed += map(int, re.findall(r"Task-(\d+)", page.text))

    assert listed == list(reversed(range(25)))
