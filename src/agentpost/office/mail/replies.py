"""Replying to claimed mail, accepting a task, and noting its progress."""

from __future__ import annotations

from typing import Any

from agentpost.errors import Invalid
from agentpost.office.approvals import approvals, denials
from agentpost.office.engine import claim_lookup
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import DeliveryRow, MessageRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.mail import claims, sending
from agentpost.office.tasks import corrections, discussions, endings
from agentpost.office.values import ids, silence, validation
from agentpost.office.values.model import PRIORITIES, Draft, File, Purpose, Sent
from agentpost.office.values.reasons import Reason
from agentpost.value import replace

_LONGEST_FAILURE = 2000
_ACKNOWLEDGED_LEASE = 86_400_000
"""A task that was acknowledged comes again only if it has no result for this long."""


@operation("synced", access="agent")
def reply(
    tx: Transaction,
    claim: str,
    body: str,
    subject: str | None = None,
    data: dict[str, Any] | None = None,
    files: tuple[File, ...] = (),
    failed: bool = False,
    to_all: bool = False,
    key: str | None = None,
    by_model: bool = False,
    typed: bool = False,
) -> Sent:
    """Answer a claimed message, and finish the claim. With `failed`, the result is a bad one.

    A model's result is refused until it has read what the request's sender has added.
    """
    delivery = claims.find_or_take(tx, claim)
    original = tx.message(delivery.message)
    by_model = by_model or tx.started_as == "turn"
    if by_model and delivery.is_open:
        corrections.refuse_unread(tx, delivery, original)
    subject = original.subject if subject is None else subject
    draft = Draft(
        body=body, subject=subject, data=data, files=files, key=key, by_model=by_model, typed=typed
    )
    return answer(tx, delivery, original, draft, failed=failed, to_all=to_all)


def answer(
    tx: Transaction,
    delivery: DeliveryRow,
    original: MessageRow,
    draft: Draft,
    *,
    failed: bool = False,
    to_all: bool = False,
) -> Sent:
    """Post the draft as a delivery's reply, which decides its recipients, kind and priority."""
    if original.purpose == "approval":
        return approvals.answer(tx, delivery, original, replace(draft, subject=""))
    asked = delivery.asker is not None and original.kind != "collaborate"
    if failed and not asked:
        raise Invalid(
            f"Message {ids.show(original.id)} is not a query or task, so it has no bad result.",
            "Reply without marking it as failed.",
            values={"id": ids.show(original.id), "reply_option": "failed"},
        )
    body = validation.text(draft.body, "The body")
    if original.kind == "delegate" and not failed and silence.only_acknowledges(body):
        return _acknowledge(tx, claim_lookup.unfinished(delivery), original, draft)
    if discussions.is_speech(original):
        return _speak(tx, delivery, original, draft, failed=failed)
    purpose: Purpose = "message"
    if asked:
        failed = failed or silence.reports_failure(body)
        purpose = "failure" if failed else "answer"
    if delivery.asker and not silence.says_nothing(draft, failed=failed):
        draft = denials.with_result(tx, delivery, draft)
    if original.purpose == "turn" and original.parent:  # It closes a discussion with its result.
        original = tx.message(original.parent)
        if not silence.says_nothing(draft, failed=failed):
            draft = discussions.with_unheard(tx, original, draft)
    everyone = original.recipients.split(",") if to_all else []
    tx.load_agents(everyone)
    others = [n for n in everyone if n != delivery.agent and not tx.agent(n).left_at]
    draft = replace(
        draft,
        to=(original.sender, *others),
        kind="collaborate" if original.kind == "collaborate" else "notify",
        priority=PRIORITIES[original.priority],
    )
    sent = sending.post(tx, tx.agent(delivery.agent), draft, original=original, purpose=purpose)
    if sent.duplicate:
        return sent
    # A person may still follow up on a note or a result that they have finished by reading it.
    was_only_read = delivery.state == "done" and not (delivery.asker or delivery.answer)
    if not (was_only_read and sent.by_person):
        claim_lookup.unfinished(delivery)
    warnings = _end(tx, delivery, sent, by_model=draft.by_model)
    return replace(sent, warnings=(*sent.warnings, *warnings)) if warnings else sent


def _end(tx: Transaction, delivery: DeliveryRow, sent: Sent, *, by_model: bool) -> list[str]:
    """Store the ending that this reply makes. Returns warnings for its writer."""
    warnings = []
    if sent.purpose == "silence" and delivery.asker and silence.reports_completion(sent.body):
        claims.finish(tx, delivery, why=Reason("completed"))
    elif sent.purpose == "silence":
        claims.finish(tx, delivery, note=denials.with_remark(tx, delivery, "") if by_model else "")
    elif sent.purpose == "failure":
        why = Reason("failed", words=sent.body[:_LONGEST_FAILURE])
        claims.finish(tx, delivery, answer=ids.parse(sent.id), why=why)
        if cancelled := endings.settle(tx):
            warnings.append(f"Messages that were cancelled because of it: {len(cancelled):,}.")
    else:
        claims.finish(tx, delivery, answer=ids.parse(sent.id))
    if not (sent.body.strip() or sent.data or sent.attachments):
        warnings.append("The reply is blank, and a claim takes only one.")
    return warnings


def _speak(
    tx: Transaction, delivery: DeliveryRow, turn: MessageRow, draft: Draft, *, failed: bool
) -> Sent:
    """Store what a speaker says. It wakes no one: the other speakers get it with their turns."""
    draft = replace(draft, to=(turn.sender,), kind="notify")
    sent = sending.post(tx, tx.agent(delivery.agent), draft, original=turn, purpose="progress")
    if sent.duplicate:
        return sent
    delivery = claim_lookup.unfinished(delivery)
    if failed:
        claims.finish(tx, delivery, why=Reason("failed", words=sent.body[:_LONGEST_FAILURE]))
    elif sent.purpose == "silence":
        claims.finish(tx, delivery)
    else:
        claims.finish(tx, delivery, answer=ids.parse(sent.id))
    return sent


def _acknowledge(tx: Transaction, delivery: DeliveryRow, task: MessageRow, draft: Draft) -> Sent:
    """Store agent-bridge's receipt as a note on the task, whose result is still to come."""
    until = max(task.deadline or 0, tx.now + _ACKNOWLEDGED_LEASE)
    if delivery.lease:
        claims.prolong(tx, delivery, (until - tx.now) / 1000)
    tx.record("accepted", delivery.agent, task.id)
    draft = replace(draft, to=(task.sender,), kind="notify")
    sent = sending.post(tx, tx.agent(delivery.agent), draft, original=task, purpose="progress")
    warning = "That only acknowledges the task. The claim stays open for its result."
    return replace(sent, warnings=(warning,))


@operation("write", access="agent")
def accept(tx: Transaction, claim: str, lease: float | None = None) -> float:
    """Keep the claim on a task until its deadline, or for `lease`. Returns the seconds left."""
    delivery = claim_lookup.unfinished(claim_lookup.find(tx, claim))
    deadline = tx.message(delivery.message).deadline
    if lease is None and deadline is not None:
        lease = max(deadline - tx.now, delivery.lease or 0) / 1000
    tx.record("accepted", delivery.agent, delivery.message)
    return claims.prolong(tx, delivery, lease)


@operation("write", access="agent")
def progress(tx: Transaction, claim: str, body: str, key: str | None = None) -> Sent:
    """Note how the work goes, and renew the lease. It wakes no one, and uses no turn."""
    delivery = claim_lookup.unfinished(claim_lookup.find(tx, claim))
    original = tx.message(delivery.message)
    claims.prolong(tx, delivery)
    draft = Draft(to=(original.sender,), body=body, key=key)
    return sending.post(tx, tx.agent(delivery.agent), draft, original=original, purpose="progress")
