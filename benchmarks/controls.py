"""How soon `watch` shows an event, and how soon `pause --all --now` has stopped every turn.

python -m benchmarks.controls [HOST...] [--rounds N] [--on sqlite|postgres|http]

Without a host, it measures programs under `run`. A HOST is one of tests/hosts/install.sh, in the
tests' sandbox (Linux). Both commands are whole processes, and `pause` returns only once the
turns' processes have ended, which is checked.
"""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

import agentpost
from benchmarks.rounds import spread
from tests.driving import AGENTPOST, Command, eventually
from tests.hosts.columns import COLUMNS
from tests.hosts.model import Request
from tests.hosts.served import Served

AGENTS, SLOTS = 4, 2
TICKING = "import time\nwhile True: print(time.time(), flush=True); time.sleep(0.137)"
WORK = {"that end on SIGTERM": "", "that ignore SIGTERM": "trap '' TERM; "}


def report(what: str, milliseconds: list[float]) -> None:
    print(
        f"{what}: {spread(milliseconds, ',.0f')} ms, at worst {max(milliseconds):,.0f}", flush=True
    )


@contextlib.contextmanager
def post_office(kind: str) -> Iterator[tuple[agentpost.PostOffice, Command]]:
    with contextlib.ExitStack() as stack:
        url, token = stack.enter_context(tempfile.TemporaryDirectory()) + "/post", None
        if kind == "postgres":
            from tests.backends.postgres import fresh_url

            url = stack.enter_context(fresh_url())
        with agentpost.connect(url) as office:
            office.join("me")
        if kind == "http":
            from tests.backends.http import served

            url, token = stack.enter_context(served(url))
        office = stack.enter_context(agentpost.connect(url, token=token))
        yield office, stack.enter_context(Command(url, AGENTPOST_TOKEN=token or ""))


def watch_a_program(kind: str, rounds: int) -> None:
    """From the program's `print` to the line that `watch` writes."""
    with post_office(kind) as (office, cli):
        office.join("bob")
        watcher = cli.start("watch", "--json")
        cli.start("run", "--as", "bob", "--", sys.executable, "-c", TICKING)
        office.agent("me").send("bob", "Tick.")
        delays: list[float] = []
        while len(delays) < 10 * rounds + 10:
            event, now = json.loads(watcher.stdout.readline()), time.time()
            if event["type"] == "text":
                delays += [(now - float(line)) * 1000 for line in event["text"].split()]
        report(f"watch, a program, {kind}", delays[10:])


def pause_programs(kind: str, rounds: int, title: str, trap: str) -> None:
    with post_office(kind) as (office, cli), tempfile.TemporaryDirectory() as folder:
        script, times = f"{trap}touch {folder}/$$; exec sleep 600", []
        for name in (f"agent{n}" for n in range(AGENTS)):
            office.join(name)
            cli.start("run", "--as", name, "--workers", str(SLOTS), "--", "sh", "-c", script)
            for _ in range(SLOTS):
                office.agent("me").send(name, "Work.")
        for _ in range(rounds):
            eventually(lambda: len(os.listdir(folder)) == AGENTS * SLOTS)
            began = time.monotonic()
            cli("pause", "--all", "--now")
            times.append((time.monotonic() - began) * 1000)
            for file in Path(folder).iterdir():
                assert not psutil.pid_exists(int(file.name))
                file.unlink()
            office.resume(all=True)
        report(f"pause --all --now, {AGENTS * SLOTS} programs {title}, {kind}", times)


def watch_a_host(bob: Served, rounds: int) -> None:
    """From the moment at which the model answers, so the host's own delay is included."""
    said: list[float] = []

    def answer(_: Request) -> str:
        said.append(time.monotonic())
        return f"Answer {len(said)}."

    bob.script(answer)
    command, delays = [*AGENTPOST, "watch", "--json", "--url", bob.url], []
    with subprocess.Popen(command, stdout=subprocess.PIPE) as watcher:
        try:
            thread = None
            for number in range(1, rounds + 2):
                asked = bob.send(f"Question {number}?", thread=thread, max_turns=1000)
                text, thread = "", asked.thread
                while f"Answer {number}." not in text:
                    text += json.loads(watcher.stdout.readline())["text"]
                delays.append((time.monotonic() - said[-1]) * 1000)
                bob.result_of(asked)
        finally:
            watcher.terminate()
    report(f"watch, {bob.column.host}", delays[1:])


def pause_a_host(bob: Served, rounds: int) -> None:
    times = []
    for number in range(rounds):
        task, watched = bob.begin_endless_task(f"Task {number}.")
        began = time.monotonic()
        bob.agentpost("pause", "--all", "--now")
        times.append((time.monotonic() - began) * 1000)
        assert bob.delivery(task).state == "unread" and not bob.is_following(watched)
        bob.office.cancel(task.id)
        bob.office.resume(all=True)
    report(f"pause --all --now, {bob.column.host} running a command", times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hosts", nargs="*", metavar="HOST", help=", ".join(COLUMNS))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--on", action="append", choices=("sqlite", "postgres", "http"))
    arguments = parser.parse_args()
    for kind in arguments.on or ([] if arguments.hosts else ["sqlite"]):
        watch_a_program(kind, arguments.rounds)
        for title, trap in WORK.items():
            pause_programs(kind, arguments.rounds, title, trap)
    for host in arguments.hosts:
        with (
            tempfile.TemporaryDirectory() as root,
            contextlib.closing(Served(Path(root), COLUMNS[host])) as bob,
        ):
            bob.connect()
            bob.alice = bob.office.join("alice")
            watch_a_host(bob, arguments.rounds)
            pause_a_host(bob, arguments.rounds)


if __name__ == "__main__":
    main()
