"""Lists of requests, each with how it stands, what came of it and what it has cost."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import DeliveryRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.reports import receipts, windows
from agentpost.office.reports.receipts import Entry, Waits
from agentpost.office.tasks import waiting
from agentpost.office.usage.cost import Cost, figures
from agentpost.office.values import ids, validation
from agentpost.office.values.model import Message
from agentpost.value import Value

Filter = Literal["all", "open", "failed"]


class Request(Entry):
    """A request as a whole. Its `delivery` is that of the recipient who most needs a look.

    It was given to `copies` recipients, and those in `open_for` have yet to end it. The `result` is
    in brief. What it has `spent` includes its parts. If it `has_open_parts`, the oldest of those
    that are stuck is its `blocker`.
    """

    copies: int = 1
    open_for: tuple[str, ...] = ()
    result: Message | None = None
    spent: Cost = Cost()
    has_open_parts: bool = False
    blocker: Entry | None = None


class Requests(Value):
    """A page of requests. The next is `before` `older`; if `partial`, the window ended this one."""

    requests: tuple[Request, ...]
    older: str | None
    partial: bool


@operation("read", access="agent")
def latest_requests(
    tx: Transaction,
    sender: str | None = None,
    agent: str | None = None,
    only: Filter = "all",
    before: str | None = None,
    limit: int = 30,
) -> Requests:
    """List the newest requests: those of one `sender`, or those from or to an `agent`.

    Parts of other requests are listed only among everyone's open ones.
    """
    validation.count(limit, "The limit")
    source = "of_sender" if sender else "open_of_anyone" if only == "open" else "of_anyone"
    where = {
        "sender": sender and tx.agent(sender).name,
        "before": ids.parse(before) if before else ids.END,
        "window": windows.WINDOW,
    }
    (floor,) = tx.one(f"requests.{source}_floor", **where) or (0,)
    rows = tx.rows(
        f"requests.{source}_page",
        **where,
        floor=floor,
        agent=agent and tx.agent(agent).name,
        only=validation.text(only, "The filter"),
        bad_codes=receipts.BAD_CODES,
        reader=tx.reader,
        limit=limit + 1,
    )
    found = [id for (id,) in rows]
    if len(found) > limit:
        older: str | None = ids.show(found[limit - 1])
        partial = False
    else:
        older, partial = ids.show(floor + 1) if floor else None, bool(floor)
    return Requests(requests=summaries(tx, found[:limit]), older=older, partial=partial)


def summaries(
    tx: Transaction, numbers: Sequence[int], waits: Waits | None = None
) -> tuple[Request, ...]:
    """Sum up each of these requests, leaving out one of which the caller may see no copy.

    Give the `waits` of their whole trees if those are known already.
    """
    tx.load_all_copies(numbers)
    tx.load_outlines(numbers)
    asked = ([copy for copy in receipts.visible_copies(tx, id) if copy.asker] for id in numbers)
    copies = {each[0].message: each for each in asked if each}
    if not copies:
        return ()
    below: dict[int, list[DeliveryRow]] = defaultdict(list)
    for root, *part in tx.rows(
        "requests.open_below", ids=set(copies), reader=tx.reader, limit=windows.WINDOW
    ):
        below[root].append(DeliveryRow._make(part))
    own = [copy for each in copies.values() for copy in each]
    if waits is None:
        waits = waiting.reasons(tx, itertools.chain(own, *below.values()))
    stuck = {key for key, why in waits.items() if why.stuck}
    telling = list(receipts.most_pressing(tx, own, waits).values())
    blocked = {
        root: min(found)
        for root, parts in below.items()
        if (found := [part for part in parts if part.key in stuck])
    }
    entries = windows.entries(tx, [*telling, *blocked.values()], waits)
    blockers = dict(zip(blocked, entries[len(telling) :], strict=True))
    answers = (copy.answer for copy in telling if copy.answer and tx.reader in (None, copy.asker))
    results, spent = windows.briefs(tx, set(answers)), costs(tx, set(copies))
    return tuple(
        Request(
            **vars(entry),
            copies=len(copies[copy.message]),
            open_for=tuple(each.agent for each in copies[copy.message] if each.is_pending),
            result=results.get(copy.answer or 0),
            spent=spent.get(copy.message, Cost()),
            has_open_parts=copy.message in below,
            blocker=blockers.get(copy.message),
        )
        for copy, entry in zip(telling, entries, strict=False)
    )


def costs(tx: Transaction, numbers: set[int]) -> dict[int, Cost]:
    """Find what each of these requests has cost with all its parts, if it has had any turn."""
    rows = tx.rows("requests.spent_with_parts", ids=numbers, agent=tx.reader)
    return {id: Cost(**figures(tx, sums)) for id, *sums in rows}
