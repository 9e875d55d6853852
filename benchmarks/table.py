"""The five measures of speed that agentpost is held to. Name some to print only those.

Rivals take turns, and each figure is the median of their ratio within a round [with quartiles].
"""

from __future__ import annotations

import argparse
import functools
import statistics
from collections.abc import Callable

from benchmarks import features, interfaces, offices, queues
from benchmarks.feature_list import FEATURES
from benchmarks.features import print_row
from benchmarks.offices import Filled
from benchmarks.rounds import interleaved, ratio
from benchmarks.stage import BODY, staged

_EVERYDAY = (
    *("send-from-pipe", "ask", "inbox", "peek", "reply", "done", "progress", "status", "tasks"),
    *("thread", "agents", "log", "search", "cancel"),
)


def _against_litequeue(rate: Callable[[queues.Kind], float], rounds: int) -> str:
    kinds = {"ours": queues.Agentpost, "theirs": queues.Litequeue}
    rates = interleaved({name: functools.partial(rate, it) for name, it in kinds.items()}, rounds)
    ours, theirs = map(statistics.median, rates.values())
    return f"{ratio(*rates.values())}: {ours:,.0f} and {theirs:,.0f} a second"


def cycle(pair: list[Filled]) -> None:
    found = _against_litequeue(queues.in_one_process, 9)
    print_row("send, claim and finish, against litequeue set to sync", found, "2")


def crowd(pair: list[Filled]) -> None:
    found = _against_litequeue(queues.in_many_processes, 3)
    print_row("the same with 8 sending and 8 receiving processes", found, "2")


def start(pair: list[Filled]) -> None:
    with offices.copied(pair[0]) as copy, staged(copy) as stage, interfaces.programs(stage) as run:
        stage.office.close()
        rivals = {
            "send": lambda: run("agentpost", "send", "owner", BODY, "--as", "reader").seconds,
            "pass": lambda: run("python", "-c", "pass").seconds,
        }
        seconds = interleaved(rivals, 40)
    send, bare = (statistics.median(each) * 1000 for each in seconds.values())
    found = f"{ratio(*seconds.values())}: {send:.0f} and {bare:.0f} ms"
    print_row("`agentpost send`, whole process, against `python -c pass`", found, "at most 3")


def commands(pair: list[Filled]) -> None:
    with offices.copied(pair[0]) as copy, staged(copy) as stage, interfaces.command(stage) as run:

        def timed(name: str) -> float:
            return run(FEATURES[name].prepare(stage)).seconds

        rivals = {name: functools.partial(timed, name) for name in ("send", *_EVERYDAY)}
        seconds = interleaved(rivals, 11)
    send = seconds.pop("send")
    worst = max(seconds, key=lambda name: statistics.median(seconds[name]))
    found = f"{ratio(seconds[worst], send)}: `{worst}`, the slowest of {len(seconds)}"
    print_row("any other everyday command, against `send`", found, "at most 1.5")


def growth(pair: list[Filled]) -> None:
    """Through Python, where no start of a process hides it. `features` has the other interfaces."""
    timings, worst = features.timings("python", list(FEATURES), pair), []
    for grows, job in (False, "the job stays the same"), (True, "it is ten times as large"):
        times = {name: it.growth for name, it in timings.items() if FEATURES[name].grows == grows}
        name = max(times, key=times.__getitem__)
        worst.append(f"{times[name]:.1f} where {job} (`{name}`, the worst of {len(times)})")
    goal = "no faster growth than the job needs"
    print_row("any feature at ten times the usual size", "; ".join(worst), goal)


def main() -> None:
    """Print the table."""
    rows = {row.__name__: row for row in (cycle, crowd, start, commands, growth)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(rows))
    features.add_size_options(parser)
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(rows):
        parser.error(f"unknown: {', '.join(unknown)}")
    pair = features.prepare(arguments)
    print_row("measure", "times", "goal")
    print_row("---", "---", "---")
    for name in arguments.names or rows:
        rows[name](pair)


if __name__ == "__main__":
    main()
