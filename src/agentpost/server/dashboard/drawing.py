"""The geometry of the pictures, which the templates write as SVG."""

from __future__ import annotations

import cmath
import math
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from agentpost.office.reports.traffic import Flow

MOST_AGENTS = 12
_MOST_ARROWS = 36
_CENTRE, _ACROSS, _DOWN, _RADIUS = complex(200, 175), 112, 136, 15
_ROUND_SECONDS = (0.01, 0.1, 0.5, 1, 2, 4, 10, 20, 30, 60, 120, 240, 600, 1200, 3600, 14400, 86400)


@dataclass(frozen=True)
class Node:
    """An agent, and where its label is anchored."""

    name: str
    label: str
    at: complex
    label_at: complex
    anchor: str


@dataclass(frozen=True)
class Arrow:
    """A flow, as the paths of its `line` and `head`. Its sender may be `waiting` for an answer."""

    flow: Flow
    line: str
    head: str
    width: float
    waiting: bool


@dataclass(frozen=True)
class Ring:
    """The busiest agents in a ring, 400 wide and 350 high. If it is `partial`, there are more."""

    nodes: list[Node]
    arrows: list[Arrow]
    partial: bool


def ring(flows: Sequence[Flow], waiting: Collection[tuple[str, str]]) -> Ring:
    """Who writes to whom. Places go by name, so that the picture keeps still as traffic changes."""
    between = [flow for flow in flows if flow.sender != flow.recipient]
    busiest: set[str] = set()
    for flow in between:  # By pairs, so that no one is drawn without an arrow.
        if len(wider := busiest | {flow.sender, flow.recipient}) <= MOST_AGENTS:
            busiest = wider
    names = sorted(busiest, key=str.casefold)
    nodes = {name: _node(name, n / len(names), len(names)) for n, name in enumerate(names)}
    drawn = [f for f in between if f.sender in nodes and f.recipient in nodes][:_MOST_ARROWS]
    arrows = [
        _arrow(flow, nodes, flow.count / drawn[0].count, (flow.sender, flow.recipient) in waiting)
        for flow in drawn
    ]
    arrows.sort(key=lambda arrow: arrow.waiting)
    return Ring(list(nodes.values()), arrows, len(drawn) < len(between))


def round_count(most: float) -> int:
    """The top of an axis of counts: even, round, and no lower than `most`."""
    power = 10 ** int(math.log10(max(most, 1)))
    return int(next(step * power for step in (2, 4, 6, 8, 10) if step * power >= most))


def round_seconds(most: float) -> float:
    """The same for an axis of time."""
    return next((top for top in _ROUND_SECONDS if top >= most), round_count(most / 86400) * 86400)


def polyline(values: Sequence[float | None], top: float) -> str:
    """A path through the values, 10 apart and up to 100 high. A value on its own is a dot."""
    path, joined = [], False
    for n, value in enumerate(values):
        if value is not None:
            point = _xy(complex(n * 10 + 5, 100 - value / top * 100))
            path.append(f"{'L' if joined else 'M'}{point}h0")
        joined = value is not None
    return "".join(path)


def _node(name: str, share: float, count: int) -> Node:
    way = cmath.rect(1, 2 * math.pi * share - (math.pi if count == 2 else math.pi / 2))
    at = _CENTRE + complex(way.real * _ACROSS, way.imag * _DOWN)
    if abs(way.real) < 0.1 or count == 2:
        return Node(name, _fit(name, 20), at, at + (-23j if way.imag < -0.5 else 32j), "middle")
    side = math.copysign(_RADIUS + 6, way.real)
    room = int((_CENTRE.real - abs(way.real) * _ACROSS - _RADIUS - 6) / 6.8)
    return Node(name, _fit(name, room), at, at + side + 4j, "start" if side > 0 else "end")


def _arrow(flow: Flow, nodes: dict[str, Node], share: float, waiting: bool) -> Arrow:
    start, end = nodes[flow.sender].at, nodes[flow.recipient].at
    # Each bends inwards, clear of other agents, and to its own left, clear of the way back.
    bend = (start + end) / 2 * 0.75 + _CENTRE * 0.25
    bend += _towards(start, end) * -1j * (8 + abs(end - start) * 0.07)
    width, way = 1 + 3 * math.sqrt(share), _towards(bend, end)
    tip = end - way * (_RADIUS + 3)
    base, wing = tip - way * (5 + width), way * 1j * (2.2 + width * 0.7)
    start += _towards(start, bend) * (_RADIUS + 3)
    line = f"M{_xy(start)}Q{_xy(bend)} {_xy(base)}"
    head = f"M{_xy(tip)}L{_xy(base + wing)}L{_xy(base - wing)}Z"
    return Arrow(flow, line, head, round(width, 1), waiting)


def _towards(start: complex, end: complex) -> complex:
    return (end - start) / abs(end - start)


def _xy(point: complex) -> str:
    return f"{point.real:.1f} {point.imag:.1f}"


def _fit(name: str, room: int) -> str:
    """The name within `room` columns. Long names often differ at the end, so the middle goes."""
    width = 2 if any(unicodedata.east_asian_width(c) == "W" for c in name) else 1
    keep = room // width - 1
    return name if len(name) <= keep + 1 else f"{name[: keep - keep // 2]}…{name[-(keep // 2) :]}"
