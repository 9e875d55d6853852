"""Adds up what turns have used. A token is shown only its own agent's."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, Literal

from agentpost.errors import Invalid, excerpt
from agentpost.office.agents import caps
from agentpost.office.engine.operation import operation
from agentpost.office.engine.transaction import Transaction
from agentpost.office.tasks import subtasks
from agentpost.office.values import ids, validation
from agentpost.office.values.model import ANSWERS
from agentpost.office.values.units import milliseconds
from agentpost.store.interface import Row
from agentpost.value import Value

Grouping = Literal["agent", "request", "thread", "chain"]
GROUPINGS: tuple[Grouping, ...] = ("agent", "request", "thread", "chain")
_SUMMARY = 80
_TURNS, _TOKENS, _USD = 1, 3, 4
"""Their places in a row of a key and its `usage.sums`."""


class Cost(Value):
    """What some turns of models have used.

    - `tokens`, `usd`: The sum over the turns that stated it, or null if none did.
    - `turns_without_tokens`, `turns_without_price`: How many turns that sum leaves out.
    - `seconds`: How long the turns took, as far as that is known.
    - `only_agent`: The caller may see only this agent's usage.
    """

    turns: int = 0
    tokens: int | None = None
    usd: float | None = None
    seconds: float = 0.0
    turns_without_tokens: int = 0
    turns_without_price: int = 0
    only_agent: str | None = None

    @property
    def has_unpriced_tokens(self) -> bool:
        """Whether some turns stated their tokens and no price, so that `usd` says too little."""
        return self.turns_without_price > self.turns_without_tokens


class CostRow(Cost):
    """The `Cost` of one agent, request, thread or chain.

    A last row that names none of them holds all the rest, so the rows always add up to the whole.

    - `request`: The id of the request. The row includes its subtasks.
    - `thread`, `chain`: The id of its first message.
    - `summary`: The subject of that message, or how its body begins.
    """

    agent: str | None = None
    request: str | None = None
    thread: str | None = None
    chain: str | None = None
    summary: str = ""


@operation("read", access="agent")
def cost(
    tx: Transaction, since: float | None = None, by: Grouping = "agent", limit: int = 100
) -> tuple[CostRow, ...]:
    """Return the usage of the last `since` seconds, or of all time, the most costly first.

    What lies beyond `limit` rows is added up in one last row.
    """
    if by not in GROUPINGS:
        hint = "Use agent, request, thread or chain."
        raise Invalid(f"Cost cannot be grouped by {excerpt(by)}.", hint)
    validation.count(limit, "The limit")
    start = 0 if since is None else tx.now - milliseconds(since)
    listed = agents = tx.rows("usage.by_agent", agent=tx.reader, **caps.window(start))
    if agents and by != "agent":
        listed = tx.rows(f"usage.by_{by}", agent=tx.reader, since=start, before=ids.END)
    listed = ranked(listed)[:limit]
    rows = [CostRow(**_naming(tx, by, key), **figures(tx, sums)) for key, *sums in listed]
    whole, shown = ([sum(row[n] for row in each) for n in range(1, 7)] for each in (agents, listed))
    if whole[0] > shown[0]:
        rows.append(CostRow(**figures(tx, [a - b for a, b in zip(whole, shown, strict=True)])))
    return tuple(rows)


@operation("read", access="agent")
def request_cost(tx: Transaction, id: str) -> Cost:
    """Return what a request has cost, with all its subtasks. `id` may also be that of its answer.

    That includes the turns that read the subtasks' answers and notices, and questions asked back.
    """
    message = tx.message(id)
    only_answers = message.purpose in ANSWERS and not subtasks.is_request(tx, message)
    request = message.reply_to if only_answers else message.id
    (sums,) = tx.rows("usage.of_request", request=request, agent=tx.reader)
    return Cost(**figures(tx, sums))


def ranked(rows: Sequence[Row]) -> list[Row]:
    """Sort rows that hold a key and its `usage.sums`, the costliest first.

    Tokens that have no price must not count as free. So for the order alone, they are worth as
    much as those that have one are on average.
    """

    def is_priced(row: Row) -> bool:
        *_, with_tokens, with_price = row
        return bool(with_price >= with_tokens)

    priced = [row for row in rows if is_priced(row) and row[_TOKENS]] or rows
    tokens = sum(row[_TOKENS] for row in priced)
    rate = sum(row[_USD] for row in priced) / tokens if tokens else 0

    def order(row: Row) -> tuple[Any, ...]:
        worth = row[_USD] if is_priced(row) else max(row[_USD], row[_TOKENS] * rate)
        return -worth, -row[_TOKENS], -row[_TURNS], row[0]

    return sorted(rows, key=order)


def total(parts: Iterable[Cost]) -> Cost:
    """Add several costs up."""
    parts = list(parts)
    tokens = [part.tokens for part in parts if part.tokens is not None]
    prices = [part.usd for part in parts if part.usd is not None]
    return Cost(
        turns=sum(part.turns for part in parts),
        tokens=sum(tokens) if tokens else None,
        usd=round(sum(prices), 9) if prices else None,
        seconds=round(sum(part.seconds for part in parts), 3),
        turns_without_tokens=sum(part.turns_without_tokens for part in parts),
        turns_without_price=sum(part.turns_without_price for part in parts),
        only_agent=parts[0].only_agent if parts else None,
    )


def say(spent: Cost) -> str:
    """Word a cost in one line, which also says what it leaves out."""
    text = _counted(spent.turns, "turn")
    if spent.turns:
        tokens = "tokens not stated" if spent.tokens is None else _counted(spent.tokens, "token")
        price = "no price stated" if spent.usd is None else say_usd(spent.usd)
        text += f", {_partly(tokens, spent.turns_without_tokens, spent.turns)}"
        text += f", {_partly(price, spent.turns_without_price, spent.turns)}"
    return text + (f" (only {spent.only_agent}'s own)" if spent.only_agent else "")


def say_usd(usd: float) -> str:
    """Word a price, with more digits the smaller it is."""
    if 0 < usd < 0.0001:
        return "<$0.0001"
    return f"${usd:.4f}" if 0 < usd < 1 else f"${usd:,.2f}"


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def _partly(figure: str, missing: int, turns: int) -> str:
    if not 0 < missing < turns:
        return figure
    return f"at least {figure} (not stated for {_counted(missing, 'turn')})"


def _naming(tx: Transaction, by: Grouping, key: Any) -> dict[str, Any]:
    if by == "agent":
        return {by: key}
    first = tx.find_message(key, tx.reader)
    return {by: ids.show(key), "summary": (first.subject or first.body)[:_SUMMARY] if first else ""}


def figures(tx: Transaction, sums: Sequence[Any]) -> dict[str, Any]:
    """Turn a row of `usage.sums` into the fields of a `Cost`."""
    turns, millis, tokens, usd, with_tokens, with_price = sums
    return {
        "turns": turns,
        "tokens": tokens if with_tokens else None,
        "usd": abs(round(float(usd), 9)) if with_price else None,
        "seconds": millis / 1000,
        "turns_without_tokens": turns - with_tokens,
        "turns_without_price": turns - with_price,
        "only_agent": tx.reader,
    }
