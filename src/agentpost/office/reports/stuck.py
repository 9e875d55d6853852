"""What is stuck, and who waits for whom."""

from __future__ import annotations

from typing import Literal

from agentpost.office.agents import presence
from agentpost.office.approvals.approvals import approvals
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import AgentRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.reports import windows
from agentpost.office.reports.windows import Copy, MailList
from agentpost.office.values import validation
from agentpost.office.values.model import Approval, Message
from agentpost.value import Value, replace

Trouble = Literal["dead", "held", "overdue"]


class Wait(Value):
    """`agent` owes `count` answers to the sender of `oldest`, which is in brief."""

    oldest: Message
    agent: str
    count: int


class Attention(Value):
    """All that is stuck. `unheard` names the agents whose mail no one is going to look at soon.

    The `questions` wait for the person. One that is overdue is counted in both lists, but shown
    only among the questions, and is one in the `count` of all this mail. `approvals` are not among
    the questions.
    """

    dead: MailList
    held: MailList
    overdue: MailList
    questions: MailList
    approvals: tuple[Approval, ...]
    count: int
    unheard: tuple[str, ...]
    waits: tuple[Wait, ...]
    waiting_pairs: frozenset[tuple[str, str]]


@operation("read", access="agent")
def attention(
    tx: Transaction, limit: int = 3, waits: int = 6, skip: int = 0, person: str | None = None
) -> Attention:
    """The first `limit` of each sort of stuck mail, and a page of the longest `waits`."""
    validation.count(waits, "The number of waits", least=0)
    validation.count(skip, "The offset", 2 * windows.WINDOW, least=0)
    owed, partial = _owed(tx)
    pairs: dict[tuple[str, str], list[Copy]] = {}
    for copy in reversed(owed):
        pairs.setdefault((copy.sender, copy.agent), []).append(copy)
    asked, more_asked = _questions(tx, tx.agent(person), owed) if person else ([], False)
    late, mine = _late(tx, owed), set(asked)
    others = [copy for copy in late if copy not in mine]
    dead, held = troubled(tx, "dead", limit), troubled(tx, "held", limit)
    to_approve = approvals(tx)
    return Attention(
        dead=dead,
        held=held,
        overdue=replace(windows.mail_list(tx, others, partial, limit), count=len(late)),
        questions=windows.mail_list(tx, asked, more_asked, limit),
        approvals=to_approve,
        count=dead.count + held.count + len(others) + len(asked) + len(to_approve),
        unheard=_unheard(tx),
        waits=tuple(_wait(tx, each) for each in list(pairs.values())[skip : skip + waits]),
        waiting_pairs=frozenset(pairs),
    )


@operation("read", access="agent")
def troubled(tx: Transaction, trouble: Trouble, limit: int = 50, skip: int = 0) -> MailList:
    """A page of the dead or held mail, newest first; or of the overdue, the most late first."""
    if trouble == "overdue":
        owed, partial = _owed(tx)
        found = _late(tx, owed)
    else:
        found, partial = windows.copies(tx, "windows.stopped", state=trouble)
        found.sort(reverse=True)
    return windows.mail_list(tx, found, partial, limit, skip)


@operation("read", access="agent")
def backlog(
    tx: Transaction, agent: str, limit: int = 50, skip: int = 0, questions: bool = False
) -> MailList:
    """A page of an agent's unread mail, or only of the `questions` that it can answer now.

    What expects an answer comes first, the longest waiting before the rest. Notices come last.
    """
    row = tx.agent(agent)
    if questions:
        return windows.mail_list(tx, *_questions(tx, row), limit, skip)
    found, partial = windows.copies(tx, "windows.ready", agent=row.name)
    if row.unread > row.ready:
        floor = windows.delivery_floor(tx)
        found += windows.copies(tx, "windows.timed", agent=row.name)[0]
        found += windows.copies(tx, "windows.untimed", agent=row.name, floor=floor)[0]
    page = windows.mail_list(tx, sorted(found, key=_place), partial, limit, skip)
    if tx.reader not in (None, row.name):
        return page
    return replace(page, count=row.unread, partial=False, unlisted=row.unread - len(found))


def _questions(
    tx: Transaction, agent: AgentRow, owed: list[Copy] | None = None
) -> tuple[list[Copy], bool]:
    found, _ = windows.copies(tx, "windows.ready_questions", agent=agent.name)
    partial = agent.ready >= windows.OPEN_WINDOW
    if partial:  # Notices that no one reads must not hide a question.
        due = (c for c in owed or _owed(tx)[0] if c.agent == agent.name and c.due_at == 0)
        found += (copy for copy in due if copy.purpose != "approval")
    return sorted(set(found), key=_place), partial


def _place(copy: Copy) -> tuple[bool, bool, int]:
    age = copy.message if copy.expects_reply else -copy.message
    return copy.purpose == "notice", not copy.expects_reply, age


def _owed(tx: Transaction) -> tuple[list[Copy], bool]:
    found, partial = windows.owed(tx)
    return sorted((copy for copy in found if copy.state != "held"), reverse=True), partial


def _late(tx: Transaction, owed: list[Copy]) -> list[Copy]:
    late = (copy for copy in owed if windows.is_late(tx, copy))
    return windows.distinct(sorted(late, key=lambda copy: (copy.deadline, copy.message)))


def _wait(tx: Transaction, owed: list[Copy]) -> Wait:
    return Wait(oldest=windows.brief(tx, owed[0].message), agent=owed[0].agent, count=len(owed))


def _unheard(tx: Transaction) -> tuple[str, ...]:
    # Asked one by one, each agent that is at work would cost a pass over all the claims.
    at_work = {name for (name,) in tx.rows("windows.at_work")}
    agents = map(AgentRow, tx.rows("agents.all"))
    return tuple(a.name for a in agents if a.name not in at_work and _is_unheard(tx, a))


def _is_unheard(tx: Transaction, agent: AgentRow) -> bool:
    # This view is live, so it leaves out an agent that is merely between two looks.
    lately = tx.now - (agent.seen_at or 0) < presence.LIFETIME * 1000
    return not lately and tx.reader in (None, agent.name) and presence.has_unheard_mail(tx, agent)
