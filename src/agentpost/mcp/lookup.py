"""The tools `agents`, `thread` and `search`, which change nothing."""

from __future__ import annotations

import re
from typing import Annotated, ClassVar

from msgspec import Meta

from agentpost.client.search import search
from agentpost.extensions.terminals.introduction import other_terminals
from agentpost.mcp import results
from agentpost.mcp.results import Result
from agentpost.mcp.tool import Call, Tool, about
from agentpost.office.agents import directory
from agentpost.office.desk.threads import to_the_end
from agentpost.office.mail import status, threads
from agentpost.office.values.model import AgentInfo, Message

_PAGE = 30


class Agents(Tool, frozen=True):
    """List the agents and open terminals: what each is for, and is doing."""

    read_only: ClassVar[bool] = True
    offset: Annotated[int, Meta(ge=0)] = 0

    async def run(self, call: Call) -> Result:
        """One page of them."""
        me, everyone = await call(directory.whoami), await call(directory.agents)
        if me.terminal:  # The terminals come first, and of those the ones of its own project.
            nearest = [each.address for each in await call(other_terminals)]
            place = {name: number for number, name in enumerate(nearest)}
            everyone = tuple(sorted(everyone, key=lambda each: place.get(each.name, len(place))))
        shown = results.fitting(map(_agent, everyone[self.offset :]))
        result: Result = {"you": me.name, "note": results.FOREIGN, "agents": shown}
        if (end := self.offset + len(shown)) < len(everyone):
            result["next"] = f"{len(everyone) - end} more: call agents with offset {end}."
        return result


class Thread(Tool, frozen=True):
    """Show a message's conversation, oldest first, and its status."""

    read_only: ClassVar[bool] = True
    id: str
    after: str = ""

    async def run(self, call: Call) -> Result:
        """One page of it."""
        found = await call(threads.thread, self.id, self.after or None, _PAGE)
        stands = await call(status.status, self.id)
        room = results.ROOM - 500
        each = max(room // max(len(found.messages), 1) - 1, 2000)
        shown = results.fitting((results.message(mail, each) for mail in found.messages), room)
        result: Result = {
            "thread": found.id,
            "turn": found.standing.removeprefix("turn "),
            "closed": found.closed,
            "status": {stands.id: stands.status},
            "note": results.note_on(*found.messages),
            "messages": shown,
        }
        if found.more or len(shown) < len(found.messages):
            result["next"] = f"There is more: call thread with after {shown[-1]['id']}."
        return result


class Search(Tool, frozen=True):
    """Find your mail that has all these words, newest first."""

    read_only: ClassVar[bool] = True
    text: str = ""
    agent: Annotated[str, about("From or to this agent")] = ""
    before: str = ""

    async def run(self, call: Call) -> Result:
        """One page of hits."""
        found = await to_the_end(
            lambda: search(
                call.desk,
                self.text,
                agent=self.agent or None,
                before=self.before or None,
                limit=_PAGE + 1,
            )
        )
        shown = results.fitting(_hit(mail, self.text) for mail in found[:_PAGE])
        result: Result = {"note": results.note_on(*found), "messages": shown}
        if len(shown) < len(found):
            result["next"] = f"There is more: call search with before {shown[-1]['id']}."
        return result


def _hit(mail: Message, sought: str) -> Result:
    words = "|".join(map(re.escape, sought.split()))
    first = re.search(words, mail.body, re.IGNORECASE)
    start = max(first.start() - 40, 0) if first else 0
    return {
        "id": mail.id,
        "sender": mail.sender,
        "recipients": results.names(mail.recipients),
        "sent_at": mail.sent_at,
        **results.present({"person": mail.by_person, "subject": results.clip(mail.subject, 200)}),
        "excerpt": ("…" if start else "") + results.clip(mail.body[start:], 400),
    }


def _agent(agent: AgentInfo) -> Result:
    view: Result = {"name": agent.name, "listening": agent.listening, "unread": agent.unread}
    view["activity"] = agent.activity
    facts = {
        "working_on": [
            {"id": job.id, "summary": results.clip(job.summary, 100), "since": job.since}
            for job in agent.working_on[-3:]
        ],
        "terminal": agent.terminal and {"host": agent.host, "folder": agent.workdir},
        "waiting_for": results.names(agent.waiting_for),
        "down_since": agent.down_since,
        "about": results.clip(agent.about, 600),
        "groups": results.names(tuple(f"@{group}" for group in agent.groups)),
        "last_seen": not agent.listening and agent.last_seen,
        "reads_in_a_folder": agent.folder is not None,
        "keeps_failing": agent.paused_until is not None,
        "muted": agent.muted,
    }
    return view | results.present(facts)
