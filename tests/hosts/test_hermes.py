"""What is particular to a woken Hermes. test_every_host.py has the rest."""

import contextlib
import json
import shlex
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest

from agentpost.hosts.adapters.hermes import Hermes
from agentpost.hosts.adapters.hermes.approvals import Approvals
from agentpost.hosts.adapters.hermes.launcher import gateway_command
from agentpost.hosts.connection import Connection
from agentpost.hosts.events import Decision
from tests.driving import advance, eventually
from tests.hosts.columns import COLUMNS
from tests.hosts.model import Call, Cut, Refuse, Say, in_order, steps
from tests.hosts.sandbox import INSTALLED
from tests.hosts.served import TIMEOUT, Served

real = pytest.mark.hosts
pytestmark = pytest.mark.timeout(600)

HERMES = replace(COLUMNS["hermes"], options=())
YES = Decision(allowed=True)
# Stands in for the launcher of the releases after 0.19, which are not on PyPI.
LATER_LAUNCHER = """
import runpy, sys
assert sys.argv[1] == "--run-module"
runpy.run_module(sys.argv[2], run_name="__main__", alter_sys=True)
"""


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with contextlib.closing(Served(tmp_path_factory.mktemp("s"), HERMES)) as served:
        with (served.home / ".hermes/config.yaml").open("a") as file:
            file.write("agent:\n  max_turns: 6\ntool_loop_guardrails:\n  hard_stop_enabled: true\n")
            file.write("  hard_stop_after:\n    same_tool_failure: 3\n")
        served.connect()
        served.office.configure("breaker_failures", 99)
        yield served


@pytest.fixture
def bob(running):
    files = [running.home / ".hermes/config.yaml", _record(running)]
    before = {file: file.read_text() for file in files}
    with running.case():
        yield running
    for file, text in before.items():
        if file.read_text() != text:
            file.write_text(text)


def _record(served):
    (record,) = served.home.glob(".local/state/agentpost/hosts/*/connection.json")
    return record


def _add_settings(served, text):
    with (served.home / ".hermes/config.yaml").open("a") as file:
        file.write(text)


@real
@pytest.mark.parametrize(
    "step",
    [
        Cut("Cannot connect the", None),
        Cut("Cannot connect the", "length"),
        Cut("Cannot connect the", "content_filter"),
        "",
        Call("no_such_tool", exact=True),
        Call("terminal", {"command": "false"}, exact=True),
    ],
    ids=["dropped", "cut", "filtered", "empty", "unknown tool", "in circles"],
)
def test_a_turn_with_no_whole_answer_uses_an_attempt_and_posts_nothing(bob, step):
    bob.script(steps(step))
    sent = bob.send("Do it.", kind="delegate")
    assert bob.ending_of(sent).startswith("failed")
    assert (bob.delivery(sent).attempts, bob.alice.peek()) == (1, [])


@real
def test_a_turn_that_runs_out_of_steps_gives_no_good_result(bob):
    bob.script(steps(Call("agents")))
    bob.errands(steps(Say("So far I have only looked.", None)))
    bob.ending_of(bob.send("Do it.", kind="delegate"))
    assert "answer" not in [mail.purpose for mail in bob.alice.peek()]


@real
def test_an_answer_that_was_cut_and_continued_arrives_whole(bob):
    parts = in_order(Cut("青鸟 is ", "length"), Cut("a blue ", None), "bird.")
    # Hermes may still be having its model review an earlier session.
    bob.script(lambda request: parts(request) if "Which bird?" in request.text else "Nothing.")
    assert bob.ask("Which bird?").body.replace(" ", "") == "青鸟isabluebird."


@real
def test_what_hermes_would_expand_or_clean_up_in_a_prompt_stays_as_it_is(bob):
    bob.write(bob.folder / "notes", "SECRET contents")
    body = "会议 9:00~10:00, rooms 101~ and [200~. See @file:notes @folder:. @diff"
    bob.ask(body)
    assert bob.requests[0].mail["body"] == body
    assert "SECRET" not in bob.requests[0].text


@real
def test_a_dangerous_command_is_denied_at_once_and_named_until_it_is_granted(bob):
    kept = bob.write(bob.folder / "junk/file", "")
    bob.script(steps(HERMES.run("ls"), HERMES.run("rm -rf junk"), "All gone."))
    answer = bob.ask("Tidy up.", kind="delegate").body
    assert kept.exists()
    assert answer.startswith("All gone.") and answer.count("rm -rf junk") == 1
    _add_settings(bob, 'command_allowlist: ["rm -rf junk"]\n')
    assert bob.ask("Tidy up.", kind="delegate").body == "All gone."
    assert not kept.exists()


@real
def test_a_hook_with_which_the_user_guards_a_tool_holds_in_a_woken_turn(bob):
    refusal = json.dumps({"decision": "block", "reason": "Not in this house."})
    guard = bob.write(bob.root / "guard", f"#!/bin/sh\necho '{refusal}'\n")
    guard.chmod(0o755)
    _add_settings(bob, f"hooks_auto_accept: true\nhooks:\n  pre_tool_call:\n  - command: {guard}\n")
    bob.script(steps(HERMES.run("touch ran"), "Tried."))
    bob.ask("Touch it.")
    assert "Not in this house." in bob.requests[-1].results[0]
    assert not (bob.folder / "ran").exists()


@real
def test_a_question_by_hermess_own_tool_does_not_hold_up_the_turn(bob):
    bob.script(steps(Call("clarify", {"question": "Which port?"}, exact=True), "Port 80."))
    assert bob.ask("Start it.").body == "Port 80."
    assert "No one can answer here" in bob.requests[-1].results[0]


@real
def test_a_job_that_the_model_waits_for_ends_in_the_result(bob):
    def script(request):
        if "Build it." not in request.prompt:
            return "The build has passed."
        job = {"command": "sleep 2", "background": True, "notify_on_complete": True}
        return steps(Call("terminal", job, exact=True), Say("I am waiting.", None))(request)

    bob.script(script)
    assert bob.ask("Build it.", kind="delegate").body == "The build has passed."
    assert "Your last message" not in bob.requests[-1].text


@real
def test_an_old_thread_too_goes_on_with_the_model_that_the_agent_has_been_given(bob):
    first = bob.ask("Begin.")
    bob.stop_waker()
    bob.agentpost("connect", "hermes", "--as", "bob", "--model", "own-model")
    bob.start_waker()
    bob.ask("Go on.", thread=first.thread)
    bob.ask("Something else.")
    assert [request.model for request in bob.requests] == ["m", "own-model", "own-model"]
    assert "Begin." in bob.requests[1].text
    assert "own-model" not in (bob.home / ".hermes/config.yaml").read_text()


@real
def test_a_later_launcher_that_hides_its_python_starts_the_gateway(bob):
    python = (INSTALLED / "bin/hermes").resolve().with_name("python")
    line = shlex.join([str(python), "-I", "-c", LATER_LAUNCHER])
    launcher = bob.write(bob.root / "bin/hermes", f'#!/bin/sh\nexec {line} "$@"\n')
    launcher.chmod(0o755)
    record = _record(bob)
    bob.stop_waker()
    record.write_text(json.dumps(json.loads(record.read_text()) | {"program": str(launcher)}))
    bob.start_waker()
    assert bob.ask("Are you there?").body == "Hello."
    assert any(b"--run-module" in line for line in bob.processes().values())


@real
def test_a_host_that_is_logged_out_for_five_minutes_shows_everywhere(bob):
    operator = bob.office.agent("me")
    bob.stop_waker()
    bob.script(steps(Refuse(401)))
    sent = bob.send("Still there?")
    for _ in range(2):
        assert operator.peek() == []
        bob.agentpost("run", "--once")
        advance(bob.url, 300)
    (notice,) = operator.receive(limit=9)
    assert notice.subject == "Down: bob cannot work" and "401" in notice.body
    for shown in (bob.agentpost("agents"), bob.agentpost("doctor", status=1)):
        assert "bob has been down" in shown and "401" in shown

    bob.script(steps("Back."))
    bob.start_waker()
    assert (bob.result_of(sent).body, bob.delivery(sent).attempts) == ("Back.", 1)
    eventually(lambda: not bob.bob().down_since, TIMEOUT)


def test_a_yes_that_comes_after_hermes_has_given_up_runs_no_other_command(monkeypatch):
    sent, now = [], [0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    approvals = Approvals(60, sent.append)
    first = approvals.asked()
    now[0] = 61
    second = approvals.asked()
    first(YES)
    assert sent == []
    second(YES)
    assert sent == ["once"]


def test_two_requests_at_once_are_both_denied_since_an_answer_could_reach_either():
    sent = []
    approvals = Approvals(60, sent.append)
    first = approvals.asked()
    assert approvals.asked() is None
    first(YES)
    assert sent == ["deny"]


def test_its_python_is_found_behind_its_installers_shell_script(tmp_path):
    script, shim = tmp_path / "my venv/hermes", tmp_path / "hermes"
    script.parent.mkdir()
    script.write_text(
        "#!/bin/sh\n'''exec' \"/my venv/python3\" \"$0\" \"$@\"\n' '''\nimport hermes_cli\n"
    )
    shim.write_text(f'#!/usr/bin/env bash\nunset PYTHONPATH\nexec "{script}" "$@"\n')
    assert gateway_command(str(shim), {})[0] == "/my venv/python3"
    assert gateway_command(str(shim), {"HERMES_PYTHON": "/other/python"})[0] == "/other/python"


def test_on_windows_its_home_is_in_local_app_data(tmp_path, monkeypatch):
    where = {"program": "hermes", "folder": ".", "state": "."}
    hermes = Hermes(Connection(agent="bob", url=".", host="hermes", profile="default", **where))
    monkeypatch.setenv("LOCALAPPDATA", str(tmp_path))
    assert hermes.scope() == Path.home() / ".hermes/config.yaml"
    with monkeypatch.context() as windows:
        windows.setattr(sys, "platform", "win32")
        assert hermes.scope() == tmp_path / "hermes/config.yaml"
