"""How soon each real host answers mail, beside what the host alone needs (Linux).

python -m benchmarks.hosts [HOST...] [--rounds N] [--load] [--idle] [--hcom PROGRAM]

The hosts are those of tests/hosts/install.sh, in the tests' sandbox, and the model is a script
that answers at once. A host's floor is its driver with no post office: see host_floor.py.
"""

from __future__ import annotations

import argparse
import contextlib
import itertools
import json
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import psutil

from agentpost.hosts.turns import pool
from benchmarks.rounds import interleaved, spread
from tests.driving import eventually
from tests.hosts.columns import COLUMNS
from tests.hosts.model import Request
from tests.hosts.served import TIMEOUT, Served

REST = 0.4
"""Seconds before each measurement, in which a host finishes writing its history."""
THREADS, TURNS = 50, 4
COMMAND = str(Path(sysconfig.get_path("scripts"), "agentpost"))
FLOOR = str(Path(__file__).with_name("host_floor.py"))


class Bench(Served):
    """One host under `run`. `calls` has the time of each call of the model."""

    def begin(self) -> None:
        self.connect()
        self.stop_waker()
        self._waker = self.serve()
        self.alice, self.calls = self.office.join("alice"), []
        self._questions = (f"Question {number}?" for number in itertools.count())
        self.script(self._answer)
        self.thread = self.alice.send("bob", "Begin.", kind="query", max_turns=1000).thread
        self.alice.receive(wait=TIMEOUT)[0].done()

    def _answer(self, _: Request) -> str:
        self.calls.append(time.monotonic())
        return f"Answer {len(self.calls)}."

    def timed(self, work: Callable[[], object], rest: float = REST) -> tuple[float, float]:
        """The milliseconds until the model is called, and until `work` is done."""
        time.sleep(rest)
        before, began = len(self.calls), time.monotonic()
        work()
        ended = time.monotonic()
        eventually(lambda: len(self.calls) > before)
        return (self.calls[before] - began) * 1000, (ended - began) * 1000

    def ask_in(self, thread: str | None) -> str:
        return self.alice.ask("bob", next(self._questions), thread=thread, timeout=TIMEOUT).thread

    def ask_by_command(self) -> None:
        words = ["ask", "bob", next(self._questions), "--thread", self.thread, "--as", "alice"]
        assert self.run(COMMAND, *words).returncode == 0

    @contextlib.contextmanager
    def floor(self) -> Iterator[tuple[float, Callable[[], None]]]:
        """The seconds in which a session opens, and a function that takes a turn in it."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        command = [*self._enter, sys.executable, "-P", FLOOR]
        with subprocess.Popen(command, env=self.env, cwd=self.folder, **pipes) as process:

            def turn() -> None:
                print(next(self._questions), file=process.stdin, flush=True)
                assert process.stdout.readline()

            yield float(process.stdout.readline()), turn

    @contextlib.contextmanager
    def hcom(self, program: str) -> Iterator[Callable[[], None]]:
        """A function that sends a message to a Claude Code which hcom keeps open."""
        known = json.loads((self.home / ".claude.json").read_text())
        folder = self.root / "hcom"
        known["hasCompletedOnboarding"] = True
        known["projects"][str(folder)] = {"hasTrustDialogAccepted": True}
        self.write(self.home / ".claude.json", json.dumps(known))
        folder.mkdir()
        self.env["PATH"] += f":{Path(program).parent}"
        started = self.run(program, "claude", "--headless", "--tag", "peer", folder=folder)
        assert started.returncode == 0, started.stdout + started.stderr

        def send() -> None:
            sent = self.run(program, "send", "-b", "@peer-", "--", next(self._questions))
            assert sent.returncode == 0, sent.stdout + sent.stderr

        yield send

    def settle(self) -> None:
        """Waits until all in the sandbox together use next to no CPU for a second."""

        def used() -> float:
            seconds = 0.0
            for pid in self.processes():
                with contextlib.suppress(psutil.Error):
                    seconds += sum(psutil.Process(pid).cpu_times()[:2])
            return seconds

        for _ in range(60):
            before = used()
            time.sleep(1)
            if abs(used() - before) < 0.08:
                return

    def footprint(self) -> tuple[int, float]:
        """How many hosts `run` has started, and the MB of all its processes together."""
        memory, waker = 0, psutil.Process(self._waker.pid)
        for process in (waker, *waker.children(recursive=True)):
            with contextlib.suppress(psutil.Error):
                memory += process.memory_full_info().pss
        return len(self.hosts()), memory / 1e6


def speed(bench: Bench, rounds: int, hcom: str | None) -> None:
    with contextlib.ExitStack() as stack:
        opening, bare_turn = stack.enter_context(bench.floor())
        first_turn = bench.timed(bare_turn, rest=opening)[1]
        rivals = {
            "floor": lambda: bench.timed(bare_turn),
            "ask in Python": lambda: bench.timed(lambda: bench.ask_in(bench.thread)),
            "ask by the command": lambda: bench.timed(bench.ask_by_command),
        }
        if hcom:
            send = stack.enter_context(bench.hcom(hcom))
            rivals["hcom send"] = lambda: bench.timed(send)
        samples = interleaved(rivals, rounds)
    print(f"  {'in a warm session, ms':28}{'to the model':24}{'whole':24}above the floor")
    floor = [whole for _, whole in samples["floor"]]
    for name, pairs in samples.items():
        called, whole = zip(*pairs, strict=True)
        line = f"    {name:26}{spread(called, '.0f'):24}"
        if name != "hcom send":
            line += f"{spread(whole, '.0f'):24}"
        if name.startswith("ask"):
            line += spread([one - other for one, other in zip(whole, floor, strict=True)], ".0f")
        print(line)
    few = max(rounds // 3, 2)
    for name, pause in (
        ("the spare is ready", bench.settle),
        ("at once after another", lambda: None),
    ):
        times = []
        for _ in range(few):
            pause()
            times.append(bench.timed(lambda: bench.ask_in(None), rest=0)[1])
        print(f"  in a new thread, {name}: {spread(times, '.0f')} ms")
    alone = (
        f"opens a session in {opening * 1000:.0f} ms, and its first turn takes {first_turn:.0f} ms"
    )
    print(f"  the host alone {alone}", flush=True)


def load(bench: Bench) -> None:
    seen = []
    for _ in range(THREADS):
        thread = None
        for _ in range(TURNS):
            thread = bench.ask_in(thread)
            seen.append(bench.footprint())
    hosts, memory = zip(*seen, strict=True)
    print(
        f"  {len(seen)} turns on {THREADS} threads: {statistics.median(hosts):.0f} host processes "
        f"(at most {max(hosts)}; the pool keeps {pool.MOST_IDLE + 1}), "
        f"{statistics.median(memory):.0f} MB with `run` (at most {max(memory):.0f})"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("hosts", nargs="*", metavar="HOST", help=", ".join(COLUMNS))
    parser.add_argument("--rounds", type=int, default=21)
    parser.add_argument("--load", action="store_true", help="also take 200 turns on 50 threads")
    parser.add_argument("--idle", action="store_true", help="also look again after ten minutes")
    parser.add_argument("--hcom", metavar="PROGRAM", help="compare with it, on Claude Code")
    arguments = parser.parse_args()
    print("Each figure is a median [with its quartiles].")
    for host in arguments.hosts or COLUMNS:
        with (
            tempfile.TemporaryDirectory() as root,
            contextlib.closing(Bench(Path(root), COLUMNS[host])) as bench,
        ):
            print(host, flush=True)
            bench.begin()
            speed(bench, arguments.rounds, arguments.hcom if host == "claude" else None)
            if arguments.load:
                load(bench)
            if arguments.idle:
                time.sleep(600)
                print(
                    "  ten minutes later: {} host processes, {:.0f} MB".format(*bench.footprint())
                )


if __name__ == "__main__":
    main()
