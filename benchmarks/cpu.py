"""The CPU of a send, claim and finish, beside that of the first release."""

from __future__ import annotations

import contextlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.rounds import interleaved, ratio, spread

RELEASE = "651b995"
MESSAGES, ROUNDS = 300, 41
_ROOT = Path(__file__).parents[1]

_MEASURE = f"""
import sys, time, agentpost
assert agentpost.__file__.startswith(sys.argv[2])
office, body = agentpost.connect(sys.argv[1]), "x" * 1024
sender, reader = office.join("sender"), office.join("reader")
for _ in sys.stdin:
    start = time.process_time()
    for _ in range({MESSAGES}):
        sender.send("reader", body)
        reader.receive()[0].done()
    print((time.process_time() - start) / {MESSAGES} * 1e6, flush=True)
"""


@contextlib.contextmanager
def _measuring(source: Path) -> Iterator[Callable[[], float]]:
    """A process on this source, which measures one round each time that it is asked."""
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            [sys.executable, "-c", _MEASURE, folder, str(source)],
            env=os.environ | {"PYTHONPATH": str(source)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as process,
    ):

        def one_round() -> float:
            assert process.stdin and process.stdout
            print(file=process.stdin, flush=True)
            return float(process.stdout.readline())

        yield one_round


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", RELEASE, "src"], cwd=_ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        with _measuring(_ROOT / "src") as present, _measuring(Path(folder, "src")) as release:
            spent = interleaved({"present": present, "release": release}, ROUNDS)
    print("Send, claim and finish, 1 KB: µs of CPU, the kernel's too")
    for name, figures in spent.items():
        print(f"  {name:<14}{spread(figures, ',.0f')}")
    print(f"  present / release: {ratio(spent['present'], spent['release'])}")


if __name__ == "__main__":
    main()
