"""Eight sending and eight receiving processes on one store, against the peers."""

from __future__ import annotations

import functools
import multiprocessing
import statistics
import tempfile
import time
from collections import Counter
from typing import Any

from benchmarks.queues import BODY, PEERS, Agentpost, Queue
from benchmarks.rounds import interleaved, ratio, spread

EACH, SIDE, ROUNDS = 500, 8, 5
TOTAL = EACH * SIDE
_TIMEOUT = 60


def _member(kind: type[Queue], folder: str, number: int, shared: Any) -> None:
    opening, gate, taken, results = shared
    with opening:  # Some peers cannot be opened by several processes at once.
        queue = kind(folder)
    bodies, errors, longest, sent = [], 0, 0.0, 0
    gate.wait()
    deadline = time.monotonic() + _TIMEOUT
    while (sent < EACH if number < SIDE else sum(taken) < TOTAL) and time.monotonic() < deadline:
        start = time.perf_counter()
        try:
            if number < SIDE:
                queue.send(f"{number}/{sent}/{BODY}")
                sent += 1
                longest = max(longest, time.perf_counter() - start)
            elif body := queue.take():
                bodies.append(body[:12])
                taken[number - SIDE] += 1
            else:
                time.sleep(0.002)
        except Exception:
            errors += 1
    results.put((time.monotonic(), bodies, errors, longest))


def run(kind: type[Queue], notes: dict[str, Any]) -> float:
    """Different messages finished in a second. Faults are added to `notes`."""
    processes = multiprocessing.get_context("fork")
    gate, results = processes.Barrier(2 * SIDE + 1), processes.Queue()
    shared = (processes.Lock(), gate, processes.RawArray("i", SIDE), results)
    with tempfile.TemporaryDirectory() as folder:
        crowd = [
            processes.Process(target=_member, args=(kind, folder, number, shared))
            for number in range(2 * SIDE)
        ]
        for member in crowd:
            member.start()
        gate.wait()
        start = time.monotonic()
        ends, bodies, errors, longest = zip(*(results.get() for _ in crowd), strict=True)
        for member in crowd:
            member.join()
    times = Counter(body for each in bodies for body in each)
    notes["errors"] += sum(errors)
    notes["doubled"] += times.total() - len(times)
    notes["longest"] = max(notes["longest"], *longest)
    return len(times) / (max(ends) - start)


def main() -> None:
    kinds: dict[str, type[Queue]] = {"agentpost": Agentpost, **PEERS}
    notes = {name: {"errors": 0, "doubled": 0, "longest": 0.0} for name in kinds}
    rivals = {name: functools.partial(run, kind, notes[name]) for name, kind in kinds.items()}
    rates = interleaved(rivals, ROUNDS)
    print(f"{SIDE} senders and {SIDE} readers, 1 KB: messages a second")
    for name, note in notes.items():
        print(
            f"  {name:<14}{spread(rates[name], ',.0f'):<28}{note['errors']} errors, "
            f"{note['doubled']} claimed twice, slowest send {note['longest'] * 1000:,.0f} ms"
        )
    best = max(PEERS, key=lambda name: statistics.median(rates[name]))
    print(f"  agentpost / {best} (goal: 1.5 or more): {ratio(rates['agentpost'], rates[best])}")


if __name__ == "__main__":
    main()
