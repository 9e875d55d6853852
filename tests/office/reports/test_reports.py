"""The views over much mail, and dealing with mail in person, on both stores."""

import contextlib
import re

import apsw
import pytest

import agentpost
from agentpost.office.mail import control, in_person
from agentpost.office.reports import backlog, needs, outline, requests, threads, traffic, windows
from agentpost.office.values.model import Caller
from agentpost.store.sqlite import database
from agentpost.store.sqlite.store import QUERIES
from tests.driving import advance
from tests.server.dashboard import scene

pytestmark = pytest.mark.stores("sqlite", "postgres")


@pytest.fixture
def day(url, office):
    return scene.play(url, office, errands=2)


def confined(desk, name):
    return desk.acting_for(Caller(agent=name, operator=False, origin="http"))


def ids_in(mail_list):
    return [mail.message.id for mail in mail_list.mail]


def titles(page):
    return [each.first.body for each in page.threads]


def bodies(page):
    return [each.message.body for each in page.requests]


def test_the_needs_are_all_that_is_stuck_and_each_is_counted_once(desk, day):
    found = desk.call(needs.needs, "you")
    assert {sort: ids_in(mail) for sort, mail in found.mail.items() if mail.count} == {
        "questions": [day.question.id],
        "dead": [day.dead.id],
        "held": [day.held.id],
        "overdue": [day.late.id],
    }
    assert [(each.agent, each.why.code) for each in found.agents] == [
        ("analyst", "no_reader"),
        ("翻译", "no_reader"),
    ]
    assert found.count == 6


def test_an_agent_between_two_looks_needs_no_one(url, desk, alice, bob):
    bob.receive()
    alice.send("bob", "hello")
    assert desk.call(needs.needs).agents == ()
    advance(url, 60)
    assert [each.agent for each in desk.call(needs.needs).agents] == ["bob"]


def test_requests_are_listed_by_their_sender_and_by_how_they_stand(url, desk, office, alice, bob):
    def task(body, **options):
        return alice.send("bob", body, kind="delegate", new_chain=True, **options).id

    def listed(*arguments, **filters):
        return bodies(desk.call(requests.latest_requests, *arguments, **filters))

    task("done"), task("refused"), task("silent"), task("working")
    first, second, third, fourth = bob.receive(limit=4)
    first.reply("ok"), second.reply("cannot", failed=True), third.done()
    bob.send("alice", "a part", kind="query", cause=fourth.claim)
    office.cancel(task("cancelled")), task("expired", expires=1)
    alice.send("bob", "only a note")
    advance(url, 5)
    everything = ["expired", "cancelled", "working", "silent", "refused", "done"]
    assert listed("Alice") == listed() == everything
    assert listed("alice", only="failed") == ["expired", "silent", "refused"]
    assert (listed("alice", only="open"), listed(only="open")) == (
        ["working"],
        ["a part", "working"],
    )
    office.join("carol")
    assert listed("bob") == listed(agent="carol") == []
    assert desk.call(requests.latest_requests).requests[-1].result.body == "ok"


@pytest.mark.parametrize("window", [3, 100])
@pytest.mark.parametrize("filters", [{}, {"sender": "alice"}, {"only": "open"}])
def test_paging_lists_every_request_once(monkeypatch, desk, alice, bob, carol, window, filters):
    monkeypatch.setattr(windows, "WINDOW", window)
    for n in range(7):
        alice.send("bob,carol", str(n), kind="delegate"), alice.send("bob", "a note")
    page = desk.call(requests.latest_requests, limit=2, **filters)
    listed = bodies(page)
    while page.older:
        page = desk.call(requests.latest_requests, before=page.older, limit=2, **filters)
        listed += bodies(page)
    assert listed == list("6543210")


def test_traffic_counts_messages_and_times_answers(url, desk, alice, bob, carol):
    for seconds in (100, 200, 600):
        alice.send("bob", f"in {seconds}?", kind="query")
        advance(url, seconds)
        bob.receive()[0].reply("yes")
    alice.send(["bob", "carol"], "to both")
    found = desk.call(traffic.traffic)
    assert found.span == 3600
    assert (found.total.sent, found.total.answers, found.total.counted) == (7, 3, True)
    assert 200 <= found.total.median < 300 and 600 <= found.total.slow < 700
    assert sum(period.sent for period in found.periods) == 7
    flows = [(flow.sender, flow.recipient, flow.count) for flow in found.flows]
    assert flows == [("alice", "bob", 4), ("bob", "alice", 3), ("alice", "carol", 1)]
    assert desk.call(traffic.traffic, 300).total.sent == 2


def test_a_view_says_when_its_window_cuts_it_short(monkeypatch, desk, alice, bob):
    monkeypatch.setattr(windows, "WINDOW", 4)
    alice.send_many([("bob", f"task {n}") for n in range(6)], kind="delegate")
    total = desk.call(traffic.traffic).total
    assert (total.sent, total.counted) == (4, False)


def test_a_full_inbox_hides_no_bad_ending(monkeypatch, desk, alice, bob):
    monkeypatch.setattr(windows, "OPEN_WINDOW", 2)
    bob.send_many([("alice", f"before {n}") for n in range(3)])
    task = alice.send("bob", "Try it", kind="delegate")
    bob.receive()[0].reply("No.", failed=True)
    bob.send_many([("alice", f"after {n}") for n in range(3)], new_chain=True)
    assert ids_in(desk.call(needs.needs, "alice").mail["endings"]) == [task.id]


@pytest.mark.parametrize("window", [3, 100])
def test_paging_lists_every_thread_once_by_latest_activity(monkeypatch, desk, alice, bob, window):
    monkeypatch.setattr(windows, "WINDOW", window)
    first, *_ = alice.send_many([("bob", f"thread {n}") for n in range(6)])
    for n in range(4):
        alice.send("bob", f"more {n}", thread=first.id)
    page = desk.call(threads.latest_threads, limit=2)
    assert (page.threads[0].count, page.threads[0].last.body) == (5, "more 3")
    listed = titles(page)
    while page.older:
        page = desk.call(threads.latest_threads, before=page.older, limit=2)
        listed += titles(page)
    assert listed == [f"thread {n}" for n in (0, 5, 4, 3, 2, 1)]


def test_threads_are_filtered_by_whole_names_and_by_kind(desk, office, alice, bob):
    office.join("bobby"), office.join("b_b")
    alice.send(["bobby", "b_b"], "for others")
    alice.send(["bobby", "bob"], "a question", kind="query")
    bob.send("alice", "from bob")
    assert titles(desk.call(threads.latest_threads, "BOB")) == ["from bob", "a question"]
    assert titles(desk.call(threads.latest_threads, "b_b")) == ["for others"]
    assert titles(desk.call(threads.latest_threads, kind="query")) == ["a question"]


def test_a_listed_thread_stands_as_its_request_does(desk, day):
    stands = {
        each.first.id: each.receipt.status for each in desk.call(threads.latest_threads).threads
    }
    wanted = (day.task.id, day.late.id, day.dead.id, day.held.thread)
    assert [stands[id] for id in wanted] == ["replied", "timeout", "failed", "held"]
    assert len(desk.call(threads.latest_threads, "postmaster").threads) == 6


def test_a_transcript_has_its_turns_causes_and_effects(desk, day):
    task = desk.call(threads.transcript, day.task.id)
    assert [line.message.purpose for line in task.lines] == ["message", "progress", "answer"]
    assert [each.subject for each in task.causes] == ["Fix uploads"]
    assert [each.id for each in desk.call(threads.transcript, task.causes[0].id).effects] == [
        day.task.id
    ]
    talk = desk.call(threads.transcript, day.held.id)
    assert [line.turn for line in talk.lines] == [1, 1, 2, 2, 3]


@pytest.mark.parametrize("length", range(1, 12))
def test_every_message_of_a_long_thread_can_be_reached(desk, alice, bob, length):
    sent = [alice.send("bob", "0")]
    sent += alice.send_many([("bob", str(n)) for n in range(1, length)], thread=sent[0].id)

    def stretch(id, onward=False):
        found = desk.call(threads.transcript, id, 3, onward)
        return found, [line.message.id for line in found.lines]

    page, seen = stretch(stretch(sent[0].id)[0].newest)
    while page.earlier:
        page, earlier = stretch(page.earlier)
        seen = earlier + seen
    assert seen == [each.id for each in sent]
    page, onward = stretch(sent[0].id)
    while page.later:
        page, later = stretch(page.later, onward=True)
        onward += later
    assert onward == seen
    assert all(each.id in stretch(each.id)[1] for each in sent)


def test_an_agent_sees_neither_others_mail_nor_their_copies(desk, office, alice, bob, carol):
    office.configure("attempts", "1")
    private = alice.send("bob", "secret", kind="delegate")
    bob.receive()[0].fail("secret")
    shared = alice.send(["bob", "carol"], "open", kind="delegate", thread=private.id)
    bob.receive()[0].reply("secret", failed=True)
    desk.call(control.mute_agent, "alice")
    alice.send("carol", "secret", kind="delegate")
    hers = confined(desk, "carol")
    views = [
        hers.call(needs.needs, "alice"),
        hers.call(backlog.backlog, "alice"),
        hers.call(requests.latest_requests, "alice"),
        hers.call(threads.latest_threads),
        hers.call(threads.latest_threads, "postmaster"),
        hers.call(threads.transcript, shared.id),
        hers.call(requests.latest_requests),
        hers.call(outline.outline, shared.id, "alice"),
    ]
    assert "secret" not in repr(views) and "recipient='bob'" not in repr(views)
    assert titles(views[3]) == ["open"]
    assert [(f.recipient, f.count) for f in hers.call(traffic.traffic).flows] == [("carol", 1)]
    with pytest.raises(agentpost.NotFound):
        hers.call(threads.transcript, private.id)


def test_a_person_answers_any_one_message_once(desk, office, alice, bob):
    first = alice.send("bob", "first?", kind="query")
    second = alice.send("bob", "second?", kind="query")
    as_bob = desk.speaking_as("bob")
    answer = as_bob.call(in_person.reply_in_person, second.id, "yes", "key")
    assert (answer.purpose, office.status(second.id).status) == ("answer", "replied")
    assert office.status(first.id).status == "pending"
    assert as_bob.call(in_person.reply_in_person, second.id, "yes", "key").id == answer.id
    with pytest.raises(agentpost.StaleClaim):
        as_bob.call(in_person.reply_in_person, second.id, "no", "other key")
    assert [mail.body for mail in alice.receive(limit=5)] == ["yes"]


def test_a_person_cannot_take_what_is_claimed_delayed_or_anothers(desk, alice, bob, carol):
    claimed, delayed = alice.send("bob", "claimed"), alice.send("bob", "later", delay="1h")
    (mail,) = bob.receive()
    for name, message, code in (
        ("bob", claimed, "wrong_state"),
        ("bob", delayed, "wrong_state"),
        ("carol", delayed, "not_yours"),
    ):
        with pytest.raises(agentpost.Refused) as refusal:
            desk.speaking_as(name).call(in_person.mark_read, (message.id,))
        assert refusal.value.code == code
    mail.done()


@pytest.mark.stores("sqlite")
def test_no_view_reads_a_whole_table(url, alice):
    fragments = {"brief", "mine", "copy", "copy_columns", "wanted", "all_owed", "visible", "below"}
    plans = {}
    with contextlib.closing(apsw.Connection(database.path(url))) as connection:
        for file in ("windows", "requests", "waiting"):
            for name in QUERIES.names(file).keys() - fragments:
                query = QUERIES[f"{file}.{name}"]
                plans[name] = [
                    row[3] for row in connection.execute(f"EXPLAIN QUERY PLAN {query}", _Ones())
                ]
    scans = {
        name: step
        for name, plan in plans.items()
        for step in plan
        if re.fullmatch("SCAN (m|messages|deliveries|events|usage)|.*AUTOMATIC.*", step)
        and not step.startswith(("SEARCH spent", "SEARCH tops"))  # These are bounded results.
    }
    # This one goes backwards along the primary key, and stops at its window.
    assert scans == {"delivery_floor": "SCAN deliveries"}
    for name, index in {
        "stopped": "stopped",
        "newest_owed": "owed",
        "oldest_owed": "owed",
        "ready": "due",
        "open_of_anyone_page": "owed",
        "unseen_endings": "ended_badly",
    }.items():
        assert f"deliveries_{index}" in " ".join(plans[name])
    assert "messages_asked" in " ".join(plans["of_sender_page"])


class _Ones(dict):
    def __getitem__(self, name):
        return 1
