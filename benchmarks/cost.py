"""`agentpost cost --since 1d` with a million messages and turns, against a bare command."""

from __future__ import annotations

import argparse
import compileall
import functools
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import agentpost
from agentpost.office.engine import batches
from agentpost.office.engine.operation import operation
from agentpost.office.engine.transaction import Transaction
from agentpost.office.usage import stored
from benchmarks import filling
from benchmarks.rounds import interleaved, ratio, spread

_DAY = 86_400_000


@operation("write", access="local")
def add_turns(tx: Transaction, count: int, days: float) -> None:
    """A turn on each message, spread evenly over the last `days`."""
    at, step, after = tx.now - days * _DAY, days * _DAY / count, 0
    while batch := batches.messages_after(tx, after, 1 << 20):
        for mail in batch:
            at += step
            place = (mail.id, mail.thread, mail.chain, mail.id)
            row = stored.UsageRow(mail.recipients, str(mail.id), int(at), *place, 9000, 5000, 0.02)
            stored.add(tx, row)
        after = batch[-1].id


def timed(command: list[str | Path]) -> float:
    run = functools.partial(subprocess.run, command, stdout=subprocess.DEVNULL, check=True)
    return timeit.timeit(run, number=1) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=1_000_000)
    parser.add_argument("--days", type=float, default=1.1, help="over which the turns are spread")
    arguments = parser.parse_args()
    compileall.compile_dir(Path(agentpost.__file__).parent, quiet=1)  # As an install does.
    program = Path(sys.executable).parent / "agentpost"
    with (
        filling.copy(filling.filled(arguments.messages)) as big,
        tempfile.TemporaryDirectory() as new,
    ):
        with agentpost.connect(big) as office, agentpost.connect(new) as empty:
            office._desk.call(add_turns, arguments.messages, arguments.days)
            turns = sum(row.turns for row in office.cost(since="1d"))
            empty.join("someone")
        commands: dict[str, list[str | Path]] = {
            "agents, in a new post office": [program, "agents", "--url", new],
            "cost --since 1d": [program, "cost", "--since", "1d", "--url", big],
            "cost": [program, "cost", "--url", big],
        }
        rivals = {name: functools.partial(timed, each) for name, each in commands.items()}
        times = interleaved(rivals, 30)
        by_chain = timed([*commands["cost --since 1d"], "--by", "chain"])
    print(f"With {arguments.messages:,} messages, and {turns:,} turns in the last day: ms")
    for name, figures in times.items():
        print(f"  {name:<30}{spread(figures, '.1f')}")
    print(f"  {'cost --since 1d --by chain':<30}{by_chain:.0f}, once")
    share = ratio(times["cost --since 1d"], times["agents, in a new post office"])
    print(f"  cost --since 1d / agents (goal: 2 or less): {share}")


if __name__ == "__main__":
    main()
