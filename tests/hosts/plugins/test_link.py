"""The process behind a plugin, spoken to as a plugin does. No host is started."""

import json
import subprocess
import time
from dataclasses import replace

import pytest

from agentpost.hosts import plugin_edits
from agentpost.hosts.adapters.hermes.plugin.terminal import with_added
from agentpost.hosts.adapters.openclaw import waking
from agentpost.hosts.catalogue import host_of
from agentpost.hosts.connection import Connection, state_of
from agentpost.hosts.plugins import openclaw_conversations as conversations
from tests.driving import eventually


@pytest.fixture
def me(office, created):
    return office.join("me")


def _connect(host, url, folder):
    made = Connection("", url, host, "/nowhere", str(folder), str(state_of(url, "")))
    made = replace(made, state=host_of(made).terminal_settings)
    made.save()
    return made.state


def _open(office):
    return [agent.name for agent in office.agents() if agent.terminal]


class Plugin:
    """One terminal's requests to a link."""

    def __init__(self, process, folder):
        self.process, self._id = process, 0
        self.terminal = {"key": "one", "folder": str(folder), "name": "shop", "session": "s"}

    def write(self, call, **values):
        self._id += 1
        line = {"call": call, "id": self._id, "terminal": self.terminal} | values
        print(json.dumps(line), file=self.process.stdin, flush=True)
        return self._id

    def read(self):
        return json.loads(self.process.stdout.readline())

    def call(self, call, **values):
        self.write(call, **values)
        return self.read()["result"]


@pytest.fixture
def plugin(url, tmp_path, me):
    command = plugin_edits.command(_connect("opencode", url, tmp_path))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as process:
        yield Plugin(process, tmp_path)


@pytest.mark.slow
def test_a_turn_with_a_correction_gives_one_result(plugin, me):
    assert plugin.call("open") == "shop"
    task = me.send("shop", "Write it.", kind="delegate")
    assert plugin.read()["wake"] == "one"
    assert "Write it." in plugin.call("take_mail")
    correction = me.send("shop", "In YAML.", thread=task.thread)
    assert correction.id in plugin.call("after_tool")
    assert "In YAML." in plugin.call("call_tool", name="read", arguments={})["content"][0]["text"]
    assert plugin.call("turn_ended", how="done", final_text="a: 1\n[DONE]") == ""
    assert [(mail.reply_to, mail.body) for mail in me.receive(limit=9)] == [(task.id, "a: 1")]


@pytest.mark.slow
def test_a_tool_that_waits_holds_up_no_other_request_and_can_be_cancelled(plugin):
    waiting = plugin.write("call_tool", name="read", arguments={"wait": 40})
    assert plugin.call("open") == "shop"
    plugin.write("cancel_tool", id=waiting)
    assert plugin.read() == {"id": waiting, "error": "The call was cancelled."}


@pytest.mark.slow
def test_when_its_host_has_gone_it_closes_the_terminal_and_exits(plugin, me, office):
    plugin.call("open")
    task = me.send("shop", "Write it.", kind="delegate")
    plugin.read()
    plugin.call("take_mail")
    plugin.process.stdin.close()
    assert plugin.process.wait(30) == 0
    assert _open(office) == []
    assert office.status(task.id).deliveries[0].state != "in_progress"


@pytest.mark.slow
def test_mail_stays_read_though_opencode_cancels_the_call_afterwards(plugin, me, office, tmp_path):
    plugin.call("open")
    plugin.call("before_turn", prompt="Any news?")
    sent = me.send("shop", "A heron.")
    command = [*plugin_edits.command(plugin.process.args[-1], "opencode_tools"), "one", tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:

        def write(**message):
            server.stdin.write(json.dumps(message).encode() + b"\n")
            server.stdin.flush()

        write(id=1, method="tools/call", params={"name": "read"})
        assert b"A heron." in server.stdout.readline()
        write(method="notifications/cancelled", params={"requestId": 1})
        write(id=2, method="tools/call", params={"name": "read"})
        assert b"A heron." not in server.stdout.readline()
    plugin.call("turn_ended", how="done")
    assert office.status(sent.id).status == "done"


class Gateway(conversations.Conversations):
    """OpenClaw's link, whose turns are noted in `started` and last until they are stopped."""

    def speak(self, key, words="Hello"):
        facts = {"key": key, "session": key, "folder": self.settings, "profile": "main"}
        facts["name"] = key
        added = self.before_turn(facts, words)
        self.turn_ended(facts, "done")
        return added


@pytest.fixture
def gateway(url, tmp_path, me, monkeypatch):
    link = Gateway(_connect("openclaw", url, tmp_path))
    link.started = []

    def run_turn(host, turn, stop):
        link.started.append((turn.text, stop))
        stop.wait()

    monkeypatch.setattr(waking, "run_turn", run_turn)
    link.serve_gateway()
    yield link
    link.close_all()


def test_silent_conversations_close_unless_they_wait_for_an_answer(gateway, office, monkeypatch):
    now = time.time()
    for key in ("idle", "asking"):
        gateway.speak(key)
    office.agent("asking").send("me", "Which bird?", kind="query")
    for days, left in ((2, ["asking", "new"]), (8, ["new"])):
        monkeypatch.setattr(conversations, "_now", lambda days=days: now + days * 86400)
        gateway.speak("new")
        assert _open(office) == left


@pytest.mark.slow
def test_a_terminal_that_the_post_office_has_closed_is_opened_again(gateway, me, office):
    gateway.speak("chat")
    first = gateway.terminals["chat"].terminal
    first.close()
    eventually(lambda: _open(office) == ["chat"])
    me.send("chat", "Still there?", kind="query")
    assert "Still there?" in eventually(lambda: gateway.started)[0][0]


def test_only_the_latest_conversations_stay_open(gateway, office):
    keys = [f"chat{letter}" for letter in "abcdefghij"]
    for key in keys:
        gateway.speak(key)
    assert _open(office) == keys[-conversations.MOST_OPEN :]


def test_if_the_owner_speaks_before_a_turn_with_mail_begins_their_turn_hears_of_it(gateway, me):
    gateway.speak("chat")
    task = me.send("chat", "Write it.", kind="delegate")
    ((text, stop),) = eventually(lambda: gateway.started)
    assert "Write it." in text
    with gateway.lock:
        assert task.id in gateway.speak("chat", "One moment")
    assert stop.is_set()


def test_a_gateway_that_one_of_its_agents_has_started_wakes_nothing(gateway, me, monkeypatch):
    monkeypatch.setenv("OPENCLAW_SHELL", "exec")
    gateway.serve_gateway()
    gateway.speak("chat")
    task = me.send("chat", "Write it.", kind="delegate")
    assert gateway.terminals["chat"].terminal.take_mail() == ""
    assert task.id in gateway.speak("chat")


@pytest.mark.parametrize(
    ("field", "before", "after"),
    [
        ("messages", "Old\n\nNew", "Old\n\nNew\n\nMail"),
        ("messages", "New\n\nMail", "New\n\nMail"),
        (
            "input",
            [{"type": "input_text", "text": "New"}],
            [{"type": "input_text", "text": "New"}, {"type": "input_text", "text": "Mail"}],
        ),
    ],
)
def test_mail_that_hermes_has_dropped_from_a_prompt_is_put_back_once(field, before, after):
    def request(content):
        return {field: [{"role": "user", "content": content}, {"role": "tool", "content": "New"}]}

    assert with_added(request(before), "New", "Mail") == request(after)
