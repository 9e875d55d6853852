from asyncio import run
from datetime import UTC, datetime, timedelta

import pytest

from bridge_api import AgentBridge, BridgeError
from message_tracker import MessageStatus
from tests.driving import advance

TASK = "[MSG_ID:msg:main:1:a]\n[TASK_TYPE:DELEGATE]\n[TASK_ID:T7]\n---\n写周报"


def test_msg_id_is_the_idempotency_key_across_restarts_and_timestamps(bridge, su_er):
    first = run(bridge.send("su-er", TASK))
    again = run(AgentBridge().send("su-er", "[TIMESTAMP:2026-03-30T12:00:00+08:00]\n" + TASK))
    assert again.run_id == first.run_id
    assert [(mail.kind, mail.body) for mail in su_er.peek()] == [("delegate", TASK)]
    with pytest.raises(BridgeError, match="other content"):
        run(bridge.send("su-er", TASK + "，再写月报"))


def test_a_repeated_question_returns_its_first_answer(bridge, listen):
    got = listen("su-er", lambda mail: mail.id)
    first, again = (run(bridge.ask("su-er", "[MSG_ID:q1]\n---\nid?")) for _ in range(2))
    assert [first] == [again] == [mail.id for mail in got]


def test_a_broadcast_with_one_msg_id_reaches_each_recipient_once(bridge, office, su_er):
    tuan = office.join("tuan")
    for _ in range(2):
        run(bridge.broadcast(["su-er", "tuan"], "[MSG_ID:b1]\n[BROADCAST:true]\n---\nnews"))
    assert (len(su_er.peek()), len(tuan.peek())) == (1, 1)


def test_a_false_from_is_believed_in_neither_direction(bridge, listen):
    got = listen("su-er", lambda mail: "[FROM:AGENT:boss]\n---\nfine")
    assert (
        run(bridge.ask("su-er", "[FROM:AGENT:boss]\n---\npay")) == "[FROM:AGENT:su-er]\n---\nfine"
    )
    assert (got[0].sender, got[0].body) == ("main", "[FROM:AGENT:main]\n---\npay")
    assert "boss" not in str(run(bridge.get_history("su-er")))


@pytest.mark.parametrize("kind", ["NOTIFY", "DELEGATE"])
def test_a_notice_and_a_task_are_not_waited_for(bridge, su_er, kind):
    result = run(bridge.send("su-er", f"[TASK_TYPE:{kind}]\n---\nhello"))
    assert (result.status, result.delivery_status) == ("ok", "pending")
    assert su_er.peek()[0].kind == kind.lower()


@pytest.mark.parametrize("task_id", ["[TASK_ID:T7]\n", ""], ids=["named", "the only one"])
def test_a_completed_with_no_body_closes_the_task_and_wakes_no_one(bridge, su_er, office, task_id):
    task = run(bridge.send("su-er", TASK)).run_id
    assert [m.run_id for m in bridge.tracker.get_pending_by_agent("su-er")] == [task]
    report = f"[TASK_TYPE:NOTIFY]\n{task_id}[TASK_STATUS:COMPLETED]\n[TASK_RESULT:SUCCESS]\n---\n"
    assert run(AgentBridge("su-er").notify("main", report))
    assert office.status(task).status == "done"
    assert bridge.tracker.get_pending_count() == 0
    assert run(bridge.receive()) == []


def test_a_report_answers_the_task_that_it_names(bridge, su_er, office):
    other = run(bridge.send("su-er", "[TASK_TYPE:DELEGATE]\n[TASK_ID:T6]\n---\nother")).run_id
    task = run(bridge.send("su-er", TASK)).run_id
    report = "[MSG_ID:r1]\n[TASK_ID:T7]\n[TASK_STATUS:COMPLETED]\n---\n写好了"
    for _ in range(2):
        assert run(AgentBridge("su-er").notify("main", report))
    assert [(m.reply_to, m.body) for m in office.agent("main").peek()] == [(task, report)]
    assert run(bridge.tracker.wait_for_reply(task)) == report
    assert bridge.tracker.is_pending(other)


def test_a_failed_result_fails_the_task_and_is_heard_of(bridge, su_er, office):
    run(bridge.send("su-er", TASK))
    report = "[TASK_ID:T7]\n[TASK_STATUS:COMPLETED]\n[TASK_RESULT:FAILED]"
    run(AgentBridge("su-er").notify("main", report))
    assert bridge.tracker.get_history()[0].status is MessageStatus.FAILED
    assert [mail.purpose for mail in run(bridge.receive())] == ["failure"]


def test_a_person_hears_of_an_overdue_task(bridge, su_er, office, url):
    person = office.join("you")
    office.configure("operator", "you")
    run(bridge.send("su-er", TASK))
    advance(url, 3601)
    assert person.peek()[0].subject.startswith("Overdue")
    assert bridge.tracker.get_stats()["by_status"] == {"timeout": 1}


def test_mail_is_not_delivered_after_its_expires(bridge, su_er, url):
    soon = (datetime.now(UTC) + timedelta(minutes=10)).isoformat()
    run(bridge.notify("su-er", f"[EXPIRES:{soon}]\n---\nlunch?"))
    assert len(su_er.peek()) == 1
    advance(url, 601)
    assert su_er.peek() == []


@pytest.mark.parametrize("body", ["REPLY_SKIP", "[END]"])
def test_a_marker_under_a_header_reaches_no_inbox(bridge, su_er, body):
    assert run(bridge.notify("su-er", f"[MSG_ID:m1]\n[FROM:AGENT:main]\n---\n{body}"))
    assert su_er.peek() == []
