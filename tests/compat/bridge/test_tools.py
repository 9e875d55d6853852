import time
from asyncio import run

import pytest

from bridge_api import AgentBridge, BridgeError, BridgeErrorCode
from message_tracker import MessageStatus


class Sessions:
    """OpenClaw's three tools. `sessions_send` gives each outcome in turn, and then the last."""

    def __init__(self, bridge, *outcomes, transcript=()):
        self.calls, self._outcomes, self._transcript = [], list(outcomes), transcript
        bridge.set_tools(self.send, self.history, self.list)

    async def send(self, *, sessionKey, message, timeoutSeconds):
        self.calls.append((sessionKey, message, timeoutSeconds))
        outcome = self._outcomes[min(len(self.calls), len(self._outcomes)) - 1]
        if isinstance(outcome, Exception):
            raise outcome
        return {"runId": "run-1", "sessionKey": sessionKey} | outcome

    async def history(self, *, sessionKey, limit, includeTools):
        return {"messages": self._transcript}

    async def list(self, *, activeMinutes):
        return {"sessions": [{"key": "agent:main:main"}, {"key": "agent:su-er:main"}]}


OK = {"status": "ok", "reply": "好"}


@pytest.fixture
def bridge(configure):
    configure()
    return AgentBridge()


def retrying(bridge, message="hi"):
    return run(bridge.core.send_with_retry("su-er", message, 5, retry_delay=0.01))


def test_the_tool_carries_the_message_and_the_exchange_is_only_recorded(bridge, office):
    tools = Sessions(bridge, OK)
    result = run(bridge.send("su-er", "你好"))
    assert (result.run_id, result.reply) == ("run-1", "好")
    assert tools.calls == [("agent:su-er:main", "你好", 30)]
    recorded = run(AgentBridge().get_history("su-er"))
    assert [(m["sender"], m["content"]) for m in recorded] == [("main", "你好"), ("su-er", "好")]
    assert [(a.unread, a.in_progress) for a in office.agents()] == [(0, 0), (0, 0)]
    (tracked,) = AgentBridge().tracker.get_history()
    assert (tracked.run_id, tracked.status, tracked.reply) == ("run-1", MessageStatus.REPLIED, "好")


def test_each_kind_has_its_default_wait(bridge):
    tools = Sessions(bridge, OK)
    for kind in ("NOTIFY", "QUERY", "DELEGATE", "COLLABORATE"):
        run(bridge.send("su-er", f"[TASK_TYPE:{kind}]\n---\nhi"))
    run(bridge.send("su-er", "[TASK_TYPE:DELEGATE]\n---\nhi", timeout=30))
    assert [wait for _, _, wait in tools.calls] == [0, 30, 0, 60, 30]


def test_a_conversation_is_carried_and_kept(bridge):
    tools = Sessions(bridge, OK)
    thread = run(bridge.start_conversation("su-er", opening_message="one"))
    assert run(bridge.continue_conversation(thread.thread_id, "two")).turn_number == 2
    run(bridge.end_conversation(thread.thread_id, send_notification=True))
    assert [call[1:] for call in tools.calls] == [("one", 60), ("two", 60), ("REPLY_SKIP", 0)]
    assert [t.reply for t in AgentBridge().get_conversation(thread.thread_id).turns] == ["好", "好"]


def test_a_timeout_is_not_sent_again_and_an_old_answer_is_not_taken(bridge):
    old = [
        {"role": "user", "content": "hi", "timestamp": (time.time() - 600) * 1000},
        {"role": "assistant", "content": "stale"},
    ]
    tools = Sessions(bridge, {"status": "timeout"}, transcript=old)
    with pytest.raises(BridgeError) as caught:
        retrying(bridge)
    assert (caught.value.code, len(tools.calls)) == (BridgeErrorCode.TIMEOUT, 1)
    assert bridge.tracker.get_stats()["by_status"] == {"timeout": 1}


def test_after_a_timeout_the_answer_is_found_in_the_session(bridge):
    transcript = [
        {"role": "user", "content": "hi", "timestamp": (time.time() + 600) * 1000},
        {"role": "assistant", "content": "let me look", "stopReason": "toolUse"},
        {"role": "assistant", "content": [{"type": "text", "text": "late"}]},
    ]
    tools = Sessions(bridge, {"status": "timeout"}, transcript=transcript)
    assert (retrying(bridge).reply, len(tools.calls)) == ("late", 1)


def test_only_a_refused_connection_is_tried_again(bridge):
    tools = Sessions(bridge, ConnectionRefusedError(), OK, ConnectionResetError("lost"), OK)
    assert retrying(bridge).reply == "好"
    with pytest.raises(BridgeError, match=r"NETWORK_ERROR.*lost"):
        retrying(bridge)
    assert len(tools.calls) == 3


def test_a_msg_id_is_carried_once_unless_that_failed(bridge):
    tools = Sessions(bridge, {"status": "error", "error": "no model"}, OK)
    with pytest.raises(BridgeError, match="no model"):
        retrying(bridge, "[MSG_ID:m1]\nhi")
    assert [retrying(bridge, "[MSG_ID:m1]\nhi").reply for _ in range(2)] == ["好", "好"]
    assert len(tools.calls) == 2


def test_three_failures_open_the_circuit_breaker(bridge):
    tools = Sessions(bridge, {"status": "error"})
    assert [run(bridge.notify("su-er", f"{n}")) for n in range(5)] == [False] * 5
    assert len(tools.calls) == 3


def test_a_carried_task_stays_open_and_a_notice_does_not(bridge, office):
    Sessions(bridge, {"status": "accepted"})
    assert run(bridge.notify("su-er", "news"))
    assert run(bridge.notify("su-er", "[TASK_TYPE:DELEGATE]\n[TASK_ID:T1]\n---\nbuild"))
    assert (bridge.tracker.get_pending_count(), office.agent("su-er").receive()) == (1, [])
    other = AgentBridge("su-er")
    Sessions(other, {"status": "accepted"})
    run(other.notify("main", "[TASK_ID:T1]\n[TASK_STATUS:COMPLETED]\n---\nbuilt"))
    assert bridge.tracker.get_stats()["by_status"] == {"delivered": 1, "replied": 1}


def test_an_answer_that_cannot_be_stored_as_it_is_is_still_returned(bridge):
    Sessions(bridge, {"status": "ok", "reply": "a\0b"})
    assert run(bridge.ask("su-er", "hi")) == "a\0b"
    assert bridge.tracker.get_history()[0].reply == "a\ufffdb"


def test_history_and_sessions_come_from_the_tools(bridge):
    said = {"role": "user", "content": "hi", "timestamp": 5, "provenance": {}, "senderLabel": "x"}
    Sessions(bridge, OK, transcript=[said])
    assert run(bridge.get_history("su-er")) == [
        {"role": "user", "content": "hi", "timestamp": 5, "sender": "x", "is_inter_session": True}
    ]
    assert run(bridge.core.list_sessions("main")) == [{"key": "agent:main:main"}]
