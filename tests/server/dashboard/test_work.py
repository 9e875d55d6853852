"""How the pages show work that is handed on, shared out, or answered from a folder."""

from agentpost.office.engine.operation import operation
from agentpost.office.mail import claims, replies
from agentpost.office.values.model import Draft
from tests.server.dashboard.reading import text_of


def test_an_answer_that_is_a_guess_is_marked_wherever_it_is_shown(person, desk, alice, bob):
    @operation("write", access="local")
    def answer_by_guess(tx, claim):
        copy = claims.find(tx, claim)
        return replies.answer(tx, copy, tx.message(copy.message), Draft(body="Fine."), guessed=True)

    task = alice.send("bob", "Check it", kind="delegate")
    paths = ["", "threads", "threads?q=fine", f"threads/{task.id}", "tasks"]
    paths += ["mail/unread?agent=alice"]
    alice.send("bob", "Check that too", kind="delegate")
    guessed, exact = bob.receive(limit=2)
    exact.reply("Fine.")
    assert [path for path in paths if "by a guess" in person.get(path).text] == []
    desk.speaking_as("bob").call(answer_by_guess, guessed.claim)
    assert [path for path in paths if "by a guess" not in person.get(path).text] == []


def test_a_blank_reply_is_refused_and_the_question_stays(person, office, alice, bob):
    office.configure("operator", "bob")
    question = alice.send("bob", "Well?", kind="query")
    refused = person.post("do/reply", data={"id": question.id, "body": " \r\n\u3000"})
    assert refused.json()["error"]["code"] == "blank"
    assert office.status(question.id).status == "pending"


def test_a_task_for_any_is_one_card_and_never_a_cancelled_one(person, alice, bob, carol):
    task = alice.send(["bob", "carol"], "Build it", kind="delegate", any=True)
    board = text_of(person.get("tasks"))
    assert board.count("Build it") == 1 and "alice → bob, carol (any one)" in board
    (taken,) = carol.receive()
    for finish in (lambda: None, lambda: taken.reply("Built.")):
        finish()
        board, thread = text_of(person.get("tasks")), text_of(person.get(f"threads/{task.id}"))
        assert board.count("Build it") == 1 and "alice → carol" in board
        assert "bob Went to another" in thread
        assert "Cancelled" not in board + thread + text_of(person.get(""))


def test_deferred_work_is_shown_as_waiting_for_its_subtasks(person, later, alice, bob, carol):
    task = alice.send("bob", "Ship it", kind="delegate")
    (claim,) = bob.receive()
    bob.send("carol", "Test it", kind="delegate")
    claim.defer("Asked carol.")
    later(7200)
    for path in ("", "tasks", "threads", f"threads/{task.id}", "agents"):
        shown = text_of(person.get(path))
        assert "Waits for subtasks" in shown and "Working" not in shown, path
