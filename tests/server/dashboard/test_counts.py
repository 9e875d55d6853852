"""Every count equals the list that it opens."""

import html
import re

import pytest

from agentpost.office.reports import windows
from tests.server.dashboard.reading import text_of

pytestmark = [pytest.mark.slow, pytest.mark.stores("sqlite", "postgres")]


@pytest.fixture
def me(office):
    lin = office.join("lin")
    office.configure("operator", "lin")
    return lin


def follow(person, page, label):
    """The count in the link with this label, and the rows of every page of what it opens."""
    links = re.findall(r'href="/dashboard/([^"]*)"[^>]*>(.*?)</a>', page.text)
    named = ((html.unescape(to), re.sub("<[^>]*>", "", text)) for to, text in links)
    ((target, count),) = [(to, m[1]) for to, text in named if (m := re.fullmatch(label, text))]
    rows = []
    while target:
        shown = person.get(target).text
        rows += re.findall(r'<(?:li class="(?:row|card)|tr id=).*?</(?:li|tr)>', shown, re.DOTALL)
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
    assert ["Not due yet" in row for row in rows[:3]] == [False, True, True]
    assert "comes in" in rows[2]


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
    assert "Needs attention 5 " in text_of(page)
    assert len(follow(person, page, r"Waiting for your answer (\d+)")) == 5
    assert len(follow(person, page, r"Overdue mail (\d+)")) == 5


def test_seventy_questions_are_all_counted_and_the_longest_waiting_come_first(person, me, alice):
    alice.send_many([("lin", f"Question {n}.") for n in range(70)], kind="query")
    page = person.get("")
    assert re.search("Needs attention 70 .*Question 0.*Question 1.*Question 2", text_of(page))
    rows = follow(person, page, r"Waiting for your answer (\d+)")
    assert [re.search(r"Question (\d+)", row)[1] for row in rows] == list(map(str, range(70)))


def test_a_column_begins_with_what_is_overdue_and_opens_only_itself(person, later, alice, bob):
    alice.send("bob", "Finished", kind="delegate")
    bob.receive()[0].reply("Yes.")
    alice.send("bob", "The late one", kind="delegate", deadline=60)
    later(120)
    alice.send_many([("bob", f"Task {n}") for n in range(60)], kind="delegate")
    board = person.get("tasks")
    assert "Waiting 61 The late one" in text_of(board)
    assert "Finished" not in "".join(follow(person, board, r"Show all (\d+)"))


def test_all_the_waits_open_their_own_list(person, office, alice):
    crowd = [office.join(f"agent-{n}").name for n in range(9)]
    office.join("idle")
    alice.send(crowd[:7], "Well?", kind="query")
    page = person.get("")
    assert len(follow(person, page, r"Show all (7)")) == 7
