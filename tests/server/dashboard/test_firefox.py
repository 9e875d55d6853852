"""The dashboard's main uses, in Firefox."""

import pytest

from agentpost.alerts import links
from agentpost.office.approvals import approvals
from tests.alerts.receivers import receiving, subscribe
from tests.driving import eventually
from tests.server.dashboard import firefox, scene

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with firefox.launched(tmp_path_factory.mktemp("firefox") / "profile") as tab:
        yield tab


@pytest.fixture
def tab(browser, server):
    """Signed in, at the overview."""
    browser.resize(1280, 720)
    browser.goto(server.dashboard)
    browser.find("main[data-cursor]")
    yield browser
    browser.evaluate("document.cookie = 'agentpost_language=en; path=/dashboard'")
    browser.goto("about:blank")


@pytest.mark.stores("sqlite", "postgres")
def test_a_person_signs_in_answers_steps_in_and_writes(day, tab, server, office):
    tab.type(".question textarea", "Ship")
    day.team["coder"].send("tester", "A live update", new_chain=True)
    tab.find("#latest", "A live update")
    tab.goto(f"{server.url}/dashboard/")
    tab.find(".question textarea", "Ship")
    tab.click(".question button", "Reply")
    tab.find("#toast", "Sent")
    assert day.team["deployer"].peek()[-1].body == "Ship"

    tab.find("#attention li:first-child", "Deploy 2.4")
    tab.click("#attention button", "Retry")
    assert eventually(lambda: office.status(day.dead.id).status == "pending")

    tab.type("#to", "analyst")
    tab.type("#draft", "Count them")
    tab.click("#ask button", "Send")
    tab.click("#requests a", "Count them")
    tab.find("#tree", "no one is listening as analyst")
    tab.type("#draft", "Last week only")
    tab.click("#dock button", "Send")
    tab.find(".message", "Last week only")
    task, correction = day.team["analyst"].peek()[-2:]
    assert (task.kind, correction.kind, correction.thread) == ("delegate", "notify", task.id)


def test_a_tool_call_is_shown_as_text_and_approved(me, bob, tab, office, desk):
    asked = scene.ask_approval(office, "bob", "\n<img src=x onerror='window.ran=1'>\u202e")

    tab.find(".action")
    assert tab.evaluate("document.querySelector('.action').textContent") == asked.action
    assert tab.evaluate("window.ran") is None
    tab.click(".decision button", "Approve")
    tab.find("#toast", "Approved")
    assert desk.call(approvals.approval, asked.id).state == "approved"


def test_stopping_a_thread_asks_first(me, bob, tab, server, office):
    task = me.send("bob", "Build it", kind="delegate")
    tab.goto(f"{server.url}/dashboard/threads/{task.id}")

    tab.click("#controls summary")
    tab.click("#controls button", "Cancel and stop")
    tab.click("dialog[open] button", "Cancel and stop")

    tab.find("#toast", "Closed, and 1 message cancelled.")
    assert office.status(task.id).status == "cancelled"


def test_a_draft_outlasts_a_change_of_language(me, bob, tab):
    tab.type("#draft", "Half")

    tab.click("button", "中文")

    tab.find("h1", "概览")
    tab.find("#draft", "Half")
    tab.click("#ask .primary")
    assert eventually(bob.peek)[0].body == "Half"


def test_back_shows_the_search_that_gave_the_results(alice, bob, tab, server):
    alice.send_many([("bob", "apples"), ("bob", "applesauce")])
    tab.goto(f"{server.url}/dashboard/threads?q=apples")
    tab.type("#search", "auce")
    tab.click("#filters button")
    tab.find("mark", "applesauce")

    tab.evaluate("history.back()")

    eventually(lambda: tab.find("#search") and tab.evaluate("search.value") == "apples")


@pytest.mark.parametrize("width", [360, 768])
def test_the_main_pages_fit_a_small_screen(day, tab, server, office, width):
    office.join("w" * 64).send("you", "y" * 900, subject="s" * 900, kind="query")
    tab.resize(width, 640)
    for path in (
        "",
        "threads",
        f"threads/{day.task.id}",
        "tasks?who=all",
        "agents",
        "cost",
        "write",
    ):
        tab.goto(f"{server.url}/dashboard/{path}")
        assert tab.evaluate("document.documentElement.scrollWidth") <= width, path


def test_a_question_is_answered_from_its_alert(monkeypatch, me, alice, tab, server, url):
    monkeypatch.setenv("no_proxy", "*")
    with receiving() as receiver, links.published(url, server.url):
        subscribe(url, receiver, "lin")
        alice.send("lin", "May I?", kind="query")
        eventually(lambda: receiver.texts)
        tab.goto(receiver.link())

        tab.type("#body", "Yes")
        tab.click("button", "Send")

        tab.find("h1", "Sent to alice.")
    assert alice.receive()[0].body == "Yes"
