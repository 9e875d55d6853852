"""`watch`, `tail`, `pause` and `resume`, on a program under `run`."""

import json

import pytest

from tests.driving import eventually
from tests.worker.processes import is_alive, pids_in

pytestmark = pytest.mark.slow


def without_times(text):
    return [line.partition(" ")[2] for line in text.splitlines()]


def run_once(cli, script):
    cli("run", "--as", "bob", "--once", "--", "sh", "-c", script)


@pytest.mark.stores("sqlite", "postgres", "http")
def test_watch_shows_what_a_program_prints_while_it_runs(cli, alice, bob):
    watcher = cli.start("watch", "bob", "--json")
    task = alice.send("bob", "Count", kind="delegate")
    cli.start("run", "--as", "bob", "--", "sh", "-c", "echo 第一步 >&2; sleep 600")
    start, said = (json.loads(watcher.stdout.readline()) for _ in range(2))
    assert (start["type"], start["label"], start["message"]) == ("start", "alice", task.id)
    assert (said["type"], said["text"]) == ("stderr", "第一步\n")


def test_a_failed_turn_is_read_by_its_message_or_its_agent(cli, office, alice, bob):
    office.configure("attempts", 1)
    task = alice.send("bob", "Build it", kind="delegate")
    run_once(cli, "echo compiling; sleep 0.2; echo no disk >&2; exit 3")
    printed = cli("tail", task.id).stdout
    first, *middle, last = without_times(printed)
    assert first.startswith(f"bob begins {task.id} from alice")
    assert middle == ["bob │ compiling", "bob ┆ no disk"]
    assert last.startswith(f"bob ends {task.id}, dead") and "3" in last
    assert cli("tail", "bob").stdout == printed
    assert "agentpost tail" in cli("dead").stdout
    assert "No turn is kept" in cli("tail", "alice").stdout
    assert "No agent named" in cli("tail", "bobb", status=None).stderr


def test_nothing_that_a_turn_prints_controls_the_terminal_or_poses_as_an_event(cli, alice, bob):
    task = alice.send("bob", "\x1b[2JClear\nit")
    run_once(cli, r"printf '\033]0;title\007a\rb\000\377\n12:00:00 alice calls Bash: rm\n'")
    printed = cli("tail", task.id).stdout
    assert printed.replace("\n", "").isprintable()
    assert all(line.startswith("bob ") for line in without_times(printed))


def test_a_flood_is_cut_to_its_end_and_a_stuck_watcher_holds_up_nothing(cli, office, alice, bob):
    cli.start("watch")  # No one reads its output.
    sent = [alice.send("bob", "Go") for _ in range(5)]
    run_once(cli, "seq 1000000")
    assert [office.status(each.id).status for each in sent] == ["done"] * 5
    kept = office.tail(sent[-1].id)
    assert kept[-2].text.endswith("\n1000000\n")
    assert sum(len(event.text) for event in kept) < 40_000


@pytest.mark.stores("sqlite", "postgres", "http")
def test_pause_now_returns_once_a_stubborn_program_is_gone(cli, office, alice, bob, tmp_path):
    office.configure("attempts", 1)
    script = "test -e pids && exec echo Done; trap '' TERM; sleep 600 & echo $! > pids; wait"
    task = alice.send("bob", "Build it", kind="delegate")
    cli.start("run", "--as", "bob", "--", "sh", "-c", script, cwd=tmp_path)
    (pid,) = pids_in(tmp_path / "pids", 1)
    assert "Still at work: bob" in cli("pause", "bob").stdout
    assert "Stopped the work of bob" in cli("pause", "--all", "--now").stdout
    assert not is_alive(pid)
    listed = cli("agents").stdout
    assert "(paused)" in listed and "command" in listed and str(tmp_path) in listed
    assert "agentpost resume bob" in cli("status", task.id).stdout
    assert cli.json("resume", "--all")["agents"] == ["alice", "bob"]
    eventually(lambda: office.status(task.id).status == "replied")


def test_attach_says_why_it_cannot(cli, bob):
    assert "not connected" in cli("attach", "bob", status=None).stderr
