"""Claims: leases, finishing, failing, dead letters and cancelling."""

import pytest

import agentpost
from agentpost.office.mail import claims

pytestmark = pytest.mark.stores("sqlite", "postgres", "http")


def test_status_follows_a_message_through_its_life(office, alice, bob):
    sent = alice.send("bob", "hello")
    seen = [office.status(sent.id).status]
    (mail,) = bob.receive()
    seen.append(office.status(sent.id).status)
    mail.done()
    mail.done()

    assert [*seen, office.status(sent.id).status] == ["pending", "delivered", "done"]


def test_claimed_mail_comes_again_only_when_its_lease_has_run_out(alice, bob, later):
    alice.send("bob", "hello")
    (first,) = bob.receive(lease=100)
    later(90)
    assert bob.receive() == []

    later(11)

    (second,) = bob.receive()
    assert (second.id, second.attempt) == (first.id, 2)


def test_a_late_reader_may_finish_until_another_has_claimed(office, alice, bob, later):
    sent = alice.send("bob", "hello", kind="query")
    (mail,) = bob.receive(lease=100)
    later(200)
    assert office.status(sent.id).status == "pending"

    mail.reply("slow, but here")

    assert office.status(sent.id).status == "replied"
    assert bob.receive() == []


@pytest.mark.parametrize(
    "act", [lambda m: m.done(), lambda m: m.fail(), lambda m: m.extend(), lambda m: m.reply("x")]
)
def test_a_stale_claim_can_do_nothing_to_a_newer_one(office, alice, bob, later, act):
    sent = alice.send("bob", "hello", kind="query")
    (old,) = bob.receive(lease=100)
    later(101)
    (new,) = bob.receive()

    with pytest.raises(agentpost.StaleClaim):
        act(old)

    assert office.status(sent.id).status == "delivered"
    new.reply("mine")
    assert [mail.body for mail in alice.receive(limit=9)] == ["mine"]


def test_extending_starts_the_lease_afresh(alice, bob, later):
    alice.send("bob", "hello")
    (mail,) = bob.receive(lease=100)
    later(80)
    mail.extend()
    later(80)
    assert bob.receive() == []
    mail.extend("1h")
    later(3500)
    assert bob.receive() == []


def test_the_bare_id_serves_only_while_there_has_been_one_claim(desk, office, alice, bob, later):
    once, twice = (alice.send("bob", body) for body in "ab")
    bob.receive(limit=2, lease=10)
    desk.call(claims.done, (once.id.upper(),))
    later(11)
    bob.receive()

    with pytest.raises(agentpost.StaleClaim, match="more than once"):
        desk.call(claims.done, (twice.id,))

    assert [office.status(m.id).status for m in (once, twice)] == ["done", "delivered"]


def test_only_the_recipient_can_finish(desk, alice, bob):
    alice.send("bob", "hello")
    (mail,) = bob.receive()

    with pytest.raises(agentpost.Refused, match="is for bob"):
        desk.speaking_as("alice").call(claims.done, (mail.claim,))


def test_a_batch_with_a_stale_claim_finishes_none(office, alice, bob):
    sent = alice.send_many([("bob", "a"), ("bob", "b")])
    good, stale = bob.receive(limit=2)
    stale.fail()

    with pytest.raises(agentpost.StaleClaim):
        bob.done([good, stale])

    assert office.status(sent[0].id).status == "delivered"


def test_a_claim_is_answered_once(alice, bob):
    alice.send("bob", "hello", kind="query")
    (mail,) = bob.receive()
    first = mail.reply("one", key="k")

    assert mail.reply("one", key="k").id == first.id
    with pytest.raises(agentpost.StaleClaim, match="already answered"):
        mail.reply("two")
    assert [answer.body for answer in alice.receive(limit=9)] == ["one"]


def test_a_reply_that_is_refused_leaves_the_claim_open(office, alice, bob):
    sent = alice.send("bob", "hello", kind="query")
    (mail,) = bob.receive()

    with pytest.raises(agentpost.Invalid):
        mail.reply("\0")

    assert office.status(sent.id).status == "delivered"


def test_failures_back_off_and_end_in_a_dead_letter_that_can_be_retried(office, alice, bob, later):
    office.configure("backoff", "60s")
    sent = alice.send("bob", "hello")
    for pause in (60, 120):
        bob.receive()[0].fail("locked")
        later(pause - 20)
        assert bob.receive() == []
        later(21)
    assert bob.receive()[0].fail("still locked").state == "dead"

    (notice,) = alice.receive(limit=9)
    (letter,) = office.dead()
    assert f"agentpost retry {sent.id}" in notice.body and letter.delivery.reason == "still locked"
    # A notice may wake a host, so it does not carry words that came over HTTP.
    assert ("still locked" in notice.body) == (sent.origin == "local")
    assert (letter.message.id, letter.delivery.attempts) == (sent.id, 3)
    assert office.status(sent.id).status == "failed"
    office.retry(sent.id)
    assert (bob.receive()[0].attempt, office.dead()) == (1, [])


def test_mail_that_kills_every_reader_ends_as_a_dead_letter(office, alice, bob, later):
    sent = alice.send("bob", "poison")
    for _ in range(3):
        assert bob.receive(lease=10)
        later(11)

    assert bob.receive() == []
    assert office.status(sent.id).status == "failed"
    assert alice.receive()[0].data["rule"] == "dead"
    assert "lease ran out" in office.dead()[0].delivery.reason


def test_an_outage_uses_no_attempt_and_backs_off_five_minutes_at_most(alice, bob, later):
    alice.send("bob", "hello")
    for _ in range(12):
        (mail,) = bob.receive()
        mail.fail("rate limited", outage=True)
        later(301)

    assert bob.receive()[0].attempt == 1


def test_a_notice_that_dies_causes_no_notice(office, alice, bob):
    office.configure("attempts", 1)
    office.configure("operator", "bob")
    alice.send("bob", "hello")
    bob.receive()[0].fail()

    alice.receive()[0].fail()

    assert (len(alice.peek()), len(bob.peek()), len(office.dead())) == (0, 1, 2)


def test_cancelling_stops_unread_and_claimed_copies_but_not_finished(office, alice, bob, carol):
    dave = office.join("dave")
    sent = alice.send("bob,carol,dave", "hello")
    bob.receive()[0].done()
    (working,) = carol.receive()

    status = office.cancel(sent.id)

    assert [d.status for d in status.deliveries] == ["done", "cancelled", "cancelled"]
    assert dave.receive() == []
    with pytest.raises(agentpost.StaleClaim) as stale:
        working.done()
    assert stale.value.code == "cancelled"
    with pytest.raises(agentpost.Refused, match="nothing to cancel"):
        office.cancel(sent.id)


def test_a_block_finishes_fails_or_gives_back_its_claim(office, alice, bob):
    sent = alice.send_many([("bob", body) for body in "abcd"], kind="query")
    fine, answered, broken, interrupted = bob.receive(limit=4)

    with fine:
        pass
    with answered:
        answered.reply("yes")
    with pytest.raises(ValueError), broken:
        raise ValueError("no disk")
    with pytest.raises(KeyboardInterrupt), interrupted:
        raise KeyboardInterrupt

    after = [office.status(each.id).deliveries[0] for each in sent]
    assert [(d.status, d.attempts, d.reason) for d in after] == [
        ("done", 1, ""),
        ("replied", 1, ""),
        ("pending", 1, "ValueError: no disk"),
        ("pending", 0, ""),
    ]


def test_mail_that_a_late_extend_brings_back_is_reported_dead_once(office, alice, bob, later):
    office.configure("attempts", 1)
    sent = alice.send("bob", "hello")
    (mail,) = bob.receive(lease=100)
    later(101)
    mail.extend()
    later(101)
    assert [notice.data["rule"] for notice in alice.peek()] == ["dead"]

    office.retry(sent.id)
    bob.receive()[0].fail("again")

    assert [notice.data["rule"] for notice in alice.peek()] == ["dead", "dead"]
