"""Approvals: a woken turn asks the operator whether it may make one tool call, and waits.

The call is a row of `approvals`. The person gets it as a question with the purpose `approval`, and
the ending of that delivery is the decision. It stays open only while its turn keeps renewing its
deadline, so whatever lists it shows one that can still be given. It passes no loop rule, and its
answer reaches no inbox: the turn reads the decision here.
"""

from __future__ import annotations

from typing import NamedTuple

from agentpost.errors import Invalid, NotFound, Refused
from agentpost.office.agents import directory
from agentpost.office.agents.activity import APPROVAL_LEASE, open_approvals
from agentpost.office.approvals import consent, denials
from agentpost.office.engine import claim_lookup, deliveries, envelope
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import DeliveryRow, MessageRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.tasks import subtasks
from agentpost.office.values import ids, validation
from agentpost.office.values.model import Approval, ApprovalState, Draft, Sent
from agentpost.office.values.reasons import Reason
from agentpost.office.values.units import milliseconds, moment, say_duration

_MOST_OPEN = 50
"""An agent may have so many approvals waiting. No other rule limits them."""
_TURN_ENDED = Reason("turn_ended")


class ApprovalRow(NamedTuple):
    """A row of `approvals`."""

    id: int
    claimed: int
    request: int
    tool: str
    action: str


@operation("write", access="agent", for_turns=False)
def request_approval(
    tx: Transaction, claim: str, tool: str, action: str, timeout: float
) -> Approval:
    """Ask the operator, who has `timeout` seconds, whether the turn on a claim may do this."""
    agent, handled = tx.me.name, claim_lookup.find(tx, claim)
    person = tx.find_agent(tx.rules.operator) if tx.rules.operator else None
    if person is None or person.left_at or person.name == agent:
        raise Refused(
            "No operator is set who could approve it.",
            "To name one: agentpost config operator NAME",
            code="no_operator",
        )
    if not milliseconds(timeout):
        raise Invalid("An approval needs time for an answer.", "Give a time such as 10m.")
    if sum(copy.asker == agent for copy in open_approvals(tx)) >= _MOST_OPEN:
        raise Refused(f"{agent} has {_MOST_OPEN} approvals waiting.", "Wait for their answers.")
    mail, request = (
        tx.outline(handled.message),
        subtasks.open_request_served(tx, handled) or handled,
    )
    tool, action = consent.tool_name(tool), consent.visible(action)
    draft = Draft(
        subject=f"{agent} asks to use {tool}",
        body=consent.question(agent, action, timeout),
        kind="query",
        priority="urgent",
        deadline=timeout,
        data={"tool": tool, "request": ids.show(request.message)},
    )
    validation.draft(draft, tx.rules)
    question = envelope.compose(tx, draft, agent, [person.name], "approval")._replace(
        expects_reply=1, cause=mail.id, chain=mail.chain, depth=mail.depth
    )
    envelope.store(tx, question, draft)
    call = ApprovalRow(question.id, mail.id, request.message, tool, action)
    tx.session.put("approvals.add", call)
    copy = deliveries.add(tx, question, person.name)
    tx.record("asked_approval", agent, request.message, ids.show(question.id))
    denials.note(tx, request, tool, action, approval=question.id)
    return _describe(tx, call, _renew(tx, copy, question))


@operation("write", access="agent", waits="news", for_turns=False)
def await_approval(tx: Transaction, id: str, last: bool = False) -> Approval:
    """How the caller's own approval stands. It lapses with the `last` call, or soon after it."""
    call, copy = _find(tx, id)
    if copy.asker != tx.me.name:
        raise Refused(
            f"The approval {id} was asked for by {copy.asker}.",
            "Only its turn can wait for it.",
            code="not_yours",
        )
    if copy.state == "dead":  # Or a retry would open it again, with no turn behind it.
        copy = deliveries.withdraw(tx, copy, Reason("unreadable", {"name": copy.agent}))
    elif copy.is_open and last:
        copy = deliveries.withdraw(tx, copy, _TURN_ENDED)
    elif copy.is_open and (work := tx.delivery(call.claimed, tx.me.name)) and work.is_called_off:
        copy = deliveries.withdraw(tx, copy, Reason("task_ended"))
    elif copy.is_open and (copy.report_at or 0) < tx.now + APPROVAL_LEASE * 2 // 3:
        copy = _renew(tx, copy, tx.outline(call.id))
    return _describe(tx, call, copy)


@operation("write", access="agent", for_turns=False)
def withdraw_approvals(tx: Transaction, claim: str) -> None:
    """Withdraw all that the caller's turn on this claim has asked for, once it has ended."""
    for copy in open_approvals(tx):
        if copy.asker == tx.me.name and _call(tx, copy.message).claimed == ids.parse(claim):
            deliveries.withdraw(tx, copy, _TURN_ENDED)


@operation("read", access="agent")
def approvals(tx: Transaction) -> tuple[Approval, ...]:
    """List the tool calls that wait for approval, oldest first."""
    return tuple(
        _describe(tx, _call(tx, copy.message), copy)
        for copy in open_approvals(tx)
        if tx.reader in (None, copy.agent, copy.asker)
    )


@operation("read", access="agent")
def approval(tx: Transaction, id: str) -> Approval:
    """Return one approval, whether or not it has been decided."""
    return _describe(tx, *_find(tx, id))


@operation("synced", access="agent", for_turns=False)
def approve(tx: Transaction, id: str, by_model: bool = False) -> Approval:
    """Let a waiting turn make its tool call, once. Only the person asked or an operator can."""
    if by_model:
        raise _not_for_models()
    return _decide(tx, id, "approved", "yes")


@operation("synced", access="agent")
def refuse(tx: Transaction, id: str, reason: str = "") -> Approval:
    """Deny a waiting turn its tool call. Its model is told the `reason`."""
    return _decide(tx, id, "refused", validation.text(reason, "The reason").strip() or "no")


def answer(tx: Transaction, copy: DeliveryRow, question: MessageRow, draft: Draft) -> Sent:
    """Decide an approval by an ordinary reply. Anyone can write a letter, so a letter refuses."""
    claim_lookup.unfinished(copy)
    is_yes = consent.is_yes(draft.body)
    if is_yes and (draft.by_model or tx.started_as == "turn"):
        raise _not_for_models()
    if is_yes and tx.caller.origin != "folder":
        return _record(tx, copy, copy.agent, "approved", draft).sent(held=False, duplicate=False)
    if is_yes:
        draft = Draft(body=f"{draft.body.strip()} (a letter in a folder cannot approve)")
    reply = _record(tx, copy, copy.agent, "refused", draft)
    warning = "That is not a plain yes, so the tool call is denied."
    return reply.sent(held=False, duplicate=False, warnings=(warning,))


def time_out(tx: Transaction, copy: DeliveryRow, question: MessageRow) -> None:
    """Let an approval lapse, since its deadline has come or its turn has stopped renewing it."""
    waited = say_duration((_deadline(question) - question.sent_at) / 1000)
    unanswered = Reason("unanswered", {"time": waited})
    deliveries.withdraw(
        tx, copy, unanswered if copy.report_at == question.deadline else _TURN_ENDED
    )


def _describe(tx: Transaction, call: ApprovalRow, copy: DeliveryRow) -> Approval:
    question, (state, why) = tx.outline(call.id), consent.decision(copy)
    return Approval(
        id=ids.show(call.id),
        agent=question.sender,
        person=copy.agent,
        request=ids.show(call.request),
        tool=call.tool,
        action=call.action,
        state=state,
        reason=why.text,
        code=why.code,
        values=why.shown_values,
        asked_at=moment(question.sent_at),
        deadline=moment(_deadline(question)),
    )


def _decide(tx: Transaction, id: str, verdict: ApprovalState, words: str) -> Approval:
    call, copy = _find(tx, id)
    id, who = ids.show(call.id), tx.me.name if tx.caller.agent else copy.agent
    if who == copy.asker or tx.reader not in (None, copy.agent):
        raise Refused(
            f"{who} cannot decide the approval {id}.",
            f"Only {copy.agent} or an operator can.",
            code="forbidden",
        )
    if tx.started_as and directory.is_person(tx, copy.agent):
        raise directory.not_for_programs(f"decide what {copy.agent} was asked")
    state, _ = consent.decision(copy)
    if state == "lapsed":
        raise claim_lookup.lapsed(copy)
    if state == "waiting":
        _record(tx, copy, who, verdict, Draft(body=words))
    elif state != verdict:
        raise Refused(
            f"The approval {id} was already {state}.",
            "Its turn has been told, so that cannot be changed.",
            code="already_approved" if state == "approved" else "already_refused",
            values={"id": id},
        )
    return _describe(tx, call, tx.current(copy))


def _record(
    tx: Transaction, copy: DeliveryRow, who: str, verdict: ApprovalState, draft: Draft
) -> MessageRow:
    validation.draft(draft, tx.rules)
    question = tx.outline(copy.message)
    reply = envelope.compose(tx, draft, who, [question.sender], "answer").replying_to(question)
    envelope.store(tx, reply, draft)
    deliveries.add(tx, reply, question.sender, "done", half_turn=0)
    words = draft.body.strip()
    says_more = verdict == "refused" and words != "no"
    why = Reason(verdict, {"name": who}, validation.note(words) if says_more else "")
    deliveries.finish(tx, copy, reply.id, why)
    tx.record(verdict, who, question.id, why.text)
    return reply


def _renew(tx: Transaction, copy: DeliveryRow, question: MessageRow) -> DeliveryRow:
    until = min(tx.now + APPROVAL_LEASE, _deadline(question))
    return copy if until == copy.report_at else deliveries.move_deadline(tx, copy, until)


def _deadline(question: MessageRow) -> int:
    return question.deadline or question.sent_at


def _find(tx: Transaction, id: str) -> tuple[ApprovalRow, DeliveryRow]:
    """The tool call and its one delivery, if the caller may read them."""
    number = tx.message(id).id
    return _call(tx, number), tx.copies(number)[0]


def _call(tx: Transaction, id: int) -> ApprovalRow:
    if row := tx.one("approvals.get", id=id):
        return ApprovalRow._make(row)
    raise NotFound(
        f"Message {ids.show(id)} is ordinary mail, and no approval.",
        "`agentpost approvals` lists those that wait.",
        code="not_an_approval",
        values={"id": ids.show(id)},
    )


def _not_for_models() -> Refused:
    return Refused("A model cannot approve a tool call.", "Leave it to a person.", code="forbidden")
