import pytest

import agentpost
from agentpost.client.admin import prune
from agentpost.client.search import search
from agentpost.extensions.bridge import conversations, tracked_mail
from agentpost.office.mail import events
from agentpost.office.values import ids
from agentpost.office.values.model import Draft, File
from tests.driving import advance
from tests.office.admin.contents import fill, tables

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
    assert left - {"receipts"} == {"office", "agents", "events", "search_progress"}
    assert {e.type for e in desk.call(events.log).events} == {"joined", "pruned"}
    assert search(desk, "word") == []
    assert alice.send("bob", "life goes on").cause is None


def test_open_held_and_dead_mail_is_never_pruned(url, desk):
    fill(url)
    advance(url, 60)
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
