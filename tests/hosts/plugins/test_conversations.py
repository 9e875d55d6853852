"""OpenClaw's conversations in its real gateway, after one `connect` with no name."""

import contextlib
import json
import sys
import uuid

import pytest

from tests.driving import eventually
from tests.hosts.model import Refuse, steps
from tests.hosts.plugins.screens import TIMEOUT, Colleague, Screen, addresses
from tests.hosts.sandbox import Sandbox

pytestmark = [pytest.mark.hosts, pytest.mark.timeout(900)]

SECONDS = 10
# OpenClaw takes a client for its owner only if that has the scope operator.admin.
_CLIENT = """
import json, pathlib, sys
from agentpost.hosts.adapters.openclaw import gateway
scope, method, params = sys.argv[1:]
gateway._SCOPES = (scope,)
client = gateway.Gateway(lambda *_: None, lambda _: None)
assert client.connect(gateway.Address(18789, "dummy"), pathlib.Path.home() / scope, [])
client.request(method, json.loads(params)).result()
"""


class Gateway(Sandbox):
    """OpenClaw's gateway, which is already running when the two hosts are connected."""

    def begin(self):
        file = self.home / ".openclaw/openclaw.json"
        usual = '"tools": {"profile": "coding"}, "gateway":'  # as OpenClaw's own setup writes it
        file.write_text(file.read_text().replace('"gateway":', usual))
        self.me = self.office.join("me")
        self.start_gateway()
        for host in ("openclaw", "hermes"):
            self.agentpost("connect", host)

    def call(self, method, scope="operator.admin", **params):
        done = self.run(sys.executable, "-c", _CLIENT, scope, method, json.dumps(params))
        assert done.returncode == 0, done.stderr

    def say(self, key, words, scope="operator.admin"):
        """Takes a whole turn, and returns the last that the model was shown in it."""
        turn = {"sessionKey": key, "message": words, "idempotencyKey": uuid.uuid4().hex}
        self.call("agent", scope, **turn)
        return self.model.requests[key.split(":")[1]][-1]

    def state_of(self, message):
        return self.office.status(message.id).deliveries[0].state


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with contextlib.closing(Gateway(tmp_path_factory.mktemp("s"))) as made:
        made.begin()
        yield made
        print(made.log.read_text())


@pytest.fixture
def gateway(running):
    running.colleague = Colleague()
    running.model.scripts |= dict.fromkeys(("main", "work", "hermes"), running.colleague)
    yield running
    running.colleague.gate.set()
    for mail in running.me.receive(limit=9):
        mail.done()


def test_an_openclaw_conversation_and_a_hermes_terminal_ask_each_other(gateway):
    openclaw, hermes = Screen(gateway, "openclaw"), Screen(gateway, "hermes", "shop")
    openclaw.say("the password is heron", until="Noted")
    hermes.say("the password is crane", until="Noted")
    assert sorted(addresses(gateway)) == ["hermes-shop", "openclaw-main"]
    openclaw.type("half a thought:")
    hermes.say("ask the other terminal", until="They say: heron")
    openclaw.say(" ask the other terminal", until="They say: crane")
    assert "half a thought: ask" in gateway.model.requests["main"][-1].prompt
    assert not any(b"\0mcp\0" in line for line in gateway.processes().values())
    for screen in (openclaw, hermes):
        screen.close()
    eventually(lambda: addresses(gateway) == ["openclaw-main"], SECONDS)


def test_each_conversation_has_its_own_address_and_is_woken_for_its_own_answers(gateway):
    alice, keys = gateway.office.join("alice"), ("agent:work:one", "agent:work:two")
    for key in keys:
        gateway.say(key, f"I am {key}, write to alice")
    questions = alice.receive(limit=9)
    assert [mail.sender for mail in questions] == ["openclaw-work", "openclaw-work-2"]
    for key, question in zip(keys, questions, strict=True):
        answer = question.reply(f"for {key}")
        eventually(lambda answer=answer: gateway.state_of(answer) == "done", TIMEOUT)
        assert f"I am {key}" in gateway.model.requests["work"][-1].history
    assert "for agent:work:one" in gateway.say(keys[0], "And now?").history
    gateway.call("sessions.delete", key=keys[1])
    eventually(lambda: "openclaw-work-2" not in addresses(gateway), SECONDS)


def test_a_group_has_no_address_and_a_strangers_words_close_a_conversation(gateway):
    before = addresses(gateway)
    in_group = gateway.say("agent:main:telegram:group:7", "write to me")
    assert "Only a direct chat" in in_group.results[-1]
    assert (addresses(gateway), gateway.me.peek()) == (before, [])

    gateway.say("agent:main:shared", "Hello")
    (address,) = set(addresses(gateway)) - set(before)
    waiting = gateway.office.join("bob").send(address, "For the owner's eyes.")
    by_stranger = gateway.say("agent:main:shared", "write to me", scope="operator.write")
    assert "Only a direct chat" in by_stranger.results[-1]
    assert waiting.id not in by_stranger.text
    assert addresses(gateway) == before
    assert address not in [mail.sender for mail in gateway.me.peek()]


@pytest.mark.parametrize("how", ["interrupted", "cleared", "refused"])
def test_mail_in_hand_returns_when_a_turn_is_cut_short(gateway, how):
    key, before = f"agent:main:{how}", addresses(gateway)
    gateway.say(key, "Hello")
    (address,) = set(addresses(gateway)) - set(before)
    if how == "refused":
        gateway.model.scripts["main"] = lambda _: gateway.colleague.waiting.set() or Refuse(400)
    task = gateway.me.send(address, "Wait for it.", kind="delegate")
    assert gateway.colleague.waiting.wait(TIMEOUT)
    gateway.model.scripts["main"] = steps("Done at last.")
    if how == "interrupted":
        gateway.call("chat.abort", sessionKey=key)
        eventually(lambda: gateway.state_of(task) == "unread", SECONDS)
        assert task.id in gateway.say(key, "Any news?").prompt
        return
    if how == "cleared":
        gateway.call("chat.send", sessionKey=key, message="/new", idempotencyKey=how)
    (result,) = gateway.me.receive(wait=TIMEOUT)
    assert (result.reply_to, result.body) == (task.id, "Done at last.")


def test_conversations_are_open_again_after_a_reload_and_closed_by_disconnect(gateway):
    others = addresses(gateway)
    gateway.say("agent:main:lasting", "the password is stork")
    before = addresses(gateway)
    (address,) = set(before) - set(others)
    assert gateway.run("openclaw", "plugins", "reload", "agentpost-terminals").returncode == 0
    eventually(lambda: addresses(gateway) == before, TIMEOUT)
    assert gateway.me.ask(address, "The password?", timeout=TIMEOUT).body == "stork"
    gateway.agentpost("disconnect", "openclaw")
    eventually(lambda: not any("openclaw" in name for name in addresses(gateway)), TIMEOUT)
