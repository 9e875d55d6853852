"""Finds the delivery that a claim is on, or says why the claim is no longer good."""

from __future__ import annotations

from collections.abc import Sequence

from agentpost.errors import Invalid, Refused, StaleClaim
from agentpost.office.engine.rows import DeliveryRow, MessageRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.values import ids, reasons


def load(tx: Transaction, claims: Sequence[str]) -> None:
    """Read the deliveries that these claims are on together."""
    if len(claims) > 1 and tx.caller.agent is None and tx.caller.operator:
        tx.load_all_copies(map(ids.parse, claims))
    elif len(claims) > 1:
        agent, in_memory = tx.me.name, tx.snapshot.claimed
        if len(in_memory) < len(claims):  # Or else this process has most likely made them all.
            tx.load_copies((ids.parse(claim), agent) for claim in claims)


def find(tx: Transaction, claim: str) -> DeliveryRow:
    """Return the delivery on which this is the newest claim, even if its lease has run out."""
    number, token = ids.parse(claim), ids.token_of(claim)
    if tx.caller.agent is None and tx.caller.operator:
        mine = tx.copies(number)
    else:
        own = tx.delivery(number, tx.me.name)
        if own and own.token == token and own.state != "cancelled":
            return own
        mine = [own] if own else []
    if not mine:
        raise not_yours(tx, tx.message(number))
    live = [d for d in mine if d.token and (d.token == token or (not token and d.claims == 1))]
    if not (live or token):  # An answer that `ask` has returned was finished without a claim.
        live = [d for d in mine if d.state == "done" and not d.claims]
    if len(live) > 1:
        raise Invalid(
            f"Several agents have claimed {claim}.", "Say which agent you are.", code="no_agent"
        )
    if live and live[0].state != "cancelled":
        return live[0]
    raise _stale(claim, token, live or mine)


def not_yours(tx: Transaction, message: MessageRow) -> Refused:
    """Return the error for an agent that tries to answer or finish mail that is for others."""
    name, id = tx.me.name, ids.show(message.id)
    if message.sender == name:
        fault = f"Message {id} is for {message.recipients}. {name} has sent it."
        hint = "To follow up, reply to its result, or send a message in its thread."
        return Refused(fault, hint, code="not_yours")
    fault = f"Message {id} is for {message.recipients}, not {name}."
    hint = "Only its recipient can finish or answer it."
    return Refused(fault, hint, code="not_yours", values={"recipients": message.recipients})


def _stale(claim: str, token: str, copies: list[DeliveryRow]) -> StaleClaim:
    if copies[0].code in reasons.LAPSES:
        return lapsed(copies[0])
    if all(d.state == "cancelled" for d in copies):
        return StaleClaim(f"The message of {claim} was cancelled.", "Leave it.", code="cancelled")
    if not any(d.claims for d in copies):
        return StaleClaim(
            f"{claim} has not been claimed.", "Claim it first: agentpost inbox", code="not_claimed"
        )
    if not token and any(d.token for d in copies):
        return StaleClaim(
            f"{claim} has been claimed more than once, so its id alone does not tell which claim.",
            "Give the whole claim, with the suffix that the inbox showed.",
        )
    return StaleClaim(
        f"The claim {claim} is stale: it was failed or given back, or the mail was claimed again.",
        "Nothing was changed. Leave the mail to its new reader, or look in the inbox again.",
    )


def unfinished(delivery: DeliveryRow) -> DeliveryRow:
    """Return the delivery, or raise `StaleClaim` if it is done."""
    if delivery.state == "done":
        id = ids.show(delivery.message)
        raise StaleClaim(
            f"Message {id} is already {'answered' if delivery.answer else 'finished'}.",
            "To add something, send a message in its thread.",
            code="already_finished",
            values={"id": id},
        )
    return delivery


def lapsed(approval: DeliveryRow) -> StaleClaim:
    """Return the error for an answer to an approval that comes too late."""
    id = ids.show(approval.message)
    return StaleClaim(
        f"The approval {id} has lapsed: {approval.why.text or 'it was cancelled'}.",
        "The tool call was denied. If it is still wanted, send the task again.",
        code="approval_lapsed",
        values={"id": id},
    )
