"""An hour's traffic at ten messages a second, sent as fast as it goes. Linux only.

It fails unless memory, descriptors, threads and the write-ahead log stay flat.
"""

import argparse
import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time

import agentpost

AGENTPOST = [sys.executable, "-m", "agentpost"]
READER = """
import agentpost
me = agentpost.connect().agent("python")
while True:
    for mail in me.receive(wait=60):
        with mail:
            mail.reply(mail.body)
"""
AGENTS = ("python", "local", "remote")
SAMPLES, WARM = 12, 3
MIB = 2**20


def start_all(url: str, cleanup: contextlib.ExitStack) -> dict[str, int]:
    """The long-lived processes of a busy post office, by name."""

    def start(*command: str, stdout: int = subprocess.DEVNULL, **env: str) -> subprocess.Popen:
        env = os.environ | {"AGENTPOST_URL": url, "HOME": os.path.dirname(url)} | env
        process = cleanup.enter_context(subprocess.Popen(command, stdout=stdout, env=env))
        cleanup.callback(process.terminate)
        return process

    server = start(*AGENTPOST, "serve", "--port", "0", "--json", stdout=subprocess.PIPE)
    address = json.loads(server.stdout.readline())["url"]
    token = start(*AGENTPOST, "token", "create", "remote", stdout=subprocess.PIPE).stdout.read()
    remote = {"AGENTPOST_URL": address, "AGENTPOST_TOKEN": token.decode().strip()}
    return {
        "asker": os.getpid(),
        "Python reader": start(sys.executable, "-c", READER).pid,
        "run": start(*AGENTPOST, "run", "--as", "local", "--", "cat").pid,
        "run over HTTP": start(*AGENTPOST, "run", "--", "cat", **remote).pid,
        "serve": server.pid,
        "log --follow": start(*AGENTPOST, "log", "--follow").pid,
    }


def usage(pid: int) -> tuple[float, int, int]:
    """Resident MiB, descriptors and threads: the least of a few looks, to skip work in hand."""
    looks = []
    for _ in range(5):
        with open(f"/proc/{pid}/statm") as file:
            resident = int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE") / MIB
        looks.append((resident, *(len(os.listdir(f"/proc/{pid}/{d}")) for d in ("fd", "task"))))
        time.sleep(0.05)
    return tuple(map(min, zip(*looks, strict=True)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=36_000)
    asks = parser.parse_args().messages // 2 // SAMPLES
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as cleanup:
        url, began = f"{folder}/post", time.monotonic()
        office = cleanup.enter_context(agentpost.connect(url))
        asker, *_ = [office.join(name) for name in ("asker", *AGENTS)]
        pids, samples, logs = start_all(url, cleanup), [], []
        for _ in range(SAMPLES):
            largest = 0
            for n in range(asks):
                body = f"{n:8}" * 128
                assert asker.ask(AGENTS[n % 3], body).body == body
                largest = max(largest, os.path.getsize(f"{url}/mail.db-wal"))
            samples.append({name: usage(pid) for name, pid in pids.items()})
            logs.append(largest / MIB)
    print(f"{asks * 2 * SAMPLES:,} messages of 1 KB in {time.monotonic() - began:.0f} s")
    print("After a quarter, a half, three quarters and all of them:")
    flat = max(logs[-WARM:]) <= max(*logs[:WARM], 8)
    for name in pids:
        memory, descriptors, threads = zip(
            *(s[name] for s in samples[WARM - 1 :: WARM]), strict=True
        )
        # Pools of threads and connections fill up slowly, and have a bound.
        steady = memory[-1] <= memory[0] * 1.1 + 1
        steady &= descriptors[-1] <= descriptors[0] + 8 and threads[-1] <= threads[0] + 4
        flat &= steady
        print(
            f"  {name:<14} MiB {' '.join(f'{each:5.1f}' for each in memory)}"
            f"   descriptors {' '.join(f'{each:2}' for each in descriptors)}"
            f"   threads {' '.join(f'{each:2}' for each in threads)}{'' if steady else '   GROWS'}"
        )
    print(f"Largest write-ahead log in each twelfth, MiB: {' '.join(f'{n:.1f}' for n in logs)}")
    print("Flat." if flat else "Not flat.")
    return int(not flat)


if __name__ == "__main__":
    sys.exit(main())
