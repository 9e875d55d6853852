"""What has come of the caller's latest requests, a line for each, as after a night's batch."""

from __future__ import annotations

from datetime import datetime

from agentpost.office.engine.operation import operation
from agentpost.office.engine.transaction import Transaction
from agentpost.office.reports import requests
from agentpost.office.usage.cost import Cost
from agentpost.office.values.model import StatusName
from agentpost.value import Value


class RequestResult(Value):
    """How a request stands, and what has come of it.

    - `summary`: Its subject, or how its body begins.
    - `recipient`: Who it is for. Of several, this is the one that most needs a look.
    - `status`: How it stands for that recipient.
    - `answer`: The id of its result, if it has one.
    - `question`: The id of a question to its sender, for which it waits.
    - `outcome`: How that result begins. Without one, why it has ended or what it waits for.
    - `cost`: What it has cost, with all its subtasks.
    """

    id: str
    sender: str
    recipient: str
    summary: str
    sent_at: datetime
    status: StatusName
    answer: str | None
    question: str | None
    outcome: str
    cost: Cost


class Results(Value):
    """A page of requests, newest first. If there may be more, pass `older` as `before`."""

    requests: tuple[RequestResult, ...]
    older: str | None


@operation("read", access="agent")
def results(
    tx: Transaction, failed: bool = False, before: str | None = None, limit: int = 30
) -> Results:
    """List the caller's latest requests with their results; with no agent, everyone's.

    With `failed`, it lists only those that have a bad result or none, are dead, or have expired.
    """
    sender = None if tx.caller.agent is None else tx.me.name
    page = requests.latest_requests(tx, sender, None, "failed" if failed else "all", before, limit)
    return Results(requests=tuple(map(_result, page.requests)), older=page.older)


def _result(request: requests.Request) -> RequestResult:
    message, copy = request.message, request.delivery
    wait = (request.blocker or request).delivery.wait
    asked = request.blocker
    question = asked.message if asked and asked.delivery.recipient == message.sender else None
    if request.result:
        outcome = request.result.body
    elif question:
        outcome = f"{question.sender} asks: {question.body}"
    elif wait:
        outcome = wait.reason
    else:
        outcome = copy.reason or ("no result" if copy.code == "no_result" else "")
    return RequestResult(
        id=message.id,
        sender=message.sender,
        recipient=copy.recipient,
        summary=message.subject or message.body,
        sent_at=message.sent_at,
        status=copy.status,
        answer=copy.answer,
        question=question.id if question else None,
        outcome=outcome,
        cost=request.spent,
    )
