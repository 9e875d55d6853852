"""What a woken Claude Code or Codex may not do: it is recorded, or put to the operator."""

import json

import pytest

from tests.driving import eventually
from tests.hosts.model import Call, steps
from tests.hosts.sandbox import TIMEOUT

pytestmark = [pytest.mark.hosts, pytest.mark.timeout(600)]


@pytest.fixture
def alice(sandbox):
    alice = sandbox.office.join("alice")
    sandbox.office.join("me")
    sandbox.agentpost("config", "operator", "me")
    return alice


def writes(host, file):
    if host == "claude":
        return Call("Write", {"file_path": str(file), "content": "青鸟\n"}, exact=True)
    patch = f"*** Begin Patch\n*** Add File: {file}\n+青鸟\n*** End Patch"
    return Call("exec_command", {"cmd": f"apply_patch <<'END'\n{patch}\nEND"}, exact=True)


def runs(host, command, **more):
    if host == "claude":
        return Call("Bash", {"command": command}, exact=True)
    return Call("exec_command", {"cmd": command, **more}, exact=True)


def result_of(sandbox, alice, body="Write it.", **more):
    alice.send("bob", body, kind="query", **more)
    sandbox.agentpost("run", "--once")
    (result,) = alice.receive()
    return result


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_a_denial_goes_with_the_result_until_the_user_grants_it_as_connect_says(
    sandbox, alice, host
):
    told, file = sandbox.agentpost("connect", host, "--as", "bob"), sandbox.folder / "bird"
    calls = writes(host, file), runs(host, "touch made"), runs(host, "echo Operation not permitted")
    sandbox.model.scripts[host] = steps(*calls, "Done.")
    result = result_of(sandbox, alice)
    edit, command = result.data["denied"]
    assert (str(file) in edit, "touch made" in command, file.exists()) == (True, True, False)
    assert result.body.startswith("Done.") and command in result.body

    if host == "claude":
        assert '"Edit(./**)"' in told and "permissions.allow in .claude/settings.local.json" in told
        local = sandbox.folder / ".claude/settings.local.json"
        settings = json.loads(local.read_text())
        settings["permissions"]["allow"] += ["Edit(./**)", "Bash(touch *)"]
        local.write_text(json.dumps(settings))
    else:
        grant = 'sandbox_mode = "workspace-write"'
        assert grant in told
        config = sandbox.home / ".codex/config.toml"
        config.write_text(f"{grant}\n{config.read_text()}")
    assert result_of(sandbox, alice).body == "Done."
    assert file.read_text() == "青鸟\n"
    sandbox.model.scripts[host] = steps("Nothing to do.")
    assert result_of(sandbox, alice, "And?", thread=result.thread).body == "Nothing to do."


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_a_file_is_written_after_an_approval_and_not_after_a_refusal_or_silence(
    sandbox, alice, host
):
    office, connect = sandbox.office, ("connect", host, "--as", "bob", "--approvals")
    assert "me is asked" in sandbox.agentpost(*connect)
    yes, no, silence = (sandbox.folder / name for name in ("yes", "no", "silence"))
    if host == "codex":
        sandbox.model.scripts[host] = steps(writes(host, yes), "Done.")
        assert "it needs approval" in result_of(sandbox, alice).body
        sandbox.trust_codex_hooks()
    refused = runs(host, f"touch {no}", sandbox_permissions="require_escalated", justification="x")
    sandbox.model.scripts[host] = steps(writes(host, yes), refused, "Done.")
    alice.send("bob", "Write them.", kind="query")
    waker = sandbox.serve("--once")

    (edit,) = eventually(office.approvals, TIMEOUT)
    assert (str(yes) in edit.action, "青鸟" in edit.action, yes.exists()) == (True, True, False)
    office.approve(edit.id)
    (command,) = eventually(office.approvals, TIMEOUT)
    assert f"touch {no}" in command.action
    office.refuse(command.id, "not that one")
    assert waker.wait(TIMEOUT) == 0
    assert "not that one" in sandbox.model.requests[host][-1].results[-1]
    (denied,) = alice.receive()[0].data["denied"]
    assert str(no) in denied

    sandbox.agentpost(*connect, "--approval-timeout", "1s")
    sandbox.model.scripts[host] = steps(writes(host, silence), "Done.")
    (denied,) = result_of(sandbox, alice).data["denied"]
    assert "no one answered" in denied
    assert (yes.read_text(), no.exists(), silence.exists()) == ("青鸟\n", False, False)
