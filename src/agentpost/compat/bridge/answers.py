"""Waits for the answer to mail that the post office delivers, and makes a `SendResult` of it."""

from __future__ import annotations

from agentpost.client import asking as questions
from agentpost.client.failures import after_sending
from agentpost.compat.bridge.agent_client import AgentClient
from agentpost.compat.bridge.errors import BridgeError, BridgeErrorCode, translated, translating
from agentpost.compat.bridge.results import SendResult
from agentpost.errors import Error
from agentpost.extensions.bridge.tracked_mail import Posted
from agentpost.extensions.bridge.tracking import Tracked
from agentpost.office.desk.threads import to_the_end
from agentpost.office.mail import asking
from agentpost.office.values import headers
from agentpost.office.values.model import Answer


async def wait(client: AgentClient, question: str, seconds: float) -> Answer:
    """Wait so many seconds for the answer to a question. A later answer goes to the inbox."""
    with translating(), after_sending(question):
        try:
            found = await client.desk.wait_async(asking.answers, seconds, question)
            if not found.ready:
                found = await client.run(asking.answers, question, last=True)
        except BaseException:
            await to_the_end(lambda: questions.abandon(client.desk, question))
            raise
    return found.answers[0]


def result_of(tracked: Tracked, answer: Answer, waited: float, advice: str) -> SendResult:
    """Return the result of a question that was waited for."""
    result = SendResult(tracked.run_id, "ok", None, tracked.session_key, "delivered")
    if answer.message is not None:
        result.reply = headers.attested(answer.message.body, answer.message.sender)
        if answer.message.purpose == "failure":
            fault = f"{tracked.target} reports a failure: {result.reply}"
            details = {"reason": "failed", "run_id": tracked.run_id}
            result.status = "error"
            result.error = BridgeError(BridgeErrorCode.UNKNOWN_ERROR, fault, details)
    elif answer.status != "done" and (error := questions.no_answer(tracked.run_id, answer, waited)):
        if answer.status == "pending" and advice:
            error.hint += f" {advice}"
        result.error = translated(error)
        result.status = "timeout" if result.error.code is BridgeErrorCode.TIMEOUT else "error"
        on_its_way = answer.status in ("pending", "delivered")
        result.delivery_status = answer.status if on_its_way else "failed"
    return result


def result_so_far(posted: Posted) -> SendResult:
    """Return the result of mail that is not waited for."""
    tracked = posted.entry
    delivery = "delivered" if tracked.delivered_at else "pending"
    result = SendResult(tracked.run_id, "ok", tracked.reply, tracked.session_key, delivery)
    if tracked.status in ("failed", "timeout", "cancelled"):
        reason = "held" if posted.sent.held else tracked.status
        fault = f"Message {posted.sent.id} to {tracked.target}: {reason}. {tracked.error or ''}"
        result.error = translated(Error(fault.strip(), code=reason))
        result.status = "timeout" if tracked.status == "timeout" else "error"
        result.delivery_status = "failed" if result.status == "error" else delivery
    return result
