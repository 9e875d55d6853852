"""Teams with real hosts."""

import contextlib
import json

import pytest

from tests.driving import AGENTPOST, eventually
from tests.hosts.model import Call
from tests.hosts.sandbox import TIMEOUT, Sandbox

pytestmark = [pytest.mark.hosts, pytest.mark.timeout(600)]

TEAM = """
operator = "me"
[agents.me]
[agents.shouter]
command = ["tr", "a-z", "A-Z"]
[agents.manager]
host = "claude"
"""


@pytest.fixture
def sandbox(tmp_path_factory):
    with contextlib.closing(Sandbox(tmp_path_factory.mktemp("s"))) as made:
        yield made
        print(made.log.read_text())


def set_up(sandbox, text=None, folder=None):
    if text:
        sandbox.write(sandbox.folder / "agentpost.toml", text)
    said = json.loads(sandbox.agentpost("up", "--unit", "--json", folder=folder))
    return [each["what"].partition(" in /")[0] for each in said["changes"]]


def test_a_clone_has_claude_code_answering_after_up_alone(sandbox):
    origin = sandbox.write(sandbox.root / "origin/agentpost.toml", TEAM).parent
    commit = "git init -q && git add -A && git -c user.name=t -c user.email=t@t commit -qm Team"
    assert sandbox.run("sh", "-ec", commit, folder=origin).returncode == 0
    assert sandbox.run("git", "clone", "-q", str(origin), ".").returncode == 0
    sandbox.model.scripts["claude"] = lambda request: (
        f"It said: {request.results[0]}"
        if request.results
        else Call("ask", {"to": "shouter", "body": request.mail["body"]})
    )

    process = sandbox.start(*AGENTPOST, "up")
    eventually(lambda: "Dashboard:" in sandbox.log.read_text() or process.poll(), TIMEOUT)

    answer = sandbox.agentpost("ask", "manager", "hello team", "--as", "me", "--timeout", "200")
    assert "It said:" in answer and "HELLO TEAM" in answer
    assert "All is set up already." in sandbox.agentpost("up")
    assert not (sandbox.home / ".agentpost").exists()


def test_a_hosts_agent_can_be_renamed_and_removed(sandbox):
    settings = sandbox.home / ".claude.json"
    set_up(sandbox, TEAM)

    renamed = set_up(sandbox, TEAM.replace("manager", "boss"))

    assert (renamed[1], renamed[-1]) == (
        "disconnect manager from Claude Code",
        "connect boss to Claude Code",
    )
    (record,) = sandbox.home.rglob("connection.json")
    assert json.loads(record.read_text())["agent"] == "boss"
    assert '"agentpost"' in settings.read_text()
    set_up(sandbox, "[agents.me]")
    assert '"agentpost"' not in settings.read_text() and not record.exists()


def test_up_takes_up_a_change_to_the_instructions_file(sandbox):
    role = sandbox.write(sandbox.folder / "roles/manager.md", "Plan first.")
    set_up(sandbox, TEAM + 'instructions_file = "roles/manager.md"\nmay_edit = false\nworkers = 2')
    assert set_up(sandbox) == []

    role.write_text("先做计划。")

    assert set_up(sandbox) == ["connect manager to Claude Code"]
    (record,) = sandbox.home.rglob("connection.json")
    kept = json.loads(record.read_text())["role"]
    assert (kept["instructions"], kept["may_edit"], kept["workers"]) == ("先做计划。", False, 2)


def test_two_agents_that_would_share_a_hosts_settings_are_refused_before_either_is_made(sandbox):
    text = '[agents.one]\nhost = "hermes"\n[agents.two]\nhost = "hermes"'
    sandbox.write(sandbox.folder / "agentpost.toml", text)

    said = sandbox.agentpost("up", status=1)

    assert "agents.two:" in said and "speak as one" in said and "`profile`" in said
    assert "agentpost" not in (sandbox.home / ".hermes/config.yaml").read_text()


def test_init_writes_a_team_that_two_projects_can_each_set_up(sandbox):
    second = sandbox.root / "second"
    second.mkdir()

    def init(folder):
        return json.loads(sandbox.agentpost("init", "--json", folder=folder))

    first = init(sandbox.folder)
    set_up(sandbox)
    other = init(second)

    assert first["agents"] == ["me", "manager", "dev", "reviewer"]
    assert "OpenClaw has no agent" in first["left_out"]["openclaw"]
    assert other["agents"] == first["agents"]
    assert "connect dev to Claude Code" in set_up(sandbox, folder=second)
    assert set_up(sandbox) == []
