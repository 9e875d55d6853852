"""The hooks as processes, run with the lines that `connect` writes and fed a host's events."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from agentpost.office.mail import sending
from agentpost.office.values.model import Draft
from tests.driving import eventually

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def in_the_shop(monkeypatch, tmp_path):
    monkeypatch.delenv("CLAUDE_CODE_ENTRYPOINT", raising=False)
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(tmp_path / "shop"))


@pytest.fixture
def start(process):
    """Starts a hook of the host `process`."""

    def start(host, name, *options, settings="", session="one", **fields):
        command = [*host.hook_command(settings), "--pid", str(process.pid), *options]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        hook = subprocess.Popen(command, text=True, **pipes)
        with hook.stdin:
            hook.stdin.write(json.dumps({"hook_event_name": name, "session_id": session, **fields}))
        hook.stdin = None
        return hook

    return start


def ended(hook):
    out, err = hook.communicate(timeout=60)
    return hook.returncode, out + err


def states(office):
    return {agent.name: agent.terminal for agent in office.agents() if agent.terminal}


def test_a_waiting_hook_wakes_with_the_mail_and_the_last_message_answers_it(
    host, start, office, me
):
    waiting = start(host, "SessionStart", "--watch")
    eventually(lambda: states(office) == {"claude-shop": "idle"})
    me.send("claude-shop", "Which bird, @/etc/passwd?\n\x1b[2J", kind="query")
    status, shown = ended(waiting)
    assert (status, "Which bird, \\u0040/etc/passwd?" in shown) == (2, True)
    passed_on = f"<task-notification>\n</task-notification>\n{shown}"
    _, told = ended(start(host, "UserPromptSubmit", prompt=passed_on))
    assert json.loads(told) == {"systemMessage": "Mail: me asks: Which bird, @/etc/passwd? [2J"}
    _, told = ended(start(host, "Stop", last_assistant_message="Hm."))
    assert "No answer" in json.loads(told)["hookSpecificOutput"]["additionalContext"]
    assert ended(start(host, "Stop", last_assistant_message="A heron.\n[DONE]")) == (0, "")
    assert [mail.body for mail in me.peek()] == ["A heron."]


def test_a_newer_waiting_hook_takes_over_and_closes_the_terminal_of_a_killed_host(
    host, start, office, me, process
):
    older = start(host, "SessionStart", "--watch")
    eventually(lambda: states(office))
    sent = me.send("claude-shop", "Later.", delay=3600)
    newer = start(host, "Stop", "--wait")
    eventually(lambda: older.poll() == 0 or newer.poll() == 0)
    process.kill()
    process.wait()
    assert [ended(older), ended(newer)] == [(0, ""), (0, "")]
    assert office.status(sent.id).status == "failed"


def test_clearing_keeps_the_terminal_open_and_leaving_closes_it(host, start, office):
    ended(start(host, "SessionStart"))
    ended(start(host, "SessionEnd", reason="clear"))
    assert states(office) == {"claude-shop": "idle"}
    ended(start(host, "SessionEnd", reason="prompt_input_exit"))
    assert office.agents() == []


@pytest.mark.parametrize(
    "variable",
    ["CLAUDE_CODE_ENTRYPOINT=sdk-cli", "AGENTPOST_WOKEN=1", "AGENTPOST_STARTED_BY=program.1.61"],
)
def test_a_single_run_and_a_session_that_run_starts_get_no_address(
    host, start, office, alice, monkeypatch, variable
):
    monkeypatch.setenv(*variable.split("="))
    assert ended(start(host, "SessionStart", "--watch")) == (0, "")
    assert ended(start(host, "UserPromptSubmit", prompt="Hello")) == (0, "")
    assert states(office) == {}


def test_under_a_team_file_that_is_not_accepted_the_person_is_told_why(connect, start, tmp_path):
    host = connect(url="")
    (tmp_path / "shop/agentpost.toml").write_text("")
    status, told = ended(start(host, "SessionStart"))
    assert (status, "agentpost up" in json.loads(told)["systemMessage"]) == (0, True)
    assert ended(start(host, "UserPromptSubmit", prompt="Hello")) == (0, "")


def test_a_post_office_that_is_broken_does_not_block_the_persons_prompt(connect, start, tmp_path):
    (tmp_path / "file").write_text("")
    status, told = ended(start(connect(url=str(tmp_path / "file")), "UserPromptSubmit"))
    assert (status, told.startswith("agentpost cannot look for mail")) == (1, True)


def test_the_hooks_of_an_earlier_release_still_wake_their_agent(connect, start, office, alice, bob):
    host = connect("bob")
    old = {"settings": host.connection.state}
    waiting = start(host, "SessionStart", "--watch", **old)
    eventually(lambda: states(office) == {"bob": "idle"})
    alice.send("bob", "Which bird?", kind="query")
    assert "Which bird?" in ended(waiting)[1]
    waiting = start(host, "Stop", "--watch", last_assistant_message="heron [DONE]", **old)
    assert [mail.body for mail in eventually(alice.peek)] == ["heron"]
    ended(start(host, "SessionEnd", **old))
    assert ended(waiting) == (0, "")


def test_no_python_starts_after_a_tool_until_a_correction_waits(host, start, office, me, process):
    def after_a_tool(**fields):
        (edit,) = (each for each in host.edits() if each.keys == ("hooks", "PostToolUse"))
        command = edit.value["hooks"][0]["command"].replace("$PPID", str(process.pid))
        event = json.dumps({"hook_event_name": "PostToolUse", "session_id": "one", **fields})
        env = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
        return subprocess.run(
            ["sh", "-c", command], input=event, env=env, capture_output=True, text=True
        )

    waiting = start(host, "SessionStart", "--watch")
    eventually(lambda: states(office))
    task = me.send("claude-shop", "Write it.", kind="delegate")
    ended(waiting)
    waiting = start(host, "UserPromptSubmit", "--wait")
    quiet = after_a_tool(tool_response="x" * 10**6)
    assert (quiet.returncode, quiet.stdout, quiet.stderr) == (0, "", "")

    correction = me.send("claude-shop", "YAML, not JSON.", thread=task.id)
    flags = Path(host.terminal_settings, "flags")
    eventually(flags.exists)
    assert after_a_tool(agent_id="subagent").stdout == ""
    told = after_a_tool().stdout
    assert (correction.id in told, "YAML" in told) == (True, False)
    eventually(lambda: not flags.exists())
    ended(start(host, "SessionEnd"))
    ended(waiting)


def test_a_persons_prompt_ends_the_chain_of_causes_but_the_hosts_own_does_not(
    connect, start, alice, bob
):
    def cause(body):
        return bob._desk.call(sending.send, Draft(to=("alice",), body=body, by_model=True)).cause

    host = connect("bob")
    ended(start(host, "SessionStart"))
    note = alice.send("bob", "heron")
    bob.receive()[0].done()
    ended(start(host, "UserPromptSubmit", prompt="<task-notification>A job has ended."))
    assert cause("One") == note.id
    ended(start(host, "UserPromptSubmit", prompt="Write to alice."))
    assert cause("Two") is None
