"""What needs a person: decisions, bad endings, stopped mail, and agents that cannot work."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from typing import Literal, get_args

from agentpost.office.agents import presence
from agentpost.office.approvals.approvals import approvals
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import AgentRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.reports import backlog, windows
from agentpost.office.reports.windows import Copy, MailList
from agentpost.office.tasks import waiting
from agentpost.office.values import validation
from agentpost.office.values.model import Approval, WaitReason
from agentpost.value import Value

Sort = Literal["questions", "letters", "endings", "dead", "held", "unwoken", "overdue"]
"""The sorts of mail that need a person. No delivery is of two sorts."""

_Found = tuple[list[Copy], bool]
"""Some deliveries, and whether there may be more."""


class Blocked(Value):
    """An `agent` that cannot work, `why` that is, and how much `unread` mail it has."""

    agent: str
    why: WaitReason
    unread: int


class Needs(Value):
    """All that needs a person, with a page of each sort of `mail`.

    The `questions` wait for the person's answer. The `letters` are the person's requests that a
    letter may have answered, and the `endings` those that have ended badly without the person's
    having seen it. The `unwoken` requests wait for an agent that their mail may not wake. `count`
    is the sum of all the lists, and at least that if it is `partial`.
    """

    approvals: tuple[Approval, ...]
    mail: dict[str, MailList]
    agents: tuple[Blocked, ...]
    count: int
    partial: bool


@operation("read", access="agent")
def needs(
    tx: Transaction,
    person: str | None = None,
    only: Sort | Literal["approvals", "agents"] | None = None,
    limit: int = 3,
    skip: int = 0,
) -> Needs:
    """Find what needs this person, with a page of each sort of mail, or `only` one list."""
    me = tx.agent(person) if person else None
    name = me.name if me else ""
    found: dict[str, _Found] = {}
    if only in (None, "questions", "letters", "unwoken", "overdue"):
        found |= _open_requests(tx, me)
    if only in (None, "endings") and tx.reader in (None, name):
        found["endings"] = _unseen_endings(tx, name)
    found |= {
        state: _stopped(tx, state, name) for state in ("dead", "held") if only in (None, state)
    }
    found = {
        sort: found[sort] if sort in found and only in (None, sort) else ([], False)
        for sort in get_args(Sort)
    }
    pages = {sort: windows.page(tx, copies, limit, skip) for sort, (copies, _) in found.items()}
    waits = waiting.reasons(tx, itertools.chain(*pages.values()))
    mail: dict[str, MailList] = {
        sort: MailList(
            mail=windows.entries(tx, pages[sort], waits), count=len(copies), partial=partial
        )
        for sort, (copies, partial) in found.items()
    }
    to_approve = approvals(tx) if only in (None, "approvals") else ()
    agents = _blocked(tx) if only in (None, "agents") else ()
    return Needs(
        approvals=to_approve,
        mail=mail,
        agents=agents,
        count=len(to_approve) + len(agents) + sum(each.count for each in mail.values()),
        partial=any(each.partial and each.count for each in mail.values()),
    )


@operation("read", access="agent")
def hindrances(tx: Transaction, agents: tuple[str, ...]) -> tuple[WaitReason, ...]:
    """Say what will keep new mail for these agents waiting, until someone does something."""
    validation.count(len(agents), "The number of agents", validation.MOST_RECIPIENTS, least=0)
    found = waiting.hindrances(tx, agents).values()
    return tuple(why for why in found if why.stuck and why.code != "person_to_answer")


def _open_requests(tx: Transaction, person: AgentRow | None) -> dict[str, _Found]:
    owed, more_owed = windows.owed(tx)
    open_ = [copy for copy in owed if copy.state != "held"]
    questions, more_questions = backlog.questions(tx, person, open_) if person else ([], False)
    letters = _unconfirmed(tx, sorted(c for c in open_ if person and c.sender == person.name))
    unwoken = _unwoken(tx, sorted(open_))
    listed = {*questions, *letters, *unwoken}
    late = [copy for copy in open_ if windows.is_late(tx, copy) and copy not in listed]
    late.sort(key=lambda copy: (copy.deadline, copy.message, copy.agent))
    return {
        "questions": (questions, more_questions),
        "letters": (letters, False),
        "unwoken": (windows.distinct(unwoken), more_owed),
        "overdue": (windows.distinct(late), more_owed),
    }


def _stopped(tx: Transaction, state: str, person: str) -> _Found:
    """Find the dead or the held mail: the person's own first, and then the newest."""
    found, partial = windows.copies(tx, "windows.stopped", state=state)
    found.sort(key=lambda copy: (copy.sender != person, -copy.message, copy.agent))
    return windows.distinct(found), partial


def _unseen_endings(tx: Transaction, person: str) -> _Found:
    found, partial = windows.copies(tx, "requests.unseen_endings", agent=person)
    found.sort(key=lambda copy: (-copy.changed_at, -copy.message, copy.agent))
    # A cancellation is one ending, however many recipients the request had.
    one_each = {(c.message, "" if c.state == "cancelled" else c.agent): c for c in found}
    return windows.distinct(one_each.values()), partial


def _unconfirmed(tx: Transaction, requests: Iterable[Copy]) -> list[Copy]:
    suspects = (copy for copy in requests if copy.code == "unconfirmed_answer")
    return _waiting_for(tx, suspects, "letter_unconfirmed")


def _unwoken(tx: Transaction, requests: Iterable[Copy]) -> list[Copy]:
    """A request may be barred itself, or be deferred while the result of its subtask is."""
    suspects = (c for c in requests if c.code.startswith("barred_") or c.state == "in_progress")
    return _waiting_for(tx, suspects, "barred_")


def _waiting_for(tx: Transaction, requests: Iterable[Copy], code: str) -> list[Copy]:
    """Keep the requests whose reason for waiting has a code that begins like this."""
    named = {(copy.message, copy.agent): copy for copy in requests}
    tx.load_copies(named)
    waits = waiting.reasons(tx, filter(None, (tx.delivery(*key) for key in named)))
    return [c for key, c in named.items() if key in waits and waits[key].code.startswith(code)]


def _blocked(tx: Transaction) -> tuple[Blocked, ...]:
    everyone = map(AgentRow, tx.rows("agents.all"))
    agents = {
        agent.name: agent
        for agent in everyone
        if tx.reader in (None, agent.name)
        and (agent.ready or agent.paused_until or agent.down_since)
    }
    return tuple(
        Blocked(agent=name, why=why, unread=agents[name].unread)
        for name, why in waiting.hindrances(tx, agents).items()
        if _is_trouble(tx, agents[name], why)
    )


def _is_trouble(tx: Transaction, agent: AgentRow, why: WaitReason) -> bool:
    """A pause is the person's own wish, and an agent may merely be between two looks."""
    if why.code == "no_reader":
        return bool(agent.down_since) or tx.now - (agent.seen_at or 0) >= presence.LIFETIME * 1000
    return why.stuck and why.code not in ("agent_paused", "person_to_answer")
