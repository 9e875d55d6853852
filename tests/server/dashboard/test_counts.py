"""Every count equals the list that it opens."""

import html
import re

import pytest

from agentpost.office.reports import windows
from tests.server.dashboard.reading import text_of

pytestmark = [pytest.mark.slow, pytest.mark.stores("sqlite", "postgres")]


def follow(person, page, label):
    """The count in the link with this label, and the rows of every page of what it opens."""
    links = re.findall(r'href="/dashboard/([^"]*)"[^>]*>(.*?)</a>', page.text)
    named = ((html.unescape(to), re.sub("<[^>]*>", "", text)) for to, text in links)
    ((target, count),) = [(to, m[1]) for to, text in named if (m := re.fullmatch(label, text))]
    rows = []
    while target:
        shown = person.get(target).text
        rows += re.findall(r'<li class="(?:entry|part).*?</li>', shown, re.DOTALL)
        target = html.unescape("".join(re.findall(r'"/dashboard/([^"]*)">Next page', shown)))
    assert int(count) == len(rows)
    return rows


def test_unread_mail_that_is_not_due_is_listed_as_such(person, alice, bob, carol):
    alice.send("bob", "failed once")
    bob.receive()[0].fail("broken")
    alice.send("bob", "delayed", delay="1h")
    first = alice.send("carol", "first", kind="delegate")
    alice.send("bob", "afterwards", after=[first.id])
    alice.send("bob", "ready")
    rows = follow(person, person.get("agents?q=bob"), r"(\d+) unread")
    assert len(rows) == 4
    assert ["Not due yet" in row for row in rows] == [False, True, True, False]
    assert "goes on in" in rows[2]


def test_unread_mail_beyond_the_window_is_counted_and_said_to_be(monkeypatch, person, alice, bob):
    monkeypatch.setattr(windows, "OPEN_WINDOW", 3)
    alice.send_many([("bob", str(n)) for n in range(5)])
    shown = text_of(person.get("mail/unread?agent=bob"))
    assert "Unread mail of bob 5" in shown and "2 more are too far back" in shown


def test_overdue_tasks_for_the_person_are_counted_once(person, later, me, alice):
    alice.send_many([("lin", f"Task {n}") for n in range(5)], kind="delegate", deadline=60)
    later(120)
    alice.receive(limit=9)
    page = person.get("")
    assert "Needs you 5 " in text_of(page)
    assert len(follow(person, page, r"Waiting for your answer (\d+)")) == 5
    assert "Overdue mail" not in page.text


def test_seventy_questions_are_all_counted_and_the_longest_waiting_come_first(person, me, alice):
    alice.send_many([("lin", f"Question {n}.") for n in range(70)], kind="query")
    page = person.get("")
    assert re.search("Needs you 70 .*Question 0.*Question 1.*Question 2", text_of(page))
    rows = follow(person, page, r"Waiting for your answer (\d+)")
    assert [re.search(r"Question (\d+)", row)[1] for row in rows] == list(map(str, range(70)))


def test_what_needs_me_adds_up_to_its_lists(person, later, office, me, alice, bob):
    office.configure("attempts", 1), office.configure("breaker_failures", 99)
    me.send_many([("bob", f"Task {n}") for n in range(9)], kind="delegate")
    for number, claim in enumerate(bob.receive(limit=9)):
        claim.fail("broken") if number < 4 else claim.reply("No.", failed=True)
    crowd = [office.join(f"agent-{n}").name for n in range(7)]
    alice.send(crowd, "Late for all", kind="query", deadline=60)
    alice.send(crowd, "Late once", kind="query", deadline=60, any=True)
    later(120)
    alice.receive(limit=9)
    page = person.get("")
    labels = ("Dead letters", "Your requests that ended badly", "Agents that cannot work")
    counts = [len(follow(person, page, rf"{each} (\d+)")) for each in (*labels, "Overdue mail")]
    assert counts == [4, 5, 7, 8] and "Needs you 24 " in text_of(page)


def test_the_tabs_of_a_large_tree_open_what_they_count(person, office, me, alice, bob, carol):
    task = me.send("alice", "Ship it", kind="delegate")
    (claim,) = alice.receive()
    alice.send_many([("bob", f"Part {n}") for n in range(60)], kind="delegate")
    alice.send_many([("carol", f"Check {n}") for n in range(3)], kind="delegate")
    claim.defer()
    first, second, *_ = bob.receive(limit=60)
    first.reply("Done."), second.reply("No.", failed=True)
    page = person.get(f"tasks/{task.id}")
    tabs = ("All", "Open", "Stuck", "Ended badly")
    assert [len(follow(person, page, rf"{tab} (\d+)")) for tab in tabs] == [64, 62, 3, 1]
