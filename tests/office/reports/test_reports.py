"""The views over much mail, and dealing with mail in person, on both stores."""

import contextlib
import re

import apsw
import pytest

import agentpost
from agentpost.office.mail import control, in_person
from agentpost.office.reports import stuck, taskboard, threads, traffic, windows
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


def test_attention_finds_all_that_is_stuck(desk, day):
    found = desk.call(stuck.attention)
    assert ids_in(found.dead) == [day.dead.id]
    assert ids_in(found.held) == [day.held.id]
    assert ids_in(found.overdue) == [day.late.id]
    assert set(found.unheard) == {"analyst", "翻译", "you"}
    assert [(wait.oldest.sender, wait.agent) for wait in found.waits] == [
        ("planner", "tester"),
        ("planner", "analyst"),
        ("planner", "coder"),
        ("planner", "翻译"),
        ("deployer", "you"),
    ]


def test_an_agent_between_two_looks_is_not_unheard(url, desk, alice, bob):
    bob.receive()
    alice.send("bob", "hello")
    assert desk.call(stuck.attention).unheard == ()
    advance(url, 60)
    assert desk.call(stuck.attention).unheard == ("bob",)


def test_the_board_puts_each_task_in_its_column(url, desk, office, alice, bob):
    def task(body, **options):
        return alice.send("bob", body, kind="delegate", new_chain=True, **options).id

    done, refused, working = task("done"), task("refused"), task("working")
    first, second, third = bob.receive(limit=3)
    first.reply("ok")
    second.reply("cannot", failed=True)
    third.progress("half way")
    waiting, cancelled, expired = task("waiting"), task("cancelled"), task("expired", expires=1)
    office.cancel(cancelled)
    question = alice.send("bob", "not a task", kind="query")
    advance(url, 5)
    board = desk.call(taskboard.task_board)
    assert (ids_in(board.waiting), ids_in(board.in_progress)) == ([waiting], [working])
    assert (ids_in(board.done), ids_in(board.failed)) == ([done], [expired, cancelled, refused])
    assert board.in_progress.mail[0].progress == "half way"
    assert ids_in(desk.call(taskboard.task_board, "query").waiting) == [question.id]
    office.join("carol")
    assert desk.call(taskboard.task_board, agent="Carol").failed.count == 0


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
    monkeypatch.setattr(windows, "OPEN_WINDOW", 2)
    alice.send_many([("bob", f"task {n}") for n in range(6)], kind="delegate")
    total = desk.call(traffic.traffic).total
    assert (total.sent, total.counted) == (4, False)
    waiting = desk.call(taskboard.task_board).waiting
    assert [mail.message.body for mail in waiting.mail] == ["task 5", "task 4", "task 1", "task 0"]
    assert waiting.partial


def test_a_backlog_does_not_hide_the_work_that_is_being_done(monkeypatch, desk, alice, bob):
    monkeypatch.setattr(windows, "WINDOW", 4)
    monkeypatch.setattr(windows, "OPEN_WINDOW", 1)
    sent = alice.send_many([("bob", f"task {n}") for n in range(20)], kind="delegate")
    bob.receive(limit=3)[0].done()
    board = desk.call(taskboard.task_board)
    assert (ids_in(board.in_progress), ids_in(board.done)) == (
        [sent[2].id, sent[1].id],
        [sent[0].id],
    )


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
    stands = {each.first.id: each.status for each in desk.call(threads.latest_threads).threads}
    wanted = (day.task.id, day.late.id, day.dead.id, day.held.thread)
    assert [stands[id] for id in wanted] == ["replied", "timeout", "failed", "held"]
    assert len(desk.call(threads.latest_threads, "postmaster").threads) == 6


def test_a_transcript_has_its_turns_causes_and_effects(desk, day):
    task = desk.call(threads.transcript, day.task.id)
    assert [line.message.purpose for line in task.lines] == ["message", "progress", "answer"]
    assert [each.subject for each in task.causes] == ["Fix uploads"]
    assert [each.recipients for each in task.effects] == [("reviewer",)]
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
        hers.call(stuck.attention),
        hers.call(stuck.backlog, "alice"),
        hers.call(taskboard.task_board),
        hers.call(threads.latest_threads),
        hers.call(threads.latest_threads, "postmaster"),
        hers.call(threads.transcript, shared.id),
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
    fragments = {"brief", "mine", "kind", "copy", "wanted", "all_owed"}
    plans = {}
    with contextlib.closing(apsw.Connection(database.path(url))) as connection:
        for name in QUERIES.names("windows").keys() - fragments:
            rows = connection.execute(f"EXPLAIN QUERY PLAN {QUERIES[f'windows.{name}']}", _Ones())
            plans[name] = [row[3] for row in rows]
    scans = {
        name: step
        for name, plan in plans.items()
        for step in plan
        if re.fullmatch("SCAN (m|messages|deliveries|events|usage)|.*AUTOMATIC.*", step)
        and not step.startswith(("SEARCH spent", "SEARCH tops"))  # These are bounded results.
    }
    # These two go backwards along the primary key, and stop at their window.
    assert scans == {"delivery_floor": "SCAN deliveries", "touched": "SCAN events"}
    for name, index in {
        "stopped": "stopped",
        "newest_owed": "owed",
        "oldest_owed": "owed",
        "ready": "due",
    }.items():
        assert f"deliveries_{index}" in " ".join(plans[name])


class _Ones(dict):
    def __getitem__(self, name):
        return 1
