from asyncio import run

from bridge_api import AgentBridge
from message_tracker import MessageStatus, MessageTracker


def test_the_status_follows_the_mail_across_restarts(bridge, su_er):
    run_id = run(bridge.send("su-er", "[TASK_TYPE:DELEGATE]\n---\nbuild")).run_id
    assert AgentBridge().tracker.get_status(run_id) is MessageStatus.PENDING
    (mail,) = su_er.receive()
    assert run(AgentBridge().tracker.wait_for_delivery(run_id)) is MessageStatus.DELIVERED
    mail.reply("built")
    tracker = AgentBridge().tracker
    (ended,) = tracker.get_history()
    assert (ended.run_id, ended.status, ended.reply) == (run_id, MessageStatus.REPLIED, "built")
    assert ended.sent_at <= ended.delivered_at <= ended.replied_at
    assert tracker.get_stats() == {
        "pending_count": 0,
        "history_count": 1,
        "by_status": {"replied": 1},
        "oldest_pending_age": 0,
    }
    assert AgentBridge("su-er").tracker.get_history() == []


def test_a_late_answer_overrules_a_timeout(bridge, su_er):
    run_id = run(bridge.core.send("su-er", "slow?", 0.02)).run_id
    assert run(bridge.tracker.wait_for_reply(run_id, timeout=0.02)) is None
    assert bridge.tracker.get_history()[0].status is MessageStatus.TIMEOUT
    su_er.receive()[0].reply("here")
    assert run(bridge.tracker.wait_for_reply(run_id)) == "here"
    assert run(bridge.receive()) == []


def test_cancelling_withdraws_the_mail(bridge, su_er):
    for body in ("one", "two"):
        run(bridge.notify("su-er", body))
    assert bridge.tracker.cancel_all_for_agent("su-er", "never mind") == 2
    assert su_er.peek() == []
    assert [(m.message, m.error) for m in bridge.tracker.get_history(limit=1)] == [
        ("two", "never mind")
    ]


def test_the_callback_hears_of_an_answer(bridge, listen):
    listen("su-er")
    heard = []
    bridge.tracker.set_on_status_change(lambda m: heard.append((m.status, m.reply)))
    run(bridge.start_conversation("su-er", opening_message="hi"))
    bridge.tracker.get_history()
    assert heard == [(MessageStatus.REPLIED, "re: hi")]


def test_a_program_tracks_what_it_sent_by_other_means():
    tracker, heard = MessageTracker(), []
    tracker.set_on_status_change(lambda message: heard.append(message.status.value))
    message = tracker.track("r1", "agent:x:main", "hello", "x")
    assert tracker.is_pending("r1") and tracker.increment_retry("r1") == 1
    assert MessageTracker().get_message("r1") == message
    tracker.update_status("r1", MessageStatus.DELIVERED)
    assert tracker.update_status("r1", MessageStatus.REPLIED, reply="hi") is message
    assert (message.reply, message.to_dict()["status"]) == ("hi", "replied")
    assert heard == ["delivered", "replied"]
    assert tracker.get_status("r1") is None
    assert tracker.update_status("r1", MessageStatus.FAILED) is None


def test_waiting_in_vain_and_growing_old_are_timeouts():
    tracker = MessageTracker(check_interval=0.01, max_pending_age=-1)
    for run_id in ("r1", "r2"):
        tracker.track(run_id, "agent:x:main", "hello", "x")
    assert run(tracker.wait_for_delivery("r1", timeout=0.02)) is MessageStatus.TIMEOUT
    assert run(tracker.wait_for_delivery("unknown")) is MessageStatus.FAILED
    assert tracker.cleanup_expired() == 1
    assert tracker.get_stats()["by_status"] == {"timeout": 2}
