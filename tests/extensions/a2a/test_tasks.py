"""How a task stands follows from its mail, under the post office's rules."""

import pytest
from a2a.utils import errors

import agentpost
from agentpost.office.agents import tokens
from agentpost.office.turns import deferring
from tests.driving import eventually
from tests.server.a2a.client import NEEDS_INPUT, reaching, said, state, summary, taken

pytestmark = [pytest.mark.slow, pytest.mark.stores("sqlite", "postgres")]


def test_a_task_is_mail_from_the_tokens_agent_and_its_result_comes_once(peer, client, agent):
    sending = peer.send("Translate: 你好")
    mail = taken(agent)
    assert (mail.sender, mail.kind, mail.origin) == (client.name, "delegate", "http")
    mail.reply("Hello")
    task = next(sending)["task"]
    assert (task["id"], state(task), said(task["artifacts"][0])) == (mail.id, "completed", "Hello")
    assert [said(each) for each in task["history"]] == ["Translate: 你好"]
    assert client.peek() == []


def test_polling_shows_each_state_and_the_latest_note(peer, client, agent):
    id = peer.submit("Count.")["id"]
    assert state(peer.get(id)) == "submitted"
    mail = taken(agent)
    assert state(peer.get(id)) == "working"
    mail.progress("Half way.")
    assert said(peer.get(id)["status"]["message"]) == "Half way."
    mail.reply("42")
    assert len(client.peek()) == 1
    task = peer.get(id, history_length=1)
    assert (state(task), [said(each) for each in task["history"]]) == ("completed", ["Half way."])
    assert client.peek() == []


def test_a_task_that_needs_input_goes_on_in_the_same_thread(peer, agent):
    sending = peer.send("Book a flight.", stream=True)
    id = next(sending)["task"]["id"]
    first = taken(agent)
    first.reply("Where to?", data=NEEDS_INPUT)
    assert summary(list(sending)[-1]) == ("input_required", "Where to?")
    going_on = peer.send("北京", taskId=id)
    second = taken(agent)
    assert (second.thread, second.data["a2a"]["taskId"]) == (first.thread, id)
    second.reply("Booked.")
    task = next(going_on)["task"]
    assert (task["id"], state(task), len(task["artifacts"])) == (id, "completed", 1)
    assert [said(each) for each in task["history"]] == ["Book a flight.", "Where to?", "北京"]
    with pytest.raises(errors.UnsupportedOperationError):
        peer.submit("And back.", taskId=id)
    assert agent.peek() == []


def test_a_models_question_needs_input_and_the_answer_lets_it_go_on(peer, agent):
    def end_turn(text, ending):
        claim = taken(agent).claim
        agent._desk.call(deferring.conclude, claim, text, by_model=True, ending=ending)

    id = peer.submit("Book a flight.")["id"]
    end_turn("Where to?", "question")
    task = peer.get(id)
    assert (state(task), said(task["status"]["message"])) == ("input_required", "Where to?")
    peer.submit("北京", taskId=id)
    end_turn("Booked.", "done")
    task = peer.get(id)
    assert (state(task), said(task["artifacts"][0])) == ("completed", "Booked.")


def test_a_task_does_not_end_while_an_earlier_message_of_it_is_open(peer, agent):
    id = peer.submit("One.")["id"]
    peer.submit("Two.", taskId=id)
    one, two = agent.receive(limit=2)
    two.reply("2")
    assert state(peer.get(id)) == "working"
    one.reply("1")
    assert [said(each) for each in peer.get(id)["artifacts"]] == ["2", "1"]


@pytest.mark.parametrize("context", ["", "my own 名字"])
def test_tasks_of_one_context_share_a_thread(peer, agent, context):
    first = peer.submit("One.", contextId=context)
    second = peer.submit("Two.", contextId=first["contextId"])
    assert second["contextId"] == first["contextId"] == (context or first["id"])
    assert [mail.thread for mail in agent.peek()] == [first["id"]] * 2
    with pytest.raises(errors.InvalidParamsError):
        peer.submit("Three.", taskId=first["id"], contextId="another")


def test_cancelling_makes_the_claim_stale_and_ends_a_waiting_call(peer, agent):
    sending = peer.send("Work.")
    mail = taken(agent)
    assert state(peer.cancel(mail.id)) == state(next(sending)["task"]) == "canceled"
    with pytest.raises(agentpost.StaleClaim):
        mail.reply("Too late.")
    assert state(peer.cancel(mail.id)) == "canceled"


def test_a_completed_task_cannot_be_cancelled(peer, agent):
    id = peer.submit("Work.")["id"]
    taken(agent).reply("Done.")
    with pytest.raises(errors.TaskNotCancelableError):
        peer.cancel(id)


def test_cancelling_a_task_that_needs_input_wakes_no_one(peer, agent):
    id = peer.submit("Book a flight.")["id"]
    taken(agent).reply("Where to?", data=NEEDS_INPUT)
    assert state(peer.cancel(id)) == state(peer.get(id)) == "canceled"
    assert agent.peek() == []


@pytest.mark.parametrize(
    ("how", "expected"),
    [({"failed": True}, "failed"), ({"data": {"a2a": {"state": "rejected"}}}, "rejected")],
)
def test_a_bad_result_is_the_status_and_no_artifact(peer, agent, how, expected):
    id = peer.submit("Work.")["id"]
    taken(agent).reply("No.", **how)
    task = peer.get(id)
    assert (state(task), said(task["status"]["message"])) == (expected, "No.")
    assert "artifacts" not in task


def test_a_dead_letter_is_a_failed_task(peer, office, agent):
    office.configure("attempts", 1)
    try:
        sending = peer.send("Work.")
        taken(agent).fail("Out of memory.")
    finally:
        office.configure("attempts", None)
    task = next(sending)["task"]
    assert state(task) == "failed"
    assert "Out of memory." in said(task["status"]["message"])


def test_the_turn_limit_holds_a_task_until_a_person_releases_it(peer, office, agent):
    id = peer.submit("One.", metadata={"maxTurns": 1})["id"]
    taken(agent).reply("More?", data=NEEDS_INPUT)
    task = next(peer.send("Two.", taskId=id))["task"]
    assert (state(task), agent.peek()) == ("auth_required", [])
    office.release(said(task["status"]["message"]).split()[-1])
    taken(agent).done()
    assert state(peer.get(id)) == "completed"


def test_the_allow_list_holds_here_too(peer, office, agent):
    office.configure("allow", f"{agent.name}:{agent.name}")
    try:
        with pytest.raises(errors.InvalidRequestError, match="not allowed"):
            peer.submit("Work.")
    finally:
        office.configure("allow", None)


def test_tasks_are_listed_by_their_last_change_in_pages(peer, office, agent):
    ids = [peer.submit(f"Task {n}.")["id"] for n in range(5)]
    mail = taken(agent)
    eventually(
        lambda: mail.progress("Going.") or peer.list(page_size=1)["tasks"][0]["id"] == ids[0]
    )
    pages = [peer.list(page_size=2)]
    while token := pages[-1].get("nextPageToken"):
        pages.append(peer.list(page_size=2, page_token=token))
    assert [task["id"] for page in pages for task in page["tasks"]] == [ids[0], *ids[:0:-1]]
    assert peer.list(status="TASK_STATE_SUBMITTED")["totalSize"] == 4
    assert [task["id"] for task in peer.list(context_id=ids[2])["tasks"]] == [ids[2]]


def test_a_task_is_only_its_clients(peer, desk, address, office):
    task = peer.submit("Secret.", contextId="shared")
    other = desk.call(tokens.create_token, office.join("outsider").name).secret
    with reaching(address, other) as outsider:
        for attempt in (
            outsider.get,
            outsider.cancel,
            lambda id: next(outsider.subscribe(id)),
            lambda id: outsider.submit("Mine now.", taskId=id),
        ):
            with pytest.raises(errors.TaskNotFoundError):
                attempt(task["id"])
        assert "tasks" not in outsider.list()
        assert office.message(outsider.submit("Hi.", contextId="shared")["id"]).thread != task["id"]


def test_a_retry_with_an_idempotency_key_is_the_same_task(address, token, agent):
    with reaching(address, token, **{"Idempotency-Key": "k"}) as peer:
        tries = [peer.submit("Pay.", messageId="m", contextId="c")["id"] for _ in range(2)]
    assert tries[0] == tries[1]
    assert len(agent.peek()) == 1


@pytest.mark.parametrize("where", [{}, {"contextId": "c"}])
def test_a_message_that_is_sent_again_is_the_same_task(address, token, agent, where):
    with reaching(address, token) as peer:
        first, again = (peer.submit("Pay.", messageId="m", **where)["id"] for _ in range(2))
        assert first == again
        taken(agent).reply("Paid.")
        late = peer.submit("Pay.", messageId="m", **where)
    assert (late["id"], state(late)) == (first, "completed")
    assert agent.peek() == []


def test_a_follow_up_that_is_sent_again_is_delivered_once(address, token, agent):
    with reaching(address, token) as peer:
        task = peer.submit("Pay.")["id"]
        for _ in range(2):
            assert peer.submit("In euros.", messageId="m", taskId=task)["id"] == task
    assert [mail.body for mail in agent.peek()] == ["Pay.", "In euros."]


def test_a_message_id_that_is_reused_for_other_words_is_a_new_task(address, token, agent):
    with reaching(address, token) as peer:
        sends = [("Pay.", "m"), ("Refund.", "m"), ("Pay.", "n")]
        tasks = {peer.submit(text, messageId=id)["id"] for text, id in sends}
    assert len(tasks) == len(agent.peek()) == 3
