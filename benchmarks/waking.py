"""How soon an idle reader in another process has its mail, and what idling costs (Linux)."""

from __future__ import annotations

import multiprocessing
import subprocess
import sys
import tempfile
import time
from multiprocessing.connection import Connection
from pathlib import Path

import simplebroker

from agentpost.store.sqlite import doorbell
from benchmarks.queues import BODY, Agentpost, Simplebroker
from benchmarks.rounds import ratio, spread

IDLE, ROUNDS = 5.0, 15


def our_reader(folder: str, report: Connection) -> None:
    reader = Agentpost(folder).reader
    while True:
        for mail in reader.receive(wait=3600):
            report.send(time.monotonic())
            mail.done()


def _their_reader(folder: str, report: Connection) -> None:
    path = f"{folder}/broker.db"
    watcher = simplebroker.QueueWatcher(
        "waiting", lambda *_: report.send(time.monotonic()), db=path
    )
    watcher.run_forever()


def wake_up() -> None:
    processes = multiprocessing.get_context("spawn")
    times, report = processes.Pipe(duplex=False)
    # Our bell rings inside `send`, so the commit is timed there; theirs is when `write` returns.
    committed, ring = [], doorbell.ring
    doorbell.ring = lambda *bell: (committed.append(time.monotonic()), ring(*bell))[1]
    ours, theirs = [], []
    with tempfile.TemporaryDirectory() as folder:
        us, peer = Agentpost(folder), Simplebroker(folder)
        readers = [
            processes.Process(target=reader, args=(folder, report))
            for reader in (our_reader, _their_reader)
        ]
        for reader in readers:
            reader.start()
        time.sleep(IDLE)
        for _ in range(ROUNDS):
            time.sleep(IDLE / 2)
            committed.clear()
            us.send(BODY)
            ours.append((times.recv() - committed[0]) * 1000)
            time.sleep(IDLE / 2)
            peer.send(BODY)
            written = time.monotonic()
            theirs.append((times.recv() - written) * 1000)
        for reader in readers:
            reader.kill()
            reader.join()
    doorbell.ring = ring
    print(f"From the commit until a reader that was idle for {IDLE:.0f} s holds the message: ms")
    print(f"  agentpost (goal: 2 or less)  {spread(ours)}")
    print(f"  simplebroker's watcher       {spread(theirs)}")
    print(f"  ratio (goal: 0.1 or less)    {ratio(ours, theirs)}")


def idle_cost(seconds: float) -> tuple[float, float]:
    """The share of a core, and the MB, of an `inbox --wait`."""
    with tempfile.TemporaryDirectory() as folder:
        Agentpost(folder)
        words = ["inbox", "--as", "reader", "--url", folder, "--wait", "1h"]
        with subprocess.Popen([sys.executable, "-m", "agentpost", *words]) as waiter:
            process = Path("/proc", str(waiter.pid))
            time.sleep(2)
            before = int((process / "schedstat").read_text().split()[0])
            time.sleep(seconds)
            used = (int((process / "schedstat").read_text().split()[0]) - before) / 1e9
            memory = int((process / "status").read_text().split("VmRSS:")[1].split()[0]) / 1000
            waiter.terminate()
    return used / seconds, memory


def main() -> None:
    wake_up()
    share, memory = idle_cost(45)
    print(f"An idle `inbox --wait` (goal: 0.1%, 30 MB): {share:.3%} of a core, {memory:.0f} MB")


if __name__ == "__main__":
    main()
