"""Takes one demo agent's turns as a woken model would. The words are made up; the mail is real."""

from __future__ import annotations

import random
import time
from collections import Counter
from collections.abc import Sequence

from agentpost.demo import cast
from agentpost.demo.cast import Script, Step
from agentpost.office.agents.profiles import COMMAND
from agentpost.office.approvals import approvals
from agentpost.office.desk.protocol import Desk
from agentpost.office.desk.threads import to_the_end
from agentpost.office.mail import replies, sending
from agentpost.office.turns import deferring, wake_policy
from agentpost.office.usage import recording
from agentpost.office.values.model import Claimed, Draft, Inbox, Message
from agentpost.office.values.reasons import Reason
from agentpost.worker.job import Job
from agentpost.worker.results import Result
from agentpost.worker.worker import Worker

_HOUR = 3600
_TOKENS_A_STEP = 40_000
_FAILURES = {"": 0, "crash": 3, "limit": 1}
"""How many tries each trouble spoils. Three crashes make mail dead, and a retry then succeeds."""


class _Stopped(Exception):
    """The turn was told to stop."""


class Actor:
    """One member of the cast. Each step of its turns takes about `pace` seconds."""

    def __init__(self, desk: Desk, name: str) -> None:
        self.pace = 0.0
        self._desk, self._name, self._member = desk.speaking_as(name), name, cast.MEMBERS[name]
        self._tries = Counter[str]()

    def worker(self, *, once: bool = False) -> Worker:
        """Make a worker that hands this actor its mail."""
        return Worker(self._desk, self._take_turn, slots=4, once=once, source=self._next_mail)

    async def _next_mail(self, seconds: float, lease: float) -> Inbox:
        due = await self._desk.wait_async(wake_policy.arrivals, seconds, (wake_policy.ANYONE,))
        if not due.mail:
            return Inbox(agent=self._name, mail=(), more=0)
        first = due.mail[0].id
        return await to_the_end(lambda: self._desk.call(recording.begin_turn, first, lease))

    def _take_turn(self, mail: Claimed, job: Job) -> Result:
        steps = 1
        try:
            briefing = self._desk.call(deferring.briefing, mail.claim)
            is_new = briefing.request and briefing.request.id == mail.id and not briefing.is_resumed
            if not is_new:
                return self._go_on(mail, briefing, job)
            script = self._script_for(mail)
            steps += len(script.steps)
            return self._begin(mail, script, job)
        except _Stopped:
            return Result(kind="outage")
        finally:
            self._record_usage(mail, steps)

    def _begin(self, mail: Claimed, script: Script, job: Job) -> Result:
        """Take the first turn on a request."""
        self._act(script.steps, job)
        self._tries[mail.body] += 1
        if self._tries[mail.body] <= _FAILURES[script.trouble]:
            return self._fail(script, job)
        if script.question:
            return self._say(script.question, job, "question")
        if script.approval and not self._is_approved(mail, script.approval, job):
            return self._say(f"I was not allowed to run `{script.approval}`.", job, "failed")
        if script.parts:
            self._hand_on(mail, script, job)
            return self._say(f"Handed on to {', '.join(part.to for part in script.parts)}.", job)
        return self._say(script.result, job, script.ending)

    def _go_on(self, mail: Claimed, briefing: deferring.Briefing, job: Job) -> Result:
        """Take a turn on mail that is no new request: an answer, a notice or a correction."""
        request, claim = briefing.request, briefing.claim
        self._act([Step("Reading it.")], job)
        if mail.by_person and mail.purpose == "message" and briefing.destination.use == "nowhere":
            self._desk.call(replies.reply, mail.claim, _CORRECTED, by_model=True)
        if not (request and claim and briefing.gives_result):
            return Result(kind="answer", by_model=True)
        if mail.purpose in ("failure", "notice") and briefing.destination.use == "result":
            return self._say(f"A part has not ended well: {mail.subject}", job, "failed")
        if briefing.destination.use != "result":
            return self._say("Noted. Other parts are still open.", job)
        script = self._script_for(request)
        if script.file:
            self._desk.call(replies.reply, claim, script.result, files=(script.file,))
            return Result(kind="answer", by_model=True)
        return self._say(script.result, job)

    def _script_for(self, request: Message) -> Script:
        if request.purpose == "turn":
            return Script(self._part_in_discussion(request), (Step("Thinking it over."),))
        if request.kind == "collaborate" and not request.by_person:
            return Script(f"No, thank **you**, {request.sender}!")
        return cast.SCRIPTS.get(request.body) or _for_a_visitor(self._name, request)

    def _part_in_discussion(self, turn: Message) -> str:
        is_scripted = cast.SESSIONS in turn.body
        if turn.kind != "query":
            return cast.AGREEMENT if is_scripted else _AGREEMENT
        if is_scripted and self._name in cast.VIEWS:
            return cast.VIEWS[self._name]
        return _VIEW.format(name=self._name)

    def _act(self, steps: Sequence[Step], job: Job) -> None:
        for step in steps:
            if step.tool:
                job.record("tool", step.text, step.tool)
            else:
                job.record("text", f"{step.text}\n")
            if job.stop.wait(self.pace * random.uniform(0.6, 1.4)):
                raise _Stopped

    def _say(self, text: str, job: Job, ending: deferring.Ending = "done") -> Result:
        job.record("text", text)
        return Result(kind="answer", text=text, by_model=True, stated=ending)

    def _fail(self, script: Script, job: Job) -> Result:
        if script.trouble == "limit":
            return Result(kind="outage", text=script.error, until=time.time() + 3 * _HOUR)
        job.record("stderr", script.error)
        return Result(kind="failure", why=Reason("exit_status", {"n": 1}, script.error))

    def _hand_on(self, mail: Claimed, script: Script, job: Job) -> None:
        previous: tuple[str, ...] = ()
        for part in script.parts:
            job.record("tool", f"{part.to}: {part.subject}", "send")
            draft = Draft(
                to=(part.to,),
                subject=part.subject,
                body=part.body,
                kind="delegate",
                cause=mail.claim,
                after=previous if part.follows else (),
                by_model=True,
            )
            previous = (self._desk.call(sending.send, draft).id,)

    def _is_approved(self, mail: Claimed, command: str, job: Job) -> bool:
        job.record("tool", command, "Bash")
        asked = self._desk.call(approvals.request_approval, mail.claim, "Bash", command, _HOUR)
        while asked.state == "waiting":
            is_last = job.stop.wait(1)
            asked = self._desk.call(approvals.await_approval, asked.id, is_last)
            if is_last:
                raise _Stopped
        return asked.state == "approved"

    def _record_usage(self, mail: Claimed, steps: int) -> None:
        tokens = usd = None
        if self._member.host != COMMAND:  # A program has no model.
            tokens = round(steps * _TOKENS_A_STEP * random.uniform(0.8, 1.2))
        if tokens and self._member.price:
            usd = tokens * self._member.price / 1e6
        self._desk.call(recording.end_turn, mail.claim, tokens, usd, seconds=steps * 3)


_CORRECTED = "Noted. A real agent would take that into its work at once."
_VIEW = "{name} here. A real agent would give its view now, having read what the others said."
_AGREEMENT = "Everyone has spoken. A real agent would sum the discussion up here."


def _for_a_visitor(name: str, request: Message) -> Script:
    """Answer what a visitor has typed, in Chinese if it was in Chinese."""
    text = request.subject + request.body
    files = ", ".join(file.name for file in request.attachments)
    if any("\u4e00" <= letter <= "\u9fff" for letter in text):
        steps = ("正在阅读你的消息。", "真正的智能体会在这里展示它的思路和调用的工具。")
        result = f"我是 {name}，只是个演示，不过已经收到了你的消息。"
        attached = f"附件也收到了：{files}"
    else:
        steps = ("Reading your message.", "A real agent shows its thoughts and its tools here.")
        result = f"{name} here. I am only a demo, but I got your message."
        attached = f"It came with {files}."
    return Script(f"{result}\n\n{attached}" if files else result, tuple(map(Step, steps)))
