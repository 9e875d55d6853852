"""The tools `send`, `ask`, `reply` and `finish`.

None takes a sender, a cause, a budget or a path: a model speaks as one agent, stays in the
chain that it is in, and gets no way to files that its host did not give it.
"""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import Annotated, Any, ClassVar, TypeVar

from agentpost.client import asking
from agentpost.client.failures import after_sending
from agentpost.errors import Invalid, StaleClaim, Timeout
from agentpost.mcp import results, taking
from agentpost.mcp.results import Result
from agentpost.mcp.shown import Shown
from agentpost.mcp.tool import Call, Tool, about
from agentpost.mcp.waits import LONGEST_WAIT
from agentpost.office.desk.threads import to_the_end
from agentpost.office.mail import claims, replies, sending
from agentpost.office.mail.asking import ask_yielding, take_question
from agentpost.office.turns import acknowledging
from agentpost.office.turns.showing import claim_answers
from agentpost.office.values.model import Answer, Answers, Draft, Kind, Priority, Sent
from agentpost.office.values.units import seconds

To = Annotated[str, about("Agents or @groups, with commas")]
InThread = Annotated[str, about("A message id, to join its thread")]
Data = Annotated[dict[str, Any], about("JSON for programs")]
T = TypeVar("T")


class Send(Tool, frozen=True):
    """Send mail without waiting. To answer mail, use reply instead."""

    to: To
    body: str
    subject: str = ""
    kind: Annotated[
        Kind,
        about("notify: no answer; query: one answer; delegate: a task; collaborate: take turns"),
    ] = "notify"
    thread: InThread = ""
    priority: Priority = "normal"
    data: Data = {}  # noqa: RUF012 (msgspec copies it)
    key: Annotated[str, about("Makes a retry safe")] = ""
    any: Annotated[bool, about("The first free recipient does it")] = False
    after: Annotated[str, about("Ids of your tasks: deliver it after, and with, their results")] = (
        ""
    )
    discuss: Annotated[
        int, about("Rounds (usually 2) in which they discuss it; one result", ge=0)
    ] = 0
    deadline: Annotated[str, about("Such as 30m; you are told if it passes")] = ""

    async def run(self, call: Call) -> Result:
        """Send the mail and return a receipt."""
        draft = Draft(
            to=(self.to,),
            body=self.body,
            cause=call.turn.cause,
            by_model=True,
            subject=self.subject,
            kind=self.kind,
            thread=self.thread or None,
            priority=self.priority,
            data=self.data,
            key=self.key or None,
            any=self.any,
            discuss=self.discuss > 0,
            rounds=self.discuss or None,
            after=tuple(self.after.replace(",", " ").split()),
            deadline=seconds(self.deadline) if self.deadline else None,
        )
        sent = await call(sending.send, draft)
        receipt = _receipt(call, sent, recipients=results.names(sent.recipients))
        if sent.kind == "notify" and receipt["status"] == "sent":
            receipt["next"] = "No answer comes to a notify. For one, send a query or delegate."
        return receipt


class Ask(Tool, frozen=True):
    """Ask other agents and wait for the answer. After a timeout it comes to your inbox: do not
    ask again."""

    takes_mail: ClassVar[bool] = True
    to: To
    body: str
    subject: str = ""
    thread: InThread = ""
    timeout: Annotated[float, about(f"Seconds, at most {LONGEST_WAIT}", ge=0)] = LONGEST_WAIT

    async def run(self, call: Call) -> Result:
        """Ask and wait.

        A timeout is not reported as an error, since models repeat a failed call.
        """
        draft = Draft(
            to=(self.to,),
            body=self.body,
            cause=call.turn.cause,
            by_model=True,
            subject=self.subject,
            kind="query",
            thread=self.thread or None,
        )
        timeout = min(self.timeout, call.longest_wait)
        found = await asking.send_and_wait(call.desk, draft, timeout, ask_yielding, claim_answers)
        if found.claims:
            call.shown = Shown(call.desk, call.turn, found.claims)
        with after_sending(found.question):
            return await to_the_end(lambda: _outcome(call, found, timeout))


class Reply(Tool, frozen=True):
    """Answer claimed mail, which finishes it. A body of only REPLY_SKIP sends
    nothing; only [END] also closes the thread."""

    claim: str
    body: str
    data: Data = {}  # noqa: RUF012
    failed: Annotated[bool, about("The task or query failed, and body says why")] = False
    progress: Annotated[bool, about("Only a note; it renews the claim")] = False

    async def run(self, call: Call) -> Result:
        """Send the answer or the note. The claim may be that of the worker which woke the host."""
        if not self.progress:
            given: Result = {"data": self.data, "failed": self.failed, "by_model": True}
            sent = await _end(
                call, self.claim, lambda: call(replies.reply, self.claim, self.body, **given)
            )
            return _receipt(call, sent)
        if self.failed or self.data:
            raise Invalid("A note on progress is text alone.", "Leave out failed and data.")
        note = await call(replies.progress, self.claim, self.body)
        return {"id": note.id, "status": "noted", "next": "Call reply again with the result."}


class Finish(Tool, frozen=True):
    """Finish claimed mail, without an answer."""

    claim: str
    retry: Annotated[str, about("Why you could not handle it; it comes again later")] = ""

    async def run(self, call: Call) -> Result:
        """Finish the mail or, with `retry`, count a failed attempt."""
        if not self.retry:
            await _end(call, self.claim, lambda: call(claims.done, (self.claim,)))
            return {"status": "done"}
        after = await _end(call, self.claim, lambda: call(claims.fail, self.claim, self.retry))
        return {"status": "comes again after a pause" if after.state == "unread" else after.state}


async def _end(call: Call, claim: str, how: Callable[[], Awaitable[T]]) -> T:
    """End a claim. Mail that `read` has finished can still be replied to, or failed."""
    with call.turn.ending(claim):
        try:
            return await how()
        except StaleClaim as error:
            if error.code != "already_finished":
                raise
        await call(acknowledging.take_back_acknowledgement, claim)
        return await how()


def _receipt(call: Call, sent: Sent, **more: object) -> Result:
    if sent.purpose == "silence":
        return {"id": sent.id, "status": "recorded", "next": "It reaches no inbox."}
    status = "already sent" if sent.duplicate else "held" if sent.held else "sent"
    result: Result = {"id": sent.id, "status": status, **more}
    if sent.thread != sent.reply_to:
        result["thread"] = sent.thread
    if sent.warnings:
        result["warnings"] = results.fitting(sent.warnings, 2000)
    if sent.expects_reply and status == "sent":
        result["next"] = _how_to_wait(call, has_parent=sent.parent is not None)
    return result


def _how_to_wait(call: Call, *, has_parent: bool) -> str:
    if call.turn.in_terminal:
        return "The answer wakes this terminal, so go on with other work, or end your turn."
    if not call.turn.woken:
        step = "For the answer, call read with wait."
        if has_parent:
            step += " If it may take long, call defer with your request's claim."
        return step
    if not has_parent:
        return "Do not wait: end your turn. The answer wakes you."
    if call.turn.cause == call.turn.claim:
        return "Do not wait: end your turn. Your request stays open, and the answer wakes you."
    return (
        "Do not wait: call defer with your request's claim, and end your turn. "
        "The answer wakes you."
    )


def _outcome(call: Call, found: Answers, timeout: float) -> Result:
    note = results.note_on(*(answer.message or answer.interruption for answer in found.answers))
    result: Result = {"id": found.question, "note": note}
    steps, room = [], results.ROOM
    asked_back = call.desk.call(take_question, found.asked_back).mail if found.asked_back else ()
    for question in asked_back:
        taking.take(call, question)
        result["asked_back"] = results.message(question, room // 2)
        room -= results.size(result["asked_back"])
        steps.append("You are asked back: first call reply with that claim. Your question stands.")
    each = max(room // len(found.answers) - 200, 1000)
    answered_first = sorted(found.answers, key=lambda answer: answer.message is None)
    shown = results.fitting((_answer(found, a, timeout, each) for a in answered_first), room)
    if left := len(found.answers) - len(shown):
        steps.append(f"{left} more did not fit: see the thread tool.")
    if any(answer.code == "unconfirmed_answer" and answer.interruption for answer in found.answers):
        steps.append("A letter does not say what it answers. If it is the answer, call confirm.")
    if not found.complete or any(answer.away for answer in found.answers):
        steps.append(f"Do not ask again. {_how_to_wait(call, has_parent=False)}")
    return result | {"answers": shown} | results.present({"next": " ".join(steps)})


def _answer(found: Answers, answer: Answer, timeout: float, room: int) -> Result:
    view: Result = {"recipient": answer.recipient, "status": answer.status}
    if answer.message is not None:
        return view | {"message": results.message(answer.message, room)}
    # It is shown as `asked_back`.
    if answer.interruption and answer.interruption.id == found.asked_back:
        return view
    if answer.interruption and answer.code == "unconfirmed_answer":
        return view | {"code": answer.code, "letter": results.message(answer.interruption, room)}
    error = asking.no_answer(found.question, answer, timeout)
    if isinstance(error, Timeout):
        if found.asked_back:  # The time is not up.
            return view
        view["status"] = "timeout"
    return view | {"why": results.clip(str(error), room)}
