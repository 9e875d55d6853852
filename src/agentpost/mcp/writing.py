"""The tools `send`, `ask`, `reply` and `finish`.

None takes a sender, a cause or a path: a model speaks as one agent, stays in the chain that it is
in, and gets no way to files that its host did not give it.
"""

from __future__ import annotations

from typing import Annotated, Any

from agentpost.client import asking
from agentpost.errors import Invalid, Timeout
from agentpost.mcp import results
from agentpost.mcp.results import Result
from agentpost.mcp.tool import LONGEST_WAIT, Call, Tool, about
from agentpost.office.mail import claims, replies, sending
from agentpost.office.values.model import Answer, Draft, Kind, Priority, Sent
from agentpost.office.values.units import seconds

To = Annotated[str, about("An agent or @group; several with commas between")]
InThread = Annotated[str, about("A message id, to go on in its thread")]
Claim = Annotated[str, about("The claim that came with the message")]
Data = Annotated[dict[str, Any], about("Extra JSON, for programs")]


class Send(Tool, frozen=True):
    """Send mail to other agents without waiting. Any answer comes to your inbox. To answer mail,
    use reply instead."""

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
    key: Annotated[str, about("Makes a retry safe: one key, one message")] = ""
    any: Annotated[bool, about("Only one recipient does it: whichever is free")] = False
    after: Annotated[str, about("Ids of your tasks: deliver it after, and with, their results")] = (
        ""
    )
    deadline: Annotated[str, about("For the answer, such as 30m; you are told if it passes")] = ""

    async def run(self, call: Call) -> Result:
        """Send it."""
        draft = Draft(
            to=(self.to,),
            body=self.body,
            cause=call.cause,
            by_model=True,
            subject=self.subject,
            kind=self.kind,
            thread=self.thread or None,
            priority=self.priority,
            data=self.data,
            key=self.key or None,
            any=self.any,
            after=tuple(self.after.replace(",", " ").split()),
            deadline=seconds(self.deadline) if self.deadline else None,
        )
        return _receipt(await call(sending.send, draft))


class Ask(Tool, frozen=True):
    """Ask other agents a question and wait for the answer. After a timeout do not ask again: the
    answer will come to your inbox."""

    to: To
    body: str
    subject: str = ""
    thread: InThread = ""
    timeout: Annotated[float, about(f"Seconds, at most {LONGEST_WAIT}", ge=0)] = LONGEST_WAIT

    async def run(self, call: Call) -> Result:
        """A timeout is no error, since models repeat a call that failed."""
        draft = Draft(
            to=(self.to,),
            body=self.body,
            cause=call.cause,
            by_model=True,
            subject=self.subject,
            kind="query",
            thread=self.thread or None,
        )
        timeout = min(self.timeout, LONGEST_WAIT)
        found = await asking.ask_async(call.desk, draft, timeout)
        call.undo = lambda: asking.abandon(call.desk, found.question)
        room = max(results.ROOM // len(found.answers) - 200, 1000)
        answered_first = sorted(found.answers, key=lambda each: each.message is None)
        shown = results.fitting(
            _answer(found.question, each, timeout, room) for each in answered_first
        )
        result: Result = {"id": found.question, "note": results.FOREIGN, "answers": shown}
        steps = []
        if left := len(found.answers) - len(shown):
            steps.append(f"{left} more did not fit: see the thread tool.")
        if not found.complete:
            steps.append("Do not ask again. To go on waiting, call read with wait.")
        return result | ({"next": " ".join(steps)} if steps else {})


class Reply(Tool, frozen=True):
    """Answer mail that you have a claim on, which finishes it. A body of only REPLY_SKIP sends
    nothing; only [END] also closes the thread."""

    claim: Claim
    body: str
    data: Data = {}  # noqa: RUF012
    failed: Annotated[bool, about("The task or query failed, and body says why")] = False
    progress: Annotated[bool, about("Only a note on a long task: the claim is renewed")] = False

    async def run(self, call: Call) -> Result:
        """The claim may be that of the worker which woke the host."""
        if not self.progress:
            return _receipt(
                await call(
                    replies.reply,
                    self.claim,
                    self.body,
                    data=self.data,
                    failed=self.failed,
                    by_model=True,
                )
            )
        if self.failed or self.data:
            raise Invalid("A note on progress is text alone.", "Leave out failed and data.")
        note = await call(replies.progress, self.claim, self.body)
        return {"id": note.id, "status": "noted", "next": "Call reply again with the result."}


class Finish(Tool, frozen=True):
    """Finish mail that you have a claim on, without an answer. Unfinished mail comes again."""

    claim: Claim
    retry: Annotated[str, about("Only if you could not handle it: why. It comes again later")] = ""

    async def run(self, call: Call) -> Result:
        """Done, or failed."""
        if not self.retry:
            await call(claims.done, (self.claim,))
            return {"status": "done"}
        after = await call(claims.fail, self.claim, self.retry)
        return {"status": "comes again after a pause" if after.state == "unread" else after.state}


def _receipt(sent: Sent) -> Result:
    status = "already sent" if sent.duplicate else "held" if sent.held else "sent"
    result: Result = {
        "id": sent.id,
        "status": "recorded" if sent.purpose == "silence" else status,
        "recipients": results.names(sent.recipients),
        "thread": sent.thread,
    }
    if sent.warnings:
        result["warnings"] = results.fitting(sent.warnings, 2000)
    if sent.expects_reply and not sent.held:
        result["next"] = "The answer will come to your inbox. To wait for it, call read with wait."
    return result


def _answer(question: str, answer: Answer, timeout: float, room: int) -> Result:
    error = asking.no_answer(question, answer, timeout)
    view: Result = {"recipient": answer.recipient}
    if answer.message is not None:
        return view | {"status": answer.status, "message": results.message(answer.message, room)}
    status = "timeout" if isinstance(error, Timeout) else answer.status
    return view | {"status": status, "why": results.clip(str(error), room)}
