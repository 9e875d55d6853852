"""The whole process of `agentpost send`, against simplebroker's command and bare Python."""

from __future__ import annotations

import compileall
import functools
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import agentpost
from benchmarks.queues import BODY, Agentpost
from benchmarks.rounds import interleaved, ratio, spread


def timed(command: list[str | Path], folder: str) -> float:
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True)
    return (time.perf_counter() - start) * 1000


def main() -> None:
    compileall.compile_dir(Path(agentpost.__file__).parent, quiet=1)  # As an install does.
    programs = Path(sys.executable).parent
    with tempfile.TemporaryDirectory() as folder:
        Agentpost(folder).office.close()
        ours: list[str | Path] = [programs / "agentpost"]
        commands: dict[str, list[str | Path]] = {
            "agentpost send": [*ours, "send", "reader", BODY, "--as", "sender", "--url", folder],
            "agentpost inbox": [*ours, "inbox", "--as", "reader", "--url", folder],
            "broker write": [programs / "broker", "write", "reader", BODY],
            "python -c pass": [sys.executable, "-c", "pass"],
        }
        rivals = {name: functools.partial(timed, each, folder) for name, each in commands.items()}
        times = interleaved(rivals, 40)
    print("A whole command: ms")
    for name, figures in times.items():
        print(f"  {name:<18}{spread(figures, '.1f')}")
    share = ratio(times["agentpost send"], times["broker write"])
    print(f"  send / write: {share}")


if __name__ == "__main__":
    main()
