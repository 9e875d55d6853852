"""The hook as a process, fed the events that hosts send."""

import json
import os
import subprocess
import sys
from dataclasses import replace

import pytest

from agentpost.hosts.catalogue import host_of
from agentpost.hosts.connection import Connection, state_of
from agentpost.office.mail import sending
from agentpost.office.values.model import Draft
from tests.driving import eventually

pytestmark = pytest.mark.slow


@pytest.fixture
def connection(url, bob, tmp_path):
    state = str(state_of(url, "bob"))
    made = Connection("bob", url, "claude", "/nowhere/claude", str(tmp_path), state)
    made.save()
    return made


@pytest.fixture(autouse=True)
def outside_any_host(monkeypatch):
    monkeypatch.delenv("CLAUDE_CODE_ENTRYPOINT", raising=False)


def hook(connection, name, *flags, session="one", pid=None, **fields):
    event = json.dumps({"hook_event_name": name, "session_id": session, **fields})
    command = [*host_of(connection).hook, "--pid", str(pid or os.getpid()), *flags]
    return subprocess.run(command, input=event, capture_output=True, text=True, timeout=120)


def test_an_answer_is_kept_for_the_terminal_that_asked_until_that_is_killed(connection, alice, bob):
    sent = bob.send("alice", "Which bird?", kind="query")
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as terminal:
        result = json.dumps({"id": sent.id}, separators=(",", ":"))
        hook(connection, "PostToolUse", pid=terminal.pid, tool_response=[{"text": result}])
        answer = alice.receive()[0].reply("heron")
        assert hook(connection, "UserPromptSubmit", session="two").stdout == ""
        terminal.kill()
    assert answer.id in hook(connection, "UserPromptSubmit", session="two").stdout


def test_with_the_mail_tools_only_a_terminal_hears_of_mail_but_is_not_woken(connection, alice):
    sent = alice.send("bob", "heron")
    replace(connection, mail_tools_only=True).save()
    assert hook(connection, "Stop", "--watch").returncode == 0
    connection.save()
    woken = hook(connection, "Stop", "--watch")
    assert (woken.returncode, sent.id in woken.stderr) == (2, True)
    replace(connection, mail_tools_only=True).save()
    assert sent.id in hook(connection, "UserPromptSubmit").stdout


def test_a_post_office_that_is_gone_does_not_block_the_persons_prompt(connection, tmp_path):
    replace(connection, url=str(tmp_path / "gone")).save()
    done = hook(connection, "UserPromptSubmit")
    assert done.returncode == 1
    assert done.stderr.startswith("agentpost cannot look for mail")


def test_a_hook_before_a_turn_does_not_import_psutil(connection, alice, monkeypatch):
    sent = alice.send("bob", "heron")
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    done = hook(connection, "UserPromptSubmit")
    assert sent.id in done.stdout
    assert "apsw" in done.stderr and "psutil" not in done.stderr


@pytest.mark.parametrize(
    ("host", "event"), [("hermes", "pre_llm_call"), ("openclaw", "before_prompt_build")]
)
def test_a_host_gets_the_notice_in_the_form_that_it_reads(connection, alice, host, event):
    sent = alice.send("bob", "heron")
    (connection := replace(connection, host=host)).save()
    assert sent.id in json.loads(hook(connection, event).stdout)["context"]


def after_any_tool(connection, session="one", **fields):
    (command,) = host_of(connection).corrections_hook()["hooks"]
    event = json.dumps({"hook_event_name": "PostToolUse", "session_id": session, **fields})
    env = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    return subprocess.run(
        ["sh", "-c", command["command"]], input=event, env=env, capture_output=True, text=True
    )


def test_a_terminal_hears_of_a_correction_once_and_until_then_no_python_starts(
    connection, alice, bob
):
    task = alice.send("bob", "Write it.", kind="delegate")
    (claim,) = bob.receive()
    flags = host_of(connection).flags
    result = [{"text": json.dumps({"mail": [{"claim": claim.claim}]}, separators=(",", ":"))}]
    hook(connection, "PostToolUse", tool_name="mcp__agentpost__read", tool_response=result)
    try:
        other = alice.send("bob", "Something else.")
        quiet = after_any_tool(connection, tool_response="x" * 10**6)
        assert (quiet.returncode, quiet.stdout, quiet.stderr) == (0, "", "")

        correction = alice.send("bob", "YAML, not JSON.", thread=task.id)
        eventually(lambda: os.path.isdir(flags) and any(n[0] != "." for n in os.listdir(flags)))
        assert after_any_tool(connection, session="two").stdout == ""
        assert after_any_tool(connection, agent_id="subagent").stdout == ""
        told = after_any_tool(connection).stdout
        assert (correction.id in told, other.id in told, "YAML" in told) == (True, False, False)
        assert after_any_tool(connection).stderr == ""
    finally:
        hook(connection, "SessionEnd")


def test_a_persons_prompt_ends_the_chain_of_causes_but_our_own_notice_does_not(
    connection, alice, bob
):
    def cause(body):
        return bob._desk.call(sending.send, Draft(to=("alice",), body=body, by_model=True)).cause

    note = alice.send("bob", "heron")
    bob.receive()[0].done()
    hook(connection, "UserPromptSubmit", prompt="[agentpost] 1 new message is waiting for you")
    assert cause("One") == note.id
    hook(connection, "UserPromptSubmit", prompt="Write to alice.")
    assert cause("Two") is None
