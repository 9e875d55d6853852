"""Linked folders: time from a finished letter to a waiting reader, idle CPU, and mailbox-ops' CPU.

python -m benchmarks.folders [--old 100000] [--letters 30] [--compare path/to/mailbox_ops.py]
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

AGENTPOST = [sys.executable, "-m", "agentpost"]
LETTER = "# 📬 周报\n\n**发件人**：hermes\n**类型**：通知\n\n---\n\n{}\n"
IDLE = 20
# Prints when each message reached it, and how much CPU it has used whenever it is sent a line.
READER = """
import sys, threading, time, agentpost
def report():
    for _ in sys.stdin:
        print(time.process_time(), flush=True)
threading.Thread(target=report, daemon=True).start()
with agentpost.connect() as office:
    while True:
        for mail in office.agent("py").receive(wait=600):
            print(time.time(), flush=True)
            mail.done()
"""


def timed(command, env=None):
    """Seconds of wall time and of CPU that a command takes."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run(command, env=env, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - start, sum(after[:2]) - sum(before[:2])


def letters(place, old, count):
    """The old letters are the worst case: still in the box, and all listed as read."""
    box = place / "mail" / "hermes-to-py"
    box.mkdir(parents=True)
    names = [f"2025-01-01_{n:06}_周报.md" for n in range(old)]
    for name in names:
        (box / name).write_text(LETTER.format(name), "utf-8")
    status = {"version": 1, "readStatus": {box.name: {"readFiles": names}}}
    (box.parent / "read-status.json").write_text(json.dumps(status))
    env = os.environ | {"AGENTPOST_URL": str(place / "post")}
    _, linking = timed([*AGENTPOST, "link", box.parent, "--reads-here", "hermes"], env)
    _, syncing = min(timed([*AGENTPOST, "sync"], env) for _ in range(3))

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", READER], env=env, text=True, **pipes) as reader:

        def cpu():
            print(file=reader.stdin, flush=True)
            return float(reader.stdout.readline())

        try:
            time.sleep(2)
            waits = []
            for n in range(count):
                (box / f"2026-04-15_{n:03}_new.md").write_text(LETTER.format(n), "utf-8")
                finished = time.time()
                waits.append(float(reader.stdout.readline()) - finished)
                time.sleep(0.3)
            time.sleep(11)  # The rescan that follows new letters is not idling.
            before = cpu()
            time.sleep(IDLE)
            idle = (cpu() - before) / IDLE
        finally:
            reader.kill()
    p50, p90 = statistics.median(waits), statistics.quantiles(waits, n=10)[-1]
    print(
        f"{old:>7,} old letters: to the reader p50 {p50 * 1000:.0f} ms, p90 {p90 * 1000:.0f} ms; "
        f"idle {idle:.2%} of a core; CPU of link {linking:.1f} s, "
        f"of an idle sync {syncing * 1000:.0f} ms"
    )


def mailbox_ops(place, records, compare):
    record = {"from": "manager", "to": "pm", "type": "task_assign", "subject": "设计"}
    record |= {"content": "请按 /mnt/shared/brief.md 写出规格", "status": "done"}
    record |= {"timestamp": "2026-04-10T10:00:00+00:00", "processing_since": None}
    history = [{"id": str(uuid.uuid4()), **record} for _ in range(records)]
    history[-1]["status"] = "unread"
    content = json.dumps(history, ensure_ascii=False, indent=2)
    programs = {"mailbox-ops": [Path(sys.executable).with_name("mailbox-ops")]}
    programs |= {"compared": [sys.executable, compare]} if compare else {}
    send = "send_mail --to pm --from manager --type broadcast --subject x --content y"
    for words in (send.split(), ["read_inbox", "--role", "pm"]):
        costs = {name: [] for name in programs}
        for _ in range(7):
            for name, program in programs.items():
                (place / "pm.json").write_text(content, "utf-8")
                costs[name].append(timed([*program, *words, "--mailbox-dir", place])[1])
        shown = ", ".join(
            f"{name} {statistics.median(c) * 1000:.0f} ms" for name, c in costs.items()
        )
        print(f"{records:>7,} records, CPU of {words[0]}: {shown}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--old", type=int, default=100_000)
    parser.add_argument("--letters", type=int, default=30)
    parser.add_argument("--compare", metavar="SCRIPT", help="another mailbox_ops.py to measure")
    arguments = parser.parse_args()
    for old in (0, arguments.old):
        with tempfile.TemporaryDirectory() as place:
            letters(Path(place), old, arguments.letters)
    for records in (100, 10_000):
        with tempfile.TemporaryDirectory() as place:
            mailbox_ops(Path(place), records, arguments.compare)


if __name__ == "__main__":
    main()
