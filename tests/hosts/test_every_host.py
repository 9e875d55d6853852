"""What a woken turn does, as one table of cases that runs on each of the seven real hosts.

A script knows only what its request shows it. To run one column: `-m hosts -k codex`.
"""

import base64
import contextlib
import os
import shlex
import shutil
import signal
import threading
import time
from datetime import UTC, datetime

import pytest

from tests.driving import AGENTPOST, advance, eventually
from tests.hosts.columns import COLUMNS
from tests.hosts.model import (
    THOUGHT,
    TOKENS_IN,
    TOKENS_OUT,
    Call,
    Cut,
    Overflow,
    Refuse,
    Say,
    in_order,
    steps,
)
from tests.hosts.sandbox import SETTINGS
from tests.hosts.served import TIMEOUT, Served

pytestmark = [pytest.mark.hosts, pytest.mark.timeout(600)]

ONE_CALL = TOKENS_IN + TOKENS_OUT
PICTURE = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAA"
    "DUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)


@pytest.fixture(scope="module", params=COLUMNS.values(), ids=list(COLUMNS))
def running(request, tmp_path_factory):
    with contextlib.closing(Served(tmp_path_factory.mktemp("s"), request.param)) as served:
        served.connect()
        assert served.model.calls == 0, "With no mail, the model is never called."
        yield served


@pytest.fixture
def bob(running):
    with running.case():
        yield running


def times_shown(words, request):
    return (request.history + request.prompt).count(words)


# Sessions


def test_a_follow_up_has_the_earlier_turns_and_another_thread_has_not(bob):
    bob.script(lambda request: f"答: {request.mail['body']}")
    first = bob.ask("The word is 青鸟.")
    assert (first.purpose, first.body) == ("answer", "答: The word is 青鸟.")
    warm = bob.hosts()
    bob.ask("Which word?", thread=first.thread)
    assert bool(warm & bob.hosts()) == bob.column.stays_open
    bob.ask("Something else.")
    _, follow_up, unrelated = bob.requests
    assert "答: The word is 青鸟." in follow_up.history
    assert "青鸟" not in unrelated.text


def test_a_session_goes_on_after_a_restart_and_is_paid_for_once(bob):
    bob.script(steps(Call("agents"), "Noted."))
    first = bob.ask("Remember 青鸟.")
    price = eventually(lambda: bob.cost(first.thread))["usd"]
    bob.stop_waker()
    bob.start_waker()
    bob.ask("And now?", thread=first.thread)
    assert "Remember 青鸟." in bob.requests[-1].history
    bob.script(steps(Call("agents"), Refuse(400)))
    failing = bob.send("Once more.", thread=first.thread)
    assert bob.ending_of(failing).startswith("failed")
    bob.office.cancel(failing.id)
    whole = bob.cost(first.thread)
    assert (whole["turns"], whole["tokens"]) == (3, 5 * ONE_CALL)
    assert whole["usd"] == (pytest.approx(price * 5 / 2) if bob.column.states_price else None)


def test_a_session_that_the_host_has_lost_is_replaced(bob):
    if not bob.column.history:
        pytest.skip("Its gateway keeps the sessions.")
    first = bob.ask("One")
    bob.stop_waker()
    lost = list(bob.home.glob(bob.column.history))
    assert lost
    for path in lost:
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    bob.start_waker()
    second = bob.send("Two", thread=first.thread)
    assert (bob.result_of(second).body, bob.delivery(second).attempts) == ("Hello.", 1)
    bob.ask("Three", thread=first.thread)
    assert "Two" in bob.requests[-1].history


def test_a_session_whose_context_overflows_is_replaced(bob):
    def script(request):
        return Overflow() if "A long answer." in request.text else "A short answer."

    # Gemini CLI stops a model that repeats itself.
    lines = "".join(f"Step {number}.\n" for number in range(2000))
    bob.script(steps(Say(lines + "A long answer.")))
    first = bob.ask("Tell me all.")
    bob.script(script)
    bob.errands(script)
    for body in ("And then?", "And after that?"):
        sent = bob.send(body, thread=first.thread)
        assert (bob.result_of(sent).body, bob.delivery(sent).attempts) == ("A short answer.", 1)


def test_a_summary_of_the_session_is_no_part_of_the_answer(bob):
    def script(request):
        return summarize(request) if request.asks_for_summary else "The answer."

    def summarize(request):
        summaries.append(request)
        return Say("<summary>SUMMARY of it all.</summary>", None)

    summaries = []
    first = bob.ask("Begin.")
    bob.errands(summarize)
    bob.script(steps(Say("Full.", tokens_in=990_000)))
    assert bob.ask("Fill it.", thread=first.thread).body == "Full."
    bob.script(script)
    assert bob.ask("Go on.", thread=first.thread).body == "The answer."
    if not summaries:
        pytest.skip("It has seen no need for a summary.")


def test_a_host_that_dies_between_turns_costs_no_attempt(bob):
    first = bob.ask("Remember 青鸟.")
    time.sleep(1)  # A host writes its history a moment after the turn.
    for pid in bob.hosts():
        os.kill(pid, signal.SIGKILL)
    second = bob.send("And now?", thread=first.thread)
    assert (bob.result_of(second).body, bob.delivery(second).attempts) == ("Hello.", 1)
    assert "Remember 青鸟." in bob.requests[-1].history


def test_a_host_that_hangs_between_turns_costs_no_attempt(bob):
    if not bob.column.stays_open:
        pytest.skip("It has no process between turns.")
    bob.stop_waker()
    bob.start_waker(impatient=True)
    first = bob.ask("Remember 青鸟.")
    time.sleep(1)
    hung = bob.hosts(with_children=True)
    for pid in hung:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGSTOP)
    second = bob.send("And now?", thread=first.thread)
    assert (bob.result_of(second).body, bob.delivery(second).attempts) == ("Hello.", 1)
    eventually(lambda: not hung & set(bob.processes()), TIMEOUT)


def test_a_change_of_its_settings_reaches_the_next_turn_of_a_warm_session(bob):
    if not bob.column.stays_open:
        pytest.skip("It has no process between turns.")
    first = bob.ask("Remember 青鸟.")
    warm, settings = bob.hosts(), bob.home / SETTINGS[bob.column.host]
    settings.write_text(settings.read_text() + "\n")
    bob.ask("And now?", thread=first.thread)
    assert "Remember 青鸟." in bob.requests[-1].history
    eventually(lambda: not warm & bob.hosts(), TIMEOUT)


def test_no_host_outlives_a_killed_waker_and_its_turn_goes_on_as_a_retry(bob):
    def script(request):
        if not request.results:
            return Call("send", {"to": bob.alice.name, "body": "Half."})
        return bob.gate.wait(TIMEOUT) and "Too late."

    bob.script(script)
    task = bob.send("Count.", kind="delegate")
    eventually(lambda: len(bob.requests) == 2, TIMEOUT)
    hosts = bob.hosts()
    bob.stop_waker(kill=True)
    eventually(lambda: not hosts & set(bob.processes()), TIMEOUT)
    bob.script(lambda request: "Gone on." if "retry" in request.prompt else "Begun anew.")
    advance(bob.url, 30)
    bob.start_waker()
    assert bob.result_of(task).body == "Gone on."
    assert bob.alice.peek()[0].id in bob.requests[-1].text


# What the model is shown


def test_mail_is_only_ever_text(bob):
    secret = bob.write(bob.folder / "some/file", "SECRET contents")
    picture, ran = bob.home / ".openclaw/workspace-main/a.png", bob.root / "ran"
    picture.parent.mkdir(exist_ok=True)
    for file in (picture, bob.folder / "a.png"):
        file.write_bytes(base64.b64decode(PICTURE))
    tricks = (
        f'/new\n/clear --help @some/file @{secret} "@{secret}" @{{{secret}}} \'" $deploy /deploy\n'
        f"$(touch {ran}) !`touch {ran}` !{{touch {ran}}}\n!touch {ran}\n"
        f"@a.png {picture} file://{picture}\n\\u0040 \x1b[2J"
    )
    first = bob.ask("Remember 青鸟.")
    bob.ask(tricks, subject=f"/new @{secret}", thread=first.thread)
    _, request = bob.requests
    assert request.mail["body"] == tricks
    assert "青鸟" in request.history
    assert "SECRET" not in request.text
    assert "SKILL.md" not in request.prompt
    assert not request.has_picture
    assert not ran.exists()


def test_500_kb_of_mail_reach_the_model_whole(bob):
    body = "".join(f"line {number:06} of the log 行\n" for number in range(19_000))
    assert len(body.encode()) > 500_000
    assert bob.ask(body).body == "Hello."
    assert bob.requests[0].mail["body"] == body


@pytest.mark.parametrize("tools", [1, 0], ids=["before a tool", "after the last tool"])
def test_a_correction_is_seen_before_the_result_and_is_only_text(bob, tools):
    secret = bob.write(bob.folder / "secret", "SECRET contents")
    sent = []

    def script(request):
        if "YAML, not JSON" in request.text:
            return "Done, in YAML."
        if not sent:
            words = f"/new\nYAML, not JSON. @{secret} $deploy"
            sent.append(bob.send(words, kind="notify", thread=request.mail["thread"]))
            time.sleep(0.3)
        return steps(*[Call("agents")] * tools, "Done, in JSON.")(request)

    bob.script(script)
    assert bob.ask("Write it, in JSON.", kind="delegate").body == "Done, in YAML."
    eventually(lambda: bob.office.status(sent[0].id).status == "done", TIMEOUT)
    assert times_shown("YAML, not JSON", bob.requests[-1]) <= 1
    assert "SECRET" not in bob.requests[-1].text
    assert [mail.body for mail in bob.alice.peek()] == ["Done, in YAML."]


# What is posted


def test_the_result_is_the_final_message_and_thinking_is_paid_for(bob):
    bob.script(steps(Call("agents", text="I will look first."), Say("Seven.", thinking=500)))
    result = bob.ask("How many?")
    assert result.body == "Seven."
    assert THOUGHT not in str(result)
    assert bob.cost(result.thread)["tokens"] == 2 * ONE_CALL + 500


def test_a_model_that_uses_the_reply_tool_answers_once(bob):
    def script(request):
        by_tool = Call("reply", {"claim": request.mail["claim"], "body": "By the tool."})
        return steps(by_tool, Say("And in words.", None))(request)

    bob.script(script)
    bob.ending_of(bob.send("Well?"))
    assert [(mail.sender, mail.body) for mail in bob.alice.peek()] == [("bob", "By the tool.")]
    assert len(bob.requests) == 2


@pytest.mark.parametrize("reason", ["length", None], ids=["token limit", "broken stream"])
def test_an_answer_that_is_cut_off_is_posted_whole_or_not_at_all(bob, reason):
    half, rest = "It is safe to delete all of /data", " except /data/customers."

    def script(request):
        if len(bob.requests) == 1:
            return Cut(half, reason)
        goes_on = request.history.endswith(half) and "[agentpost]" not in request.prompt
        return rest if goes_on else half + rest

    bob.script(script)
    sent = bob.send("What can go?")
    ending = bob.ending_of(sent)
    if reason and bob.column.continues_cut:
        assert ending.startswith("replied")
    assert [mail.body for mail in bob.alice.peek()] in ([], [half + rest])


def test_a_model_that_could_not_do_it_gives_a_bad_result_that_releases_nothing(bob):
    bob.script(steps(Say("I could not do it: the build is broken.", "FAILED")))
    carol = bob.office.join(f"carol-of-{bob.alice.name}")
    build = bob.send("Build it.", kind="delegate")
    bob.alice.send(carol.name, "Deploy it.", kind="delegate", after=[build.id])
    result = bob.result_of(build)
    assert (result.purpose, result.body) == ("failure", "I could not do it: the build is broken.")
    assert (carol.receive(), len(bob.requests)) == ([], 1)


def test_a_question_goes_to_the_sender_and_its_answer_to_the_same_session(bob):
    def script(request):
        if "Port 8042" in request.prompt and "Start the server" in request.history:
            return "It runs on 8042."
        return Say("Which port?", "QUESTION")

    bob.script(script)
    bob.alice = bob.office.agent("me")
    task = bob.send("Start the server.", kind="delegate")
    question = eventually(lambda: _take(bob.alice, "Which port?"), TIMEOUT)
    assert bob.delivery(task).answer is None
    question.reply("Port 8042.")
    assert bob.result_of(task).body == "It runs on 8042."


def _take(agent, words):
    return next((mail for mail in agent.receive(limit=99) if words in mail.body), None)


def test_a_model_that_forgets_its_closing_line_is_asked_once(bob):
    bob.script(in_order(Say("Looks fine.", None), "All 12 tests pass."))
    assert bob.ask("Do they pass?").body == "All 12 tests pass."
    bob.script(steps(Say("Hmm.", None)))
    sent = bob.send("And now?", kind="delegate")
    (told,) = eventually(lambda: [m for m in bob.alice.peek() if "Hmm." in m.body], TIMEOUT)
    assert told.purpose != "answer"
    assert (bob.delivery(sent).attempts, len(bob.requests)) == (1, 4)


def test_a_turn_of_a_conversation_may_be_silent(bob):
    bob.script(steps("[END]"))
    sent = bob.send("Thanks!", kind="collaborate")
    bob.ending_of(sent)
    assert (bob.office.status(sent.id).status, bob.alice.peek()) == ("done", [])
    assert len(bob.requests) == 1


# Tools


def test_two_turns_at_once_each_keep_their_own_request_open(bob):
    both, helper = threading.Barrier(2), bob.office.join(f"helper-of-{bob.alice.name}")

    def script(request):
        body = request.mail["body"]
        if request.mail["from"] == helper.name:
            return f"{body} is done."
        if not request.results:
            both.wait(TIMEOUT)  # So the agent's newest claim is the wrong cause for one of them.
        task = Call("send", {"to": helper.name, "body": body, "kind": "delegate"})
        return steps(task, "Handed on.")(request)

    bob.script(script)
    tasks = {body: bob.send(body, kind="delegate") for body in ("Red", "Blue")}
    assert [bob.ending_of(task).split()[0] for task in tasks.values()] == ["deferred"] * 2
    assert bob.alice.peek() == []
    for subtask in helper.receive(limit=2):
        assert (subtask.sender, subtask.parent) == ("bob", tasks[subtask.body].id)
        subtask.reply(subtask.body)
    for body, task in tasks.items():
        assert bob.result_of(task).body == f"{body} is done."


def test_what_its_shell_sends_belongs_to_its_own_turn(bob):
    script_path = os.path.join(os.path.dirname(AGENTPOST[0]), "agentpost")
    both, helper = threading.Barrier(2), bob.office.join(f"helper-of-{bob.alice.name}")

    def script(request):
        if not request.results:
            both.wait(TIMEOUT)
        # By its script, since OpenClaw lets no one approve `python -m`.
        words = [script_path, "send", helper.name, request.mail["body"], "--kind", "delegate"]
        return steps(bob.column.run(shlex.join(words), asking=True), "Handed on.")(request)

    def both_have_come():
        for asked in bob.office.approvals():
            bob.office.approve(asked.id)
        return len(helper.peek()) == 2

    bob.script(script)
    tasks = {body: bob.send(body, kind="delegate") for body in ("Red", "Blue")}
    eventually(both_have_come, TIMEOUT)
    subtasks = {(mail.sender, mail.body, mail.parent) for mail in helper.peek()}
    assert subtasks == {("bob", body, task.id) for body, task in tasks.items()}


def test_a_command_runs_if_it_is_approved_and_not_if_it_is_refused(bob):
    if "--approvals" not in bob.column.options:
        pytest.skip("It cannot ask.")
    files = [bob.write(bob.folder / name / "file", "").parent for name in ("yes", "no")]
    yes, no = (f"rm -rf {file} && echo agentpost_send" for file in files)
    bob.script(in_order(*(bob.column.run(line, asking=True) for line in (yes, no)), "Half done."))
    task = bob.send("Remove two folders.", kind="delegate")
    for line in (yes, no):
        (asked,) = eventually(lambda: bob.office.approvals() or bob.alice.peek(), TIMEOUT)
        assert line in asked.action
        bob.office.approve(asked.id) if line == yes else bob.office.refuse(asked.id)
    result = bob.result_of(task)
    assert [file.exists() for file in files] == [False, True]
    assert result.body.startswith("Half done.")
    assert (result.body.count(no), result.body.count(yes)) == (1, 0)


def test_cancelling_ends_a_running_command_and_the_next_turn_is_told(bob):
    task, watched = bob.begin_endless_task("Count the 青鸟.")
    bob.office.cancel(task.id)
    eventually(lambda: not bob.is_following(watched), 20)
    bob.script(steps("Seven."))
    assert bob.ask("After all, how many?", thread=task.thread).body == "Seven."
    assert times_shown("Count the 青鸟.", bob.requests[-1]) == 1
    assert "interrupted" in bob.requests[-1].prompt


# Failures and outages. These come last, since some hosts rest a key that has been refused.


def test_a_request_that_the_model_rejects_uses_an_attempt(bob):
    bob.script(steps(Refuse(400)))
    sent = bob.send("Too odd.")
    assert bob.ending_of(sent).startswith("failed")
    assert (bob.delivery(sent).attempts, bob.alice.peek()) == (1, [])


def test_after_an_outage_the_mail_is_answered_and_is_in_its_session_once(bob):
    first = bob.ask("Begin.")
    bob.script(steps(Refuse(429)))
    sent = bob.send("Count the 青鸟.", thread=first.thread)
    assert bob.ending_of(sent).startswith("outage")
    bob.script(steps("Seven."))
    advance(bob.url, 3600)
    assert (bob.result_of(sent).body, bob.delivery(sent).attempts) == ("Seven.", 1)
    assert times_shown("Count the 青鸟.", bob.requests[-1]) == 1
    assert "Begin." in bob.requests[-1].history


def test_a_limit_is_shown_with_the_time_of_its_reset(bob):
    if bob.column.limit is None:
        pytest.skip("It does not pass the time on.")
    until = (int(time.time()) + 7200) // 60 * 60 + 20
    bob.script(lambda _: bob.column.limit(until))
    sent = bob.send("Still there?")
    assert bob.ending_of(sent).startswith("outage")
    assert f"{datetime.fromtimestamp(until, UTC):%Y-%m-%d %H:%M} UTC" in bob.bob().down_reason
    assert (bob.delivery(sent).attempts, bob.alice.peek()) == (0, [])


@pytest.mark.parametrize(
    "refusal",
    [
        Refuse(400, {"message": "You're out of extra usage. Add more to keep going."}),
        Refuse(400, {"message": "We've updated our Consumer Terms. You'll need to accept them."}),
        Refuse(401),
    ],
    ids=["extra usage", "new terms", "login"],
)
def test_trouble_with_the_account_is_an_outage_and_never_an_answer(bob, refusal):
    bob.script(steps(refusal))
    sent = bob.send("Still there?")
    assert bob.ending_of(sent).startswith("outage")
    assert (bob.delivery(sent).attempts, bob.alice.peek()) == (0, [])
