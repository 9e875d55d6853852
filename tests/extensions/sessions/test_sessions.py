"""Which session a message goes to, who may use it, and how long it is kept."""

import json

import pytest

from agentpost import NotFound
from agentpost.extensions.sessions import briefing, routing, turns
from agentpost.extensions.sessions.markers import file_name
from agentpost.hosts import sessions
from agentpost.hosts.connection import Connection
from agentpost.office.agents import presence
from agentpost.office.mail import claims

pytestmark = pytest.mark.stores("sqlite", "postgres", "http")


@pytest.fixture
def session_for(bob):
    """The host's id of the session that a waker would give the mail to."""

    def session_for(mail, key="key"):
        start = bob._desk.call(turns.begin_session_turn, key, mail.id, 60, "waker")
        bob._desk.call(claims.give_back, (start.inbox.mail[0].claim,))
        return start.session.host_id

    return session_for


@pytest.fixture
def take_on(bob):
    def take_on(session):
        (claim,) = bob.receive()
        bob._desk.call(routing.bind_session, "key", claim.id, session)
        return claim

    return take_on


def test_a_question_back_goes_to_the_session_that_sent_the_task(
    session_for, take_on, alice, bob, carol
):
    alice.send("bob", "Ship it.", kind="delegate")
    take_on("knows the brief")
    bob.send("carol", "Build it.", kind="delegate")
    carol.receive()
    question = carol.send("bob", "Which port?", kind="query")
    assert session_for(question) == "knows the brief"
    assert session_for(question, "another connection") is None
    assert session_for(alice.send("bob", "Other.", new_chain=True)) is None


def test_what_is_written_after_the_answer_is_no_question_back(session_for, bob, carol):
    question = bob.send("carol", "Which bird?", kind="query")
    bob._desk.call(routing.bind_session, "key", question.id, "asked")
    carol.receive()[0].reply("heron")
    later = carol.send("bob", "Something else.", kind="query")
    assert later.cause and session_for(later) is None


def test_an_answer_goes_to_the_request_that_it_serves_though_its_thread_is_older(
    session_for, take_on, alice, bob, carol
):
    old = carol.send("bob", "Hello.")
    take_on("old").done()
    alice.send("bob", "Ship it.", kind="delegate")
    take_on("new")
    bob.send("carol", "Build it.", kind="delegate", thread=old.id)
    assert session_for(carol.receive()[0].reply("Built.")) == "new"


def test_all_that_is_sent_for_one_request_and_its_follow_up_goes_to_one_session(alice, bob, carol):
    def session_of(mail):
        start = bob._desk.call(turns.begin_session_turn, "key", mail.id, 20, "waker")
        bob.claim(start.inbox.mail[0].claim).done()
        return start.session.id

    task = alice.send("carol", "Ship it.", kind="delegate")
    with carol.receive()[0]:
        sent = [carol.send("bob", kind, kind=kind) for kind in ("notify", "delegate", "query")]
        sessions = set(map(session_of, sent))
    alice.send("carol", "Try again.", kind="delegate", thread=task.thread)
    alice.send("carol", "Something else.", kind="delegate")
    again, other = (each for each in carol.receive(limit=9) if each.sender == "alice")
    sessions.add(session_of(carol.send("bob", "Again.", kind="delegate", cause=again.claim)))
    assert len(sessions) == 1
    assert session_of(carol.send("bob", "New.", kind="delegate", cause=other.claim)) not in sessions


def test_a_session_is_busy_until_its_waker_has_gone_and_then_its_tokens_count(office, alice, bob):
    def begin(mail, waker, *busy):
        return bob._desk.call(turns.begin_session_turn, "key", mail.id, 20, waker, busy)

    first = alice.send("bob", "One.")
    second = alice.send("bob", "Two.", thread=first.thread)
    bob._desk.call(presence.listen, "killed")
    session = begin(first, "killed").session
    for tokens in (100, 300):
        bob._desk.call(turns.note_session_usage, session.id, tokens)
    assert begin(second, "killed", session.id).is_busy and begin(second, "next").is_busy
    bob._desk.call(presence.leave, "killed")
    resumed = begin(second, "next").session
    assert (resumed.id, resumed.is_ours, resumed.interrupted) == (session.id, False, True)
    assert (resumed.tokens, office.cost()[0].tokens) == (300, 300)


def test_a_recap_holds_only_what_the_agent_has_seen(alice, bob, carol):
    first = alice.send("bob", "One.", kind="query")
    bob.receive()[0].reply("Two.")
    alice.send("carol", "Not for bob.", thread=first.thread)
    last = alice.send("bob", "Three.", thread=first.thread)
    alice.send("bob", "Not read yet.", thread=first.thread)
    recap = bob._desk.call(routing.session_recap, last.id)
    assert [mail.body for mail in recap] == ["One.", "Two."]


@pytest.mark.slow
def test_a_session_is_pruned_with_its_last_thread(cli, later, alice, bob):
    def begin():
        sent = alice.send("bob", "Hello.")
        return bob._desk.call(turns.begin_session_turn, "key", sent.id, 10**6, "waker")

    pruned, kept = begin(), begin()
    bob.claim(pruned.inbox.mail[0].claim).done()
    later(7200)
    cli("prune", "--older-than", "1h")
    bob._desk.call(turns.note_session_usage, kept.session.id, 1)
    with pytest.raises(NotFound, match="no such session"):
        bob._desk.call(turns.note_session_usage, pruned.session.id, 1)


def test_the_files_of_the_last_release_are_moved_in(url, tmp_path, session_for, alice, bob):
    def mark(kind, key, text):
        (tmp_path / kind).mkdir(exist_ok=True)
        (tmp_path / kind / file_name(key)).write_text(text)

    plain, renamed, unknown = (alice.send("bob", word) for word in ("One.", "Two.", "Three."))
    for claim in bob.receive(limit=3):
        claim.done()
    mark("threads", plain.thread, "first")
    mark("threads", renamed.thread, "lost")
    mark("threads", "prunedthread", "third")
    mark("successors", "lost", "second")
    mark("interrupted", "second", "")
    mark("usage", "second", json.dumps([500, 0.5]))
    mark("locks", "first", "")
    connection = Connection("bob", url, "claude", "claude", str(tmp_path), str(tmp_path))

    key = sessions.key_of(connection, bob._desk)

    assert file_name("lost") == "76f75e6129fe30135bd44d80"
    later = [alice.send("bob", "Next.", thread=each.thread) for each in (plain, unknown)]
    assert [session_for(each, key) for each in later] == ["first", None]
    more = alice.send("bob", "More.", thread=renamed.thread)
    found = bob._desk.call(turns.begin_session_turn, key, more.id, 20, "waker").session
    assert (found.host_id, found.interrupted, found.tokens, found.usd) == ("second", True, 500, 0.5)
    assert not (tmp_path / "threads").exists() and not (tmp_path / "locks").exists()
    assert sessions.key_of(connection, bob._desk) == key


def test_past_exchanges_are_the_requests_that_were_served_with_how_each_ended(
    take_on, office, alice, bob, carol
):
    task = alice.send("bob", "Ship it.", kind="delegate")
    claim = take_on("one")
    bob.send("carol", "Build it.", kind="delegate")
    carol.receive()[0].reply("Built.")
    take_on("one").done()
    claim.reply("Shipped.")
    alice.send("bob", "Thanks.", thread=task.id)
    take_on("one").done()
    alice.send("bob", "Fix it.", kind="delegate")
    take_on("two").reply("I cannot.", failed=True)
    alice.send("bob", "Paint it.", kind="delegate")
    office.cancel(take_on("three").id)
    alice.send("bob", "Why?", kind="query")
    take_on("four")

    found = bob._desk.call(briefing.past_exchanges, alice.send("bob", "And now?").id)

    assert [(each.summary, each.outcome, each.answer) for each in found] == [
        ("Ship it.", "answered", "Shipped."),
        ("Fix it.", "failed", "I cannot."),
        ("Paint it.", "cancelled", ""),
        ("Why?", "still open", ""),
    ]
