"""How the pages show work that is handed on, shared out, or answered from a folder."""

import re

import pytest

from agentpost.office.agents import presence, tokens
from agentpost.office.engine import envelope
from agentpost.office.mail import claims
from agentpost.office.usage import recording
from tests.server.dashboard.reading import text_of

pytestmark = [pytest.mark.slow, pytest.mark.stores("sqlite", "postgres")]


def test_a_stored_answer_that_was_a_guess_is_marked_wherever_it_is_shown(
    person, alice, bob, monkeypatch
):
    def store_as_guess(tx, message, *rest, store=envelope.store):
        store(tx, message._replace(guessed=1), *rest)

    task = alice.send("bob", "Check it", kind="delegate")
    paths = ["", "threads", "threads?q=fine", f"threads/{task.id}", "tasks"]
    paths += ["mail/unread?agent=alice", f"tasks/{task.id}"]
    alice.send("bob", "Check that too", kind="delegate")
    guessed, exact = bob.receive(limit=2)
    exact.reply("Fine.")
    assert [path for path in paths if "by a guess" in person.get(path).text] == []
    monkeypatch.setattr(envelope, "store", store_as_guess)
    guessed.reply("Fine.")
    assert [path for path in paths if "by a guess" not in person.get(path).text] == []


def test_a_blank_reply_is_refused_and_the_question_stays(person, office, alice, bob):
    office.configure("operator", "bob")
    question = alice.send("bob", "Well?", kind="query")
    refused = person.post("do/reply", data={"id": question.id, "body": " \r\n\u3000"})
    assert refused.json()["error"]["code"] == "blank"
    assert office.status(question.id).status == "pending"


def test_a_task_for_any_is_one_wait_and_never_a_cancelled_one(person, alice, bob, carol):
    task = alice.send(["bob", "carol"], "Build it", kind="delegate", any=True)
    listed, page = text_of(person.get("tasks?only=open")), person.get(f"tasks/{task.id}")
    assert listed.count("Build it") == 1 and "alice → bob, carol (any one)" in listed
    assert page.text.count('class="part"') == 1 and "None of them can take it now" in page.text
    (taken,) = carol.receive()
    for finish in (lambda: None, lambda: taken.reply("Built.")):
        finish()
        listed, page = text_of(person.get("tasks")), text_of(person.get(f"threads/{task.id}"))
        assert listed.count("Build it") == 1 and "alice → carol" in listed
        assert "Cancelled" not in listed + page + text_of(person.get(""))


def test_deferred_work_is_shown_as_waiting_for_its_subtasks(person, later, alice, bob, carol):
    task = alice.send("bob", "Ship it", kind="delegate")
    (claim,) = bob.receive()
    bob.send("carol", "Test it", kind="delegate")
    claim.defer("Asked carol.")
    later(7200)
    carol._desk.call(presence.listen, "test")
    for path in ("", "tasks", "threads", f"threads/{task.id}", "agents"):
        shown = text_of(person.get(path))
        assert "Waits for subtasks" in shown and "Working" not in shown, path


@pytest.fixture
def delegated(office, desk, alice, bob, carol):
    """alice's task for bob, who waits for carol, who has asked dave. Each has used one turn."""
    dave = office.join("dave")
    task = alice.send("bob", "Ship it", kind="delegate")
    for agent, helper, used in ((bob, "carol", (1000, 1.5)), (carol, "dave", (500, None))):
        (claim,) = agent.receive()
        desk.speaking_as(agent.name).call(recording.report_usage, *used, claim=claim.claim)
        agent.send(helper, f"A part for {helper}", kind="delegate")
        claim.defer()
    dave.receive()
    return task


def test_a_request_is_a_tree_with_the_cost_of_each_part(person, delegated):
    for path in (f"tasks/{delegated.id}", f"threads/{delegated.id}"):
        page = person.get(path)
        assert re.findall(r'aria-level="(\d)"', page.text) == ["1", "2", "3"]
        order = ["Ship it Waits for subtasks alice → bob", "1,500 tokens · ≥ $1.50"]
        order += ["A part for carol Waits for subtasks", "500 tokens", "A part for dave Working"]
        assert re.search(".*".join(map(re.escape, order)), text_of(page)), text_of(page)


def test_each_agent_is_shown_with_what_it_is_doing(person, office, alice, delegated):
    office.join("erin")
    alice.send("erin", "Hello", new_chain=True)
    erin = office._desk.speaking_as("erin")
    erin.call(claims.fail, erin.call(claims.receive).mail[0].claim, "Not logged in", outage=True)
    shown = text_of(person.get("agents"))
    assert re.search("bob Waits for subtasks .* waits for carol", shown)
    assert re.search("dave Working .* A part for dave .*erin Host down .* Not logged in", shown)
    erin.call(presence.listen, "test")
    assert "the host or model of erin is down: Not logged in" in text_of(person.get(""))


def test_an_agents_token_sees_only_its_own_cost_and_subtasks(visitor, desk, delegated):
    carol = visitor(desk.call(tokens.create_token, "carol").secret)
    shown = text_of(carol.get("cost"))
    assert "1 turn · 500 tokens (only your own)" in shown and "A part for carol" in shown
    assert "Ship it" not in shown and "$" not in shown
    assert carol.get(f"tasks/{delegated.id}").status_code == 404


def test_a_discussion_reads_as_one_conversation(person, alice, bob, carol):
    topic = alice.send("bob,carol", "Well?", discuss=True, rounds=2)
    bob.receive()[0].reply("Tabs.")
    shown = text_of(person.get(f"tasks/{topic.id}"))
    assert "it is the turn of carol to speak" in shown and "any one" not in shown
    for speaker, words in (
        (carol, "Spaces."),
        (bob, "REPLY_SKIP"),
        (carol, "Fine."),
        (bob, "Tabs win."),
    ):
        speaker.receive()[0].reply(words)
    shown = text_of(person.get(f"threads/{topic.id}"))
    order = ["Discussion", "bob Round 1", "Tabs.", "carol Round 1", "Spaces.", "bob Round 2"]
    order += ["Nothing to add.", "carol Round 2", "Fine.", "Answer", "Tabs win."]
    assert re.search(".*".join(map(re.escape, order)), shown), shown
    assert not re.search("It is your turn|Went to another|Cancelled|Progress", shown)
