"""`watch`, `pause --now` and `attach`, on each of the seven real hosts."""

import contextlib
import json
import re
import shlex
import time

import pytest

from tests.driving import AGENTPOST, eventually
from tests.hosts.columns import COLUMNS
from tests.hosts.model import steps
from tests.hosts.served import TIMEOUT, Served

pytestmark = [pytest.mark.hosts, pytest.mark.timeout(600)]

# What each host asks a person when it first opens in a folder, and the key that answers it.
DIALOGS = {"Trust all and continue": ["2", "Enter"], "Do you trust|Trust this folder": ["Enter"]}


@pytest.fixture(scope="module", params=COLUMNS.values(), ids=list(COLUMNS))
def running(request, tmp_path_factory):
    with contextlib.closing(Served(tmp_path_factory.mktemp("s"), request.param)) as served:
        known = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": ["dummy"]}}
        known["projects"] = {str(served.folder): {"hasTrustDialogAccepted": True}}
        served.write(served.home / ".claude.json", json.dumps(known))
        served.connect()
        yield served


@pytest.fixture
def bob(running):
    with running.case():
        yield running


def test_pause_now_ends_a_running_command_and_the_turn_is_taken_up_after_resume(bob):
    task, watched = bob.begin_endless_task("Count the 青鸟.")
    assert "Stopped the work of bob" in bob.agentpost("pause", "--all", "--now")
    assert not bob.is_following(watched)
    assert (bob.delivery(task).state, bob.delivery(task).attempts) == ("unread", 0)
    bob.script(steps("Seven."))
    bob.agentpost("resume", "--all")
    assert bob.result_of(task).body == "Seven."
    assert "interrupted" in bob.requests[-1].prompt
    eventually(lambda: bob.office.tail(task.id)[-1].label == "replied")
    shown = bob.agentpost("tail", task.id)
    assert re.search(rf"(?s)calls .*tail -f {watched}.*returned.*│ Seven\.\n.*replied", shown), (
        shown
    )
    assert (bob.bob().host, bob.bob().workdir) == (bob.column.host, str(bob.folder))
    if bob.column.host in ("claude", "codex"):
        assert bob.bob().model == bob.requests[-1].model


def test_attach_opens_the_session_of_a_turn_and_run_goes_on_with_what_was_said_there(bob):
    task, watched = bob.begin_endless_task("Count the larks.")
    bob.script(steps("Noted, then."))

    def tmux(*words):
        return bob.run("tmux", "-u", "-S", str(bob.root / "tmux"), *words).stdout

    def screen():
        return tmux("capture-pane", "-p", "-S", "-200")

    def shows(pattern):
        for dialog, keys in DIALOGS.items():
            if re.search(dialog, tmux("capture-pane", "-p")):
                tmux("send-keys", *keys)
                time.sleep(1)
        return re.search(pattern, screen())

    def press(key, until):
        """Hosts drop the keys that come just after they have drawn something."""
        eventually(
            lambda: until() or (tmux("send-keys", key), time.sleep(0.3), until())[-1], TIMEOUT
        )

    attach = shlex.join([*AGENTPOST, "attach", "bob"])
    command = f"trap true INT; {attach}; trap '' INT; echo Gone; sleep 600"
    tmux("new-session", "-d", "-x", "150", "-y", "80", command)
    try:
        eventually(lambda: shows(r"\[agentpost\]|larks"), TIMEOUT)
        assert not bob.is_following(watched)
        calls = len(bob.requests)
        tmux("send-keys", "-l", "The word is kingfisher.")
        eventually(lambda: shows("kingfisher"), TIMEOUT)
        assert len(bob.requests) == calls, "The task does not go on by itself."
        press("Enter", until=lambda: len(bob.requests) > calls)
        eventually(lambda: shows("Noted, then"), TIMEOUT)
        assert bob.delivery(task).state == "in_progress"
        bob.script(steps("Nine."))
        press("C-c", until=lambda: "Gone" in screen())
    finally:
        print(screen())
        tmux("kill-server")
    assert bob.result_of(task).body == "Nine."
    assert "kingfisher" in bob.requests[-1].history
    assert bob.delivery(task).attempts == 1
