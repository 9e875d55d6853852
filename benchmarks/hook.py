"""Times the hook that a host runs after every tool call, when no correction waits.

python -m benchmarks.hook
"""

from __future__ import annotations

import json
import statistics
import subprocess
import tempfile
import time

from agentpost.hosts.adapters.claude import Claude
from agentpost.hosts.connection import Connection

RUNS = 300


def main() -> None:
    """Print the median and the 95th percentile, the shell's own start included."""
    event = json.dumps({"session_id": "one", "tool_response": "x" * 10_000}).encode()
    with tempfile.TemporaryDirectory() as folder:
        host = Claude(Connection("bob", folder, "claude", "claude", folder, folder))
        (hook,) = host.corrections_hook()["hooks"]
        times = []
        for _ in range(RUNS):
            began = time.perf_counter()
            subprocess.run(["/bin/sh", "-c", hook["command"]], input=event, check=True)
            times.append((time.perf_counter() - began) * 1000)
    slow = statistics.quantiles(times, n=20)[-1]
    print(f"median {statistics.median(times):.1f} ms, 95th percentile {slow:.1f} ms")


if __name__ == "__main__":
    main()
