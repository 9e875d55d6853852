"""Who writes to whom, how much, and how soon they are answered."""

from __future__ import annotations

import math
from collections import Counter

from agentpost.errors import Invalid
from agentpost.office.engine.operation import operation
from agentpost.office.engine.transaction import Transaction
from agentpost.office.reports import windows
from agentpost.office.values import ids
from agentpost.value import Value

SPANS = {300: 30, 3600: 30, 6 * 3600: 36, 86400: 24, 7 * 86400: 28}
"""The lengths of time that can be shown, in seconds, and into how many periods each is cut."""


class Period(Value):
    """The messages `sent` in a stretch of time, and the seconds that its `answers` had taken.

    Nine answers in ten took no longer than `slow`. One that is not `counted` lies, at least in
    part, before the window.
    """

    sent: int
    answers: int
    median: float | None
    slow: float | None
    counted: bool


class Flow(Value):
    """How many messages one agent has sent another."""

    sender: str
    recipient: str
    count: int


class Traffic(Value):
    """The last `span` seconds, in all and period by period. The busiest flows come first.

    `waiting` has each sender and recipient between whom a request is open now.
    """

    span: int
    total: Period
    periods: tuple[Period, ...]
    flows: tuple[Flow, ...]
    waiting: tuple[tuple[str, str], ...]


@operation("read", access="agent")
def traffic(tx: Transaction, span: int | None = None) -> Traffic:
    """Count recent mail, but for notices. The default span is the shortest with 80% of it."""
    if span is not None and span not in SPANS:
        raise Invalid(
            f"A span cannot be {span} s.",
            f"Use one of {', '.join(map(str, SPANS))}.",
            values={"parameter": "span"},
        )
    edge = windows.delivery_floor(tx)
    floor = max(edge, ids.earliest(tx.now - (span or max(SPANS)) * 1000))
    rows = tx.rows("windows.traffic", floor=floor, reader=tx.reader)
    if span is None:
        ages = sorted(tx.now - row[3] for row in rows) or [0]
        age = ages[len(ages) * 4 // 5] / 1000
        span = next((each for each in SPANS if age < each - each / SPANS[each]), max(SPANS))
    count = SPANS[span]
    step = span * 1000 // count
    # Periods begin on round times, so that a bar keeps its height as time passes.
    start = (tx.now // step + 1 - count) * step
    sent, pairs = [0] * count, []
    delays: list[list[int]] = [[] for _ in sent]
    seen: set[int] = set()
    for id, sender, recipient, sent_at, answered_at in rows:
        if start <= sent_at <= tx.now:
            sent[(sent_at - start) // step] += id not in seen
            seen.add(id)
            pairs.append((sender, recipient))
        if answered_at is not None and max(start, sent_at) <= answered_at <= tx.now:
            delays[(answered_at - start) // step].append(answered_at - sent_at)
    flows = Counter(pairs)
    counted = [ids.earliest(start + n * step) > edge for n in range(count)]
    return Traffic(
        span=span,
        total=_period(sum(sent), [delay for each in delays for delay in each], all(counted)),
        periods=tuple(map(_period, sent, delays, counted)),
        flows=tuple(Flow(sender=a, recipient=b, count=n) for (a, b), n in flows.most_common(1000)),
        waiting=_waiting(tx),
    )


def _waiting(tx: Transaction) -> tuple[tuple[str, str], ...]:
    owed = windows.distinct(sorted(windows.owed(tx)[0]))
    return tuple(sorted({(copy.sender, copy.agent) for copy in owed if copy.state != "held"}))


def _period(sent: int, delays: list[int], counted: bool) -> Period:
    delays.sort()

    def rank(share: float) -> float | None:
        return delays[math.ceil(len(delays) * share) - 1] / 1000 if delays else None

    return Period(sent=sent, answers=len(delays), median=rank(0.5), slow=rank(0.9), counted=counted)
