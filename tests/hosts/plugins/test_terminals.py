"""People work in real terminals of Hermes and OpenCode, after one `connect` with no name."""

import contextlib
import os
import signal

import pytest

from tests.driving import eventually
from tests.hosts.model import Call, Refuse, Say, steps
from tests.hosts.plugins.screens import TIMEOUT, Colleague, Screen, addresses
from tests.hosts.sandbox import SETTINGS, Sandbox

pytestmark = [pytest.mark.hosts, pytest.mark.timeout(600)]

SECONDS = 10
"""What "within seconds" may be on a busy machine. A lease would take far longer to run out."""


class Desktop(Sandbox):
    """One host that is connected, and the owner, who writes as `me`."""

    def begin(self, program):
        self.add_acp_hosts()
        self.program, self.host = program, program.split()[0]
        self.me = self.office.join("me")
        self.agentpost("connect", self.host)
        self.screen, self.address = self.open("shop")

    def open(self, folder, more=""):
        before = addresses(self)
        screen = Screen(self, self.program, folder, more)
        (address,) = eventually(lambda: set(addresses(self)) - set(before), TIMEOUT)
        return screen, address

    def state_of(self, message):
        return self.office.status(message.id).deliveries[0].state

    def hold_up(self, address):
        """Sends a task, and returns it once the model is in the middle of it."""
        task = self.me.send(address, "Wait for it.", kind="delegate")
        assert self.colleague.waiting.wait(TIMEOUT)
        assert self.state_of(task) == "in_progress"
        return task


@pytest.fixture(scope="module", params=["hermes", "hermes --tui", "opencode"])
def running(request, tmp_path_factory):
    with contextlib.closing(Desktop(tmp_path_factory.mktemp("s"))) as made:
        made.begin(request.param)
        yield made


@pytest.fixture
def desktop(running):
    running.colleague = running.model.scripts[running.host] = Colleague()
    yield running
    running.colleague.gate.set()
    print(running.screen.text)
    for mail in running.me.receive(limit=9):
        mail.done()


def test_a_new_terminal_is_woken_and_keeps_what_its_person_is_typing(desktop):
    assert desktop.address == f"{desktop.host}-shop"
    desktop.screen.type("half a thought")
    for word in ("青鸟", "/new @file:x"):
        assert desktop.me.ask(desktop.address, word, timeout=TIMEOUT).body == f"Heard: {word}"
    # `hermes --tui` shows the notice only in its status line, while the turn lasts.
    desktop.screen.shows("Heard: 青" if "tui" in desktop.program else r"\[agentpost\] Mail")
    desktop.screen.say(" and its end", until="Noted")
    last = desktop.model.requests[desktop.host][-1]
    assert "half a thought and its end" in last.prompt
    assert last.history.count('"claim": ') == 2


def test_the_answer_to_what_a_terminal_has_sent_wakes_it(desktop):
    alice = desktop.office.join("alice")
    desktop.screen.say("write to alice", until="Sent: ")
    (question,) = alice.receive()
    assert question.sender == desktop.address
    question.reply("a heron")
    desktop.screen.shows("Heard: a heron")


def test_a_strangers_mail_waits_for_the_next_prompt(desktop):
    desktop.office.join("mallory").send(desktop.address, "a crow")
    desktop.me.ask(desktop.address, "Are you there?", timeout=TIMEOUT)
    assert "a crow" not in desktop.model.requests[desktop.host][-1].text
    desktop.screen.say("Any news", until="Read: a crow")


def test_a_correction_reaches_the_turn_under_way(desktop):
    def script(request):
        if "YAML" in "".join(request.results):
            return "In YAML."
        if "waiting for you" in request.text.partition("Write it.")[2]:
            return Call("read")
        if not request.results:
            desktop.me.send(desktop.address, "YAML, not JSON.", thread=request.mail["thread"])
        search = "glob" if desktop.host == "opencode" else "search_files"
        return Call(search, {"pattern": f"x{len(request.results)}"}, exact=True)

    desktop.model.scripts[desktop.host] = script
    answer = desktop.me.ask(desktop.address, "Write it.", kind="delegate", timeout=TIMEOUT)
    assert answer.body == "In YAML."


def test_an_interrupted_turn_gives_its_mail_back_and_is_not_begun_again(desktop):
    task = desktop.hold_up(desktop.address)
    desktop.screen.interrupt()
    eventually(lambda: desktop.state_of(task) == "unread", SECONDS)
    assert desktop.me.ask(desktop.address, "Next.", timeout=TIMEOUT).body == "Heard: Next."
    assert desktop.state_of(task) == "unread"
    desktop.office.cancel(task.id)


def test_a_turn_that_the_provider_refuses_gives_its_mail_back_and_is_tried_again(desktop):
    desktop.model.scripts[desktop.host] = steps(Refuse(400))
    calls = len(desktop.model.requests[desktop.host])
    task = desktop.me.send(desktop.address, "Once more.", kind="delegate")
    eventually(lambda: len(desktop.model.requests[desktop.host]) > calls, TIMEOUT)
    eventually(lambda: desktop.state_of(task) == "unread", TIMEOUT)
    desktop.model.scripts[desktop.host] = desktop.colleague
    (result,) = desktop.me.receive(wait=TIMEOUT)
    assert result.body == "Heard: Once more."


def test_a_cleared_terminal_keeps_its_address_and_gives_back_the_mail_in_its_hand(desktop):
    desktop.model.scripts[desktop.host] = steps(Say("Shall I?", None))
    task = desktop.me.send(desktop.address, "Begin anew.", kind="delegate")
    eventually(lambda: desktop.model.requests, TIMEOUT)
    eventually(
        lambda: "No answer has been sent" in desktop.model.requests[desktop.host][-1].prompt,
        TIMEOUT,
    )
    eventually(lambda: terminal_of(desktop) == "idle", TIMEOUT)
    desktop.model.scripts[desktop.host] = desktop.colleague
    desktop.screen.say("/new now" if desktop.program == "hermes" else "/new")
    if "tui" in desktop.program:
        desktop.screen.shows("Start a new session")
        desktop.screen.tmux("send-keys", "y")
    (result,) = desktop.me.receive(wait=TIMEOUT)
    assert (result.reply_to, result.sender) == (task.id, desktop.address)
    assert desktop.model.requests[desktop.host][-1].history == ""


def test_one_terminal_asks_another_which_gives_its_mail_back_when_it_is_killed(desktop):
    desktop.screen.say("the password is 青鸟", until="Noted")
    second, address = desktop.open("shop")
    assert address == f"{desktop.address}-2"
    second.say("ask the other terminal", until="They say: 青 ?鸟")
    requests = desktop.model.requests[desktop.host]
    first = next(each for each in requests if "ask the other terminal" in each.prompt)
    assert f'"{desktop.address}": {desktop.host} in' in first.prompt
    desktop.me.ask(address, "Anything else?", timeout=TIMEOUT)
    assert not any("This is a retry" in each.prompt for each in requests[requests.index(first) :])
    task = desktop.hold_up(address)
    os.kill(second.pid, signal.SIGKILL)
    eventually(lambda: addresses(desktop) == [desktop.address], SECONDS)
    assert desktop.state_of(task) != "in_progress"


@pytest.mark.parametrize("host", ["hermes", "opencode"])
def test_a_named_agent_is_answered_in_its_terminal_and_else_by_run(sandbox, host):
    sandbox.add_acp_hosts()
    sandbox.model.scripts[host], me = Colleague(), sandbox.office.join("me")
    sandbox.agentpost("connect", host, "--as", "bob")
    sandbox.serve()
    screen = Screen(sandbox, host)
    eventually(lambda: addresses(sandbox) == ["bob"], TIMEOUT)
    screen.say("the password is heron", until="Noted")
    assert me.ask("bob", "What is the password?", timeout=TIMEOUT).body == "heron"
    screen.say("write to me", until="Sent: ")
    assert [mail.sender for mail in me.receive()] == ["bob"]
    screen.close()
    eventually(lambda: not addresses(sandbox), SECONDS)
    assert "replied" not in sandbox.log.read_text()
    assert me.ask("bob", "Still there?", timeout=TIMEOUT).body == "Heard: Still there?"
    eventually(lambda: "replied" in sandbox.log.read_text())


@pytest.mark.parametrize("command", ["hermes chat -q", "openclaw agent --local --agent main -m"])
def test_a_single_prompt_has_an_address_only_while_it_runs(sandbox, command):
    host, me = command.split()[0], sandbox.office.join("me")
    sandbox.model.scripts |= dict.fromkeys(("hermes", "main"), Colleague())
    sandbox.agentpost("connect", host)
    assert "Sent: " in sandbox.run(*command.split(), "write to me").stdout
    assert [mail.sender.partition("-")[0] for mail in me.receive()] == [host]
    eventually(lambda: not addresses(sandbox), SECONDS)


@pytest.mark.parametrize("host", ["hermes", "opencode", "openclaw"])
def test_disconnecting_leaves_the_settings_as_they_were(sandbox, host):
    def settings():
        ours = [path for path in sandbox.home.glob("**/agentpost/*") if path.is_file()]
        return {path: path.read_bytes() for path in (*ours, users_own)}

    users_own = sandbox.home / SETTINGS[host]
    if host == "opencode":
        users_own = sandbox.write(users_own.with_name("tui.jsonc"), "{\n  // my own note\n}\n")
    sandbox.add_acp_hosts()
    before = settings()
    sandbox.agentpost("connect", host)
    assert settings() != before
    sandbox.agentpost("disconnect", host)
    assert settings() == before


def terminal_of(desktop):
    return next(
        agent.terminal for agent in desktop.office.agents() if agent.name == desktop.address
    )
