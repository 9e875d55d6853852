import logging
import pickle
import subprocess
import sys
import threading
from asyncio import CancelledError, create_task, run, to_thread
from pathlib import Path

import pytest

import agentpost
import bridge_api
from agentpost.office.mail import control
from bridge_api import AgentBridge
from bridge_core import BridgeCore, BridgeError, BridgeErrorCode
from tests.driving import advance, eventually, listening

QUICK_START = """
import asyncio
from bridge_api import AgentBridge

async def main():
    bridge = AgentBridge(source_agent="main")
    print(await bridge.ask("su-er", "当前状态如何？"))
    thread = await bridge.start_conversation("su-er", max_turns=5)
    print((await bridge.continue_conversation(thread.thread_id, "你好")).reply)
    await bridge.end_conversation(thread.thread_id)

asyncio.run(main())
"""


def failure(call):
    with pytest.raises(BridgeError) as caught:
        run(call)
    return caught.value


@pytest.mark.slow
def test_the_quick_start_gets_real_answers_from_a_worker(cli, office, su_er):
    echo = "import sys; print('好:', sys.stdin.read())"
    cli.start("run", "--as", "su-er", "--", sys.executable, "-X", "utf8", "-c", echo)
    eventually(lambda: listening(office, "su-er"))
    done = subprocess.run([sys.executable, "-X", "utf8", "-c", QUICK_START], capture_output=True)
    assert done.stdout.decode().splitlines() == ["好: 当前状态如何？", "好: 你好"], done.stderr


def test_the_bridge_creates_the_post_office_and_registers_its_name(url, office):
    assert not Path(url).exists()
    AgentBridge(source_agent="小千")
    assert [agent.name for agent in office.agents()] == ["小千"]


def test_a_mistyped_target_swallows_no_mail(bridge, office, su_er, caplog):
    error = failure(bridge.ask("suer", "hello"))
    assert error.code is BridgeErrorCode.AGENT_NOT_FOUND
    assert 'Did you mean "su-er"?' in error.message
    assert "agentpost run --as suer" in error.message
    assert error.details == {"available_agents": ["main", "su-er"]}
    assert run(bridge.notify("suer", "hello")) is False
    assert run(bridge.ping("suer")) is False
    assert caplog.text.count('No agent named "suer"') == 2
    assert [agent.name for agent in office.agents()] == ["main", "su-er"]


def test_with_no_one_listening_it_says_how_to_start_the_agent(bridge, su_er, caplog):
    with caplog.at_level(logging.WARNING):
        error = failure(bridge.ask("su-er", "there?", timeout=0.02))
    assert error.code is BridgeErrorCode.TIMEOUT
    assert "has not picked it up" in error.message
    assert "agentpost run --as su-er" in error.message
    assert "agentpost run --as su-er" in caplog.text


def test_an_openclaw_that_cannot_be_woken_is_named_as_the_cause(configure, caplog):
    configure()
    assert run(AgentBridge().notify("su-er", "hello")) is True
    eventually(lambda: "could not be woken" in caplog.text)
    assert "OpenClaw" in caplog.text and "agentpost run --as su-er" in caplog.text


@pytest.mark.parametrize("timeout", [0.1, "0.1"])
def test_retries_wait_longer_and_never_ask_twice(bridge, su_er, timeout):
    error = failure(bridge.ask("su-er", "deploy?", timeout=timeout))
    assert "within 0.3s" in error.message
    assert [mail.id for mail in su_er.peek()] == [error.details["run_id"]]


def test_a_program_that_asks_again_waits_for_the_question_that_stands(bridge, su_er, url):
    first = failure(bridge.ask("su-er", "deploy?", timeout=0.02)).details["run_id"]
    advance(url, 1)
    (mail,) = su_er.receive()
    again = failure(AgentBridge().ask("su-er", "deploy?", timeout=0.02))
    assert again.details["run_id"] == first
    assert "has picked it up" in again.message
    mail.reply("done")
    assert su_er.peek() == []


def test_the_same_question_is_asked_anew_once_it_has_been_answered(bridge, listen):
    got = listen("su-er")
    assert [run(bridge.ask("su-er", "status?")) for _ in range(3)] == ["re: status?"] * 3
    assert len({mail.id for mail in got}) == 3


def test_an_answer_that_was_returned_is_not_also_in_the_inbox(bridge, listen):
    listen("su-er")
    result = run(bridge.send("SU-ER", "hi"))
    assert (result.status, result.reply, result.delivery_status) == ("ok", "re: hi", "delivered")
    assert result.session_key == "agent:su-er:main"
    assert run(bridge.receive()) == []


@pytest.mark.parametrize("step", ["sending", "waiting"])
def test_the_answer_to_a_cancelled_ask_comes_to_the_inbox_at_once(bridge, su_er, monkeypatch, step):
    desk, reached, cancelled = bridge.core._client.desk, threading.Event(), threading.Event()
    run_operation = desk.run

    def paused(operation, work):
        result = run_operation(operation, work)
        if operation.name == {"sending": "send_tracked", "waiting": "answers"}[step]:
            reached.set()
            cancelled.wait(60)
        return result

    monkeypatch.setattr(desk, "run", paused)

    async def story():
        asking = create_task(bridge.ask("su-er", "slow?"))
        assert await to_thread(reached.wait, 60)
        asking.cancel()
        cancelled.set()
        with pytest.raises(CancelledError):
            await asking
        su_er.receive()[0].reply("at last")
        return await bridge.receive()

    assert [mail.body for mail in run(story())] == ["at last"]


def test_a_send_whose_confirmation_was_lost_is_not_sent_again(bridge, su_er, monkeypatch):
    desk, lost = bridge.core._client.desk, []
    run_operation = desk.run

    def losing(operation, work):
        result = run_operation(operation, work)
        if operation.name == "send_tracked" and not lost:
            lost.append(result)
            raise agentpost.Unavailable("The connection broke.")
        return result

    monkeypatch.setattr(desk, "run", losing)
    result = run(bridge.core.send_with_retry("su-er", "once", 0, retry_delay=0))
    assert [mail.id for mail in su_er.peek()] == [result.run_id] == [lost[0].sent.id]


@pytest.mark.parametrize("marker", ["REPLY_SKIP", "[END]", "[TASK_STATUS:ACK_RECEIVED]"])
def test_a_silent_answer_is_an_empty_one(bridge, listen, marker):
    listen("su-er", lambda mail: marker)
    assert run(bridge.ask("su-er", "anything?")) == ""
    assert run(bridge.receive()) == []


def test_ping_is_true_for_an_answer_and_leaves_no_mail_behind(bridge, listen, office):
    listen("su-er")
    tuan = office.join("tuan")
    assert run(bridge.ping("su-er", timeout=60)) is True
    assert run(bridge.ping("tuan", timeout=0.02)) is False
    assert tuan.peek() == []


def test_broadcast_and_batch_ask_report_each_agent_apart(bridge, listen):
    got = listen("su-er")
    results = run(bridge.broadcast(["su-er", "nobody"], "news"))
    assert results["su-er"].status == "ok"
    assert results["nobody"].error.code is BridgeErrorCode.AGENT_NOT_FOUND
    replies = run(bridge.batch_ask({"su-er": "one", "nobody": "two"}))
    assert replies["su-er"] == "re: one"
    assert replies["nobody"].startswith('[错误: No agent named "nobody"')
    assert [(mail.kind, mail.body) for mail in got] == [("notify", "news"), ("query", "one")]


def test_a_bridge_can_receive_and_answer(bridge):
    async def story():
        other = AgentBridge("su-er")
        asking = create_task(bridge.ask("su-er", "2 + 2?"))
        (mail,) = await other.receive(wait=60)
        await mail.reply("4")
        return await asking

    assert run(story()) == "4"


def test_the_history_holds_both_sides_and_no_one_else(bridge, listen, office):
    listen("su-er")
    office.join("tuan").send("su-er", "private")
    run(bridge.ask("su-er", "one"))
    run(bridge.ask("su-er", "two"))
    history = run(AgentBridge().get_history("su-er", limit=3))
    assert [(m["role"], m["sender"], m["content"], m["is_inter_session"]) for m in history] == [
        ("assistant", "su-er", "re: one", False),
        ("user", "main", "two", True),
        ("assistant", "su-er", "re: two", False),
    ]
    assert failure(bridge.core.get_history("su-er")).code is BridgeErrorCode.SESSION_NOT_FOUND
    assert [s["key"] for s in run(bridge.core.list_sessions("su-er"))] == ["agent:su-er:main"]


def test_an_agent_that_keeps_failing_fails_an_ask_at_once(bridge, su_er):
    for number in range(3):
        run(bridge.notify("su-er", f"job {number}"))
    for mail in su_er.receive(limit=3):
        mail.fail("broken")
    error = failure(bridge.ask("su-er", "there?", timeout=600))
    assert (error.code, error.details["reason"]) == (BridgeErrorCode.NETWORK_ERROR, "breaker_open")


def test_held_mail_is_not_reported_as_sent(bridge, su_er):
    bridge.core._client.call(control.mute_agent, "main")
    assert run(bridge.notify("su-er", "hello")) is False
    assert failure(bridge.ask("su-er", "hello")).code is BridgeErrorCode.PERMISSION_DENIED


@pytest.mark.parametrize("message", [None, "nul\0", "half \ud800"], ids=["none", "nul", "half"])
def test_bad_text_is_a_bridge_error(bridge, su_er, message):
    error = failure(bridge.ask("su-er", message))
    assert error.code is BridgeErrorCode.UNKNOWN_ERROR
    assert su_er.peek() == []


def test_the_functions_of_the_module_share_one_bridge(listen):
    listen("su-er")
    assert bridge_api.get_bridge() is bridge_api.get_bridge()
    assert run(bridge_api.ask("su-er", "hi")) == "re: hi"
    assert run(bridge_api.ping("su-er")) and run(bridge_api.notify("su-er", "bye"))


def test_the_core_returns_a_timeout_and_raises_only_with_retry(su_er):
    result = run(BridgeCore().send("su-er", "there?", 0.02))
    assert (result.status, result.reply, result.delivery_status) == ("timeout", None, "pending")


def test_an_error_keeps_its_form():
    error = pickle.loads(pickle.dumps(BridgeError(BridgeErrorCode.TIMEOUT, "late", {"a": 1})))
    assert str(error) == "[TIMEOUT] late"
    assert error.to_dict() == {"code": "TIMEOUT", "message": "late", "details": {"a": 1}}
