"""The hook as a process, fed the events that hosts send."""

import json
import os
import subprocess
import sys
from dataclasses import replace

import pytest

from agentpost.hosts.catalogue import host_of
from agentpost.hosts.connection import Connection, state_of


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
