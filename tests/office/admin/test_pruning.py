import apsw
import pytest

import agentpost
from agentpost.client.admin import prune
from agentpost.client.search import search
from agentpost.extensions.bridge import conversations, tracked_mail
from agentpost.office.mail import events
from agentpost.office.values import ids
from agentpost.office.values.model import Draft, File
from agentpost.store.sqlite import erasing
from tests.driving import advance
from tests.office.admin.contents import files_with, fill, tables
from tests.released import stored

pytestmark = pytest.mark.stores("sqlite", "postgres")

DAY = 86400


def test_old_finished_mail_goes_with_all_that_belongs_to_it(url, desk, office, alice, bob):
    asked = alice.send("bob", "?", kind="query", attach=File(name="a", content=b"1"), max_turns=2)
    bob.receive()[0].reply("!")
    as_alice = desk.speaking_as("alice")
    as_alice.call(conversations.start_conversation, "c", "bob", 3)
    as_alice.call(tracked_mail.send_tracked, Draft(to=("bob",), body="t"), conversation="c")
    alice.send_many([("bob", f"word {n}") for n in range(450)], new_chain=True)
    alice.done(alice.receive()), bob.done(bob.receive(limit=999))
    assert search(desk, "word")
    advance(url, 2 * DAY)

    assert prune(desk, DAY, dry_run=True).messages == 453
    assert office.message(asked.id)
    gone = prune(desk, DAY)

    assert (gone.messages, gone.threads) == (453, 452)
    left = {name for name, rows in tables(url).items() if rows}
    assert left - {"receipts"} == {"office", "agents", "events", "search_progress", "pruned"}
    assert {e.type for e in desk.call(events.log).events} == {"joined", "pruned"}
    assert search(desk, "word") == []
    assert alice.send("bob", "life goes on").cause is None


def test_open_held_and_dead_mail_is_never_pruned(url, desk):
    fill(url)
    advance(url, 60)
    desk.call(events.log)  # It settles the timers that have fallen due.
    kept = [
        row for row in tables(url)["deliveries"] if row[2] not in ("done", "expired", "cancelled")
    ]
    assert prune(desk, 0).messages > 0
    assert {row[2] for row in kept} == {"unread", "in_progress", "held", "dead"}
    assert set(kept) <= set(tables(url)["deliveries"])
    assert {row[0] for row in kept} <= {row[0] for row in tables(url)["messages"]}


def test_a_thread_stays_whole_while_any_of_it_is_open_or_recent(url, desk, office, alice, bob):
    first = alice.send("bob", "one", kind="collaborate")
    bob.receive()[0].reply("two")
    advance(url, 2 * DAY)
    assert prune(desk, DAY).messages == 0
    alice.receive()[0].done()
    assert prune(desk, DAY).messages == 0
    assert [m.body for m in office.thread(first.id).messages] == ["one", "two"]
    advance(url, 2 * DAY)
    assert prune(desk, DAY).messages == 2


def test_a_chain_keeps_its_budget_while_any_of_it_is_left(url, desk, alice, bob, carol):
    alice.send("bob", "pass it on", budget=9)
    with bob.receive()[0]:
        bob.send("carol", "passed on")
    assert prune(desk, 0).messages == 1
    assert [row[1] for row in tables(url)["chains"]] == [2]


def test_keys_outlive_their_mail_but_for_old_ones_of_the_http_client(url, desk, alice, bob):
    sent = alice.send("bob", "once", key="report")
    alice.send("bob", "old", key="retry:" + "1" * 24), alice.send("bob", "mine", key="Retry:2")
    advance(url, 2 * DAY)
    alice.send("bob", "new", key="retry:" + "3" * 24)
    bob.done(bob.receive(limit=9))

    assert prune(desk, 0).messages == 4

    assert [row[1] for row in tables(url)["keys"]] == ["Retry:2", "report", "retry:" + "3" * 24]
    again = alice.send("bob", "once", key="report")
    assert (again.id, again.duplicate, bob.receive()) == (sent.id, True, [])
    with pytest.raises(agentpost.Refused):
        alice.send("bob", "other", key="report")


@pytest.mark.stores("http")
def test_only_the_keys_that_a_client_made_up_are_pruned(store_url, later, desk, alice, bob):
    own = ["retry:", "retry:" + "a" * 25, "retry:job-7"]
    first = [alice.send("bob", "work", key=key).id for key in own]
    alice.send("bob", "under the client's key")
    bob.done(bob.receive(limit=9))
    later(2 * DAY)
    assert len(tables(store_url)["keys"]) == 4

    assert prune(desk, DAY).messages == 4

    assert [row[1] for row in tables(store_url)["keys"]] == own
    assert [alice.send("bob", "work", key=key).id for key in own] == first
    assert bob.receive() == []


def test_old_mail_is_pruned_though_the_clock_was_once_a_year_ahead(later, desk, alice, bob):
    later(365 * DAY)
    alice.send("bob", "under the wrong clock")
    later(-365 * DAY)
    alice.send_many([("bob", f"old {n}") for n in range(5)])
    bob.done(bob.receive(limit=9))
    later(60 * DAY)
    alice.send("bob", "recent")
    progress = []

    gone = prune(desk, 30 * DAY, lambda *so_far: progress.append(so_far))

    assert (gone.messages, progress) == (5, [(5, 5)])


def test_ids_do_not_go_back_even_if_the_clock_then_does(url, desk, alice, bob):
    advance(url, DAY)
    pruned = alice.send("bob", "newest")
    bob.receive()[0].done()
    assert prune(desk, 0).messages == 1
    advance(url, -DAY)
    assert ids.parse(alice.send("bob", "next").id) > ids.parse(pruned.id)


def test_a_request_stays_while_open_mail_follows_its_result(later, desk, alice, bob, carol):
    build = alice.send("bob", "Build it", kind="delegate")
    alice.send("carol", "Ship it", after=build.id)
    bob.receive()[0].reply("Built")
    alice.done(alice.receive())
    later(2 * DAY)
    assert prune(desk, DAY).messages == 0
    (mail,) = carol.receive()
    assert [result.body for result in mail.results] == ["Built"]
    mail.done()
    later(2 * DAY)
    assert prune(desk, DAY).messages == 3


def test_a_request_and_its_subtasks_go_together(later, desk, office, alice, bob, carol):
    goal = alice.send("bob", "Ship it", kind="delegate")
    with bob.receive()[0] as request:
        bob.send_many([("carol", f"Part {n}") for n in range(250)], kind="query")
        request.reply("Handed on")
    alice.done(alice.receive())
    first, *others = carol.receive(limit=999)
    carol.report_usage(tokens=7)
    carol.done(others)
    first.extend("9d")
    later(2 * DAY)

    assert prune(desk, DAY).messages == 0
    assert len(office.subtasks(goal.id, limit=999)) == 251
    assert office.request_cost(goal.id).tokens == 7

    first.done()
    assert prune(desk, DAY).messages == 0
    later(2 * DAY)
    assert prune(desk, DAY, dry_run=True).messages == prune(desk, DAY).messages == 252


def test_deferred_work_keeps_the_subtasks_that_have_ended(later, desk, office, alice, bob, carol):
    goal = alice.send("bob", "Ship it", kind="delegate")
    with bob.receive()[0] as request:
        bob.send_many([("carol", "Build"), ("carol", "Test")], kind="delegate")
        request.defer()
    carol.receive()[0].reply("Built")
    bob.done(bob.receive())
    later(2 * DAY)
    assert prune(desk, DAY).messages == 0
    statuses = [each.delivery.status for each in office.subtasks(goal.id)]
    assert statuses == ["delivered", "replied", "pending"]


def test_a_thread_that_ties_two_families_keeps_both(later, desk, alice, bob, carol):
    first = alice.send("carol", "Talk", new_chain=True)
    carol.done(carol.receive())
    alice.send_many([("carol", "between")] * 250), carol.done(carol.receive(limit=999))
    alice.send("bob", "Ship it", kind="delegate")
    (task,) = bob.receive()
    bob.send("carol", "A part, in an older thread", kind="query", thread=first.id)
    carol.done(carol.receive())
    task.extend("9d")
    later(2 * DAY)
    assert prune(desk, DAY).messages == 250

    task.reply("Shipped"), alice.done(alice.receive()), bob.done(bob.receive(limit=9))
    later(2 * DAY)
    assert prune(desk, DAY, dry_run=True).messages == prune(desk, DAY).messages >= 4
    assert search(desk, "") == []


@pytest.mark.stores("sqlite", "http")
def test_pruned_text_is_in_none_of_the_stores_files(store_url, later, desk, alice, bob):
    for number in range(60):
        alice.send("alice", f"kept {number}")
        file = File(name="a", content=b"hunter2 " * 50 * number)
        alice.send("bob", "x" * 37 * number + " hunter2", subject="hunter2", attach=file)
    bob.done(bob.receive(limit=99))
    assert len(search(desk, "hunter2", limit=99)) == 60 and files_with("unter2", store_url)
    later(60)

    assert prune(desk, 1).messages == 60

    assert files_with("unter2", store_url) == []
    assert len(search(desk, "kept", limit=99)) == 60


@pytest.mark.stores("sqlite")
def test_text_that_a_reader_still_sees_is_reported_and_goes_the_next_time(
    url, desk, alice, bob, monkeypatch
):
    monkeypatch.setattr(erasing, "READER_TIMEOUT", 0)
    alice.send("bob", "hunter2"), bob.done(bob.receive())
    reader = apsw.Connection(f"{url}/mail.db")
    reader.execute("BEGIN; SELECT * FROM messages").fetchall()

    with pytest.raises(agentpost.Unavailable, match="deleted, but its text may still be"):
        prune(desk, 0)
    reader.close()

    assert prune(desk, 0).messages == 0
    assert files_with("hunter2", url) == []


def test_the_keys_of_deferred_turns_go_with_their_mail(url, desk, alice, bob):
    kept, gone = alice.send("alice", "kept"), alice.send("bob", "gone", key="deferred:a user's")
    bob.done(bob.receive())
    for each in (kept, gone):  # As format 2 wrote them.
        row = f"'bob', 'deferred:{each.id}.abc', '', {ids.parse(each.id)}, 0, 1"
        stored.execute(url, f"INSERT INTO keys VALUES ({row})")

    prune(desk, 0)

    assert [row[1] for row in tables(url)["keys"]] == [
        "deferred:a user's",
        f"deferred:{kept.id}.abc",
    ]
