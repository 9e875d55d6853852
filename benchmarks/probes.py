"""What `benchmarks.table` measures, in a process that has the present code or the first release.

A probe sets up, and then gives one figure each time that a line comes on standard input.
"""

from __future__ import annotations

import contextlib
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import agentpost
from benchmarks import command, crowd, cycle, filling, scale, waking
from benchmarks.distance import distant
from benchmarks.queues import BODY, Agentpost, Litequeue
from tests.backends.postgres import Server
from tests.proxy import Proxy

Figures = Iterator[float]


def _again(measure: Callable[[], float]) -> Figures:
    while True:
        yield measure()


def _cycles(sender: agentpost.Agent, reader: agentpost.Agent, count: int) -> None:
    for _ in range(count):
        sender.send(reader.name, BODY)
        reader.receive()[0].done()


def cpu(count: int = 300) -> Figures:
    """µs, the kernel's too."""
    with tempfile.TemporaryDirectory() as folder:
        queue = Agentpost(folder)
        while True:
            start = time.process_time()
            _cycles(queue.sender, queue.reader, count)
            yield (time.process_time() - start) / count * 1e6


def one_by_one() -> Figures:
    return _again(lambda: cycle.one_by_one(Agentpost))


def litequeue_one_by_one() -> Figures:
    return _again(lambda: cycle.one_by_one(Litequeue))


def in_a_crowd() -> Figures:
    return _again(lambda: crowd.run(Agentpost, defaultdict(float)))


def litequeue_in_a_crowd() -> Figures:
    return _again(lambda: crowd.run(Litequeue, defaultdict(float)))


def in_a_batch() -> Figures:
    return _again(cycle.in_a_batch)


def whole_command() -> Figures:
    """ms. The script does what the installed one does."""
    script = "import sys; from agentpost.cli.main import main; sys.exit(main())"
    with tempfile.TemporaryDirectory() as folder:
        Agentpost(folder).office.close()
        words = ["send", "reader", BODY, "--as", "sender", "--url", folder]
        yield from _again(lambda: command.timed([sys.executable, "-c", script, *words], folder))


def bare_python() -> Figures:
    return _again(lambda: command.timed([sys.executable, "-c", "pass"], tempfile.gettempdir()))


@contextlib.contextmanager
def _postgres() -> Iterator[str]:
    server = Server()
    try:
        yield server.url()
    finally:
        server.remove()


def round_trips(count: int = 20) -> Figures:
    with (
        _postgres() as url,
        contextlib.closing(Proxy(url)) as relay,
        agentpost.connect(relay.url) as office,
    ):
        sender, reader = office.join("sender"), office.join("reader")
        while True:
            before = relay.requests
            _cycles(sender, reader, count)
            yield (relay.requests - before) / count


def _client(url: str, number: int, seconds: float = 3) -> float:
    with agentpost.connect(url) as office:
        sender, reader = office.join(f"sender-{number}"), office.join(f"reader-{number}")
        _cycles(sender, reader, 1)
        start, count = time.perf_counter(), 0
        while (passed := time.perf_counter() - start) < seconds:
            _cycles(sender, reader, 1)
            count += 1
    return count / passed


def four_clients() -> Figures:
    """Cycles a second, with 1 ms added to each round trip."""
    with (
        _postgres() as near,
        distant(near, 0.001) as url,
        ProcessPoolExecutor(4, get_context("spawn")) as clients,
    ):
        yield from _again(lambda: sum(clients.map(_client, [url] * 4, range(4))))


def longest_wait() -> Figures:
    """Seconds of the slowest near send, while a client 50 ms away sends to 100 agents."""
    with (
        _postgres() as url,
        distant(url, 0.05) as far_url,
        agentpost.connect(url) as office,
        agentpost.connect(far_url) as far_office,
    ):
        for number in range(100):
            office.join(f"member-{number}", groups=["all"])
        near, far = office.join("near"), far_office.join("far")
        while True:
            (sending := threading.Thread(target=far.send, args=("@all", BODY))).start()
            longest = 0.0
            while sending.is_alive():
                start = time.perf_counter()
                near.send("far", BODY)
                longest = max(longest, time.perf_counter() - start)
            yield longest


def wake_up() -> Figures:
    """ms from the start of a send until an idle reader in another process has it."""
    processes = get_context("spawn")
    times, report = processes.Pipe(duplex=False)
    with tempfile.TemporaryDirectory() as folder:
        queue = Agentpost(folder)
        reader = processes.Process(target=waking.our_reader, args=(folder, report), daemon=True)
        reader.start()
        while True:
            time.sleep(0.5)
            start = time.monotonic()
            queue.send(BODY)
            yield (times.recv() - start) * 1000


def idle_cost() -> Figures:
    """Percent of a core."""
    return _again(lambda: waking.idle_cost(15)[0] * 100)


def growth() -> Figures:
    """The cost of a send and a claim with 1,000,000 messages stored, against that with 1,000."""
    with (
        filling.copy(filling.filled(1000)) as small,
        filling.copy(filling.filled(1_000_000)) as large,
    ):
        queues = Agentpost(small), Agentpost(large)
        subprocess.run(["sync"], check=True)
        while True:
            costs = (scale.one_round(queue) for queue in queues)
            less, more = (statistics.fmean((each["send"], each["claim"])) for each in costs)
            yield more / less


if __name__ == "__main__":
    name, source = sys.argv[1:]
    assert agentpost.__file__.startswith(source)
    with contextlib.closing(globals()[name]()) as figures:
        for _ in sys.stdin:
            print(next(figures), flush=True)
