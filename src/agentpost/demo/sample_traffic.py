"""Keeps a post office lively, with a little of all that the dashboard can show."""

from __future__ import annotations

import asyncio
import contextlib
import itertools
import random
import threading
from collections.abc import Coroutine, Iterator

from agentpost import aio
from agentpost.client.address import open_desk
from agentpost.demo.office import DemoOffice
from agentpost.errors import Error, Unavailable
from agentpost.office.desk.protocol import Desk
from agentpost.office.mail import replies
from agentpost.office.usage import recording
from agentpost.office.values.model import Claimed, File
from agentpost.worker.job import Job
from agentpost.worker.results import Result
from agentpost.worker.worker import Worker

_WISHES = (
    ("Readable slugs", "Our links need readable slugs."),
    ("导出周报", "请把本周的进度导出为 Markdown 周报。"),
    ("Dark mode", "The settings page needs a dark mode."),
    ("Faster search", "Search takes two seconds. Can we halve that?"),
    ("登录超时", "用户反映登录十分钟后就超时，请查明原因。"),
)
_PHRASES = {"Sign in": "登录", "Your changes are saved.": "更改已保存。", "Try again": "重试"}
_GUESTS = {
    "you": "The person in charge, who is told of all that is stopped",
    "翻译": "把界面文字译成中文",
    "deployer": "Puts releases on the staging server",
    "analyst": "Reads its mail once a day",
}
_REPORT = """Merged.

| check | result |
| --- | --- |
| tests | 41 pass |
| review | approved |

```diff
-before
+after
```"""
_PACE = 5.0


@contextlib.contextmanager
def running(demo: DemoOffice) -> Iterator[None]:
    """While the block runs, agents work in threads. Their words are canned; their mail is real."""
    for name, about in _GUESTS.items():
        demo.office.join(name, about=about)
    demo.office.configure("operator", "you")
    with contextlib.closing(open_desk(demo.url)) as desk:
        agents = _Agents(demo, desk)
        roles = ("manager", "pm", "dev", "qa", "翻译", "deployer")
        workers = [Worker(desk.speaking_as(name), agents.handle, slots=3) for name in roles]
        threads = [threading.Thread(target=worker.run) for worker in workers]
        threads.append(threading.Thread(target=agents.send_tasks))
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            for worker in workers:
                worker.stop()
            agents.over.set()
            for thread in threads:
                thread.join()


class _Agents:
    def __init__(self, demo: DemoOffice, desk: Desk) -> None:
        self.over = threading.Event()
        self._desk, self._office, self._deploys = desk, demo.office, itertools.count()

    def send_tasks(self) -> None:
        """Send trouble once, to be dealt with by hand, and then task after task."""
        manager, dev = self._office.agent("manager"), self._office.agent("dev")
        dev.send("qa", "Thanks for yesterday!", subject="Thanks", kind="collaborate")
        manager.send("deployer", "Deploy 1.4 to staging.", subject="Deploy", kind="delegate")
        manager.send("dev", "Rewrite it all by noon.", subject="Rewrite", kind="delegate")
        manager.send("analyst", "Sum up the launch.", subject="Launch", kind="delegate", deadline=9)
        manager.send("you", "What shall we build next?", subject="Your call", kind="query")
        for number in itertools.count():
            with contextlib.suppress(Error):  # The person may have set a rule against it.
                if number % 2:
                    dev.send("翻译", random.choice([*_PHRASES]), kind="query", new_chain=True)
                else:
                    subject, wish = _WISHES[number // 2 % len(_WISHES)]
                    self._wish(subject, wish, new_chain=True)
            if self.over.wait(_PACE):
                return

    def _wish(self, subject: str, wish: str, new_chain: bool = False, cause: str = "") -> None:
        self._office.agent("manager").send(
            "pm", wish, subject=subject, kind="delegate", new_chain=new_chain, cause=cause
        )

    def handle(self, mail: Claimed, job: Job) -> Result:
        """Answer as the recipient would."""
        role = mail.recipient
        if role == "manager" and mail.sender == "you" and mail.purpose == "answer":
            self._wish("As you asked", mail.body, cause=mail.claim)
        if not mail.expects_reply:
            return Result(kind="answer")
        if job.stop.wait(random.uniform(0.8, 2)):
            return Result(kind="outage")
        # No model is at work, so a turn has neither tokens nor a price.
        self._desk.speaking_as(role).call(recording.report_usage, claim=mail.claim)
        if role == "deployer" and next(self._deploys) < 3:  # It dies, and a retry then succeeds.
            return Result(kind="failure", text="The staging server has no room on its disk.")
        return Result(kind="answer", text=self._answer(mail))

    def _answer(self, mail: Claimed) -> str:
        role, desk = mail.recipient, self._desk.speaking_as(mail.recipient)
        if mail.sender == "you":
            return f"{role} here. I am only a demo, but I got your message."
        if mail.kind == "collaborate":
            return f"No, thank **you**{'!' * mail.turn}"
        if mail.subject == "Rewrite":
            desk.call(replies.reply, mail.claim, "Not by noon, I am afraid.", failed=True)
        elif role == "pm":
            return f"Ready to ship. {self._pass_on(mail, 'dev', mail.body)}"
        elif role == "dev":
            for note in ("Reading the code.", "The change is written; now for the tests."):
                desk.call(replies.progress, mail.claim, note)
                self.over.wait(random.uniform(1, 3))
            patch = File(name="change.diff", content=b"-before\n+after\n")
            return f"{self._pass_on(mail, 'qa', 'Please test this change.', patch)} {_REPORT}"
        return "All tests pass." if role == "qa" else _PHRASES.get(mail.body, "Done.")

    def _pass_on(self, mail: Claimed, to: str, task: str, *files: File) -> str:
        async def ask() -> str:
            async with aio.connect(self._desk.location) as office:
                me = await office.agent(mail.recipient)
                answer = await me.ask(
                    to, task, subject=mail.subject, kind="delegate", attach=files, cause=mail.claim
                )
                return answer.body

        return asyncio.run(self._unless_over(ask()))

    async def _unless_over(self, asking: Coroutine[None, None, str]) -> str:
        """A blocking `ask` would keep Ctrl-C waiting for an agent that has stopped."""
        task = asyncio.create_task(asking)
        while not task.done():
            if self.over.is_set():
                raise Unavailable("The demo is over.")
            await asyncio.wait([task], timeout=0.2)
        return task.result()
