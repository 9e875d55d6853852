"""What only Hermes does: it exits 0 after a broken turn, and is started in more than one way."""

import contextlib
import json
import shlex
import sys
from pathlib import Path

import pytest

from agentpost.hosts.adapters.hermes import Hermes
from agentpost.hosts.connection import Connection
from tests.driving import advance
from tests.hosts.model import Call, Cut, Refuse, steps
from tests.hosts.sandbox import INSTALLED, Sandbox

real = pytest.mark.hosts
pytestmark = pytest.mark.timeout(600)

# Stands in for the launcher of the releases after 0.19, which are not on PyPI: a shell script
# whose Python we cannot find, and which takes the prompt from standard input.
LATER_RELEASE = """
import sys
from hermes_cli.main import main
assert sys.argv[-2:] == ["--query-file", "-"], "the prompt is on the command line"
sys.argv[-2:] = ["--query=" + sys.stdin.read()]
sys.exit(main())
"""


@pytest.fixture(scope="module")
def connected(tmp_path_factory):
    with contextlib.closing(Sandbox(tmp_path_factory.mktemp("s"))) as sandbox:
        with (sandbox.home / ".hermes/config.yaml").open("a") as file:
            file.write("approvals:\n  mode: manual\n  timeout: 1\nagent:\n  max_turns: 6\n")
            file.write("tool_loop_guardrails:\n  hard_stop_enabled: true\n")
            file.write("  hard_stop_after:\n    same_tool_failure: 3\n")
        sandbox.agentpost("connect", "hermes", "--as", "bob")
        sandbox.office.join("alice")
        sandbox.office.configure("backoff", 300)
        sandbox.office.configure("breaker_failures", 99)
        yield sandbox


@pytest.fixture
def turn(connected):
    """Has one turn run on a task, and returns its delivery and what its sender got."""
    office, alice = connected.office, connected.office.agent("alice")

    def run(script, body="Do it."):
        connected.model.scripts["hermes"] = script
        task = alice.send("bob", body, kind="delegate")
        connected.agentpost("run", "--once")
        (delivery,) = office.status(task.id).deliveries
        if delivery.state != "done":
            office.cancel(task.id)
        got = alice.receive(limit=9)
        for mail in got:
            mail.done()
        return delivery, [mail.body for mail in got if mail.sender == "bob"]

    return run


@real
@pytest.mark.parametrize(
    "step",
    [
        Cut("Cannot connect the", None),
        Cut("Cannot connect the", "length"),
        Cut("Cannot connect the", "content_filter"),
        "",
        Call("no_such_tool", exact=True),
        Call("agents"),
        Call("terminal", {"command": "false"}, exact=True),
    ],
    ids=["dropped", "cut", "filtered", "empty", "unknown tool", "out of steps", "in circles"],
)
def test_a_turn_with_no_whole_answer_uses_an_attempt_and_posts_nothing(turn, step):
    delivery, got = turn(steps(step))
    assert (delivery.state, delivery.attempts, got) == ("unread", 1, [])
    assert "tirith" not in delivery.reason


@real
def test_an_answer_that_was_cut_and_continued_arrives_whole(turn):
    parts = iter([Cut("青鸟 is ", "length"), Cut("a blue ", None), "bird."])
    _, (answer,) = turn(lambda _: next(parts))
    assert answer.replace(" ", "") == "青鸟isabluebird."


@real
def test_a_command_that_hermes_blocks_is_named_with_the_result_until_it_is_granted(connected, turn):
    kept = connected.write(connected.folder / "junk/file", "")
    commands = [Call("terminal", {"command": line}, exact=True) for line in ("ls", "rm -rf junk")]
    _, (answer,) = turn(steps(*commands, "All gone."))
    assert kept.exists()
    assert answer.startswith("All gone.\n\n[postmaster] bob was denied a tool call")
    assert answer.endswith("- terminal: rm -rf junk (Hermes blocked it)")
    with (connected.home / ".hermes/config.yaml").open("a") as file:
        file.write('command_allowlist: ["rm -rf junk"]\n')
    assert turn(steps(*commands, "All gone."))[1] == ["All gone."]
    assert not kept.exists()


@real
@pytest.mark.parametrize("is_later", [True, False], ids=["a later release", "0.19"])
def test_a_launcher_that_hides_its_python_gets_the_mail_whole(connected, turn, is_later):
    script = (INSTALLED / "bin/hermes").resolve()
    python = [str(script.with_name("python")), "-I"]
    line = shlex.join([*python, "-c", LATER_RELEASE] if is_later else [*python, str(script)])
    launcher = connected.write(connected.root / "bin/hermes", f'#!/bin/sh\nexec {line} "$@"\n')
    launcher.chmod(0o755)
    (record,) = connected.home.glob(".local/state/agentpost/hosts/**/connection.json")
    before, body = record.read_text(), "青鸟 " * (40_000 if is_later else 1)
    record.write_text(json.dumps(json.loads(before) | {"program": str(launcher)}))
    try:
        _, got = turn(lambda request: str(request.mail["body"] == body), body)
    finally:
        record.write_text(before)
    assert got == ["True"]


@real
def test_a_host_that_is_logged_out_for_five_minutes_shows_everywhere(connected):
    office, alice = connected.office, connected.office.agent("alice")
    operator = office.join("me")
    office.configure("operator", "me")
    connected.model.scripts["hermes"] = steps(Refuse(401))
    sent = alice.send("bob", "Still there?", kind="query")
    for _ in range(2):
        assert operator.peek() == []
        connected.agentpost("run", "--once")
        advance(connected.url, 300)
    (notice,) = operator.receive(limit=9)
    assert notice.subject == "Down: bob cannot work" and "401" in notice.body
    for shown in (connected.agentpost("agents"), connected.agentpost("doctor", status=1)):
        assert "bob has been down" in shown and "401" in shown

    connected.model.scripts["hermes"] = steps("Back.")
    connected.agentpost("run", "--once")
    assert [mail.body for mail in alice.receive()] == ["Back."]
    assert office.status(sent.id).deliveries[0].attempts == 1
    assert "Nothing is wrong" in connected.agentpost("doctor")


def test_on_windows_its_home_is_in_local_app_data(tmp_path, monkeypatch):
    where = {"program": "hermes", "folder": ".", "state": "."}
    hermes = Hermes(Connection(agent="bob", url=".", host="hermes", profile="default", **where))
    monkeypatch.setenv("LOCALAPPDATA", str(tmp_path))
    assert hermes.scope() == Path.home() / ".hermes/config.yaml"
    with monkeypatch.context() as windows:
        windows.setattr(sys, "platform", "win32")
        assert hermes.scope() == tmp_path / "hermes/config.yaml"
