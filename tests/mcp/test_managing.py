"""A model in a terminal hands work on and sees it through, on standard input and at /mcp."""

import contextlib
import json
import uuid

import pytest

from agentpost.client.address import open_desk
from agentpost.mcp import results
from agentpost.mcp.results import FOREIGN
from agentpost.office.agents import directory, tokens
from agentpost.value import replace
from tests.mcp.client import connected, finished, process, serving, streamable

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", params=["stdio", "streamable"])
def scene(request, tmp_path_factory):
    """The post office, and the tools of two agents. The SDK takes over a second to import."""
    home = tmp_path_factory.mktemp("mcp")
    url, names = str(home / "post"), ("manager", "developer")
    with contextlib.ExitStack() as stack:
        if request.param == "stdio":
            servers = [process(url, "--as", name, HOME=str(home)) for name in names]
        else:
            address = stack.enter_context(serving(url))
            desk = stack.enter_context(contextlib.closing(open_desk(url)))
            for name in names:
                desk.call(directory.join, name)
            servers = [streamable(address, desk.call(tokens.create_token, n).secret) for n in names]
        yield url, *(stack.enter_context(connected(server)) for server in servers)


@pytest.fixture
def store_url(scene):
    return scene[0]


@pytest.fixture
def manager(office):
    """The agent behind the tools, with nothing left from another test."""
    agent = office.agent("manager")
    while left := agent.tasks():
        office.cancel(left[0].message.id)
    agent.done(agent.receive(limit=1000))
    return agent


@pytest.fixture
def tools(scene, manager):
    return scene[1]


@pytest.fixture
def owner(office):
    return office.join(f"owner-{uuid.uuid4().hex[:8]}")


@pytest.fixture
def dev(office):
    return office.join(f"dev-{uuid.uuid4().hex[:8]}")


def take(tools, **arguments):
    (mail,) = tools("read", **arguments)["mail"]
    return mail


def delegate(tools, agent, body, **arguments):
    return tools("send", to=agent.name, body=body, kind="delegate", **arguments)["id"]


def test_a_task_and_its_result_take_four_calls_and_900_bytes(scene, tools, office):
    developer, task, result = scene[2], "Count the files.", "Twelve."
    developer("read")
    texts = [tools.text("send", to="developer", body=task, kind="delegate"), developer.text("read")]
    claim = json.loads(texts[1])["mail"][0]["claim"]
    texts += [developer.text("reply", claim=claim, body=result), tools.text("read")]
    assert len("".join(texts).encode()) - len(task + result) <= 900
    assert not any("warnings" in json.loads(text) for text in texts)
    assert FOREIGN in texts[1] and FOREIGN in texts[3]
    (answer,) = json.loads(texts[3])["mail"]
    assert (answer["kind"], answer["body"]) == ("answer", result)
    assert [a.unread for a in office.agents()] == [0, 0]
    tools("agents")
    assert [a.in_progress for a in office.agents()] == [0, 0]


def test_a_deferred_task_gets_its_real_result_after_the_last_answer(tools, manager, owner, dev):
    task = owner.send("manager", "Ship it.", kind="delegate")
    claim = take(tools)["claim"]
    sent = tools("send", to=dev.name, body="Build.", kind="delegate")
    parts = [sent["id"], delegate(tools, dev, "Test.")]
    assert "call defer" in sent["next"]
    assert tools("defer", claim=claim, note="Handed on.")["waiting_for"] == parts
    assert owner.tasks()[0].progress == "Handed on."
    build, test = dev.receive(limit=2)
    build.reply("Built.")
    first = tools("read")
    assert first["mail"][0]["serves"] == claim
    assert f"still waits for {parts[1]}" in first["next"]
    test.done()
    last = tools("read")
    assert (last["mail"][0]["kind"], last["mail"][0]["serves"]) == ("notice", claim)
    assert f"reply with the claim {claim}" in last["next"]
    assert manager.receive() == []  # No other reader can take it meanwhile.
    tools("reply", claim=claim, body="Built, but not tested.")
    assert [(m.reply_to, m.body) for m in owner.peek()] == [(task.id, "Built, but not tested.")]


def test_a_request_comes_again_if_its_last_answer_is_read_and_no_reply_follows(
    tools, owner, dev, later
):
    task = owner.send("manager", "Ship it.", kind="delegate")
    claim = take(tools)["claim"]
    delegate(tools, dev, "Build.")
    tools("defer", claim=claim)
    dev.receive()[0].reply("Built.")
    take(tools)
    later(16 * 60)
    assert take(tools)["id"] == task.id


def test_a_request_that_comes_again_says_what_was_already_done_for_it(tools, owner, dev, later):
    task = owner.send("manager", "Ship it.", kind="delegate")
    take(tools)
    part = delegate(tools, dev, "Build.")
    later(16 * 60)
    again = tools("read", id=task.id)
    assert f"already sent {part}" in again["next"]
    tools("defer", claim=again["mail"][0]["claim"])
    tools("cancel", id=part)
    assert "all that it waited for has ended" in tools("read", id=task.id)["next"]


def test_an_answer_that_was_read_can_still_be_finished_failed_or_replied_to(tools, office, dev):
    for n in range(3):
        delegate(tools, dev, f"Part {n}.")
        dev.receive()[0].reply(f"Done {n}.")
    assert tools("finish", claim=take(tools)["claim"]) == {"status": "done"}
    tools("reply", claim=take(tools)["claim"], body="One more thing.")
    assert [mail.body for mail in dev.peek()] == ["One more thing."]
    last = take(tools)
    tools("finish", claim=last["claim"], retry="Not now.")
    assert office.status(last["id"]).status == "pending"
    again = take(tools, wait=50)
    assert (again["id"], again["attempt"]) == (last["id"], 2)


def test_tasks_is_a_tree_that_says_what_each_waits_for(tools, owner, dev):
    task = owner.send("manager", "Ship it.", kind="delegate")
    claim = take(tools)["claim"]
    build = delegate(tools, dev, "Build.")
    test = delegate(tools, dev, "Test.", after=[build])
    tools("defer", claim=claim)
    (building,) = dev.receive()
    building.progress("Linking.")
    (root,) = tools("tasks")["tasks"]
    assert (root["id"], root["summary"]) == (task.id, "Ship it.")
    assert root["recipients"] == [
        {"name": "manager", "status": "delivered", "deferred": True, "waiting_for": [build, test]}
    ]
    assert {each["id"]: each["recipients"] for each in root["subtasks"]} == {
        build: [{"name": dev.name, "status": "delivered", "progress": "Linking."}],
        test: [{"name": dev.name, "status": "pending", "waiting_for": [build]}],
    }
    doing = {agent["name"]: agent for agent in tools("agents")["agents"]}
    assert (doing["manager"]["activity"], doing["manager"]["waiting_for"]) == (
        "waiting",
        [dev.name],
    )
    assert (doing[dev.name]["activity"], doing[owner.name]["activity"]) == ("working", "idle")
    assert [job["summary"] for job in doing[dev.name]["working_on"]] == ["Build."]
    answer = building.reply("Built.")
    assert [each["id"] for each in tools("tasks")["tasks"][0]["subtasks"]] == [test]
    (whole,) = tools("tasks", id=task.id)["tasks"]
    assert whole["subtasks"][0]["recipients"][0]["answer"] == answer.id


def test_many_tasks_come_in_pages_without_gaps(tools, manager, dev):
    assert tools("tasks") == {"tasks": []}
    sent = [manager.send(dev.name, f"{n}{'务' * 99}", kind="delegate").id for n in range(70)]
    pages = [tools("tasks")]
    while "next" in pages[-1]:
        pages.append(tools("tasks", after=pages[-1]["next"][-13:-1]))
    assert [task["id"] for page in pages for task in page["tasks"]] == sent


def test_cancel_calls_off_only_ones_own_mail(tools, office, owner, dev):
    part = delegate(tools, dev, "Build.")
    assert tools("cancel", id=part)["status"] == "cancelled"
    assert dev.receive() == []
    assert tools.error("cancel", id=part)["code"] == "wrong_state"
    task = owner.send("manager", "Ship it.", kind="delegate")
    assert tools.error("cancel", id=task.id)["code"] == "forbidden"
    assert office.status(task.id).status == "pending"


def test_cancel_warns_if_work_had_begun(tools, dev):
    assert "warning" not in tools("cancel", id=delegate(tools, dev, "Build."))
    begun = delegate(tools, dev, "Deploy.")
    dev.receive()
    assert "What was done is not undone" in tools("cancel", id=begun)["warning"]


def test_what_cannot_be_deferred_or_answered_is_refused(tools, office, owner, dev):
    owner.send("manager", "Lunch.")
    note = take(tools)["claim"]
    assert tools.error("defer", claim=note)["code"] == "not_a_request"
    tools("finish", claim=note)
    task = owner.send("manager", "Ship it.", kind="delegate")
    claim = take(tools)["claim"]
    assert tools.error("defer", claim=claim)["code"] == "nothing_to_wait_for"
    delegate(tools, dev, "Build.")
    tools("defer", claim=claim)
    office.cancel(task.id)
    assert tools.error("reply", claim=claim, body="Shipped.")["code"] == "cancelled"


def test_any_gives_a_task_to_one_and_a_deadline_is_reported(tools, owner, dev, later):
    task = tools(
        "send", to=[owner.name, dev.name], body="Go.", kind="delegate", any=True, deadline="10m"
    )
    assert ([mail.id for mail in dev.receive()], owner.receive()) == ([task["id"]], [])
    later(11 * 60)
    assert take(tools)["subject"].startswith("Overdue")


def test_the_results_of_after_come_with_the_task_however_long(tools, owner, dev):
    parts = [owner.send(dev.name, f"Part {n}.", kind="delegate").id for n in range(2)]
    owner.send("manager", "Check both.", kind="delegate", after=parts)
    bodies = ["Short.", "长" * 9000]
    for part, body in zip(dev.receive(limit=2), bodies, strict=True):
        part.reply(body)
    mail = take(tools)
    assert mail["results"] == [{"sender": dev.name, "reply_to": parts[0], "body": "Short."}]
    text, page = "", mail
    while "unshown" in page:
        page = tools("read", **page["unshown"]["read_with"][0])
        text += page["text"]
    assert [each["body"] for each in json.loads(text)] == bodies


def test_a_stored_answer_that_was_a_guess_says_so(office, tools, dev):
    delegate(tools, dev, "Build.")
    answer = office.message(dev.receive()[0].reply("Yes.").id)
    assert "guessed" not in results.message(answer)
    assert results.message(replace(answer, guessed=True))["guessed"] is True


def test_a_correction_shows_in_every_result_and_must_be_read_before_the_reply(tools, owner, dev):
    task = owner.send("manager", "Write it as JSON.", kind="delegate")
    claim = take(tools)["claim"]
    dev.send("manager", "Lunch?")
    assert "read_first" not in tools("agents")
    change = owner.send("manager", "YAML, not JSON.", thread=task.id)
    alarm = dev.send("manager", "The disk is full.", priority="urgent")
    for result in (tools("agents"), tools("tasks"), tools("send", to=dev.name, body="No.")):
        assert result["read_first"].endswith(f"id {change.id}, {alarm.id}.")
    error = tools.error("reply", claim=claim, body="Done, in JSON.")
    assert f"Call read with id {change.id}" in error["hint"]
    for mail in (change, alarm):
        tools("finish", claim=take(tools, id=mail.id)["claim"])
    assert "read_first" not in tools("reply", claim=claim, body="Done, in YAML.")
    assert [mail.body for mail in owner.peek()] == ["Done, in YAML."]


def test_an_ask_returns_when_its_recipient_asks_back_and_still_stands(tools, dev):
    call = tools.start("ask", to=dev.name, body="Can you port it?")
    (question,) = dev.receive(wait=60)
    back = dev.send("manager", "To which version?", kind="query")
    result = finished(call)
    assert result["asked_back"]["id"] == back.id
    assert result["answers"] == [{"recipient": dev.name, "status": "delivered"}]
    tools("reply", claim=result["asked_back"]["claim"], body="Two.")
    assert [mail.body for mail in dev.peek()] == ["Two."]
    question.reply("Yes.")
    assert (take(tools)["reply_to"], result["id"]) == (question.id, question.id)


def test_an_ask_that_a_framework_retries_is_sent_once(tools, dev):
    first = tools("ask", to=dev.name, body="Green?", timeout=0)
    retries = [tools.start("ask", to=dev.name, body="Green?") for _ in range(2)]
    assert tools("ask", to=dev.name, body="Green?", timeout=0.5)["id"] == first["id"]
    (question,) = dev.receive(limit=5)
    question.reply("Yes.")
    assert [finished(call)["answers"][0]["message"]["body"] for call in retries] == ["Yes."] * 2
    assert tools("read")["mail"] == []


def test_the_third_thank_you_is_held_though_it_is_asked(tools, dev):
    for _ in range(2):
        call = tools.start("ask", to=dev.name, body="Thank you!")
        dev.receive(wait=60)[0].reply("You are welcome.")
        finished(call)
    assert tools("ask", to=dev.name, body="Thank you!")["answers"][0]["status"] == "held"
    assert dev.peek() == []


def test_a_cause_does_not_fade_while_the_model_thinks(tools, office, dev, later):
    cause = dev.send("manager", "Pass it on.")
    tools("finish", claim=take(tools)["claim"])
    later(61)
    assert office.message(tools("send", to=dev.name, body="On.")["id"]).cause == cause.id
