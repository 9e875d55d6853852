"""People work in the terminals of the real Claude Code and Codex, and mail comes."""

import json
import os
import re
import signal
import threading
import tomllib

import pytest

from tests.driving import AGENTPOST, eventually
from tests.hosts.model import Call, Refuse, Say, in_order, steps
from tests.hosts.sandbox import SETTINGS
from tests.hosts.terminal import TIMEOUT, Terminal, hears_mail, mail_shown

pytestmark = [pytest.mark.hosts, pytest.mark.timeout(600)]

both = pytest.mark.parametrize("name", ["claude", "codex"])
ASK = Call("send", {"to": "alice", "body": "Which bird?", "kind": "query"})


@pytest.fixture
def me(sandbox):
    return sandbox.office.join("me")


@pytest.fixture
def alice(sandbox):
    return sandbox.office.join("alice")


def states(sandbox):
    return {agent.name: agent.terminal for agent in sandbox.office.agents() if agent.terminal}


def opened(sandbox, name, address=None, **how):
    """A terminal that has its address, and has had no prompt."""
    terminal = Terminal(sandbox, name, **how)
    eventually(lambda: states(sandbox).get(address or f"{name}-work") == "idle", TIMEOUT)
    return terminal


def test_a_codex_terminal_asks_the_other_terminal_what_only_that_knows(sandbox, me):
    def claude(request):
        if mail_shown(request):
            return "It is " + re.search(r"The word is (\w+)", request.history)[1]
        return "Noted."

    def codex(request):
        if request.results:
            return "They say: " + re.search(r'body\W+([^"\\]+)', request.results[-1])[1]
        other = re.search(r'^\* "([^"]+)": claude in', request.text, re.MULTILINE)[1]
        return Call("ask", {"to": other, "body": "What is the word?"})

    sandbox.model.scripts |= {"claude": claude, "codex": codex}
    before = (sandbox.home / SETTINGS["codex"]).read_text()
    for name in ("claude", "codex"):
        sandbox.agentpost("connect", name)
    sandbox.agentpost("doctor")
    first = opened(sandbox, "claude")
    first.say("The word is 青鸟", until="Noted")
    first.type("half a thought")
    opened(sandbox, "codex").say("Ask the other terminal for the word", until="say: It is 青鸟")
    assert "❯ half a thought" in first.screen().replace("\xa0", " ")
    assert len(sandbox.model.requests["claude"]) == 2
    listed = sandbox.agentpost("agents")
    assert re.search(r"claude-work.*claude.*\n.*codex-work.*scripted", listed), listed
    assert "out of date" not in sandbox.agentpost("doctor")

    for name in ("claude", "codex"):
        sandbox.agentpost("disconnect", name)
    assert (sandbox.home / SETTINGS["codex"]).read_text().startswith(before)
    assert "agentpost" not in (sandbox.home / SETTINGS["codex"]).read_text()
    assert not (sandbox.home / SETTINGS["claude"]).exists()
    assert "mcpServers" not in json.loads((sandbox.home / ".claude.json").read_text())
    eventually(lambda: not states(sandbox))


@both
def test_it_is_woken_before_its_first_prompt_after_esc_and_after_a_new_session(sandbox, me, name):
    at_work, go_on = threading.Event(), threading.Event()

    def script(request):
        if (mail := mail_shown(request)) and mail["body"] == "slow" and not at_work.is_set():
            at_work.set()
            go_on.wait(TIMEOUT)
        return hears_mail(steps("Ready."))(request)

    def answers(word):
        (address,) = eventually(lambda: list(states(sandbox)))
        return me.ask(address, word, timeout=TIMEOUT).body == f"Heard: {word}"

    sandbox.model.scripts[name] = script
    sandbox.agentpost("connect", name)
    terminal = opened(sandbox, name)
    terminal.type("my draft")
    assert answers("heron") and answers("crane")
    terminal.shows("me asks: crane")
    assert "my draft" in terminal.screen()
    assert [r.latest.count('"body": "crane"') for r in sandbox.model.requests[name]] == [0, 1]
    terminal.tmux("send-keys", "C-u")

    slow = me.send(f"{name}-work", "slow", kind="query")
    assert at_work.wait(TIMEOUT)
    terminal.shows("(?i)esc to interrupt")
    terminal.tmux("send-keys", "Escape")
    eventually(lambda: sandbox.office.status(slow.id).deliveries[0].state == "unread", 20)
    go_on.set()
    assert answers("stork")
    sandbox.office.cancel(slow.id)

    terminal.shows("Heard: stork")
    terminal.say({"claude": "/clear", "codex": "/new"}[name], until=r"\A(?![\s\S]*stork)")
    terminal.say("Good morning", until="Ready")
    eventually(lambda: states(sandbox) == {f"{name}-work": "idle"}, 20)
    assert answers("egret")
    assert "stork" not in sandbox.model.requests[name][-1].text


@both
def test_a_model_that_forgets_to_answer_is_reminded(sandbox, me, name):
    sandbox.model.scripts[name] = in_order(Say("Hm.", None), "A heron.")
    sandbox.agentpost("connect", name)
    opened(sandbox, name)
    assert me.ask(f"{name}-work", "Which bird?", timeout=TIMEOUT).body == "A heron."
    assert "No answer has been sent" in sandbox.model.requests[name][-1].text


def test_a_team_uses_a_host_whose_terminals_are_connected_and_those_follow_it(sandbox):
    def team(*words):
        return sandbox.run(*AGENTPOST, *words).stdout

    sandbox.model.scripts["codex"] = hears_mail(steps("Ready."))
    sandbox.agentpost("connect", "codex")
    terminal = opened(sandbox, "codex")
    sandbox.agentpost("init")
    agents = tomllib.loads((sandbox.folder / "agentpost.toml").read_text())["agents"]
    colleague = next(name for name, agent in agents.items() if agent.get("host") == "codex")
    sandbox.start(*AGENTPOST, "up")
    eventually(lambda: "Serving" in sandbox.log.read_text(), TIMEOUT)
    eventually(lambda: "codex-work" in team("agents"), TIMEOUT)
    assert "Heard: heron" in team("ask", "codex-work", "heron", "--as", "me")
    assert "Heard: crane" in team("ask", colleague, "crane", "--as", "me")
    assert "crane" not in terminal.screen()


@both
def test_a_closed_terminal_leaves_the_list_and_gets_its_result_when_it_is_resumed(
    sandbox, me, alice, name
):
    sandbox.model.scripts[name] = hears_mail(steps(ASK, "Asked."))
    sandbox.agentpost("connect", name)
    terminal = opened(sandbox, name)
    terminal.wait_for_tools()
    terminal.say("Find out", until="Asked")
    terminal.tmux("kill-server")
    eventually(lambda: not states(sandbox), 20)
    alice.receive()[0].reply("heron")
    assert [mail.body for mail in me.peek()] == ["heron"]
    again = {"claude": "claude --continue", "codex": "codex resume --last"}[name]
    Terminal(sandbox, name, again).shows("Heard: heron")


def test_the_sender_is_told_within_seconds_if_claude_is_killed_at_work(sandbox, me):
    at_work = threading.Event()
    sandbox.model.scripts["claude"] = lambda _: at_work.set() or threading.Event().wait(TIMEOUT)
    sandbox.agentpost("connect", "claude")
    opened(sandbox, "claude")
    me.send("claude-work", "Well?", kind="query")
    assert at_work.wait(TIMEOUT)
    for pid, command in sandbox.processes().items():
        if command == b"claude\0":
            os.kill(pid, signal.SIGKILL)
    (notice,) = me.receive(wait=15)
    assert "claude-work has closed" in notice.body
    eventually(lambda: not any(b"agentpost" in each for each in sandbox.processes().values()), 20)


@both
def test_a_terminal_whose_turn_met_an_error_is_woken_again_for_the_same_mail(sandbox, me, name):
    sandbox.model.scripts[name] = steps(Refuse(400))
    sandbox.agentpost("connect", name)
    terminal = opened(sandbox, name)
    me.send(f"{name}-work", "heron")
    terminal.shows("Bad Request")
    sandbox.model.scripts[name] = hears_mail(steps("Ready."))
    terminal.shows("Heard: heron")


@both
def test_a_named_agent_answers_in_its_terminal_and_then_goes_on_in_that_session(
    sandbox, alice, name
):
    sandbox.model.scripts[name] = hears_mail(steps(ASK, "Asked."))
    sandbox.agentpost("connect", name, "--as", "bob")
    terminal = opened(sandbox, name, "bob")
    sandbox.serve()
    eventually(lambda: "Serving" in sandbox.log.read_text())
    terminal.wait_for_tools()
    terminal.say("Find out about 青鸟", until="Asked")
    (question,) = alice.receive()
    assert alice.ask("bob", "crane", timeout=TIMEOUT).body == "Heard: crane"
    terminal.shows("Heard: crane")
    terminal.tmux("kill-server")
    eventually(lambda: not states(sandbox), 20)
    question.reply("heron")
    eventually(lambda: "heron" in sandbox.model.requests[name][-1].text, TIMEOUT)
    assert "Find out about 青鸟" in sandbox.model.requests[name][-1].history


def test_codex_with_no_background_server_is_woken_by_a_notice_that_quotes_no_mail(sandbox, me):
    sandbox.model.scripts["codex"] = hears_mail(steps("Ready."))
    sandbox.agentpost("connect", "codex")
    terminal = Terminal(sandbox, "codex", "codex --no-daemon")
    terminal.say("Good morning", until="Ready")
    assert me.ask("codex-work", "heron", timeout=TIMEOUT).body == "Heard: heron"
    assert "heron" not in sandbox.model.requests["codex"][-1].prompt


@both
def test_a_single_run_has_an_address_only_while_it_uses_the_tools(sandbox, alice, name):
    single = {"claude": ("-p",), "codex": ("exec", "--skip-git-repo-check")}[name]
    sandbox.agentpost("connect", name)
    if name == "codex":
        sandbox.trust_codex_hooks()
    assert sandbox.run(name, *single, "Hello").returncode == 0
    assert "agentpost]" not in sandbox.model.requests[name][-1].text
    assert f"{name}-work" not in sandbox.agentpost("log")
    sandbox.model.scripts[name] = steps(ASK, "Asked.")
    assert sandbox.run(name, *single, "Find out").returncode == 0
    assert [mail.sender for mail in alice.peek()] == [f"{name}-work"]
    assert states(sandbox) == {}


@both
def test_a_woken_session_gets_no_address(sandbox, alice, name):
    sandbox.agentpost("connect", name)
    sandbox.agentpost("connect", name, "--as", "bob")
    if name == "codex":
        sandbox.trust_codex_hooks()
    sandbox.model.scripts[name] = steps(Call("send", {"to": "alice", "body": "Me."}), "Done.")
    alice.send("bob", "Who are you?")
    sandbox.agentpost("run", "--once")
    assert [mail.sender for mail in alice.peek()] == ["bob"]
    assert f"{name}-work" not in sandbox.agentpost("log")


def test_a_named_agents_single_run_hears_of_waiting_mail(sandbox, alice):
    sandbox.agentpost("connect", "claude", "--as", "bob")
    sent = alice.send("bob", "heron")
    assert sandbox.run("claude", "-p", "Hello").returncode == 0
    assert f"waiting for you ({sent.id})" in sandbox.model.requests["claude"][-1].text
    assert sandbox.office.status(sent.id).status == "pending"
