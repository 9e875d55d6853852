"""Records turns: those for which a host is woken, and those that a program reports."""

from __future__ import annotations

import os

from agentpost.errors import Invalid, Refused, excerpt
from agentpost.office import notices
from agentpost.office.agents import directory
from agentpost.office.engine import claim_lookup
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import DeliveryRow, MessageRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.limits import causes
from agentpost.office.mail import claims
from agentpost.office.tasks import subtasks
from agentpost.office.turns import reporting, wake_policy
from agentpost.office.usage import stored
from agentpost.office.usage.stored import UsageRow
from agentpost.office.values import ids, validation
from agentpost.office.values.model import Inbox
from agentpost.value import replace

LONG_CHAIN = 100
"""The number of turns in one chain at which a person is warned."""


@operation("write", access="agent", for_turns=False)
def begin_turn(tx: Transaction, id: str, lease: float | None = None) -> Inbox:
    """Claim a message to wake a host for it, unless its agent is at a cap, as `note` then says.

    The turn counts from now on. So it does if its process is killed, and however many processes
    serve the agent, they begin no more than `daily_turns`. A person's mail is owed a report.
    """
    agent = tx.me
    directory.note_served(agent)
    if note := wake_policy.at_cap(tx, agent):
        return Inbox(agent=agent.name, mail=(), more=agent.ready, note=note)
    inbox = claims.pick(tx, id, lease)
    for mail in inbox.mail:
        claimed = reporting.owe_report(tx, claim_lookup.find(tx, mail.claim))
        _add(tx, UsageRow(agent.name, mail.claim, tx.now), claimed)
        if claimed.asker and not mail.expects_reply:
            inbox = replace(inbox, mail=(replace(mail, expects_reply=True),))
    return inbox


@operation("write", access="agent", for_turns=False)
def end_turn(
    tx: Transaction,
    claim: str,
    tokens: int | None = None,
    usd: float | None = None,
    seconds: float | None = None,
    started: bool = True,
) -> None:
    """Record what a turn has used, even if its claim is stale. A repeated call changes nothing.

    What the host did not state is None. Without `seconds`, it lasted until now. If the host was
    never `started`, there was no turn.
    """
    begun = stored.find(tx, tx.me.name, validation.text(claim, "The claim", 100))
    if begun is None or begun.millis is not None:
        return
    if seconds is None:
        seconds = min(max(tx.now - begun.at, 0) / 1000, stored.MOST_SECONDS)
    ended = _with_figures(begun, tokens, usd, seconds)
    stored.remove(tx, begun)
    if started:
        stored.add(tx, ended)


@operation("synced", access="agent")
def report_usage(
    tx: Transaction,
    tokens: int | None = None,
    usd: float | None = None,
    seconds: float = 0.0,
    claim: str | None = None,
    key: str | None = None,
) -> None:
    """Record one turn of the caller's own model, with its tokens and its price if they are known.

    It is put down to the mail of `claim`, which may be finished; without one, to the mail that the
    caller is handling, if any. A report that is repeated with its `key` counts once.
    """
    agent = tx.me
    if key is not None and not validation.text(key, "The key", 500):
        raise Invalid("The key is empty.", "Give a key that names this report, or none.")
    name = f"report:{os.urandom(12).hex()}" if key is None else f"key:{key}"
    row = _with_figures(UsageRow(agent.name, name, tx.now), tokens, usd, seconds)
    handled = causes.handled_by(tx, agent, claim)
    if first := stored.find(tx, agent.name, name):
        if (first.tokens, first.usd) != (row.tokens, row.usd):
            raise Refused(
                f"The key {key!r} was used for a report with other figures.",
                "Nothing was recorded. Use a new key for a new report.",
                code="key_reused",
            )
    elif claim is not None and not (handled and handled.message == ids.parse(claim)):
        raise Refused(
            f"{agent.name} has not claimed message {ids.show(ids.parse(claim))}.",
            "Nothing was recorded. Name mail that it has claimed, or none.",
            code="not_claimed",
        )
    else:
        _add(tx, row, handled)


def _with_figures(row: UsageRow, tokens: int | None, usd: float | None, seconds: float) -> UsageRow:
    if tokens is not None:
        validation.count(tokens, "The number of tokens", stored.MOST_TOKENS, least=0)
    return row._replace(
        tokens=tokens,
        usd=None if usd is None else _amount(usd, "The price", "dollars", stored.MOST_USD),
        millis=round(_amount(seconds, "The time", "seconds", stored.MOST_SECONDS) * 1000),
    )


def _amount(value: object, what: str, unit: str, most: int) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= most:
        raise Invalid(f"{what} cannot be {excerpt(value)}.", f"Give {unit}, from 0 to {most}.")
    return abs(float(value))


def _add(tx: Transaction, row: UsageRow, handled: DeliveryRow | None) -> None:
    if not (handled and (mail := tx.find_message(handled.message))):
        stored.add(tx, row)
        return
    request = (subtasks.request_served(tx, handled) or handled).message
    stored.add(
        tx, row._replace(message=mail.id, thread=mail.thread, chain=mail.chain, request=request)
    )
    _warn_of_long_chain(tx, mail, row.agent)


def _warn_of_long_chain(tx: Transaction, mail: MessageRow, agent: str) -> None:
    turns = tx.rows("usage.turns_of_chain", chain=mail.chain, limit=LONG_CHAIN)
    if len(turns) < LONG_CHAIN or not (told := wake_policy.in_charge(tx, mail)):
        return
    notices.tell(
        tx,
        "long_chain",
        wake_policy.about(mail, agent),
        agent,
        rule="chain_turns",
        once=f"{mail.chain}/turns",
        to=(told,),
        chain=ids.show(mail.chain),
        turns=LONG_CHAIN,
    )
