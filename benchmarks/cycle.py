"""Send, claim and finish in one process, against the peers and the floor; and in batches."""

from __future__ import annotations

import functools
import statistics
import tempfile
import time

from benchmarks.queues import BODY, PEERS, Agentpost, Floor, Queue
from benchmarks.rounds import interleaved, ratio, spread

MESSAGES, ROUNDS = 1000, 9


def one_by_one(kind: type[Queue]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        queue, start = kind(folder), time.perf_counter()
        for _ in range(MESSAGES):
            queue.send(BODY)
            assert queue.take() == BODY
        return MESSAGES / (time.perf_counter() - start)


def sends_only() -> float:
    with tempfile.TemporaryDirectory() as folder:
        queue, start = Agentpost(folder), time.perf_counter()
        for _ in range(MESSAGES):
            queue.send(BODY)
        return MESSAGES / (time.perf_counter() - start)


def in_a_batch() -> float:
    with tempfile.TemporaryDirectory() as folder:
        queue, start = Agentpost(folder), time.perf_counter()
        queue.sender.send_many([("reader", BODY)] * MESSAGES)
        queue.reader.done(mail := queue.reader.receive(limit=MESSAGES))
        assert len(mail) == MESSAGES
        return MESSAGES / (time.perf_counter() - start)


def main() -> None:
    kinds: dict[str, type[Queue]] = {"agentpost": Agentpost, **PEERS, "floor": Floor}
    rivals = {name: functools.partial(one_by_one, kind) for name, kind in kinds.items()}
    rates = interleaved({**rivals, "send": sends_only, "batch": in_a_batch}, ROUNDS)
    print("Send, claim and finish, 1 KB: messages a second")
    for name, kind in kinds.items():
        print(f"  {name:<14}{spread(rates[name], ',.0f'):<28}syncs {kind.syncs}")
    best = max(PEERS, key=lambda name: statistics.median(rates[name]))
    print(f"  agentpost / {best} (goal: 1.5 or more): {ratio(rates['agentpost'], rates[best])}")
    print(f"  floor / {best}: {ratio(rates['floor'], rates[best])}")
    print(f"One send: {spread([1e6 / rate for rate in rates['send']], '.0f')} µs")
    print(f"Batches of {MESSAGES:,}: {spread(rates['batch'], ',.0f')} messages a second")
    print(f"  batch / one by one: {ratio(rates['batch'], rates['agentpost'])}")


if __name__ == "__main__":
    main()
