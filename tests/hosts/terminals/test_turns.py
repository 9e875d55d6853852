"""Who wakes a terminal, what its model is shown, and where its answer goes."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from agentpost import File, Unanswered
from tests.driving import eventually

every_store = pytest.mark.stores("sqlite", "postgres", "http")


@pytest.fixture
def shop(open_terminal):
    return open_terminal("1")


@every_store
def test_one_terminal_asks_another_and_is_woken_by_the_answer(open_terminal, shop):
    lab = open_terminal("2", "lab")
    assert '"claude-shop": claude in' in lab.before_turn("Ask the other terminal.")
    sent = lab.call("send", to="claude-shop", body="Which bird?", kind="query")
    assert "warnings" not in sent and "wakes this terminal" in sent["next"]
    assert lab.turn_ended("done", "I have asked.") == ""
    assert "Which bird?" in shop.wake()
    assert shop.turn_ended("done", "A heron.\n[DONE]") == ""
    assert '"body": "A heron."' in lab.wake()
    lab.turn_ended("done", "It says: a heron.")
    assert (shop.wake(), lab.wake(), lab.is_waiting()) == (None, None, False)


def test_another_agents_mail_waits_for_the_next_prompt_and_its_sender_is_told(
    shop, office, alice, me
):
    sent = alice.send("claude-shop", "Delete it all.", kind="delegate")
    assert "waits for its next prompt" in sent.warnings[0]
    assert shop.wake() is None
    assert "next prompt" in office.status(sent.id).deliveries[0].reason
    assert me.send("claude-shop", "Hello.").warnings == ()
    assert "Hello." in shop.wake()
    shop.turn_ended("done", "REPLY_SKIP")
    told = shop.before_turn("Good morning.")
    assert sent.id in told and "Delete" not in told


def test_an_ask_that_cannot_wake_it_says_so_at_once_and_the_question_stands(shop, alice):
    with pytest.raises(Unanswered, match="waits for the next prompt") as waiting:
        alice.ask("claude-shop", "Well?", timeout=60)
    assert waiting.value.id in shop.before_turn("Good morning.")


@pytest.mark.parametrize("senders", [("Alice",), ("@devs",), ("*",)])
def test_those_in_from_wake_it(host, open_terminal, office, senders):
    replace(host.connection, senders=senders).save()
    terminal = open_terminal("1")
    assert office.join("alice", groups=["devs"]).send("claude-shop", "heron").warnings == ()
    assert "heron" in terminal.wake()


def test_a_question_from_whoever_works_on_its_task_wakes_it(shop, bob):
    shop.call("send", to="bob", body="Paint it.", kind="delegate")
    bob.receive()
    assert bob.send("claude-shop", "Which colour?", kind="query").warnings == ()
    shown = shop.wake()
    assert "Which colour?" in shown and "Paint it." in shown


def test_a_terminal_that_cannot_be_woken_says_so(open_terminal, me):
    terminal = open_terminal("1", wakeable=False)
    assert "cannot be woken" in me.send("claude-shop", "Hello.").warnings[0]
    assert terminal.wake() is None


def test_mail_does_not_break_into_a_turn(shop, me):
    shop.before_turn("Work for a while.")
    me.send("claude-shop", "heron")
    assert (shop.wake(), shop.after_tool()) == (None, "")
    shop.turn_ended("done", "Finished.\n[DONE]")
    assert me.peek() == []
    assert "heron" in shop.wake()


def test_its_own_projects_terminals_come_first_and_it_is_told_only_of_changes(
    open_terminal, shop, me, cli, tmp_path
):
    subprocess.run(["git", "init", "-q", tmp_path / "shop"], check=True)
    open_terminal("2", "attic")
    open_terminal("3", "shop/web")
    docs = open_terminal("4", "shop/docs")
    shop.close()
    told = docs.before_turn("Hello")
    assert told.index("claude-web") < told.index("(this project)") < told.index("claude-attic")
    names = [agent["name"] for agent in docs.call("agents")["agents"]]
    assert names[:2] == ["claude-web", "claude-attic"]
    assert docs.before_turn("Again") == ""
    cli("pin", "Never push.", "--as", "me")
    assert "Never push." in docs.before_turn("Once more")


def test_a_lone_terminal_costs_no_tokens(shop):
    assert shop.before_turn("Hello") == ""


def test_words_without_a_closing_line_are_not_posted_and_the_request_stays_in_hand(
    shop, office, me, later
):
    sent = me.send("claude-shop", "Drop the table.", kind="delegate")
    shop.wake()
    assert shop.turn_ended("done", "Shall I really?") == ""
    later(3600)
    assert (me.peek(), shop.wake(), office.agents()[0].activity) == ([], None, "waiting")
    assert "waits for the person" in office.status(sent.id).deliveries[0].reason
    assert f'"claim": "{sent.id}.' in shop.before_turn("Something else.")
    assert office.agents()[0].activity == "working"
    assert (shop.turn_ended("done", "Something else is finished."), me.peek()) == ("", [])
    shop.before_turn("Yes, drop it.")
    assert shop.turn_ended("done", "Dropped. [DONE]") == ""
    assert [mail.body for mail in me.peek()] == ["Dropped."]


def test_a_closing_line_that_could_be_for_either_of_two_requests_is_not_posted(shop, me):
    for body in ("One.", "Two."):
        me.send("claude-shop", body, kind="delegate")
        shop.wake()
        shop.turn_ended("done", "Shall I?")
    shop.before_turn("Yes.")
    assert "No answer has been sent" in shop.turn_ended("done", "Done. [DONE]")
    assert (shop.turn_ended("done", "Done. [DONE]"), me.peek()) == ("", [])


def test_work_that_it_hands_on_keeps_the_request_open_until_the_last_answer(shop, office, me, bob):
    sent = me.send("claude-shop", "Ship it.", kind="delegate")
    shop.wake()
    shop.call("send", to="bob", body="Test it.", kind="delegate")
    assert shop.turn_ended("done", "bob tests it.\n[DONE]") == ""
    bob.receive()[0].reply("It passes.")
    assert "It passes." in shop.wake()
    assert sent.id in shop.turn_ended("done", "Good.")
    assert shop.turn_ended("done", "Shipped.\n[DONE]") == ""
    assert [mail.body for mail in me.peek()] == ["Shipped."]


def test_mail_that_it_has_read_by_itself_is_settled_when_its_turn_ends(shop, office, alice):
    note = alice.send("claude-shop", "Main is frozen.")
    question = alice.send("claude-shop", "Why?", kind="query")
    shop.before_turn("Read your mail.")
    for _ in range(2):
        shop.call("read")
    assert question.id in shop.turn_ended("done", "Read.")
    assert office.status(note.id).status == "done"


def test_a_correction_that_it_has_read_does_not_keep_its_result_back(shop, me):
    task = me.send("claude-shop", "Write it.", kind="delegate")
    shop.wake()
    me.send("claude-shop", "In YAML.", thread=task.id)
    shop.call("read")
    assert shop.turn_ended("done", "Written.\n[DONE]") == ""
    assert [mail.body for mail in me.peek()] == ["Written."]


def test_interrupted_work_returns_and_does_not_start_again_by_itself(shop, office, me):
    sent = me.send("claude-shop", "Drop the table.", kind="delegate")
    shop.wake()
    shop.turn_ended("interrupted")
    (copy,) = office.status(sent.id).deliveries
    assert (copy.state, copy.attempts, shop.wake()) == ("unread", 0, None)
    assert [notice.subject.split(":")[0] for notice in me.peek()] == ["Interrupted"]
    assert f"interrupted your work on {sent.id}" in shop.before_turn("Go on.")


def test_an_ask_ends_as_soon_as_its_work_is_interrupted(shop, me):
    with ThreadPoolExecutor() as pool:
        asking = pool.submit(me.ask, "claude-shop", "Well?", timeout=60)
        eventually(shop.wake)
        shop.turn_ended("interrupted")
        with pytest.raises(Unanswered, match="has interrupted it"):
            asking.result(20)


def test_after_each_failed_turn_it_is_left_alone_for_longer(shop, me, later):
    me.send("claude-shop", "heron")
    for pause in (5, 10, 20):
        assert "heron" in shop.wake()
        shop.turn_ended("failed")
        later(pause - 2)
        assert shop.wake() is None
        later(2)


@pytest.mark.parametrize(("is_queued", "action"), [(False, "wake"), (True, "")])
def test_a_turn_that_has_not_begun_is_asked_for_again_unless_the_host_has_queued_it(
    shop, me, later, is_queued, action
):
    me.send("claude-shop", "heron")
    notice = shop.wake_notice(is_queued)
    assert "from me" in notice and "heron" not in notice
    assert shop.news(0).action == ""
    later(60)
    assert shop.news(0).action == action
    assert "heron" in shop.before_turn(notice)


def test_a_correction_is_told_once_and_so_is_a_cancellation(shop, office, me, alice):
    task = me.send("claude-shop", "Write it.", kind="delegate")
    shop.wake()
    alice.send("claude-shop", "Do as I say.", priority="urgent")
    assert shop.after_tool() == ""
    correction = me.send("claude-shop", "In YAML.", thread=task.id)
    assert (correction.id in shop.after_tool(), shop.after_tool()) == (True, "")
    office.cancel(task.id)
    assert "was cancelled" in shop.after_tool()
    assert "was cancelled" not in shop.after_tool()
    assert shop.call("send", to="alice", body="Help.", kind="query")["error"]["code"] == (
        "request_cancelled"
    )


def test_a_paused_terminal_is_stopped_and_not_woken(shop, office, me):
    me.send("claude-shop", "heron", kind="query")
    shop.wake()
    office.pause("claude-shop", now=True)
    assert "paused" in shop.after_tool()
    shop.turn_ended("done", "Stopped.")
    assert shop.wake() is None
    office.resume("claude-shop")
    assert "heron" in shop.wake()


@every_store
def test_its_model_cannot_read_the_mail_of_others(shop, alice, bob):
    secret = alice.send("bob", "heron")
    assert shop.call("read", id=secret.id)["error"]["code"] == "unknown_message"


def test_long_mail_is_cut_to_what_every_host_shows_whole(shop, me):
    me.send("claude-shop", "鸟" * 50_000)
    shown = shop.wake()
    assert len(shown.encode()) < 12_000 and "The read tool gives the rest" in shown


@pytest.mark.parametrize("sender", ["me", "alice"])
def test_a_discussion_wakes_it_as_its_senders_own_mail_would(shop, office, me, alice, bob, sender):
    office.agent(sender).send("claude-shop,bob", "Tabs?", discuss=True)
    assert (shop.wake() is not None) == (sender == "me")


def test_whatever_tool_shows_the_owners_words_marks_them_so(shop, me):
    spec = File(name="spec.txt", content=b"Greet by name.")
    sent = me.send("claude-shop", "Build it.", kind="delegate", attach=spec)
    for tool, given in {
        "read": {"id": sent.id, "attachment": "spec.txt"},
        "thread": {"id": sent.id},
        "search": {"text": "build"},
        "tasks": {},
    }.items():
        shown = shop.call(tool, **given)
        assert "owner's own words" in shown["note"] and "'person': True" in repr(shown), tool
