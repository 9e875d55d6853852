"""A person pauses agents, and resumes them."""

import pytest

import agentpost
from agentpost.office.limits import pausing
from agentpost.office.mail import claims
from agentpost.office.turns import wake_policy
from agentpost.office.usage import recording

pytestmark = pytest.mark.stores("sqlite", "postgres", "http")


def must_stop(desk, mail):
    return desk.speaking_as(mail.recipient).call(pausing.must_stop, mail.claim).reason


def test_a_paused_agent_gets_no_mail_by_any_way_until_it_is_resumed(office, desk, alice, bob):
    assert office.pause("BOB").agents == ("bob",)
    sent, his = alice.send("bob", "Later"), desk.speaking_as("bob")
    assert bob.receive() == []
    assert his.call(wake_policy.arrivals).mail == ()
    assert his.call(recording.begin_turn, sent.id).mail == ()
    assert "agentpost resume bob" in his.call(wake_policy.receive_within_caps).note
    assert office.resume(["bob", "alice"]).agents == ("bob",)
    assert [(mail.body, mail.attempt) for mail in bob.receive()] == [("Later", 1)]


def test_whoever_writes_to_a_paused_agent_is_told(office, alice, bob):
    office.pause("bob")
    assert "bob is paused" in alice.send("bob", "Hello").warnings[0]
    with pytest.raises(agentpost.Unanswered) as raised:
        alice.ask("bob", "There?", timeout=600)
    assert raised.value.code == "paused"
    assert office.status(raised.value.id).status == "pending"


def test_an_ask_that_was_already_waiting_goes_on_through_a_pause(office, desk, alice, bob, later):
    from agentpost.office.mail import asking

    question = alice.send("bob", "There?", kind="query")
    later(1)
    office.pause("bob")
    found = desk.speaking_as("alice").call(asking.answers, question.id)
    assert not found.ready
    assert found.answers[0].paused


def test_all_leaves_out_persons_and_a_person_cannot_be_named(office, alice, bob):
    office.join("anna", person=True)
    with pytest.raises(agentpost.Refused, match="anna cannot be paused"):
        office.pause(["alice", "anna"])
    assert not any(agent.paused_since for agent in office.agents())
    assert office.pause(all=True).agents == ("alice", "bob")
    assert [agent.name for agent in office.agents() if agent.paused_since] == ["alice", "bob"]
    assert office.resume(all=True).agents == ("alice", "bob")


def test_a_group_is_paused_by_its_name(office, alice, bob):
    office.join("bob", groups=["night"])
    assert office.pause("@night").agents == ("bob",)


@pytest.mark.parametrize("asked", [{}, {"agents": "bob", "all": True}])
def test_it_takes_either_names_or_all(office, bob, asked):
    with pytest.raises(agentpost.Invalid):
        office.pause(**asked)


def test_finishing_work_does_not_end_a_pause(office, desk, alice, bob):
    alice.send("bob", "One", kind="query")
    alice.send("bob", "Two")
    (mail,) = bob.receive()
    assert office.pause("bob").working == ("bob",)
    assert must_stop(desk, mail) == ""
    mail.reply("Done.")
    assert bob.receive() == []


def test_now_stops_the_turns_under_way_even_if_resumed_at_once(office, desk, alice, bob, later):
    alice.send("bob", "Long work")
    (mail,) = bob.receive()
    office.pause("bob", now=True)
    office.resume("bob")
    assert must_stop(desk, mail) == "paused"
    later(1)
    desk.speaking_as("bob").call(claims.give_back, (mail.claim,))
    (again,) = bob.receive()
    assert (again.attempt, must_stop(desk, again)) == (1, "")
    office.pause("bob")
    assert must_stop(desk, again) == ""


def test_a_turn_on_cancelled_mail_must_stop(office, desk, alice, bob):
    sent = alice.send("bob", "Never mind")
    (mail,) = bob.receive()
    office.cancel(sent.id)
    assert must_stop(desk, mail) == "cancelled"


def test_resuming_an_agent_that_is_down_tries_its_mail_at_once(office, alice, bob):
    office.configure("backoff", "1h")
    alice.send("bob", "Hello.")
    bob.receive()[0].fail("Please run /login", outage=True)
    assert bob.peek() == []

    office.resume("bob")

    assert [mail.body for mail in bob.receive()] == ["Hello."]
