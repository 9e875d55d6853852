"""A turn that a person's mail starts reports back to that person."""

import pytest

import agentpost
from agentpost.office.mail import in_person
from agentpost.office.turns import deferring
from agentpost.office.usage import recording

pytestmark = pytest.mark.stores("sqlite", "postgres", "http")


@pytest.fixture
def owner(office, created):
    return office.join("owner", person=True)


def wake(agent):
    """Begins a model's turn on the agent's next mail."""
    (mail,) = agent._desk.call(recording.begin_turn, agent.peek()[0].id).mail
    return mail


def say(agent, mail, text, ending="done"):
    # Over HTTP, what a script sends in the owner's name counts only if `--from` names the owner.
    options = {"by_model": True, "ending": ending, "senders": ("owner",)}
    return agent._desk.call(deferring.conclude, mail.claim, text, **options).outcome


def heard(person):
    return [(mail.purpose, mail.body) for mail in person.peek()]


def open_requests(agent):
    return [each.message.id for each in agent.tasks()]


def test_a_persons_note_is_a_request_through_its_subtasks(office, owner, manager, dev):
    note = owner.send("manager", "Granted.")
    turn = wake(manager)
    part = manager.send("dev", "Build it.", kind="delegate", cause=turn.claim)
    assert (turn.expects_reply, say(manager, turn, "Handed on.")) == (True, "deferred")
    assert (open_requests(owner), heard(owner)) == ([note.id], [])
    assert [each.message.id for each in office.subtasks(note.id)] == [note.id, part.id]
    assert [(each.id, each.status) for each in owner.results().requests] == [(note.id, "delivered")]

    say(dev, wake(dev), "Built.")
    assert say(manager, wake(manager), "It is built.") == "replied"

    assert heard(owner) == [("answer", "It is built.")]
    assert (office.status(note.id).status, open_requests(owner)) == ("replied", [])
    assert office.request_cost(note.id).turns == 3


def test_another_agents_note_and_one_that_a_program_reads_stay_notes(owner, manager, dev):
    dev.send("manager", "For your information.")
    assert not wake(manager).expects_reply
    owner.send("dev", "For your information.")
    assert not dev.receive()[0].expects_reply
    assert (open_requests(owner), open_requests(dev)) == ([], [])


def test_each_follow_up_on_a_result_is_answered(office, owner, manager):
    owner.send("manager", "Ship it.", kind="delegate")
    say(manager, wake(manager), "Please grant that.", "failed")
    for number in range(3):
        owner._desk.call(in_person.reply_in_person, owner.peek()[0].id, f"Try {number}.")
        say(manager, wake(manager), f"Tried {number}.")
        assert heard(owner) == [("answer", f"Tried {number}.")]


def test_a_follow_up_can_fail_or_ask_back(office, owner, manager):
    note = owner.send("manager", "Now deploy it.")
    assert say(manager, wake(manager), "Where to?", "question") == "asked"
    owner.receive()[0].reply("To staging.")
    answer = wake(manager)
    assert (answer.expects_reply, open_requests(owner)) == (False, [note.id])
    say(manager, answer, "Staging is down.", "failed")
    assert (heard(owner), office.status(note.id).status) == (
        [("failure", "Staging is down.")],
        "failed",
    )


def test_an_answer_for_no_open_request_gets_a_report_of_its_own(office, owner, manager):
    manager.send("owner", "Shall I clean up?", kind="query")
    answer = owner.receive()[0].reply("Yes.")
    say(manager, wake(manager), "Cleaned up.")
    assert heard(owner) == [("answer", "Cleaned up.")]
    assert office.request_cost(answer.id).turns == 1


def test_thanks_may_be_met_with_silence_but_work_that_was_handed_on_may_not(owner, manager, dev):
    owner.send("manager", "Thanks.")
    assert (say(manager, wake(manager), "REPLY_SKIP"), heard(owner)) == ("done", [])

    owner.send("manager", "Once more.")
    turn = wake(manager)
    manager.send("dev", "Build it.", kind="delegate", cause=turn.claim)
    dev.receive()[0].reply("Built.")
    manager.receive()[0].done()
    say(manager, turn, "REPLY_SKIP")
    assert [mail.data["notice"] for mail in owner.peek()] == ["no_result"]


def test_a_correction_that_the_turn_has_missed_continues_its_request(owner, manager):
    task = owner.send("manager", "Paint it red.", kind="delegate")
    turn = wake(manager)
    owner.send("manager", "No, blue.", thread=task.id)
    assert say(manager, turn, "It is red.") == "deferred"
    say(manager, wake(manager), "It is blue.")
    assert [(mail.reply_to, mail.body) for mail in owner.peek()] == [(task.id, "It is blue.")]


def test_a_note_on_a_deferred_request_is_answered_at_once_and_opens_no_other(owner, manager, dev):
    task = owner.send("manager", "Ship it.", kind="delegate")
    turn = wake(manager)
    manager.send("dev", "Build it.", kind="delegate", cause=turn.claim)
    say(manager, turn, "Handed on.")
    owner.send("manager", "How is it going?", thread=task.id)
    say(manager, wake(manager), "dev is at it.")
    assert (heard(owner), open_requests(owner)) == ([("message", "dev is at it.")], [task.id])


def test_a_note_on_another_agents_request_is_reported_to_the_person(owner, manager, dev, qa):
    task = manager.send("dev", "Build it.", kind="delegate")
    turn = wake(dev)
    dev.send("qa", "Test it.", kind="delegate", cause=turn.claim)
    say(dev, turn, "Handed on.")
    owner.send("dev", "Which branch is that?", thread=task.id)
    say(dev, wake(dev), "main")
    assert (heard(owner), open_requests(manager)) == ([("answer", "main")], [task.id])


def test_cancelling_a_follow_up_cancels_its_parts(office, owner, manager, dev):
    note = owner.send("manager", "Granted.")
    manager.send("dev", "Build it.", kind="delegate", cause=wake(manager).claim)
    assert (office.cancel(note.id).cancelled, dev.peek()) == (2, [])


def test_the_report_passes_the_allow_list(office, owner, manager):
    office.configure("allow", "owner:manager")
    owner.send("manager", "Granted.")
    say(manager, wake(manager), "Done.")
    assert heard(owner) == [("answer", "Done.")]


@pytest.mark.stores("sqlite")
def test_an_export_keeps_the_persons_and_the_report_that_is_owed(
    office, owner, manager, cli, tmp_path
):
    note = owner.send("manager", "Granted.")
    wake(manager)
    cli("export", tmp_path / "all.jsonl")
    cli("import", tmp_path / "all.jsonl", "--url", tmp_path / "other")
    with agentpost.connect(tmp_path / "other") as other:
        assert [agent.name for agent in other.agents() if agent.person] == ["owner"]
        (owed,) = other.agent("owner").tasks()
        assert (owed.message.id, owed.message.by_person) == (note.id, True)
