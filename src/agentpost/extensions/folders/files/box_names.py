"""Works out from the names of a mailbox's boxes who writes to whom."""

from __future__ import annotations

import re
from collections.abc import Collection

from agentpost.office.values.names import fold

Pair = tuple[str, str]


def box_name(sender: str, recipient: str) -> str:
    """Returns the name for a new box."""
    return f"{sender}-to-{recipient}"


def pairs(boxes: Collection[str], agents: Collection[str] = ()) -> dict[str, Pair | None]:
    """Returns the sender and recipient of each name like a box's, or None where it is unclear.

    A name with several `-to-` is settled by the box for the way back, or else by which `agents` are
    known, here or from the other boxes.
    """
    present = {fold(box) for box in boxes}
    readings = {box: found for box in boxes if (found := _readings(box, present))}
    known = {fold(agent) for agent in agents}
    known.update(fold(a) for found in readings.values() if len(found) == 1 for a in found[0])
    result: dict[str, Pair | None] = {}
    for box, found in readings.items():
        scores = [sum(fold(agent) in known for agent in pair) for pair in found]
        best = max(scores)
        result[box] = found[scores.index(best)] if scores.count(best) == 1 else None
    return result


def _readings(box: str, present: set[str]) -> list[Pair]:
    cuts = [match.start() for match in re.finditer(r"(?<=.)(?=-to-.)", box, re.IGNORECASE)]
    splits = [(box[:cut], box[cut + len("-to-") :]) for cut in cuts]
    if two_way := [(a, b) for a, b in splits if fold(box_name(b, a)) in present]:
        return two_way
    # In `agent-a-to-b` and `agent-b-to-a`, what both names begin with is written once.
    for sender, rest in splits:
        prefix, _, own = sender.rpartition("-")
        documented = fold(prefix) == "agent" and len(own) == len(rest) == 1
        if prefix and (documented or fold(box_name(f"{prefix}-{rest}", own)) in present):
            return [(sender, f"{prefix}-{rest}")]
    return splits
