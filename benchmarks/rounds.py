"""Measures rivals in turn, round after round, so that a change of load hits all alike."""

from __future__ import annotations

import statistics
from collections.abc import Callable, Mapping, Sequence

Samples = dict[str, list[float]]


def interleaved(rivals: Mapping[str, Callable[[], float]], rounds: int) -> Samples:
    """Each rival's figure in each round. A first round warms up, and is not counted."""
    samples: Samples = {name: [] for name in rivals}
    for _ in range(rounds + 1):
        for name, measure in rivals.items():
            samples[name].append(measure())
    return {name: figures[1:] for name, figures in samples.items()}


def spread(figures: Sequence[float], form: str = ",.2f") -> str:
    """The median, and the quartiles in brackets."""
    low, middle, high = statistics.quantiles(figures, n=4, method="inclusive")
    return f"{middle:{form}} [{low:{form}} to {high:{form}}]"


def ratio(ours: Sequence[float], theirs: Sequence[float]) -> str:
    """The spread of the ratio within each round."""
    return spread([one / other for one, other in zip(ours, theirs, strict=True)])
