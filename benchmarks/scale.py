"""Whether a million finished messages, or a backlog of 100,000, slow send, claim or `agents`."""

from __future__ import annotations

import contextlib
import os
import statistics
import time
from collections import defaultdict

from benchmarks import filling
from benchmarks.queues import BODY, Agentpost
from benchmarks.rounds import ratio, spread

ROUNDS, EACH = 15, 100


def one_round(queue: Agentpost) -> dict[str, float]:
    """The median cost of each step, in µs. The backlog stays as long as it was."""
    costs = defaultdict(list)
    for number in range(EACH):
        start = time.perf_counter()
        queue.send(BODY)
        sent = time.perf_counter()
        (mail,) = queue.reader.receive()
        costs["claim"].append(time.perf_counter() - sent)
        costs["send"].append(sent - start)
        mail.done()
        if number % 10 == 0:
            start = time.perf_counter()
            queue.office.agents()
            costs["agents"].append(time.perf_counter() - start)
    return {step: statistics.median(times) * 1e6 for step, times in costs.items()}


def main() -> None:
    sizes = {"1,000 stored": 1000, "1,000,000 stored": 1_000_000, "backlog of 100,000": 1000}
    with contextlib.ExitStack() as stack:
        queues = {
            name: Agentpost(stack.enter_context(filling.copy(filling.filled(count))))
            for name, count in sizes.items()
        }
        for _ in range(100):
            queues["backlog of 100,000"].sender.send_many([("reader", BODY)] * 1000)
        os.sync()  # Or the copies would be written out during the first syncs.
        rounds = [{name: one_round(queue) for name, queue in queues.items()} for _ in range(ROUNDS)]
    small, *large = sizes
    print(f"With 200 agents: µs with {small}, and the ratio to that (goal: 1.3 or less)")
    for step in ("send", "claim", "agents"):
        costs = {name: [each[name][step] for each in rounds] for name in sizes}
        ratios = "; ".join(f"{name} {ratio(costs[name], costs[small])}" for name in large)
        print(f"  {step:<8}{spread(costs[small], ',.0f'):<26}{ratios}")


if __name__ == "__main__":
    main()
