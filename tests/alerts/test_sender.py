"""What is sent, and when, on a clock that the tests move."""

import threading

import pytest

from agentpost.alerts import addresses, channels, health
from agentpost.extensions.alerts import pending
from agentpost.office.agents import tokens
from agentpost.office.mail import claims, control, in_person, sending
from agentpost.office.values.model import Draft
from tests.alerts.receivers import SECRET

everywhere = pytest.mark.stores("sqlite", "postgres", "http")


def kill_mail(desk, count=1):
    """alice writes to bob, who fails at it for good."""
    desk.speaking_as("alice").call(
        sending.send_many, tuple(Draft(to=("bob",), body=f"Job {n}") for n in range(count))
    )
    bob = desk.speaking_as("bob")
    taken = bob.call(claims.receive, limit=count).mail
    for mail in taken:
        bob.call(claims.fail, mail.claim, "It broke.")
    return taken[-1].id


@pytest.fixture
def fragile(office, alice, bob):
    office.configure("attempts", "1")
    office.configure("breaker_failures", "1000")


@everywhere
@pytest.mark.parametrize("kind", ["ntfy", "webhook"])
def test_a_question_alerts_once_and_stays_unanswered(new_sender, receiver, office, alice, kind):
    sender = new_sender(kind=kind)
    asked = alice.send("me", "Drop the table?", subject="Schema", kind="query")
    sender.settle()
    sender.after(3600)
    new_sender(kind=kind).settle()

    assert receiver.texts == [
        f"agentpost: alice asks me\n“Schema — Drop the table?”\nRead: agentpost thread {asked.id}"
    ]
    (copy,) = office.status(asked.id).deliveries
    assert (copy.state, copy.attempts, copy.answer) == ("unread", 0, None)


def test_an_alert_is_in_the_persons_language(new_sender, receiver, alice):
    alice.send("me", "可以删除吗？", kind="query")
    new_sender(language="zh").settle()
    assert receiver.texts[0].startswith("agentpost: alice 向 me 提问\n「可以删除吗？」\n查看：")


@pytest.mark.stores("sqlite", "postgres")
def test_200_dead_letters_make_one_alert_and_keep_no_question_back(
    sender, receiver, desk, alice, fragile
):
    for round in range(20):
        kill_mail(desk, 10)
        if round == 5:
            alice.send("me", "What now?", kind="query")
        sender.after(0.5)
    assert [text.splitlines()[0] for text in receiver.texts] == ["agentpost: alice asks me"]

    sender.after(1)
    sender.after(3600)
    _, summary = receiver.texts
    assert summary.startswith("agentpost: 200 things wait\nDead: 200\n")
    assert summary.endswith("And 195 more, on the dashboard.")


def test_a_burst_that_never_ends_is_still_told_of(sender, receiver, alice):
    for n in range(62):
        alice.send("me", f"Step {n}")
        sender.after(0.5)
    assert [text.splitlines()[1] for text in receiver.texts] == ["Messages: 61"]


def test_failures_that_trickle_in_are_gathered(sender, receiver, desk, fragile):
    for _ in range(9):
        kill_mail(desk)
        sender.settle()
    assert len(receiver.texts) == 5
    sender.after(60)
    assert [text.splitlines()[1] for text in receiver.texts[5:]] == ["Dead: 4"]


def test_a_count_beyond_the_window_is_not_given_as_exact(sender, receiver, alice, monkeypatch):
    monkeypatch.setattr(pending, "WINDOW", 3)
    for n in range(4):
        alice.send("me", f"Step {n}")
    sender.settle()
    assert receiver.texts[0].startswith("agentpost: at least 3 things wait")


@everywhere
def test_mail_dealt_with_meanwhile_sends_none(new_sender, receiver, desk, alice, fragile):
    senders = new_sender(), new_sender(agent="alice")  # She has a notice of the dead letter.
    dead, read = kill_mail(desk), alice.send("me", "Hello.")
    withdrawn = alice.send("me", "Oops.")
    for sender in senders:
        sender.after(0)
    desk.call(control.retry, dead)
    desk.call(control.cancel, withdrawn.id)
    desk.speaking_as("me").call(in_person.mark_read, (read.id,))
    for sender in senders:
        sender.settle()
    assert receiver.texts == []
    assert [sender.troubles for sender in senders] == [[], []]


def test_mail_that_dies_again_alerts_again(sender, receiver, desk, bob, fragile, later):
    dead = kill_mail(desk)
    sender.settle()
    later(1)
    desk.call(control.retry, dead)
    bob.receive()[0].fail("Again.")
    sender.settle()
    expected = "agentpost: A message from alice to bob is dead\n“Job 0”\nTry again: agentpost retry"
    assert receiver.texts == [f"{expected} {dead}"] * 2


def test_delayed_mail_alerts_when_it_is_due(sender, receiver, alice, later):
    alice.send("me", "Stand up.", delay="1h")
    sender.settle()
    assert receiver.texts == []
    later(3601)
    sender.settle()
    assert "Stand up." in receiver.texts[0]


def test_the_operator_hears_of_held_mail_of_which_no_notice_tells(
    sender, receiver, desk, alice, bob
):
    desk.call(control.mute_agent, "alice")
    for body in ("One.", "Two."):
        alice.send("bob", body)
        sender.settle()
    assert [text.splitlines()[1] for text in receiver.texts] == ["“One.”", "“Two.”"]


def test_others_hear_only_of_their_own_mail(new_sender, receiver, desk, carol, fragile):
    kill_mail(desk)
    new_sender(agent="carol").settle()
    assert receiver.texts == []
    new_sender(agent="alice").settle()
    assert receiver.texts[0].startswith("agentpost: A message from alice to bob is dead\nMore:")


@pytest.mark.stores("http")
def test_an_agents_token_gets_no_one_elses_alerts(new_sender, receiver, desk, alice, fragile):
    alice.send("me", "Private.")
    kill_mail(desk)
    prying = new_sender(token=desk.call(tokens.create_token, "bob").secret)
    prying.settle()
    assert receiver.texts == [] and "Only me or an operator" in health.trouble(prying.address)

    own = new_sender(token=desk.call(tokens.create_token, "me").secret)
    own.settle()
    assert "Private." in receiver.texts[0] and "Job 0" not in receiver.texts[0]
    assert health.trouble(own.address) == ""


def test_an_address_that_is_down_is_tried_again_and_no_secret_is_told(
    sender, receiver, alice, caplog
):
    caplog.set_level("INFO")
    receiver.status = 503
    alice.send("me", "Hello.")
    sender.settle()
    sender.after(1)
    assert (len(receiver.tries), len(sender.troubles)) == (2, 1)
    assert "status 503" in health.trouble(sender.address)

    receiver.status = 200
    sender.after(1)
    sender.after(1)
    assert (len(receiver.texts), health.trouble(sender.address)) == (1, "")
    assert SECRET not in f"{sender.troubles} {sender.address} {caplog.text}"


def test_a_try_that_hangs_is_given_up(sender, receiver, url, alice, monkeypatch):
    monkeypatch.setattr(channels, "TIMEOUT", 0.2)
    receiver.awake.clear()
    alice.send("me", "Hello.")
    sender.settle()
    assert "did not answer within" in health.trouble(sender.address)

    hanging = addresses.add(url, "me", service="sleep", language="en", command=("sleep", "600"))
    with pytest.raises(channels.Undelivered, match="did not finish"):
        channels.deliver(hanging, channels.Alert("A", "B"), threading.Event())
