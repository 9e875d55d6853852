"""The tools in a turn that a worker has started, and that it ends with the model's last words."""

import contextlib
import json

import httpx
import pytest
from mcp import StdioServerParameters

import agentpost
from agentpost.hosts.turns import tool_server
from agentpost.mcp import relay
from agentpost.mcp.turn import SessionAccess, Turn
from agentpost.office.turns import deferring
from tests.backends.http import served
from tests.mcp.client import connected, process

pytestmark = pytest.mark.slow


@pytest.fixture
def woken(url, bob):
    """Claims bob's next mail as a worker does. Gives it, and the tools of its turn."""
    with contextlib.ExitStack() as stack:

        def wake():
            (mail,) = bob.receive()
            turn = {"AGENTPOST_WOKEN": "1", "AGENTPOST_CLAIM": mail.claim}
            return mail, stack.enter_context(connected(process(url, "--as", "bob", **turn)))

        yield wake


def conclude(desk, mail, text):
    return desk.speaking_as("bob").call(deferring.conclude, mail.claim, text, by_model=True).outcome


def test_results_say_to_end_the_turn_and_subtasks_keep_the_request_open(woken, desk, alice, carol):
    task = alice.send("bob", "Ship it.", kind="delegate")
    mail, tools = woken()
    steps = [
        tools("send", to="carol", body="Build.", kind="delegate")["next"],
        tools("ask", to="carol", body="Green?", timeout=0)["next"],
        tools("read")["next"],
    ]
    assert all("end your turn" in step and "call read" not in step for step in steps)
    assert conclude(desk, mail, "I will report when it is done.") == "deferred"

    for part in carol.receive(limit=2):
        part.reply("Yes.")
    mail, tools = woken()
    assert "waits for nothing more" in tools("read")["next"]
    tools("tasks")
    assert conclude(desk, mail, "Shipped.") == "replied"
    assert [(m.reply_to, m.body) for m in alice.peek()] == [(task.id, "Shipped.")]


def test_mail_belongs_to_the_request_that_the_model_has_in_hand(woken, office, alice, bob, carol):
    task = alice.send("bob", "Ship it.", kind="delegate")
    _, tools = woken()

    def parent_and_cause(body):
        sent = office.message(tools("send", to="carol", body=body, kind="delegate")["id"])
        return sent.parent, sent.cause

    alice.send("bob", "For another turn.", kind="delegate")
    bob.receive()
    assert parent_and_cause("One.") == (task.id, task.id)
    carol.send("bob", "Lunch.")
    tools("finish", claim=tools("read")["mail"][0]["claim"])
    assert parent_and_cause("Two.") == (task.id, task.id)
    question = carol.send("bob", "Which branch?", kind="query")
    claim = tools("read")["mail"][0]["claim"]
    assert parent_and_cause("Three.") == (question.id, question.id)
    tools("reply", claim=claim, body="Main.")
    assert parent_and_cause("Four.") == (task.id, task.id)


def test_a_correction_that_was_read_does_not_keep_the_result_back(woken, url, desk, alice, carol):
    task = alice.send("bob", "Write it as JSON.", kind="delegate")
    mail, tools = woken()
    with served(url) as (address, token), agentpost.connect(address, token=token) as outside:
        outside.agent("carol").send("bob", "Drop everything.", priority="urgent")
    assert "read_first" not in tools("agents")
    change = alice.send("bob", "YAML, not JSON.", thread=task.id)
    assert change.id in tools("agents")["read_first"]
    assert tools("read", id=change.id)["next"] == "It needs no further call."
    assert "read_first" not in tools("agents")
    assert conclude(desk, mail, "Done, in YAML.") == "replied"


@pytest.fixture
def session(bob):
    """A woken session's tools. `begin` gives it a turn, and returns the claims that it holds."""
    access = SessionAccess("bob", bob._desk)

    def begin():
        held = []
        access.turn = Turn(bob.receive()[0].claim, True, (), held.append)
        return held

    with tool_server.admitting(access) as tools:
        yield tools, begin


def test_a_woken_sessions_calls_can_be_passed_on_one_by_one(session, office, alice, carol):
    own, begin = session

    def call(tool, url=own.url, **arguments):
        result = relay.call_tool({"url": url, "secret": own.secret}, 1, tool, arguments)
        return json.loads(result["content"][0]["text"])

    for body in ("First.", "Second."):
        task = alice.send("bob", body, kind="delegate")
        held = begin()
        carol.send("bob", "Which branch?", kind="query")
        sent = call("send", to="carol", body=body, kind="delegate")
        assert office.message(sent["id"]).parent == task.id
        result = call("read")
        assert held == [result["mail"][0]["claim"]]
        assert result["next"].endswith("after this turn.")
    with pytest.raises(ConnectionError, match="not the address"):
        call("agents", url=own.url.replace("/mcp", "/other"))


def test_a_woken_session_keeps_the_mail_of_a_call_that_it_cancels_afterwards(
    session, office, alice
):
    own, begin = session
    alice.send("bob", "Ship it.", kind="delegate")
    begin()
    question = alice.send("bob", "Which branch?", kind="query")
    relay.call_tool({"url": own.url, "secret": own.secret}, 1, "read", {})
    cancel = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}
    headers = {"Authorization": f"Bearer {own.secret}", "Accept": "application/json, */*"}
    httpx.post(own.url, json=cancel, headers=headers, trust_env=False).raise_for_status()
    relay.call_tool({"url": own.url, "secret": own.secret}, 2, "agents", {})
    assert office.status(question.id).deliveries[0].state == "in_progress"


@pytest.mark.parametrize("way", ["relay", "mcp"])
def test_a_host_without_http_reaches_its_turn_on_standard_input(url, session, alice, bob, way):
    own, begin = session
    alice.send("bob", "Ship it.", kind="delegate")
    held = begin()
    bob.send("alice", "Which branch?", kind="query")
    alice.receive()[0].reply("Main.")
    program, *words = own.stdio_command
    server = StdioServerParameters(command=program, args=words, env=own.variables)
    if way == "mcp":
        server = process(url, "--as", "bob", **{f"XDG_{k}": v for k, v in own.variables.items()})
    with connected(server) as tools:
        assert tools.listed().tools and own.listed.is_set()
        (answer,) = tools("read")["mail"]
    assert held == [answer["claim"]]


def test_a_server_that_a_session_starts_for_another_post_office_stays_there(session, tmp_path):
    own, _ = session
    with connected(process(str(tmp_path / "scratch"), "--as", "bob", **own.variables)) as tools:
        assert "alice" not in tools.text("agents")
    assert not own.listed.is_set()
