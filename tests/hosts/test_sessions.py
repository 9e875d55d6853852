"""Which session a message goes to, and that a session takes one turn at a time."""

import pytest

from agentpost.hosts.connection import Connection
from agentpost.hosts.sessions import Reservation, Sessions


@pytest.fixture
def sessions(url, bob, tmp_path):
    state = str(tmp_path / "state")
    return Sessions(Connection("bob", url, "claude", "claude", str(tmp_path), state), bob._desk)


def take_on(bob, sessions, session):
    (claim,) = bob.receive()
    sessions.bind(claim.thread, session)
    return claim


def test_a_question_back_goes_to_the_session_that_sent_the_task(sessions, alice, bob, carol):
    alice.send("bob", "Ship it.", kind="delegate")
    take_on(bob, sessions, "knows the brief")
    bob.send("carol", "Build it.", kind="delegate")
    carol.receive()
    question = carol.send("bob", "Which port?", kind="query")
    assert sessions.for_mail(question.id)[0] == "knows the brief"
    assert sessions.for_mail(alice.send("bob", "Other.", new_chain=True).id)[0] is None


def test_what_is_written_after_the_answer_is_no_question_back(sessions, bob, carol):
    sessions.bind(bob.send("carol", "Which bird?", kind="query").thread, "asked")
    carol.receive()[0].reply("heron")
    later = carol.send("bob", "Something else.", kind="query")
    assert later.cause and sessions.for_mail(later.id)[0] is None


def test_an_answer_goes_to_the_request_that_it_serves_though_its_thread_is_older(
    sessions, alice, bob, carol
):
    old = carol.send("bob", "Hello.")
    take_on(bob, sessions, "old").done()
    alice.send("bob", "Ship it.", kind="delegate")
    take_on(bob, sessions, "new")
    bob.send("carol", "Build it.", kind="delegate", thread=old.id)
    assert sessions.for_mail(carol.receive()[0].reply("Built.").id)[0] == "new"


def test_a_session_is_busy_from_before_it_is_named_until_it_is_released(sessions, alice):
    sent = alice.send("bob", "One.")

    def reserve():
        reservation = Reservation(sessions, sent.thread, *sessions.for_mail(sent.id))
        return reservation if reservation.acquire() else None

    first = reserve()
    assert reserve() is None
    first.settle_in("named")
    assert reserve() is None
    first.release()
    second = reserve()
    second.release()
    assert second.session == "named"
