"""The bridge on PostgreSQL, and over HTTP with an operator's token and with an agent's."""

from asyncio import run

import pytest

from agentpost.compat.bridge.command import main
from agentpost.extensions.bridge import conversations, tracked_mail
from agentpost.office.agents import tokens
from bridge_api import AgentBridge, BridgeError, get_bridge

pytestmark = pytest.mark.stores("http", "postgres")


async def answering(**_):
    return {"runId": "run-1", "status": "ok", "reply": "carried"}


def test_asking_conversing_and_tracking(bridge, listen, office):
    listen("su-er")
    office.join("tuan")
    assert run(bridge.ask("su-er", "状态？")) == "re: 状态？"
    thread = run(bridge.start_conversation("su-er", opening_message="one"))
    assert run(AgentBridge().continue_conversation(thread.thread_id, "two")).reply == "re: two"
    run(bridge.end_conversation(thread.thread_id))
    assert bridge.conversations.cleanup_closed(-1) == 1

    task = run(bridge.send("tuan", "[TASK_TYPE:DELEGATE]\n[TASK_ID:T1]\n---\nbuild")).run_id
    assert [m.run_id for m in bridge.tracker.get_pending_by_agent("tuan")] == [task]
    run(AgentBridge("tuan").notify("main", "[TASK_ID:T1]\n[TASK_STATUS:COMPLETED]"))
    bridge.tracker.track("r1", "agent:x:main", "by hand", "x")
    assert bridge.tracker.cancel("r1")
    bridge.set_tools(answering, None, None)
    assert run(bridge.ask("tuan", "and you?")) == "carried"

    assert AgentBridge().tracker.get_stats()["by_status"] == {"replied": 5, "cancelled": 1}
    assert run(bridge.get_history("tuan"))[-1]["content"] == "carried"


@pytest.mark.stores("http")
def test_an_agents_token_speaks_for_no_one_else(bridge, office, su_er, monkeypatch):
    private = run(AgentBridge("su-er").start_conversation("main")).thread_id
    task = run(bridge.send("su-er", "[TASK_TYPE:DELEGATE]\n---\nbuild")).run_id
    monkeypatch.setenv("AGENTPOST_TOKEN", office._desk.call(tokens.create_token, "main").secret)

    with pytest.raises(BridgeError, match="PERMISSION_DENIED"):
        AgentBridge("su-er")
    confined = AgentBridge("main")
    assert confined.get_conversation(private) is None
    with pytest.raises(BridgeError, match="no conversation"):
        confined.core._client.call(conversations.end_conversation, private)
    with pytest.raises(BridgeError, match="not carried"):
        confined.core._client.call(tracked_mail.record_carriage, task, "answered", "forged")

    confined.set_tools(answering, None, None)
    assert run(confined.ask("su-er", "hi")) == "carried"
    assert confined.tracker.get_history()[-1].reply == "carried"
    assert {m["sender"] for m in run(confined.get_history("su-er"))} == {"main"}


@pytest.mark.stores("http")
def test_with_no_name_given_the_token_says_who_speaks(office, su_er, monkeypatch):
    assert get_bridge().source_agent == "main"
    office.join("tuan")
    monkeypatch.setenv("AGENTPOST_TOKEN", office._desk.call(tokens.create_token, "tuan").secret)

    assert (main(["list"]), main(["send", "su-er", "hi"])) == (0, 0)
    assert [mail.sender for mail in su_er.peek()] == ["tuan"]
    with pytest.raises(BridgeError, match=r"PERMISSION_DENIED.*tuan's, and cannot speak as main"):
        AgentBridge("main")
