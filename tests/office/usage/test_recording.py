"""Turns are recorded once each, and their sums never say more than is known."""

import io
import math

import pytest

import agentpost
from agentpost import Invalid, Refused
from agentpost.client import admin
from agentpost.office.admin import configure
from agentpost.office.mail import claims
from agentpost.office.usage import cost, recording
from agentpost.office.values.model import Caller
from tests.office.usage.helpers import begin, end, figures, turn

pytestmark = pytest.mark.stores("sqlite", "postgres", "http")
HOUR = 3600


def test_a_turn_counts_from_its_claim_and_gets_its_figures_once(office, alice, bob, later):
    alice.send("bob", "Work")
    mail = begin(bob)
    (unfinished,) = office.cost()
    assert figures(unfinished) == (1, None, None)
    later(30)
    mail.fail("The model refused.")
    end(bob, mail, 1200, 0.25)
    end(bob, mail, 9999, 9.0)
    (row,) = office.cost()
    assert (row.agent, *figures(row)) == ("bob", 1, 1200, 0.25)
    assert 30 <= row.seconds < 40
    assert (row.turns_without_tokens, row.turns_without_price) == (0, 0)


def test_a_host_that_never_started_had_no_turn(office, alice, bob):
    alice.send("bob", "Work")
    end(bob, begin(bob), started=False)
    assert office.cost() == office.cost(by="chain") == []


def test_a_sum_says_how_many_turns_it_leaves_out(office, alice, bob):
    for tokens, usd in ((100, 0.1), (200, 0.2), (50, None), (None, None)):
        alice.send("bob", "Work")
        turn(bob, tokens, usd)
    (row,) = office.cost()
    assert figures(row) == (4, 350, 0.3)
    assert cost.say(row) == (
        "4 turns, at least 350 tokens (not stated for 1 turn), "
        "at least $0.3000 (not stated for 2 turns)"
    )


def test_a_price_of_nothing_differs_from_no_price(office, alice, bob):
    alice.report_usage(tokens=5, usd=0)
    bob.report_usage(tokens=4)
    assert [cost.say(row) for row in office.cost()] == [
        "1 turn, 5 tokens, $0.00",
        "1 turn, 4 tokens, no price stated",
    ]


@pytest.mark.parametrize(
    "figure",
    [
        *({"tokens": each} for each in (-1, 1.5, True, "9", 10**11, 10**400, math.nan)),
        *({"usd": each} for each in (-0.01, math.nan, math.inf, True, "1", 1e6, 10**400)),
        *({"seconds": each} for each in (-1, math.nan, 10**8)),
        {"key": ""},
    ],
    ids=lambda figure: str(figure)[:24],
)
@pytest.mark.stores("sqlite", "http")
def test_an_impossible_report_is_refused(office, bob, figure):
    with pytest.raises(Invalid):
        bob.report_usage(**figure)
    assert office.cost() == []


def test_a_turn_whose_figures_are_refused_still_counts(office, alice, bob):
    alice.send("bob", "Work")
    with pytest.raises(Invalid):
        end(bob, begin(bob), -5)
    assert [figures(row) for row in office.cost()] == [(1, None, None)]


def test_a_report_with_a_key_counts_once(office, alice, bob):
    for agent in (bob, bob, alice):
        agent.report_usage(tokens=10, usd=0.1, key="job-1")
    with pytest.raises(Refused, match="other figures"):
        bob.report_usage(tokens=11, key="job-1")
    assert [figures(row) for row in office.cost()] == [(1, 10, 0.1)] * 2


def test_a_report_belongs_to_the_mail_in_hand_or_the_one_it_names(office, alice, bob):
    first, second = (alice.send("bob", text) for text in ("One", "Two"))
    one, two = bob.receive(limit=2)
    with one:
        bob.report_usage(tokens=1)
        alice.report_usage(tokens=4000)
    bob.report_usage(tokens=20)
    two.done()
    bob.report_usage(tokens=300, claim=one.claim)
    assert figures(office.request_cost(first.id)) == (2, 301, None)
    assert figures(office.request_cost(second.id)) == (1, 20, None)
    with pytest.raises(Refused, match="has not claimed"):
        alice.report_usage(tokens=1, claim=one.claim)


def test_since_cuts_at_the_very_moment_whatever_the_grouping(office, alice, bob, later):
    for tokens in (1, 10, 100, 1000, 10_000):
        alice.send("bob", "Work")
        turn(bob, tokens)
        later(250)
    for by in cost.GROUPINGS:
        found = [cost.total(office.cost(since=250 * n + 125, by=by)).tokens for n in range(6)]
        assert found == [None, 10_000, 11_000, 11_100, 11_110, 11_111]


def test_tokens_without_a_price_rank_as_the_others_do(office, alice, bob, carol):
    tasks = {}
    for agent, name, tokens, usd in [
        (bob, "cheap", 4_000_000, 0.5),
        (bob, "costly", 1_000_000, 9.5),
        (carol, "huge", 90_000_000, None),
        (carol, "tiny", 1000, None),
    ]:
        tasks[alice.send(agent.name, name, kind="delegate", new_chain=True).id] = name
        turn(agent, tokens, usd)

    for by in ("request", "thread", "chain"):
        rows = office.cost(by=by)
        assert [tasks[getattr(row, by)] for row in rows] == ["huge", "costly", "cheap", "tiny"]
        assert figures(rows[0]) == (1, 90_000_000, None)
    assert [row.agent for row in office.cost()] == ["carol", "bob"]


def test_the_turns_of_a_conversation_are_one_row(office, alice, bob):
    first = alice.send("bob", "Thanks!", kind="collaborate")
    for speaker in (bob, alice, bob):
        end(speaker, mail := begin(speaker), 10)
        mail.reply(f"No, thank you, {mail.sender}! ({mail.id})")

    assert [(row.request, row.turns) for row in office.cost(by="request")] == [(first.id, 3)]


def test_the_rows_add_up_to_the_whole_also_when_few_are_listed(office, alice, bob, carol):
    sent = [alice.send("bob", f"Job {n}") for n in range(3)]
    for usd in (1.0, 3.0, 2.0):
        turn(bob, 10, usd)
    carol.report_usage(tokens=7)
    rows = office.cost(by="thread", limit=2)
    assert [(row.thread, row.summary, *figures(row)) for row in rows] == [
        (sent[1].id, "Job 1", 1, 10, 3.0),
        (sent[2].id, "Job 2", 1, 10, 2.0),
        (None, "", 2, 17, 1.0),
    ]
    assert rows[-1].turns_without_price == 1
    assert [(row.agent, row.tokens) for row in office.cost(limit=1)] == [("bob", 30), (None, 7)]


def delegate_with_a_question_back(alice, bob, carol):
    """Each turn uses the next power of two as its tokens, so that a sum shows which it has."""
    goal = alice.send("bob", "Ship it", kind="delegate")
    with begin(bob) as request:
        part = bob.send("carol", "Build it", kind="delegate")
        end(bob, request, 1, 0.5)
        request.defer()
    with begin(carol) as task:
        carol.send("bob", "Which branch?", kind="query")
        end(carol, task, 2)
        task.defer()
    with begin(bob) as question:
        end(bob, question, 4, 0.5)
        question.reply("main")
    with begin(carol) as answer:
        end(carol, answer, 8)
        carol.claim(answer.serves).reply("Built")
    with begin(bob) as answer:
        end(bob, answer, 16, 0.5)
        result = bob.claim(answer.serves).reply("Shipped")
    assert turn(alice, 32)
    return goal, part, result


def test_a_request_costs_all_that_was_done_for_it(office, alice, bob, carol):
    goal, part, result = delegate_with_a_question_back(alice, bob, carol)
    whole = office.request_cost(goal.id)
    assert (*figures(whole), whole.turns_without_price) == (5, 31, 1.5, 2)
    assert office.request_cost(result.id) == whole
    assert office.request_cost(part.id).tokens == 2 + 4 + 8
    assert [(row.chain, row.tokens) for row in office.cost(by="chain")] == [(goal.id, 63)]


@pytest.mark.parametrize("waits", [True, False])
def test_the_notice_of_a_subtask_is_a_cost_of_its_request(office, alice, bob, carol, waits):
    goal = alice.send("bob", "Ship it", kind="delegate")
    with begin(bob) as request:
        bob.send("carol", "Build it", kind="delegate")
        request.defer() if waits else request.reply("Passed on")
    assert turn(carol, 2)
    notice = begin(bob)
    end(bob, notice, 4)
    assert notice.purpose == "notice"
    assert figures(office.request_cost(goal.id)) == (3, 6, None)


@pytest.mark.stores("sqlite", "postgres")
def test_a_token_sees_and_changes_only_its_own_usage(office, desk, alice, bob, carol):
    goal, part, _ = delegate_with_a_question_back(alice, bob, carol)
    hers = desk.acting_for(Caller(agent="carol", operator=False, origin="http"))
    for by in cost.GROUPINGS:
        assert cost.total(hers.call(cost.cost, None, by)).tokens == 10
    assert hers.call(cost.cost, None, "chain")[0].summary == ""
    seen = hers.call(cost.request_cost, part.id)
    assert cost.say(seen) == "2 turns, 10 tokens, no price stated (only carol's own)"
    with pytest.raises(agentpost.NotFound):
        hers.call(cost.request_cost, goal.id)
    alice.send("bob", "More")
    hers.call(recording.end_turn, begin(bob).claim, started=False)
    assert cost.total(office.cost()).turns == 7


def test_usage_and_caps_are_exported_and_imported_once(office, desk, alice, bob, carol, tmp_path):
    goal, _, _ = delegate_with_a_question_back(alice, bob, carol)
    office.configure("daily_usd", 2.5)
    office.configure("daily_usd", "off", agent="carol")
    office.configure("daily_turns", 3, agent="bob")
    file = io.BytesIO()
    admin.export(desk, file.write)
    with agentpost.connect(tmp_path / "other") as other:
        for _ in range(2):
            assert admin.import_(other._desk, io.BytesIO(file.getvalue())).rules_left_out == ()
        for by in cost.GROUPINGS:
            assert other.cost(by=by) == office.cost(by=by)
        assert other.request_cost(goal.id) == office.request_cost(goal.id)
        assert other._desk.call(configure.own_caps) == desk.call(configure.own_caps) != ()
        assert other._desk.call(configure.rules).daily_usd == 2.5


def test_pruning_changes_no_sum(office, desk, alice, bob, carol, later):
    delegate_with_a_question_back(alice, bob, carol)
    kept, whole = ("agent", "thread", "chain"), cost.total(office.cost())
    before = [list(map(figures, office.cost(by=by))) for by in kept]
    assert list(map(figures, office.cost(by="request"))) == [(5, 31, 1.5), (1, 32, None)]
    later(HOUR)
    assert admin.prune(desk, 60).messages == 6
    assert [list(map(figures, office.cost(by=by))) for by in kept] == before
    assert cost.total(office.cost(by="request")) == whole


@pytest.mark.stores("sqlite", "postgres")
@pytest.mark.parametrize("told", ["carol", "alice"])
def test_a_long_chain_is_reported_once_and_nothing_is_held(office, alice, bob, carol, told):
    if told == "carol":
        office.configure("operator", "carol")
    listener = office.agent(told)
    first = alice.send("bob", "Go on for ever")
    for number in range(1, 104):
        mail = begin(bob)
        bob._desk.call(claims.give_back, (mail.claim,))
        assert len(listener.peek()) == (number >= 100)
    (warning,) = listener.peek()
    assert warning.subject == f"Costly: message {first.id} has led to 100 turns"
    assert "agentpost config daily_turns 0 --agent bob" in warning.body
    assert office.held() == []
    office.configure("daily_turns", 0, agent="bob")
    assert begin(bob) is None
