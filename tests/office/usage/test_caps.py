"""At a daily cap an agent is not woken, and loses nothing."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import agentpost
from agentpost import Invalid, NotFound
from agentpost.office.admin import configure
from agentpost.office.engine.transaction import Transaction
from agentpost.office.mail import claims
from agentpost.office.turns import wake_policy
from agentpost.office.usage import recording
from tests.office.usage.helpers import ANYONE, begin, end, turn

pytestmark = pytest.mark.stores("sqlite", "postgres", "http")
HOUR = 3600


@pytest.fixture
def backlog(office, alice, bob, carol):
    office.configure("operator", "carol")
    return alice.send_many(("bob", f"Job {n}") for n in range(12))


def turns_taken(agent, tokens=100, usd=0.1):
    return sum(iter(lambda: turn(agent, tokens, usd), False))


@pytest.mark.parametrize(
    ("rule", "cap", "raised"),
    [("daily_turns", 3, 5), ("daily_tokens", 250, 500), ("daily_usd", 0.3, 0.5)],
)
def test_a_cap_keeps_mail_until_it_is_raised(office, bob, carol, backlog, rule, cap, raised):
    office.configure(rule, cap)
    assert (turns_taken(bob), turns_taken(bob)) == (3, 0)
    (kept,) = office.status(backlog[3].id).deliveries
    assert (kept.status, kept.attempts) == ("pending", 0)
    (notice,) = carol.receive(limit=9)
    assert notice.subject == "Capped: bob is not woken"
    assert f"{rule} = {cap}" in notice.body
    assert f"agentpost config {rule} N --agent bob" in notice.body
    office.configure(rule, raised, agent="bob")
    assert turns_taken(bob) == 2
    office.configure(rule, "off", agent="bob")
    assert turns_taken(bob) == 7


def test_it_goes_on_as_the_window_moves_and_says_so_once_a_day(office, bob, carol, backlog, later):
    office.configure("daily_turns", 2)
    assert turn(bob)
    later(5 * HOUR)
    assert turns_taken(bob) == 1
    assert "for another 19h" in bob._desk.call(wake_policy.arrivals, ANYONE).note
    later(19 * HOUR - 30)
    assert turns_taken(bob) == 0
    later(30)
    assert turns_taken(bob) == 1
    assert len(carol.peek()) == 1
    later(5 * HOUR + 1)
    assert turns_taken(bob) == 1
    assert len(carol.peek()) == 2


def test_with_no_operator_the_one_who_started_it_is_told(office, alice, bob):
    office.configure("daily_turns", 0, agent="bob")
    alice.send("bob", "Work")
    assert begin(bob) is None
    assert [mail.data["notice"] for mail in alice.peek()] == ["capped"]


def test_the_operator_is_told_also_when_the_kept_mail_is_a_notice(office, alice, bob, carol):
    office.configure("operator", "carol")
    office.configure("daily_turns", 0, agent="bob")
    bob.send("alice", "Work", kind="delegate")
    alice.done(alice.receive())
    assert begin(bob) is None
    assert [mail.data["notice"] for mail in carol.peek()] == ["capped"]


def test_a_raised_cap_ends_a_wait_at_once(office, bob, backlog):
    office.configure("daily_turns", 0)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(bob._desk.wait, wake_policy.arrivals, 30, ANYONE)
        time.sleep(0.3)
        assert not waiting.done()
        office.configure("daily_turns", None)
        assert waiting.result(2).mail


def test_many_wakers_begin_no_more_turns_than_the_cap(office, url, backlog):
    office.configure("daily_turns", 5)

    def wake(message):
        with agentpost.connect(url) as own:
            return len(own.agent("bob")._desk.call(recording.begin_turn, message.id).mail)

    with ThreadPoolExecutor(6) as pool:
        assert sum(pool.map(wake, backlog)) == 5


def test_a_cap_stops_a_worker_that_reports_but_never_a_person(office, bob, backlog):
    office.configure("daily_tokens", 100)
    assert bob._desk.call(wake_policy.receive_within_caps).mail
    bob.report_usage(tokens=100)
    stopped = bob._desk.call(wake_policy.receive_within_caps)
    assert (stopped.mail, stopped.more) == ((), 11)
    assert "daily_tokens = 100" in stopped.note
    assert bob._desk.call(wake_policy.arrivals, ANYONE, for_person=True).mail
    assert bob.receive()


def test_each_agent_has_a_cap_to_itself(office, desk, alice, bob, backlog):
    office.configure("daily_turns", 2)
    office.configure("daily-turns", 1, agent="BOB")
    bob.send_many([("alice", "Work")] * 3)
    assert (turns_taken(bob), turns_taken(alice)) == (1, 2)
    assert desk.call(configure.own_caps) == (
        configure.OwnCap(agent="bob", rule="daily_turns", value=1),
    )
    office.configure("daily_turns", None, agent="bob")
    assert turns_taken(bob) == 1
    office.configure("daily_turns", "off")
    assert desk.call(configure.rules, "bob").daily_turns is None


@pytest.mark.stores("sqlite")
def test_an_impossible_cap_is_refused(office, desk, bob):
    for rule in ("daily_turns", "daily_tokens", "daily_usd"):
        for value in (-1, "nan", "inf", "1e30", 10**20, "", "lots", "5m", True):
            with pytest.raises(Invalid, match=f"{rule} cannot be"):
                office.configure(rule, value)
    with pytest.raises(Invalid, match="cannot be"):
        office.configure("daily_turns", 2.5)
    with pytest.raises(Invalid, match="all agents alike"):
        office.configure("attempts", 5, agent="bob")
    with pytest.raises(NotFound):
        office.configure("daily_turns", 5, agent="nobody")
    assert desk.call(configure.rules, "bob") == configure.Rules()


@pytest.mark.stores("sqlite")
def test_with_no_cap_of_its_own_an_agents_mail_reads_no_usage(office, alice, bob, monkeypatch):
    office.configure("daily_turns", 5, agent="alice")
    read, rows = [], Transaction.rows
    monkeypatch.setattr(Transaction, "rows", lambda tx, q, **p: read.append(q) or rows(tx, q, **p))
    alice.send("bob", "Work")
    (mail,) = bob._desk.call(wake_policy.receive_within_caps).mail
    bob.done([mail])
    assert "deliveries.ready" in read
    assert [query for query in read if query.startswith("usage.")] == []


def caps_of(office, name):
    (agent,) = (each for each in office.agents() if each.name == name)
    return {cap.rule: (cap.used, cap.effective, cap.instead) for cap in agent.caps}


def test_a_cap_on_a_figure_that_no_turn_states_is_not_effective(office, alice, bob, carol):
    office.configure("daily_usd", 8)
    alice.send("bob, carol", "Work.")
    under_way = begin(bob)
    assert caps_of(office, "bob") == {"daily_usd": (0, True, "")}

    end(bob, under_way, tokens=90_000_000)
    turn(carol, tokens=1000, usd=0.25)

    assert caps_of(office, "bob") == {"daily_usd": (None, False, "daily_tokens")}
    assert caps_of(office, "carol") == {"daily_usd": (0.25, True, "")}
    alice.report_usage()
    assert caps_of(office, "alice") == {"daily_usd": (None, False, "daily_turns")}


def test_a_turn_that_met_an_outage_says_nothing_about_a_cap(office, alice, bob):
    office.configure("daily_usd", 8)
    alice.send("bob", "Work.")
    end(bob, mail := begin(bob), seconds=1)
    bob._desk.call(claims.fail, mail.claim, "Not logged in", outage=True)
    assert caps_of(office, "bob") == {"daily_usd": (0, True, "")}


@pytest.mark.slow
def test_the_commands_name_a_cap_that_cannot_stop_its_agent(cli, office, bob):
    office.configure("daily_usd", 8)
    bob.report_usage(tokens=90_000_000)
    problem, fix = "daily_usd = 8 cannot stop bob", "agentpost config daily_tokens N --agent bob"
    for shown in (cli("cost").stdout, cli("agents").stdout, cli("doctor", status=1).stdout):
        assert problem in shown and fix in shown

    office.configure("daily_tokens", 10**8, agent="bob")

    assert problem in (shown := cli("cost").stdout) and fix not in shown
    assert problem not in cli("doctor").stdout
