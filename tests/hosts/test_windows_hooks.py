"""The hooks that `connect` writes on Windows, where no POSIX shell can be counted on."""

import sys
from types import SimpleNamespace

import pytest

from agentpost.hosts import terminal_host
from agentpost.hosts.catalogue import host_of
from agentpost.hosts.connection import Connection

STATE = "C:\\Users\\O'Neil’s $HOME & 青鸟\\state"


@pytest.fixture
def hooks(monkeypatch, tmp_path):
    monkeypatch.setattr(terminal_host, "sys", SimpleNamespace(platform="win32"))

    def of(host):
        connection = Connection("bob", "office", host, host, str(tmp_path), STATE, approvals=True)
        adapter = host_of(connection)
        adapter.terminal_settings = STATE
        edits = [edit for edit in adapter.edits() if edit.keys[:1] == ("hooks",)]
        assert edits
        return [hook for edit in edits for hook in edit.value["hooks"]]

    return of


def test_claude_is_given_each_word_by_itself(hooks):
    for hook in hooks("claude"):
        assert hook["command"] == sys.executable
        assert hook["args"][:4] == ["-P", "-m", "agentpost.hosts.hook", STATE]
        assert hook["args"][4:] in ([], ["--watch"], ["--wait"])


def test_codex_is_given_a_line_for_powershell(hooks):
    start = f"& '{sys.executable}' '-P' '-m' 'agentpost.hosts.hook' "
    start += "'C:\\Users\\O''Neil’’s $HOME & 青鸟\\state'"
    ends = {hook["command"].removeprefix(start) for hook in hooks("codex")}
    assert ends == {""}
