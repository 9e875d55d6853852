"""Who writes to whom, as the names of a mailbox's boxes tell it."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection

Pair = tuple[str, str]


def folded(name: str) -> str:
    """What is equal for names that differ only in letter case or Unicode form."""
    return unicodedata.normalize("NFKC", name).casefold()


def box_name(sender: str, recipient: str) -> str:
    """The name of a new box."""
    return f"{sender}-to-{recipient}"


def pairs(boxes: Collection[str], agents: Collection[str] = ()) -> dict[str, Pair | None]:
    """The sender and recipient of each name that has the form of a box; None where it is unclear.

    A name with several `-to-` is settled by the box for the way back, or else by which `agents`
    are known, here or from the other boxes.
    """
    present = {folded(box) for box in boxes}
    readings = {box: found for box in boxes if (found := _readings(box, present))}
    known = {folded(agent) for agent in agents}
    known.update(folded(a) for found in readings.values() if len(found) == 1 for a in found[0])
    result: dict[str, Pair | None] = {}
    for box, found in readings.items():
        scores = [sum(folded(agent) in known for agent in pair) for pair in found]
        best = max(scores)
        result[box] = found[scores.index(best)] if scores.count(best) == 1 else None
    return result


def _readings(box: str, present: set[str]) -> list[Pair]:
    cuts = [match.start() for match in re.finditer(r"(?<=.)(?=-to-.)", box, re.IGNORECASE)]
    splits = [(box[:cut], box[cut + len("-to-") :]) for cut in cuts]
    if two_way := [(a, b) for a, b in splits if folded(box_name(b, a)) in present]:
        return two_way
    # In `agent-a-to-b` and `agent-b-to-a`, what both names begin with is written once.
    for sender, rest in splits:
        prefix, _, own = sender.rpartition("-")
        documented = folded(prefix) == "agent" and len(own) == len(rest) == 1
        if prefix and (documented or folded(box_name(f"{prefix}-{rest}", own)) in present):
            return [(sender, f"{prefix}-{rest}")]
    return splits
