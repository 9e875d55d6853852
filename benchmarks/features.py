"""Times each feature through each interface, on both stores, in a small and a large post office.

Name features, interfaces or stores to time only those:

    python -m benchmarks.features send inbox command mcp sqlite
"""

from __future__ import annotations

import argparse
import compileall
import contextlib
import statistics
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from multiprocessing import Pipe, get_context
from multiprocessing.connection import Connection
from typing import NamedTuple

import agentpost
from benchmarks import offices
from benchmarks.feature_list import FEATURES
from benchmarks.interfaces import INTERFACES, Cost
from benchmarks.offices import Filled
from benchmarks.stage import staged

STORES = ("sqlite", "postgresql")

_ROUNDS, _SECONDS = 12, 0.5
"""A feature gets at most so many rounds. None begins later than this after the first has ended."""

Copy = Callable[[Filled], contextlib.AbstractContextManager[Filled]]


class Timing(NamedTuple):
    """The rounds of one feature in the small post office, and in the large one."""

    small: Sequence[Cost]
    large: Sequence[Cost]

    @property
    def growth(self) -> float:
        """How many times as long it takes in the large one: the median over the rounds."""
        pairs = zip(self.small, self.large, strict=True)
        return statistics.median(large.seconds / small.seconds for small, large in pairs)

    def cells(self) -> list[str]:
        """The median times, the growth, and the highest peaks of memory."""
        times = [statistics.median(cost.seconds for cost in side) * 1000 for side in self]
        peaks = [max(cost.megabytes for cost in side) for side in self]
        return [
            *(f"{each:,.0f}" if each >= 100 else f"{each:.3g}" for each in times),
            f"{self.growth:.1f}",
            "{:.0f}, {:.0f}".format(*peaks),
        ]


def timings(
    interface: str, names: Sequence[str], pair: Sequence[Filled], copy: Copy = offices.copied
) -> dict[str, Timing]:
    """Time those features that the interface offers, on fresh copies of both post offices."""
    found = {}
    with contextlib.ExitStack() as stack:
        copies = [stack.enter_context(copy(office)) for office in pair]
        small, large = (stack.enter_context(_timer(interface, office)) for office in copies)
        for name in names:
            if not _may_offer(interface, name) or (first := small(name)) is None:
                continue
            rounds, stop = [(first, large(name))], time.monotonic() + _SECONDS
            while not FEATURES[name].once and len(rounds) < _ROUNDS and time.monotonic() < stop:
                rounds.append((small(name), large(name)))
            if len(rounds) > 2:  # The first one has loaded modules and filled caches.
                del rounds[0]
            found[name] = Timing(*zip(*rounds, strict=True))
    return found


def _may_offer(interface: str, name: str) -> bool:
    """Return whether it is worth setting the feature up for this interface."""
    if interface == "remote":  # It only combines two others, so a few features are enough.
        return name in ("tasks", "send", "inbox", "reply")
    if interface == "folders":
        return FEATURES[name].only == interface
    return FEATURES[name].only in (None, interface)


@contextlib.contextmanager
def _timer(interface: str, office: Filled) -> Iterator[Callable[[str], Cost | None]]:
    """Gives a function that times a feature once, in a process that has only this post office."""
    ours, theirs = Pipe()
    process = get_context("spawn").Process(target=_time_each, args=(interface, office, theirs))
    process.start()
    theirs.close()

    def time_once(name: str) -> Cost | None:
        ours.send(name)
        return ours.recv()

    try:
        yield time_once
    finally:
        ours.close()
        process.join()


def _time_each(interface: str, office: Filled, names: Connection) -> None:
    how = INTERFACES[interface]
    with staged(office) as stage, how.open(stage) as measure, contextlib.suppress(EOFError):
        while True:
            calls = FEATURES[names.recv()].prepare(stage)
            names.send(None if getattr(calls, how.field) is None else measure(calls))


@contextlib.contextmanager
def _on(store: str, pair: list[Filled]) -> Iterator[tuple[list[Filled], Copy]]:
    """The two post offices in this kind of store, and the way to copy one."""
    if store == "sqlite":
        yield pair, offices.copied
        return
    from tests.backends.postgres import Server, execute

    with contextlib.ExitStack() as stack:
        stack.callback((server := Server()).remove)

        @contextlib.contextmanager
        def copy(office: Filled) -> Iterator[Filled]:
            with server.fresh_url(options=f"TEMPLATE {office.url.rpartition('/')[2]}") as url:
                yield office._replace(url=url)

        pair = [offices.transfer(each, stack.enter_context(server.fresh_url())) for each in pair]
        for each in pair:
            execute(each.url, "VACUUM ANALYZE")  # PostgreSQL would soon do so by itself.
        yield pair, copy


def add_size_options(parser: argparse.ArgumentParser) -> None:
    """The options that `prepare` takes."""
    parser.add_argument("--scale", type=int, default=1, help="of the small post office; 1 or more")
    parser.add_argument("--seed", type=int, default=29, help="decides the shape of both")


def prepare(arguments: argparse.Namespace) -> list[Filled]:
    """Compile the package as an install does, and fill the small post office and the large one."""
    compileall.compile_dir(agentpost.__path__[0], quiet=1)
    return [offices.filled(arguments.scale * times, arguments.seed) for times in (1, 10)]


def print_row(*cells: object) -> None:
    """Print one row of a table in Markdown."""
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    known = (*FEATURES, *INTERFACES, *STORES)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(known))
    add_size_options(parser)
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(known):
        parser.error(f"unknown: {', '.join(unknown)}")
    features, interfaces, stores = (
        [name for name in sort if name in arguments.names] or list(sort)
        for sort in (FEATURES, INTERFACES, STORES)
    )
    filled, found = prepare(arguments), {}
    for store in stores:
        with _on(store, filled) as (pair, copy):
            for interface in interfaces:
                print(f"{store}, {interface}", file=sys.stderr)
                found[store, interface] = timings(interface, features, pair, copy)

    agents, messages = offices.AGENTS * arguments.scale, offices.MESSAGES * arguments.scale
    print(f"Small: {agents:,} agents and {messages:,} finished messages. Large: ten times all.")
    print("The job of a feature with a * grows with the post office.\n")
    columns = [(f"{store}: small, ms", "large, ms", "times", "peak MB") for store in stores]
    print_row("feature", "interface", *(title for each in columns for title in each))
    print_row(*["---"] * (2 + 4 * len(stores)))
    for name in features:
        for interface in interfaces:
            row = [found[store, interface].get(name) for store in stores]
            if any(row):
                cells = [cell for each in row for cell in (each.cells() if each else [""] * 4)]
                print_row(f"{name} *" if FEATURES[name].grows else name, interface, *cells)


if __name__ == "__main__":
    main()
