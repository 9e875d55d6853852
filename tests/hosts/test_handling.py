"""A woken turn of Claude Code, the quickest host, in the cases that are the same for all."""

import json
import shutil
import sys
import threading
import time

import pytest

from tests.driving import advance, eventually
from tests.hosts.model import TOKENS_IN, TOKENS_OUT, Call, steps
from tests.hosts.sandbox import TIMEOUT

pytestmark = [pytest.mark.hosts, pytest.mark.timeout(600)]


@pytest.fixture
def alice(sandbox):
    return sandbox.office.join("alice")


@pytest.fixture
def over():
    event = threading.Event()
    yield event
    event.set()


@pytest.mark.parametrize("host", ["claude", "codex", "hermes"])
def test_a_first_turn_whose_waker_is_killed_is_resumed_as_a_retry(sandbox, alice, host, over):
    def script(request):
        if "This is a retry" in request.prompt:
            return "Gone on."
        if not request.results:
            return Call("send", {"to": "alice", "body": "Half."})
        run.kill()
        return over.wait() and "Too late."

    sandbox.agentpost("connect", host, "--as", "bob")
    sandbox.model.scripts[host] = script
    task, run = alice.send("bob", "Count.", kind="delegate"), sandbox.serve()
    run.wait(TIMEOUT)
    eventually(lambda: len(sandbox.processes()) == 1, TIMEOUT)
    advance(sandbox.url, 30)
    sandbox.agentpost("run", "--once")
    half, result = alice.peek()
    assert (result.reply_to, result.body) == (task.id, "Gone on.")
    assert half.id in sandbox.model.requests[host][-1].history
    (cost,) = json.loads(sandbox.agentpost("cost", "--json"))
    assert (cost["turns"], cost["tokens"]) == (2, 2 * (TOKENS_IN + TOKENS_OUT))


@pytest.mark.parametrize(("deadline", "ending"), [("1h", "replied"), ("1s", "did not finish")])
def test_notes_on_progress_put_off_the_default_timeout_until_the_deadline(
    sandbox, alice, deadline, ending
):
    def script(request):
        if time.monotonic() > (until := until_of.setdefault("task", time.monotonic() + seconds)):
            return "Done."
        time.sleep(1)
        note = f"{until - time.monotonic():.3f} s to go."
        return Call("reply", {"claim": request.mail["claim"], "body": note, "progress": True})

    seconds, until_of = 12, {}
    sandbox.agentpost("connect", "claude", "--as", "bob")
    sandbox.model.scripts["claude"] = script
    program = (
        f"from agentpost.hosts import handling, waker; handling.TIMEOUT = {seconds}; "
        f"waker.wake_once('claude', {sandbox.url!r}, 'bob', None)"
    )
    work = alice.send("bob", "Work.", kind="delegate", deadline=deadline)
    sandbox.start(sys.executable, "-c", program)

    def ended():
        (delivery,) = sandbox.office.status(work.id).deliveries
        return "replied" if delivery.answer else delivery.reason

    assert ending in eventually(ended, TIMEOUT)


def test_a_new_session_is_shown_the_request_that_its_mail_serves(sandbox, alice):
    carol = sandbox.office.join("carol")
    sandbox.agentpost("connect", "claude", "--as", "bob")
    hand_on = Call("send", {"to": "carol", "body": "Count the herons.", "kind": "delegate"})
    sandbox.model.scripts["claude"] = steps(hand_on, "Handed on.")
    alice.send("bob", "How many birds? " + "Be exact. " * 20 + "Say it in French.", kind="query")
    assert "deferred (" in sandbox.agentpost("run", "--once")
    shutil.rmtree(sandbox.home / ".claude/projects")
    carol.receive()[0].reply("7")
    sandbox.model.scripts["claude"] = steps("Sept.")
    sandbox.agentpost("run", "--once")
    assert [mail.body for mail in alice.peek()] == ["Sept."]
    prompt = sandbox.model.requests["claude"][-1].prompt
    assert "Say it in French." in prompt and "Count the herons." in prompt


def test_mail_that_a_model_has_claimed_and_left_is_settled_when_its_turn_ends(sandbox, alice):
    def script(request):
        reads = steps(Call("read"), Call("read"), "One.")
        return reads(request) if request.mail["body"] == "First?" else "Two."

    sandbox.agentpost("connect", "claude", "--as", "bob")
    sandbox.model.scripts["claude"] = script
    alice.send("bob", "First?", kind="query")
    note, question = alice.send("bob", "By the way."), alice.send("bob", "Second?", kind="query")
    sandbox.agentpost("run", "--once")
    assert [mail.body for mail in alice.peek()] == ["One.", "Two."]
    assert sandbox.office.status(note.id).status == "done"
    assert sandbox.office.status(question.id).deliveries[0].attempts == 1
    assert note.id not in [request.mail["id"] for request in sandbox.model.requests["claude"]]


def test_a_correction_that_comes_after_the_last_tool_is_seen_before_the_result(sandbox, alice):
    def script(request):
        if request.mail["kind"] == "notify":
            return "Done, in YAML."
        alice.send("bob", "YAML, not JSON.", thread=request.mail["thread"])
        return "Done, in JSON."

    sandbox.agentpost("connect", "claude", "--as", "bob")
    sandbox.model.scripts["claude"] = script
    alice.send("bob", "Write it.", kind="delegate")
    sandbox.agentpost("run", "--once", "--workers", "2")
    assert [mail.body for mail in alice.peek()] == ["Done, in YAML."]


def test_a_loop_that_no_rule_sees_stops_at_the_cap_and_goes_on_when_that_is_raised(sandbox, alice):
    def turns():
        return len({request.mail["id"] for request in sandbox.model.requests["claude"]})

    sandbox.agentpost("connect", "claude", "--as", "bob")
    sandbox.agentpost("config", "daily_turns", "2", "--agent", "bob")
    sandbox.model.scripts["claude"] = lambda request: steps(
        Call("send", {"to": "bob", "body": f"Go on from {request.mail['id']}."}), "Sent."
    )(request)
    alice.send("bob", "Begin.")
    sandbox.serve("--workers", "2")
    eventually(lambda: "daily_turns" in sandbox.log.read_text(), TIMEOUT)
    eventually(lambda: sandbox.log.read_text().count(" done (") == 2, TIMEOUT)
    assert (turns(), len(sandbox.office.agent("bob").peek())) == (2, 1)
    sandbox.agentpost("config", "daily_turns", "3", "--agent", "bob")
    eventually(lambda: sandbox.log.read_text().count(" done (") == 3, TIMEOUT)
    assert (turns(), len(sandbox.office.agent("bob").peek())) == (3, 1)
    (cost,) = json.loads(sandbox.agentpost("cost", "--json"))
    assert (cost["turns"], cost["tokens"]) == (3, 6 * (TOKENS_IN + TOKENS_OUT))
