"""The mail that one agent has yet to read."""

from __future__ import annotations

from collections.abc import Iterable

from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import AgentRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.reports import windows
from agentpost.office.reports.windows import Copy, MailList
from agentpost.value import replace


@operation("read", access="agent")
def backlog(tx: Transaction, agent: str, limit: int = 50, skip: int = 0) -> MailList:
    """List a page of an agent's unread mail.

    What expects an answer comes first, the longest waiting before the rest. Notices come last.
    """
    row = tx.agent(agent)
    found, partial = windows.copies(tx, "windows.ready", agent=row.name)
    if row.unread > row.ready:
        floor = windows.delivery_floor(tx)
        found += windows.copies(tx, "windows.timed", agent=row.name)[0]
        found += windows.copies(tx, "windows.untimed", agent=row.name, floor=floor)[0]
    page = windows.mail_list(tx, sorted(found, key=_place), partial, limit, skip)
    if tx.reader not in (None, row.name):
        return page
    return replace(page, count=row.unread, partial=False, unlisted=row.unread - len(found))


def questions(tx: Transaction, agent: AgentRow, owed: Iterable[Copy]) -> tuple[list[Copy], bool]:
    """Find the requests that the agent can answer now, and whether there may be more.

    In a very full inbox, the open requests in `owed` are looked through too, so that notices which
    no one reads hide no question.
    """
    found, _ = windows.copies(tx, "windows.ready_questions", agent=agent.name)
    partial = agent.ready >= windows.OPEN_WINDOW
    if partial:
        due = (copy for copy in owed if copy.agent == agent.name and copy.due_at == 0)
        found += (copy for copy in due if copy.purpose != "approval")
    return sorted(set(found), key=_place), partial


def _place(copy: Copy) -> tuple[bool, bool, int]:
    age = copy.message if copy.expects_reply else -copy.message
    return copy.purpose == "notice", not copy.expects_reply, age
