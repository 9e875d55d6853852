"""A button's words say what it has really done."""

import pytest

from tests.server.dashboard.reading import do, text_of

pytestmark = pytest.mark.stores("sqlite", "postgres")


def take_offer(person, done):
    offer = done["offer"]
    return do(person, offer["action"].rpartition("/")[2], confirmed=1, **offer["fields"])


@pytest.mark.slow
@pytest.mark.parametrize("action", ["close", "mute-thread"])
def test_silencing_a_thread_says_that_an_answer_is_owed(person, office, alice, bob, action):
    assert "still open" not in do(person, action, id=alice.send("alice", "Note").id)["say"]
    task = alice.send("bob", "Build it", kind="delegate")
    bob.receive()
    done = do(person, action, id=task.id)
    assert "1 request is still open, and its answer will be delivered" in done["say"]
    assert "its answer will be delivered" in text_of(person.get(f"threads/{task.id}"))
    assert take_offer(person, done)["say"] == "Closed, and 1 message cancelled."
    assert office.status(task.id).status == "cancelled"
    assert "will be delivered" not in text_of(person.get(f"threads/{task.id}"))


def test_releasing_in_a_closed_thread_asks_first(person, office, alice, bob):
    office.configure("operator", "alice")
    first = alice.send("bob", "Hello")
    do(person, "close", id=first.id)
    assert "closed, so what you send will be held" in person.get(f"threads/{first.id}").text
    held = alice.send("bob", "Again", thread=first.id)
    assert "reopens it" in do(person, "release", id=held.id)["ask"]
    assert office.status(held.id).status == "held"
    assert "open again" in do(person, "release", id=held.id, confirmed=1)["say"]
    assert office.status(held.id).status == "pending"


def test_one_action_stops_a_conversation_and_its_subtasks(person, office, alice, bob, carol):
    talk = alice.send("bob", "Shall we?", kind="collaborate", max_turns=1)
    bob.receive()[0].reply("Yes.")
    held = alice.receive()[0].reply("Then again?")
    task = alice.send("bob", "Do it", kind="delegate", thread=talk.id, new_chain=True)
    office.release(task.id)
    (claim,) = bob.receive()
    part = bob.send("carol", "A part of it", kind="delegate")
    claim.defer()
    assert "cancels 3 open or held messages" in do(person, "stop", id=talk.id)["ask"]
    assert office.status(part.id).status == "pending" and not office.thread(talk.id).closed
    assert do(person, "stop", id=talk.id, confirmed=1)["say"] == "Closed, and 3 messages cancelled."
    assert {office.status(each.id).status for each in (held, task, part)} == {"cancelled"}
    assert bob.send("alice", "One more", thread=talk.id).held


def test_a_retry_says_that_its_agent_is_paused_and_offers_to_resume(person, office, alice, bob):
    office.configure("attempts", 1)
    sent = alice.send_many([("bob", f"job {n}") for n in range(3)])
    for mail in bob.receive(limit=3):
        mail.fail("broken")
    form = {"id": sent[0].id, "recipient": "bob", "was": "dead"}
    done = do(person, "retry", **form)
    assert "bob keeps failing" in done["say"] and not bob.receive()
    assert "dealt with already" in do(person, "retry", **form)["say"]
    take_offer(person, done)
    assert [mail.id for mail in bob.receive()] == [sent[0].id]


def test_all_dead_letters_are_retried_at_once(person, later, office, alice, bob, carol):
    office.configure("attempts", 1)
    alice.send("bob", "one")
    both = alice.send(["bob", "carol"], "two", expires=60)
    for mail in bob.receive(limit=2):
        mail.fail("broken")
    later(120)
    assert "Retry all" in person.get("mail/dead").text
    assert do(person, "retry-all")["ask"] == "This gives 2 dead letters fresh attempts."
    assert do(person, "retry-all", confirmed=1)["say"] == (
        "2 dead letters were retried. It has to wait: no one is listening as bob."
    )
    assert [each.state for each in office.status(both.id).deliveries] == ["unread", "expired"]
    assert not office.dead()


def test_taking_an_agents_name_asks_first_and_can_be_undone(person, office, bob):
    assert "already an agent named Bob" in do(person, "introduce", name="Bob")["ask"]
    assert "Your name:" not in text_of(person.get(""))
    do(person, "introduce", name="Bob", confirmed=1)
    assert '/dashboard/you">Your name: bob' in person.get("").text
    assert "do/introduce" in person.get("you").text
    do(person, "introduce", name="lin")
    assert "Your name: lin" in text_of(person.get(""))


def test_a_person_is_told_once_and_first_that_no_operator_is_set(person, alice, bob):
    alice.send("bob", "Hello")
    shown = text_of(person.get(""))
    assert shown.count("No operator is set") == 1
    assert shown.index("No operator is set") < shown.index("Needs you")
    person.cookies["agentpost_introduction"] = "later"
    assert "No operator is set" not in person.get("").text


def test_a_cancel_says_beforehand_how_much_it_will_end(person, office, alice, bob, carol):
    task = alice.send("bob", "Ship it", kind="delegate")
    (claim,) = bob.receive()
    parts = bob.send_many([("carol", f"Part {n}") for n in range(3)], kind="delegate")
    claim.defer()
    follower = alice.send("carol", "Announce it", kind="delegate", after=task.id)
    unread = [agent.unread for agent in office.agents()]

    asked = do(person, "cancel", id=task.id)
    assert asked["yes"] == "Cancel 5 messages" and "what was done is not undone" in asked["ask"]
    assert [agent.unread for agent in office.agents()] == unread
    assert do(person, "cancel", id=task.id, confirmed=1)["say"] == "Cancelled 5 messages."
    assert {office.status(each.id).status for each in (*parts, follower)} == {"cancelled"}
    assert "dealt with already" in do(person, "cancel", id=task.id, was="in_progress")["say"]


def test_the_mail_that_a_loop_has_left_held_is_cancelled_together(person, office, alice, bob):
    office.configure("chain_messages", 2)
    alice.send("bob", "Go")
    with bob.receive()[0]:
        *_, held = bob.send_many([("alice", f"Echo {n}") for n in range(5)])
    assert "Cancel the whole chain" in person.get("").text
    assert do(person, "cancel", id=held.id, chain=1)["yes"] == "Cancel 5 messages"
    do(person, "cancel", id=held.id, chain=1, confirmed=1)
    assert not office.held()
