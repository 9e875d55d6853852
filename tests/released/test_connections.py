"""What the first release's `connect` wrote keeps working, also once a second agent joins it."""

import contextlib

import pytest

from tests.hosts.model import Call, steps
from tests.hosts.sandbox import Sandbox
from tests.released.release import Release

pytestmark = [pytest.mark.hosts, pytest.mark.timeout(600)]

SESSIONS = {"claude": ("-p", "Hello"), "codex": ("exec", "--skip-git-repo-check", "Hello")}


def test_connections_work_after_an_upgrade_with_no_new_connect(tmp_path, tmp_path_factory):
    release = Release(tmp_path)
    with contextlib.closing(Sandbox(tmp_path_factory.mktemp("s"))) as sandbox:
        for host in SESSIONS:
            done = sandbox.run(*release.command, "connect", host, "--as", host)
            assert done.returncode == 0, done.stderr
            sandbox.model.scripts[host] = steps(
                Call("send", {"to": "alice", "body": "Me."}), "Done"
            )
        release.upgrade_in_place()
        alice = sandbox.office.join("alice")

        def each_is_itself_in_a_session_and_woken():
            sandbox.trust_codex_hooks()
            for host, words in SESSIONS.items():
                sent = alice.send(host, "Who are you?")
                sandbox.run(host, *words)
                assert sent.id in sandbox.model.requests[host][-1].text
            sandbox.agentpost("run", "--once")
            assert sorted(mail.sender for mail in alice.receive(limit=9)) == sorted([*SESSIONS] * 2)

        each_is_itself_in_a_session_and_woken()
        config = sandbox.home / ".codex/config.toml"
        config.write_text(config.read_text().partition("\n[hooks.state")[0])
        for host in SESSIONS:
            sandbox.agentpost("connect", host, "--as", f"second-{host}")
        each_is_itself_in_a_session_and_woken()
