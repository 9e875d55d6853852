"""The tool calls that were denied in the work on a request or its parts. They go with its result.

A model that was not allowed to write often reports all the same that it is done.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

from agentpost.office.approvals import consent
from agentpost.office.engine import claim_lookup, deliveries
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import DeliveryRow, MessageRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.tasks import subtasks
from agentpost.office.values.model import Denial, Draft
from agentpost.office.values.reasons import NONE, Reason
from agentpost.value import replace

MOST_LISTED = 10
_LONGEST_PART = 200

Cause = Literal["", "not_permitted", "given_up", "too_long_to_show", "no_operator"]


class DenialRow(NamedTuple):
    """A row of `denials`."""

    request: int
    holder: str
    id: int
    agent: str
    tool: str
    action: str
    approval: int | None
    code: str
    words: str


@operation("write", access="agent", for_turns=False)
def record_denial(
    tx: Transaction, claim: str, tool: str, action: str, reason: str = "", code: Cause = ""
) -> None:
    """Note that the turn on a claim was not allowed a tool call, and that no one was asked.

    The post office's own causes have a `code`. The `reason` is the host's words.
    """
    handled = claim_lookup.find(tx, claim)
    request = subtasks.open_request_served(tx, handled) or handled
    tool, action = consent.tool_name(tool), _shown(action)
    why = Reason(code, words=_shown(reason))
    tx.record("denied", handled.agent, request.message, line(tool, action, why.text))
    note(tx, request, tool, action, why=why)


@operation("read", access="agent")
def denied_with(tx: Transaction, id: str) -> tuple[Denial, ...]:
    """The denials that went with a result, for an interface that words them in its own language."""
    return of_result(tx, tx.message(id))


def note(
    tx: Transaction,
    request: DeliveryRow,
    tool: str,
    action: str,
    *,
    why: Reason = NONE,
    approval: int | None = None,
) -> None:
    """Store a tool call with this request, and with each request that it is a part of."""
    for above in subtasks.lineage(tx, request):
        row = DenialRow(
            request=above.message,
            holder=above.agent,
            id=tx.last_id,
            agent=request.agent,
            tool=tool,
            action=action[: _LONGEST_PART * 8],
            approval=approval,
            code=why.code,
            words=why.words,
        )
        tx.session.put("approvals.add_denial", row)


def with_result(tx: Transaction, request: DeliveryRow, draft: Draft) -> Draft:
    """The result with the denials in its data, and below a model's text, where all see them.

    A program's text is left as it is, since another program may parse it.
    """
    if not (denied := _close_and_list(tx, request)):
        return draft
    if draft.data is None or isinstance(draft.data, dict):  # Anything else is refused later.
        draft = replace(draft, data={**(draft.data or {}), "denied": _lines(request.agent, denied)})
    if draft.by_model:
        draft = replace(draft, body=f"{draft.body}\n\n{as_text(request.agent, denied)}")
    return draft


def with_remark(tx: Transaction, request: DeliveryRow, remark: str) -> str:
    """Add the denials to the `remark` that the sender is told when a request has no result."""
    denied = _close_and_list(tx, request)
    return f"{remark}\n\n{as_text(request.agent, denied)}".strip() if denied else remark


def of_result(tx: Transaction, result: MessageRow) -> tuple[Denial, ...]:
    """Return the denials that went with this reply, or with this notice of no result."""
    notice = result.message().data if result.purpose == "notice" else {}
    if result.cause and notice.get("notice") in ("no_result", "unconfirmed"):
        rows = _rows(tx, result.cause, notice["recipient"])
    elif result.reply_to and '"denied"' in result.data:
        rows = _rows(tx, result.reply_to, result.sender)
    else:
        return ()
    return _denied(tx, [row for row in rows if row.id < result.id])


def as_text(holder: str, denied: Sequence[Denial]) -> str:
    """What postmaster adds below the result that `holder` gives."""
    agents = list(dict.fromkeys(each.agent for each in denied))
    who = f"{agents[0]} was" if len(agents) == 1 else f"{', '.join(agents[:MOST_LISTED])} were"
    calls = "a tool call" if len(denied) == 1 else f"{len(denied):,} tool calls"
    head = f"[postmaster] {who} denied {calls}, so the work may be incomplete."
    if len(denied) > MOST_LISTED:
        head += f" The last {MOST_LISTED}:"
    return "\n".join([head, *(f"- {each}" for each in _lines(holder, denied))])


def line(tool: str, action: str, reason: str, agent: str = "") -> str:
    """One denied call. It names the `agent` if that is not who gives the result."""
    text = f"{tool}: {action}" if action else tool
    if reason:
        text = f"{text} ({reason})"
    return f"[{agent}] {text}" if agent else text


def _lines(holder: str, denied: Sequence[Denial]) -> list[str]:
    return [
        line(each.tool, each.action, each.reason, "" if each.agent == holder else each.agent)
        for each in denied[-MOST_LISTED:]
    ]


def _close_and_list(tx: Transaction, request: DeliveryRow) -> tuple[Denial, ...]:
    """Withdraw the approvals that the request still waits for, and return all its denials."""
    rows = _rows(tx, request.message, request.agent)
    for row in rows:
        for copy in tx.copies(row.approval) if row.approval and row.agent == row.holder else ():
            if copy.is_open:
                deliveries.withdraw(tx, copy, Reason("task_ended"))
    return _denied(tx, rows)


def _rows(tx: Transaction, request: int, holder: str) -> list[DenialRow]:
    rows = list(map(DenialRow._make, tx.rows("approvals.denials", request=request, holder=holder)))
    tx.load_all_copies(row.approval for row in rows if row.approval)
    return rows


def _denied(tx: Transaction, rows: list[DenialRow]) -> tuple[Denial, ...]:
    """List each denied call once, leaving out those that were approved later or may yet be."""
    found: dict[tuple[str, str, str], Denial] = {}
    for row in rows:
        call = (row.agent, row.tool, row.action)
        state, why = "refused", Reason(row.code, words=row.words)
        if row.approval:
            asked = tx.copies(row.approval)
            state, why = consent.decision(asked[0]) if asked else ("pruned", NONE)
            why = why._replace(words=_shown(why.words))
            found.pop(call, None)
        if state in ("refused", "lapsed"):
            found[call] = Denial(
                agent=row.agent,
                tool=row.tool,
                action=_cut(row.action),
                reason=why.text,
                code=why.code,
                values=why.shown_values,
            )
    return tuple(found.values())


def _shown(text: str) -> str:
    return _cut(consent.visible(text[: _LONGEST_PART * 8]))


def _cut(text: str) -> str:
    flat = " ".join(text.split())
    return flat if len(flat) <= _LONGEST_PART else f"{flat[: _LONGEST_PART - 1]}…"
