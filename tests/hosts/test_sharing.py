"""Several agents with one set of a host's settings: in work trees, or in one folder."""

import json
import shutil
import threading

import pytest

from tests.driving import eventually, listening
from tests.hosts.model import Call, steps
from tests.hosts.sandbox import TIMEOUT
from tests.hosts.terminal import Terminal, hears_mail

pytestmark = [pytest.mark.hosts, pytest.mark.timeout(600)]

SPEAK = steps(Call("send", {"to": "alice", "body": "Me."}), "Done.")


@pytest.fixture
def alice(sandbox):
    return sandbox.office.join("alice")


@pytest.fixture
def tree(sandbox):
    """A second work tree of the repository in the sandbox's folder."""
    git = ("git", "-c", "user.name=a", "-c", "user.email=a@example.com")
    for words in ("init", "commit --allow-empty -m first", "worktree add ../另一个"):
        assert sandbox.run(*git, *words.split()).returncode == 0
    return sandbox.root / "另一个"


def speakers(alice):
    return sorted(mail.sender for mail in alice.receive(limit=9) if mail.body == "Me.")


@pytest.mark.parametrize(
    ("host", "apart"), [("claude", True), ("claude", False), ("codex", False)], ids=str
)
def test_two_agents_of_one_repository_work_at_once_each_as_itself(
    sandbox, alice, tree, host, apart
):
    folders = {"red": sandbox.folder, "blue": tree if apart else sandbox.folder}
    for name, folder in folders.items():
        sandbox.agentpost("connect", host, "--as", name, folder=folder)
    both = threading.Barrier(2, timeout=TIMEOUT)

    def script(request):
        both.wait()
        return SPEAK(request)

    sandbox.model.scripts[host] = script
    for name in folders:
        alice.send(name, name)
    sandbox.agentpost("run", "--once")
    assert speakers(alice) == ["blue", "red"]
    for request in sandbox.model.requests[host]:
        assert str(folders[request.mail["body"]]) in request.text
    for folder in folders.values():
        assert sandbox.run("git", "add", "-An", folder=folder).stdout == ""


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_a_persons_session_is_the_agent_of_its_folder_or_the_one_that_connect_told_of(
    sandbox, alice, tree, host
):
    sandbox.agentpost("connect", host, "--as", "red")
    sandbox.agentpost("connect", host, "--as", "blue", folder=tree)
    told = sandbox.agentpost("connect", host, "--as", "green")
    (green,) = (line for line in told.splitlines() if "AGENTPOST_AGENT=green" in line)
    if host == "codex":
        sandbox.trust_codex_hooks()
    assert "out of date" not in sandbox.agentpost("doctor")
    waiting = {name: alice.send(name, "heron").id for name in ("red", "blue", "green")}
    sandbox.model.scripts[host] = SPEAK
    prompt = {"claude": "-p Hello", "codex": "exec Hello"}[host]
    starts = {"red": host, "blue": f"cd {tree} && {host}", "green": green}
    for name, start in starts.items():
        sandbox.run("sh", "-c", f"{start.replace('--no-daemon', '')} {prompt}")
        assert speakers(alice) == [name]
        heard = sandbox.model.requests[host][-1].text
        assert [each for each, id in waiting.items() if id in heard] == [name]


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_two_terminals_in_one_folder_are_each_woken_by_their_own_mail(sandbox, alice, host):
    sandbox.model.scripts[host] = hears_mail(steps("Ready."))
    sandbox.agentpost("connect", host, "--as", "bob")
    told = sandbox.agentpost("connect", host, "--as", "carol")
    (start,) = (line for line in told.splitlines() if "AGENTPOST_AGENT=carol" in line)
    terminals = {"bob": Terminal(sandbox, host), "carol": Terminal(sandbox, host, start)}
    if host == "codex":  # With no background server, it has no session before its first turn.
        terminals["carol"].say("Good morning", until="Ready")
    for name in terminals:
        eventually(lambda name=name: listening(sandbox.office, name), TIMEOUT)
    for name in terminals:
        alice.send(name, f"for {name}")
    for name, terminal in terminals.items():
        terminal.shows(f"Heard: for {name}")


def test_the_others_stay_connected_when_the_first_leaves_and_the_last_takes_all_with_it(
    sandbox, alice, tree
):
    exclude = sandbox.folder / ".git/info/exclude"
    before = exclude.read_bytes()
    sandbox.agentpost("connect", "claude", "--as", "red")
    sandbox.agentpost("connect", "claude", "--as", "blue")
    sandbox.agentpost("connect", "claude", "--as", "green", folder=tree)
    shutil.rmtree(tree)
    sandbox.agentpost("disconnect", "--as", "red")
    assert not tree.exists()
    sandbox.model.scripts["claude"] = SPEAK
    sandbox.run("claude", "-p", "Hello")
    assert speakers(alice) == ["blue"]
    for name in ("green", "blue"):
        sandbox.agentpost("disconnect", "--as", name)
    assert exclude.read_bytes() == before
    assert not (sandbox.folder / ".claude").exists()
    assert "agentpost" not in json.dumps(json.loads((sandbox.home / ".claude.json").read_text()))
