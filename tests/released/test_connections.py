"""What an earlier release has connected goes on after the upgrade, with no step by hand."""

import contextlib
import json

import pytest

from tests.hosts.model import TOKENS_IN, TOKENS_OUT, Call, steps
from tests.hosts.sandbox import Sandbox
from tests.released.release import COMMITS, Release

pytestmark = [pytest.mark.hosts, pytest.mark.timeout(600)]

TERMINALS = {"claude": ("-p", "Hello"), "codex": ("exec", "--skip-git-repo-check", "Hello")}


class Upgraded(Sandbox):
    """A sandbox whose `agentpost` is an earlier release, until that is upgraded."""

    def __init__(self, root, release):
        super().__init__(root)
        self.release = release

    def json(self, *words):
        """Runs the installed command, which is the old release's until it is upgraded."""
        done = self.run(*self.release.command, *words, "--json")
        assert done.returncode == 0, done.stdout + done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]

    def ask_each(self, body, threads=None):
        """Has each host answer one question, and returns the threads."""
        sent = {}
        for host in TERMINALS:
            thread = ("--thread", threads[host]) if threads else ()
            (sent[host],) = self.json(
                "send", host, body, "--kind", "query", "--as", "alice", *thread
            )
        self.json("run", "--once")
        (answers,) = self.json("inbox", "--as", "alice", "--limit", "9")
        self.json("done", *(mail["claim"] for mail in answers), "--as", "alice")
        assert {mail["sender"]: mail["body"] for mail in answers} == dict.fromkeys(sent, "Hello.")
        return {host: message["thread"] for host, message in sent.items()}


@pytest.fixture(params=COMMITS, ids=COMMITS.values())
def world(request, tmp_path, tmp_path_factory):
    release = Release(tmp_path, request.param)
    with contextlib.closing(Upgraded(tmp_path_factory.mktemp("s"), release)) as made:
        made.json("join", "alice")
        for host in TERMINALS:
            made.json("connect", host, "--as", host)
        yield made


def test_run_updates_old_connections_and_their_threads_go_on(world):
    threads = world.ask_each("The word is 青鸟.")
    world.release.upgrade_in_place()

    world.ask_each("Which word?", threads)
    for host in TERMINALS:
        assert "The word is 青鸟." in world.model.requests[host][-1].history
    (costs,) = world.json("cost")
    for cost in costs:
        assert cost["tokens"] == cost["turns"] * (TOKENS_IN + TOKENS_OUT)
    doctor = world.run(*world.release.command, "doctor")
    assert doctor.returncode == 0, doctor.stdout

    world.trust_codex_hooks()  # They have changed, so Codex asks again.
    for host, words in TERMINALS.items():
        (waiting,) = world.json("send", host, "Who are you?", "--as", "alice")
        world.model.scripts[host] = steps(Call("send", {"to": "alice", "body": "Me."}), "Done.")
        world.run(host, *words)
        assert waiting["id"] in world.model.requests[host][-1].text
        assert [mail.sender for mail in world.office.agent("alice").receive(limit=9)] == [host]


def test_migrate_updates_old_connections_which_can_then_be_undone_without_a_trace(world):
    local = world.folder / ".claude/settings.local.json"
    before = local.read_text()
    world.release.upgrade_in_place()
    (planned,) = world.json("migrate", "--dry-run")
    assert str(local) in str(planned["hosts"])
    assert local.read_text() == before

    (done,) = world.json("migrate")
    assert str(local) in str(done["hosts"])
    assert world.json("migrate")[0]["hosts"] == []
    for host in TERMINALS:
        assert world.json("connect", host, "--as", host)[0]["changes"] == []
        world.json("disconnect", "--as", host)
    assert not local.exists()
    assert "agentpost" not in (world.home / ".codex/config.toml").read_text()
