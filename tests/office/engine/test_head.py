"""A writer keeps what it has read between transactions, for as long as that stays true."""

import shutil
import threading

import pytest

import agentpost
from agentpost.store.sqlite.store import Session
from tests.driving import eventually


@pytest.fixture
def reads(monkeypatch):
    seen, rows = [], Session.rows
    monkeypatch.setattr(
        Session, "rows", lambda it, query, given: seen.append(query) or rows(it, query, given)
    )
    return seen


def test_a_lone_writer_reads_neither_the_head_nor_its_agents_again(alice, bob, reads):
    alice.send("bob", "first")
    reads.clear()

    alice.send("bob", "second")
    bob.done(bob.receive(limit=2))

    assert "deliveries.ready" in reads and not {"office.head", "agents.named"} & set(reads)


def test_what_another_process_has_changed_is_seen(cli, alice, bob):
    assert bob.receive() == []

    cli("send", "bob", "from outside", "--as", "alice")
    assert [mail.body for mail in bob.receive()] == ["from outside"]
    cli("config", "max_body", "256")
    with pytest.raises(agentpost.Invalid):
        alice.send("bob", "long" * 65)


def test_what_a_refused_transaction_has_counted_is_forgotten(office, alice, bob):
    with pytest.raises(agentpost.NotFound):
        alice.send_many([("bob", "first"), ("nobody", "second")])

    alice.send("bob", "only")

    assert [agent.unread for agent in office.agents()] == [0, 1]


@pytest.mark.parametrize("timer", ["delay", "expires", "deadline", "lease"])
def test_a_lone_writers_own_timers_fall_due(office, alice, bob, timer, monkeypatch):
    from agentpost.office.engine import transaction

    options = {} if timer == "lease" else {timer: 100}
    alice.send("bob", "hello", kind="query", **options)
    if timer == "lease":
        bob.receive(lease=100)
    heads, head, now = [], transaction.Head, transaction.time_ns()
    monkeypatch.setattr(transaction, "Head", lambda *given: heads.append(given) or head(*given))

    alice.receive()
    assert not heads
    monkeypatch.setattr(transaction, "time_ns", lambda: now + 101 * 10**9)
    alice.receive()
    assert heads


def test_mail_is_never_written_to_a_post_office_that_was_deleted(cli, url, alice, bob):
    alice.send("bob", "to the old one")
    shutil.rmtree(url)
    cli("join", "alice", "bob")

    with pytest.raises(agentpost.Unavailable) as refused:
        alice.send("bob", "lost?")
    alice.send("bob", "to the new one")

    assert refused.value.code == "replaced_store"
    assert [mail["body"] for mail in cli.json("inbox", "--as", "bob")] == ["to the new one"]


def test_a_lone_writer_that_skips_the_queue_still_lets_a_newcomer_in(url, office, alice, bob):
    store, stop, sent = office._desk.store, threading.Event(), []

    def keep_writing():
        while not stop.is_set():
            sent.append(alice.send("bob", "busy").id)

    (writer := threading.Thread(target=keep_writing)).start()
    try:
        eventually(lambda: not store._must_queue)
        with agentpost.connect(url) as other:
            taken = [mail.id for _ in range(20) for mail in other.agent("bob").receive()]
    finally:
        stop.set(), writer.join()

    assert taken == sent[:20]
    assert [(each.unread, each.in_progress) for each in office.agents()][1] == (len(sent) - 20, 20)


def test_a_claim_that_another_process_has_ended_is_not_remembered(cli, alice, bob):
    sent = alice.send("bob", "never mind")
    (claim,) = bob.receive()

    cli("cancel", sent.id)

    with pytest.raises(agentpost.StaleClaim, match="cancelled"):
        claim.done()
