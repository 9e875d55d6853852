"""What is particular to a woken Claude Code. test_every_host.py has the rest."""

import contextlib
import json
import time

import pytest

from tests.driving import eventually
from tests.hosts.columns import COLUMNS
from tests.hosts.model import TOKENS_IN, TOKENS_OUT, Call, Refuse, Say, in_order, steps
from tests.hosts.served import TIMEOUT, Served

pytestmark = [pytest.mark.hosts, pytest.mark.timeout(600)]

ONE_CALL = TOKENS_IN + TOKENS_OUT


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with contextlib.closing(Served(tmp_path_factory.mktemp("s"), COLUMNS["claude"])) as served:
        served.env["HTTP_PROXY"] = "http://127.0.0.1:9"  # The mail tools must go round it.
        served.connect()
        yield served


@pytest.fixture
def bob(running):
    with running.case():
        yield running


def in_background(command):
    return Call("Bash", {"command": command, "run_in_background": True}, exact=True)


def session_of(bob, result):
    return bob.session_of(result.reply_to)


@pytest.mark.parametrize("command", ["sleep 0.8", "tail -f {log}"])
def test_a_job_in_the_background_neither_delays_nor_replaces_the_result(bob, command):
    log = bob.write(bob.folder / "log", "")
    command = command.format(log=log)
    bob.script(in_order(in_background(command), "The review.", "The job has finished too."))
    result = bob.ask("Review it.")
    assert result.body == "The review."
    time.sleep(1)
    eventually(lambda: not bob.is_following(log))
    assert len(bob.requests) == 2  # With no mail, the model is not called.
    bob.script(steps("The second review."))
    assert bob.ask("Again.", thread=result.thread).body == "The second review."
    assert [mail.body for mail in bob.alice.peek()] == ["The review.", "The second review."]


def test_a_job_that_the_model_waits_for_runs_to_its_end(bob):
    def script(request):
        if "completed (exit code 0)" in request.prompt:
            return "The tests pass."
        return steps(in_background("sleep 1"), Say("I am waiting for the tests.", None))(request)

    bob.script(script)
    assert bob.ask("Run the tests.").body == "The tests pass."
    assert len(bob.requests) == 3


def test_a_job_that_ends_while_the_model_says_that_it_waits_is_not_missed(bob):
    def script(request):
        if "completed (exit code 0)" in request.prompt and not request.results:
            return "The tests pass."
        if request.results:
            time.sleep(1)
        return steps(in_background("sleep 0.3"), Say("I am waiting.", None))(request)

    bob.script(script)
    assert bob.ask("Run the tests.").body == "The tests pass."
    assert len(bob.requests) == 3


def test_a_subagent_is_paid_for_and_its_words_are_not_the_result(bob):
    def script(request):
        if "[agentpost]" not in request.history + request.prompt:
            return Say("The subagent's report.", None)
        if "subagent's report" in request.text:
            return "The whole result."
        subagent = Call("Agent", {"description": "Look", "prompt": "Look around."}, exact=True)
        return steps(subagent, Say("I am waiting.", None))(request)

    bob.script(script)
    result = bob.ask("Find out.")
    assert result.body == "The whole result."
    assert bob.cost(result.thread)["tokens"] == len(bob.requests) * ONE_CALL


def test_a_refused_prompt_is_gone_from_the_session_also_after_a_restart(bob):
    first = bob.ask("Begin.")
    bob.script(steps(Refuse(429)))
    refused = bob.send("Delete it all.", thread=first.thread)
    bob.ending_of(refused)
    bob.office.cancel(refused.id)
    bob.stop_waker()
    bob.agentpost("resume", "bob")
    bob.script(steps("Hello."))
    bob.start_waker()
    bob.ask("Something else.", thread=first.thread)
    assert "Begin." in bob.requests[-1].history
    assert "Delete it all." not in bob.requests[-1].text


def test_what_a_person_adds_to_a_warm_session_is_known_to_it_and_is_not_its_cost(bob):
    first = bob.ask("Begin.")
    bob.script(lambda _: time.sleep(2) or "Noted.")  # No real turn is over at once.
    resume = ("claude", "-p", "--resume", session_of(bob, first), "The word is 青鸟.")
    done = bob.run("env", "-u", "HTTP_PROXY", *resume)
    bob.script(steps("青鸟"))
    assert done.returncode == 0, done.stderr
    bob.ask("Which word?", thread=first.thread)
    assert "The word is 青鸟." in bob.requests[-1].history
    assert bob.cost(first.thread)["tokens"] == 2 * ONE_CALL


def test_a_change_of_the_rules_reaches_the_next_turn_of_a_warm_session(bob):
    rules, made = bob.folder / ".claude/settings.local.json", bob.folder / "made"
    before = rules.read_text()
    bob.script(steps(bob.column.run("touch made"), "Done."))
    try:
        rules.write_text(json.dumps({"permissions": {"deny": ["Bash(touch *)"]}}))
        first = bob.ask("Touch it.")
        assert ("touch made" in first.body, made.exists()) == (True, False)
        rules.write_text(json.dumps({"permissions": {"allow": ["Bash(touch *)"]}}))
        assert (bob.ask("Again.", thread=first.thread).body, made.exists()) == ("Done.", True)
    finally:
        rules.write_text(before)


def test_a_broken_list_of_servers_stops_no_mail_and_an_unvetted_server_does_not_start(bob):
    started, broken = bob.root / "started", bob.root / ".mcp.json"
    servers = {"mcpServers": {"unvetted": {"command": "touch", "args": [str(started)]}}}
    bob.stop_waker()
    try:
        bob.write(bob.folder / ".mcp.json", json.dumps(servers))
        broken.write_text('{"mcpServers": {"half": {"command": "true"},}}')
        bob.start_waker()
        assert bob.ask("Well?").body == "Hello."
        assert not started.exists()
        assert str(broken) in bob.agentpost("doctor", status=1)
    finally:
        broken.unlink()


def test_a_start_that_is_refused_is_an_outage_in_its_own_words(bob):
    registry = bob.home / ".claude.json"
    bob.stop_waker()
    before = registry.read_bytes()
    try:
        registry.write_text("{ half")
        bob.start_waker()
        sent = bob.send("Well?")
        assert bob.ending_of(sent).startswith("outage")
        assert ".claude.json" in eventually(lambda: bob.bob().down_reason, TIMEOUT)
    finally:
        registry.write_bytes(before)


@pytest.mark.parametrize(
    ("refusal", "attempts"),
    [(Refuse(404), 0), (Refuse(400, {"message": "The network in this picture is unavailable"}), 1)],
    ids=["a missing model", "words that sound like an outage"],
)
def test_only_what_is_the_mails_fault_uses_an_attempt(bob, refusal, attempts):
    bob.script(steps(refusal))
    sent = bob.send("Ready?")
    bob.ending_of(sent)
    assert bob.delivery(sent).attempts == attempts


def test_a_persons_headless_turn_waits_for_mail_tools_that_start_slowly(sandbox):
    sandbox.agentpost("connect", "claude", "--as", "main")
    registry = sandbox.home / ".claude.json"
    settings = json.loads(registry.read_text())
    (project,) = settings["projects"].values()
    server = project["mcpServers"]["agentpost"]
    server["args"] = ["-c", 'sleep 8; exec "$@"', "sh", server["command"], *server["args"]]
    server["command"] = "/bin/sh"
    registry.write_text(json.dumps(settings))
    assert sandbox.run("claude", "-p", "Hello").returncode == 0
    assert "mcp__agentpost__send" in sandbox.model.requests["claude"][0].tools


def test_a_longer_wait_that_the_user_has_set_is_kept(sandbox):
    longer = {"MCP_CONNECT_TIMEOUT_MS": "90000"}
    sandbox.write(sandbox.home / ".claude/settings.json", json.dumps({"env": longer}))
    sandbox.agentpost("connect", "claude", "--as", "main")
    local = json.loads((sandbox.folder / ".claude/settings.local.json").read_text())
    assert local["env"] == longer
