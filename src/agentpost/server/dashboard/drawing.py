"""The layout of the pictures: a matrix of who writes to whom, and the geometry of the charts."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from agentpost.office.reports.traffic import Flow

MOST_AGENTS = 12
_SHADES = 4
_ROUND_SECONDS = (0.01, 0.1, 0.5, 1, 2, 4, 10, 20, 30, 60, 120, 240, 600, 1200, 3600, 14400, 86400)


@dataclass(frozen=True)
class Cell:
    """What one agent has sent another, in a `shade` of 0 to 4. It may be `waiting` for answers."""

    count: int
    shade: int
    waiting: bool


@dataclass(frozen=True)
class Matrix:
    """For each of the busiest agents, a cell for each of them. If `partial`, there are more."""

    rows: dict[str, list[Cell]]
    partial: bool


def matrix(flows: Sequence[Flow], waiting: Collection[tuple[str, str]]) -> Matrix:
    """Lay out who writes to whom, by name, so that the picture keeps still as traffic changes."""
    busiest: set[str] = set()
    for flow in flows:  # By pairs, so that no one is listed without a figure.
        if len(wider := busiest | {flow.sender, flow.recipient}) <= MOST_AGENTS:
            busiest = wider
    counts = {(f.sender, f.recipient): f.count for f in flows if {f.sender, f.recipient} <= busiest}
    names, most = sorted(busiest, key=str.casefold), max(counts.values(), default=1)

    def cell(*pair: str) -> Cell:
        count = counts.get((pair[0], pair[1]), 0)
        return Cell(count, math.ceil(_SHADES * math.sqrt(count / most)), pair in waiting)

    return Matrix({a: [cell(a, b) for b in names] for a in names}, len(counts) < len(flows))


def round_count(most: float) -> int:
    """Choose the top of an axis of counts: even, round, and no lower than `most`."""
    power = 10 ** int(math.log10(max(most, 1)))
    return int(next(step * power for step in (2, 4, 6, 8, 10) if step * power >= most))


def round_price(most: float) -> float:
    """Choose the top of an axis of dollars, from two cents up."""
    return round_count(most * 100) / 100


def round_seconds(most: float) -> float:
    """Choose the top of an axis of time."""
    return next((top for top in _ROUND_SECONDS if top >= most), round_count(most / 86400) * 86400)


def polyline(values: Sequence[float | None], top: float) -> str:
    """Draw a path through the values, 10 apart and up to 100 high. A lone value is a dot."""
    path, joined = [], False
    for n, value in enumerate(values):
        if value is not None:
            point = f"{n * 10 + 5:.1f} {100 - value / top * 100:.1f}"
            path.append(f"{'L' if joined else 'M'}{point}h0")
        joined = value is not None
    return "".join(path)
