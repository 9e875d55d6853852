"""A person works in a host's terminal, driven here through tmux, and mail comes."""

import contextlib
import json
import re

import pytest

from tests.driving import eventually, listening
from tests.hosts.model import Call, steps
from tests.hosts.sandbox import TIMEOUT

pytestmark = [pytest.mark.hosts, pytest.mark.timeout(600)]

ASK = Call("send", {"to": "alice", "body": "Which bird?", "kind": "query"})


class Terminal:
    """A host that is connected as bob, with its hooks approved as a person would."""

    def __init__(self, sandbox, host):
        self.sandbox, self.host = sandbox, host
        welcomed = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": ["dummy"]},
            "projects": {str(sandbox.folder): {"hasTrustDialogAccepted": True}},
        }
        sandbox.write(sandbox.home / ".claude.json", json.dumps(welcomed))
        sandbox.agentpost("connect", host, "--as", "bob")
        self.tmux("new-session", "-d", "-x", "150", "-y", "80", host)
        if host == "codex":
            self.shows("Trust all and continue")
            self.press("2", until=r"› 2\.|for shortcuts")
            self.press("Enter", until="for shortcuts")
        if host == "hermes":
            for event in ("pre_llm_call", "post_tool_call"):
                self.shows(rf"(?s){event}.*Allow this hook")
                self.tmux("send-keys", "y", "Enter")
        self.shows({"claude": "❯", "codex": "for shortcuts", "hermes": "❯"}[host])
        if host == "claude":  # It takes input before its servers have started.
            self.say("/mcp", until=r"agentpost.*(connected|\d tools)")
            self.tmux("send-keys", "Escape")
            eventually(lambda: "agentpost" not in self.tmux("capture-pane", "-p"))

    def tmux(self, *words):
        return self.sandbox.run("tmux", "-u", "-S", str(self.sandbox.root / "tmux"), *words).stdout

    def shows(self, pattern):
        try:
            eventually(lambda: re.search(pattern, self.tmux("capture-pane", "-p")), 120)
        except AssertionError:
            pytest.fail(f"No {pattern!r} in:\n{self.tmux('capture-pane', '-p')}")

    def press(self, key, until):
        """Codex drops the keys that come just after it has drawn a dialog."""

        def took():
            if found := re.search(until, self.tmux("capture-pane", "-p")):
                return found
            self.tmux("send-keys", key)
            with contextlib.suppress(AssertionError):
                eventually(lambda: re.search(until, self.tmux("capture-pane", "-p")), 3)
            return None

        eventually(took, 120)

    def say(self, text, until):
        self.tmux("send-keys", "-l", text)
        self.shows(re.escape(text))
        self.tmux("send-keys", "Enter")
        self.shows(until)


def reads_when_told(otherwise):
    def script(request):
        if "waiting for you" not in request.prompt + request.system:
            return otherwise(request)
        if not request.results:
            return Call("read")
        return "Heard: " + re.search(r'body\W+([^"\\]+)', request.results[-1])[1]

    return script


@pytest.fixture
def alice(sandbox):
    return sandbox.office.join("alice")


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_an_idle_terminal_is_woken_again_and_again(sandbox, alice, host):
    sandbox.model.scripts[host] = reads_when_told(steps("Ready."))
    terminal = Terminal(sandbox, host)
    if host == "codex":  # It has no session before its first turn.
        terminal.say("Good morning", until="Ready")
    for word in ("heron", "crane"):
        eventually(lambda: listening(sandbox.office, "bob"), TIMEOUT)
        alice.send("bob", word)
        terminal.shows(f"Heard: {word}")
        woken = sandbox.model.requests[host][-2]
        assert word not in woken.text  # The notice passes for the user's words, so it has no mail.


@pytest.mark.parametrize("host", ["claude", "codex", "hermes"])
def test_an_answer_goes_to_the_terminal_that_asked_and_other_mail_to_the_waker(
    sandbox, alice, host
):
    def otherwise(request):
        return "Headless." if "Mail has come" in request.prompt else steps(ASK, "Asked.")(request)

    sandbox.model.scripts[host] = reads_when_told(otherwise)
    terminal = Terminal(sandbox, host)
    sandbox.serve()
    eventually(lambda: "wakes" in sandbox.log.read_text())
    terminal.say("Find out", until="Asked")
    (question,) = alice.receive()
    answer = question.reply("heron")
    assert alice.ask("bob", "Something else.", timeout=TIMEOUT).body == "Headless."
    if host == "hermes":  # It cannot be woken, and hears at the next turn.
        terminal.say("Any news", until="Heard")
    terminal.shows("Heard: heron")
    assert answer.id not in sandbox.log.read_text()


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_once_the_terminal_has_closed_its_session_is_resumed(sandbox, alice, host):
    sandbox.model.scripts[host] = steps(ASK, "Asked.")
    terminal = Terminal(sandbox, host)
    terminal.say("Find out about 青鸟", until="Asked")
    sandbox.model.scripts[host] = reads_when_told(steps("Noted."))
    terminal.tmux("kill-server")
    sandbox.serve()
    (question,) = alice.receive()
    answer = question.reply("heron")
    eventually(lambda: sandbox.office.status(answer.id).status != "pending", TIMEOUT)
    eventually(lambda: "heron" in sandbox.model.requests[host][-1].text, TIMEOUT)
    assert "Find out about 青鸟" in sandbox.model.requests[host][-1].history


@pytest.mark.parametrize(
    "command",
    [
        ("claude", "-p", "Hello"),
        ("openclaw", "agent", "--local", "--agent", "main", "-m", "Hello"),
    ],
    ids=lambda command: command[0],
)
def test_a_persons_next_turn_hears_of_waiting_mail(sandbox, alice, command):
    sandbox.agentpost("connect", command[0], "--as", "main")
    sent = alice.send("main", "heron")
    assert sandbox.run(*command).returncode == 0
    ((request,),) = sandbox.model.requests.values()
    assert f"waiting for you ({sent.id})" in request.text
    assert sandbox.office.status(sent.id).status == "pending"
