"""The present code beside the first release and the best peer. Name rows to measure only those."""

from __future__ import annotations

import compileall
import contextlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.rounds import interleaved, ratio, spread

RELEASE = "651b995"
_ROOT = Path(__file__).parents[1]


class Row(NamedTuple):
    """A probe's figures, divided by those of the probe `against`, or by the release's."""

    measure: str
    goal: str
    rounds: int
    against: str = ""


ROWS = {
    "one_by_one": Row(
        "send, claim and finish, against litequeue", "≥ 1.5", 9, "litequeue_one_by_one"
    ),
    "cpu": Row("its CPU, against the release's", "≤ 0.7", 101, "release"),
    "in_a_crowd": Row("the same with 8 and 8 processes", "≥ 1.5", 3, "litequeue_in_a_crowd"),
    "in_a_batch": Row("a batch of 1,000, against the release's", "≥ 1.5", 15, "release"),
    "whole_command": Row("agentpost send, against python -c pass", "≤ 3", 40, "bare_python"),
    "round_trips": Row("PostgreSQL round trips of a cycle", "≤ 6", 3),
    "four_clients": Row("PostgreSQL, 4 clients 1 ms away, by the release", "≥ 2", 3, "release"),
    "longest_wait": Row("s that a near send waits for a distant one", "≤ 0.3", 2),
    "wake_up": Row("ms from a send to its idle reader", "no worse", 21),
    "idle_cost": Row("% of a core for an idle reader", "no worse", 2),
    "growth": Row("cost with 1,000,000 messages, against 1,000", "no worse", 15),
}


@contextlib.contextmanager
def _probe(name: str, source: Path) -> Iterator[Callable[[], float]]:
    """A process on this source, which measures one round each time that it is asked."""
    with subprocess.Popen(
        [sys.executable, "-m", "benchmarks.probes", name, str(source)],
        env=os.environ | {"PYTHONPATH": str(source)},
        cwd=_ROOT,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:

        def one_round() -> float:
            assert process.stdin and process.stdout
            print(file=process.stdin, flush=True)
            return float(process.stdout.readline())

        yield one_round


def _measure(name: str, row: Row, sources: dict[str, Path]) -> list[str]:
    with contextlib.ExitStack() as stack:
        rivals = {side: stack.enter_context(_probe(name, at)) for side, at in sources.items()}
        if row.against and row.against not in rivals:
            rivals[row.against] = stack.enter_context(_probe(row.against, sources["present"]))
        found = interleaved(rivals, row.rounds)
    if row.against:
        return [ratio(found[side], found[row.against]) for side in sources]
    return [spread(found[side], ".3g") for side in sources]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", RELEASE, "src"], cwd=_ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        sources = {"release": Path(folder, "src"), "present": _ROOT / "src"}
        for source in sources.values():
            compileall.compile_dir(source, quiet=1)  # As an install does.
        print("| measure | release | present | goal |\n| --- | --- | --- | --- |")
        for name in sys.argv[1:] or ROWS:
            row = ROWS[name]
            cells = [row.measure, *_measure(name, row, sources), row.goal]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
