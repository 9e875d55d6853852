"""Searching and exporting a large post office, with the real command."""

from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

import agentpost
from benchmarks import filling


class _Run(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float
    said: bytes


def _run(folder: str, *words: str) -> _Run:
    started = time.perf_counter()
    command = [sys.executable, "-m", "agentpost", *words, "--url", folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        said = process.stdout.read() if process.stdout else b""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{' '.join(words)} failed")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return _Run(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, peak, said)


def _index(folder: str) -> None:
    """The first search, while another process sends ten messages a second."""
    waits, stop = [], threading.Event()

    def send() -> None:
        with agentpost.connect(folder) as office:
            sender = office.agent("agent-0")
            while not stop.wait(0.1):
                started = time.perf_counter()
                sender.send("agent-1", "meanwhile", new_chain=True)
                waits.append((time.perf_counter() - started) * 1000)

    thread = threading.Thread(target=send)
    thread.start()
    try:
        first = _run(folder, "search", "x")
    finally:
        stop.set()
        thread.join()
    print(f"first search, which indexes all: {first.seconds:.1f} s ({first.cpu:.1f} s CPU)")
    if waits:
        print(f"  a send meanwhile: p50 {statistics.median(waits):.0f} ms, max {max(waits):.0f} ms")
    _run(folder, "search", "x")


def _search(folder: str, repeats: int) -> None:
    commands = {
        "agentpost --version": ("--version",),
        "an empty inbox": ("inbox", "--as", "agent-2", "--json"),
        "a rare word": ("search", filling.RARE_WORD, "--json"),
        "a rare two-character Chinese word": ("search", filling.RARE_CHINESE, "--json"),
        "a common two-character Chinese word": ("search", "周报", "--json"),
        "one Chinese character, of one agent": ("search", "报", "--agent", "agent-7", "--json"),
    }
    rounds = [[_run(folder, *words) for words in commands.values()] for _ in range(repeats)]
    bare = statistics.median(each[0].seconds for each in rounds)
    for (name, words), runs in zip(commands.items(), zip(*rounds, strict=True), strict=True):
        seconds = statistics.median(run.seconds for run in runs)
        cpu = statistics.median(run.cpu for run in runs)
        hits = f", {len(json.loads(runs[0].said))} shown" if words[0] == "search" else ""
        print(
            f"{name}: {seconds * 1000:.0f} ms ({cpu * 1000:.0f} CPU), {seconds / bare:.2f}×{hits}"
        )


def _keep(folder: str, *, everything: bool) -> None:
    file, other = f"{folder}.jsonl", f"{folder}-imported"
    steps: list[tuple[str, ...]] = [(folder, "export", file)]
    if everything:
        steps += [
            (other, "import", file),
            (folder, "backup", f"{folder}-backup"),
            (folder, "prune", "--older-than", "0"),
        ]
    for step in steps:
        run = _run(*step)
        print(f"{step[1]}: {run.seconds:.1f} s ({run.cpu:.1f} s CPU), peak {run.megabytes:.0f} MB")
    print(f"the export takes {os.path.getsize(file) / 1e6:.0f} MB")


def main() -> None:
    """Print the figures."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=15)
    parser.add_argument("--everything", action="store_true", help="import, backup and prune too")
    arguments = parser.parse_args()
    # A child's peak memory starts from its parent's, so the filling is left to another process.
    with ProcessPoolExecutor(1) as process:
        filled = process.submit(filling.filled, arguments.messages).result()
    with filling.copy(filled) as folder:
        print(f"{arguments.messages:,} messages")
        _index(folder)
        _search(folder, arguments.repeats)
        _keep(folder, everything=arguments.everything)


if __name__ == "__main__":
    main()
