from asyncio import run

import pytest

from bridge_api import AgentBridge, BridgeError
from conversation_manager import ConversationManager
from tests.driving import advance


def test_turns_share_one_thread_and_the_object_that_was_returned_follows(bridge, listen):
    got = listen("su-er")
    thread = run(bridge.start_conversation("su-er", opening_message="one"))
    turn = run(bridge.continue_conversation(thread.thread_id, "two"))
    assert (turn.turn_number, turn.reply, turn.status) == (2, "re: two", "completed")
    assert (thread.turn_count, thread.get_last_reply()) == (2, "re: two")
    assert [(m.kind, m.thread, m.turn) for m in got] == [
        ("collaborate", got[0].id, 1),
        ("collaborate", got[0].id, 2),
    ]
    run(bridge.end_conversation(thread.thread_id, "done", send_notification=True))
    assert (thread.status, thread.context) == ("closed", {"end_reason": "done"})
    assert len(got) == 2
    assert bridge.list_active_conversations() == []


def test_a_conversation_survives_a_restart(bridge, listen):
    listen("su-er")
    context = {"topic": "周报", "handle": object()}
    first = run(bridge.conversations.start("main", "su-er", 3, context))
    first.context["step"] = 1
    run(bridge.continue_conversation(first.thread_id, "one"))
    unspoken = run(bridge.start_conversation("su-er"))

    restarted = AgentBridge()
    listed = restarted.list_active_conversations()
    assert {t.thread_id for t in listed} == {first.thread_id, unspoken.thread_id}
    assert run(restarted.continue_conversation(first.thread_id, "two")).turn_number == 2
    assert restarted.get_conversation(first.thread_id).context == {"topic": "周报", "step": 1}
    summary = restarted.conversations.get_thread_summary(first.thread_id)
    assert (summary["first_message"], summary["last_reply"]) == ("one", "re: two")
    assert (summary["turn_count"], summary["max_turns"]) == (2, 3)


def test_the_turn_limit_is_the_conversations_own_and_is_enforced(bridge, listen, office):
    got = listen("su-er")
    thread = run(bridge.start_conversation("su-er", max_turns=7))
    for number in range(7):
        assert run(bridge.continue_conversation(thread.thread_id, f"{number}")).reply
    with pytest.raises(BridgeError, match="has used its 7 turns"):
        run(bridge.continue_conversation(thread.thread_id, "more"))
    assert (len(got), thread.is_active, office.held()) == (7, False, [])


@pytest.mark.parametrize("marker", ["[END]", "[TIMEOUT]", "[ERROR]"])
@pytest.mark.parametrize("side", ["source", "target"])
def test_either_side_ends_it_with_a_marker(bridge, listen, marker, side):
    listen("su-er", lambda mail: marker if side == "target" else "go on")
    thread = run(bridge.start_conversation("su-er", opening_message="hello"))
    if side == "source":
        run(bridge.continue_conversation(thread.thread_id, marker))
    assert (thread.status, thread.context["end_reason"]) == ("closed", marker)
    with pytest.raises(BridgeError, match="is closed"):
        run(bridge.continue_conversation(thread.thread_id, "still there?"))


def test_a_late_answer_fills_in_its_turn_and_a_repeat_takes_no_other(bridge, su_er, url):
    thread = run(bridge.start_conversation("su-er"))
    for _ in range(2):
        turn = run(bridge.continue_conversation(thread.thread_id, "slow?", timeout=0.02))
        assert (turn.turn_number, turn.reply, turn.status) == (1, None, "pending")
        advance(url, 1)
    (mail,) = su_er.receive(limit=5)
    mail.reply("here")
    bridge.get_conversation(thread.thread_id)
    assert (turn.reply, turn.status, turn.error) == ("here", "completed", None)


def test_a_quick_conversation_speaks_as_the_agent_named(listen):
    got = listen("su-er")
    manager = ConversationManager()
    thread = run(manager.quick_conversation("dev", "su-er", ["a", "b"]))
    assert [turn["reply"] for turn in thread.to_dict()["turns"]] == ["re: a", "re: b"]
    assert (thread.status, {mail.sender for mail in got}) == ("closed", {"dev"})
    assert manager.list_threads_by_agent("dev") == [thread]


def test_closed_conversations_are_forgotten_when_they_are_old(bridge, su_er):
    ids = [run(bridge.start_conversation("su-er")).thread_id for _ in range(2)]
    assert run(bridge.conversations.end_all_for_agent("su-er")) == 2
    assert bridge.conversations.cleanup_closed() == 0
    assert bridge.conversations.cleanup_closed(max_age_hours=-1) == 2
    assert AgentBridge().get_conversation(ids[0]) is None


def test_an_unknown_conversation_cannot_be_continued_and_ends_quietly(bridge):
    with pytest.raises(BridgeError, match=r"UNKNOWN_ERROR.*no conversation"):
        run(bridge.continue_conversation("conv_x", "hello"))
    assert run(bridge.end_conversation("conv_x")) is None
    assert bridge.conversations.get_thread_summary("conv_x") is None
