"""Which mail may wake a host."""

import pytest

from agentpost.client.address import open_desk
from agentpost.office.mail import sending
from agentpost.office.turns import wake_policy
from agentpost.office.values.model import Caller, Draft


@pytest.fixture
def desk(url, alice, bob):
    opened = open_desk(url)
    yield opened.speaking_as("bob")
    opened.close()


def send(desk, sender, origin):
    outsider = desk.acting_for(Caller(agent=sender, operator=False, origin=origin))
    return outsider.call(sending.send, Draft(to=("bob",), body="Wake up.")).id


def due(desk, *senders, passed=()):
    return [each.id for each in desk.call(wake_policy.arrivals, senders, passed).mail]


@pytest.mark.parametrize("origin", ["http", "folder"])
def test_outside_mail_stays_in_the_inbox_and_its_sender_is_told_once(desk, alice, bob, origin):
    outside, local = send(desk, "alice", origin), send(desk, "alice", "local")
    assert due(desk) == due(desk) == [local]
    (notice,) = alice.receive(limit=9)
    assert (notice.sender, notice.data["message"]) == ("postmaster", outside)
    assert "--from alice" in notice.body
    assert [(mail.id, mail.attempt) for mail in bob.receive(limit=9)] == [(outside, 1), (local, 1)]


@pytest.mark.parametrize(
    ("named", "wakes"),
    [("A_B", True), ("@ops", True), ("*", True), ("a", False), ("a_bc", False), ("axb", False)],
)
def test_a_sender_is_let_in_by_its_whole_name_or_its_group(office, desk, named, wakes):
    for name in ("a", "a_bc", "axb"):
        office.join(name)
    office.join("a_b", groups=["ops"])
    sent = send(desk, "a_b", "http")
    assert due(desk, "nobody-yet", named) == [sent] * wakes


def test_mail_that_was_passed_over_hides_none_behind_it(desk, alice):
    sent = [alice.send("bob", f"Number {number}").id for number in range(30)]
    assert due(desk, passed=tuple(sent[:29])) == sent[29:]


def test_nothing_wakes_an_agent_whose_breaker_is_open(desk, alice, bob):
    for number in range(4):
        alice.send("bob", f"Number {number}")
    for mail in bob.receive(limit=3):
        mail.fail("broken")
    found = desk.call(wake_policy.arrivals)
    assert found.mail == ()
    assert "agentpost resume bob" in found.note


@pytest.mark.parametrize("typed", [True, False])
def test_a_discussion_from_outside_wakes_its_speaker_if_a_person_has_typed_it(desk, office, typed):
    office.join("me")
    browser = desk.acting_for(Caller(agent="me", operator=True, origin="http"))
    browser.call(sending.send, Draft(to=("bob", "alice"), body="Tabs?", discuss=True, typed=typed))
    assert len(due(desk)) == int(typed)
