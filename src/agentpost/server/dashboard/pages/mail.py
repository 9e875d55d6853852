"""What each page asks of the post office. A page is a template's name and its values."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import Literal, cast, get_args

from agentpost.client import search
from agentpost.errors import NotFound
from agentpost.office.agents import directory
from agentpost.office.approvals import approvals
from agentpost.office.mail import status
from agentpost.office.reports import stuck, taskboard
from agentpost.office.reports.outline import outline
from agentpost.office.reports.threads import Headings, latest_threads, transcript
from agentpost.office.values import names
from agentpost.office.values.model import AgentInfo, Kind, Message
from agentpost.server.dashboard.actions import ACTIONS as ACTIONS
from agentpost.server.dashboard.visit import Page, Shown, Visit

_PAGE = 50
_CARDS = 8
_BRANCHES = 8
_COLUMNS = ("waiting", "in_progress", "done", "failed")
_FOUND = 30
_GROWN = 100
"""A thread's page that is kept open grows to this many messages, so that none leaves it."""
_INDEXING = 0.5
"""Seconds for which one request brings the search index up to date. The next one goes on."""


def overview(request: Visit) -> Shown:
    """What needs attention, the agents, the pictures, and the latest threads."""
    desk, me = request.desk, request.viewer.agent
    needs, everyone = desk.call(stuck.attention, person=me), desk.call(directory.roster)
    latest = desk.call(latest_threads, limit=6)
    ailing = _ailing(request, everyone, needs)
    return "overview.html", {
        "needs": needs.count + sum(map(len, ailing.values())),
        "attention": needs,
        "ailing": ailing,
        "unread": next((agent.unread for agent in everyone if agent.name == me), 0),
        "questions": [
            (desk.call(status.message, each.message.id), each.delivery)
            for each in needs.questions.mail
        ],
        "agents": everyone,
        # The few that are shown go by name, so that they keep their places as their load changes.
        "busiest": sorted(_by_need(everyone)[:8], key=lambda agent: names.fold(agent.name)),
        "latest": latest,
        "beginning": _is_beginning(latest, needs),
        "url_option": request.url_option,
    }


def waits(request: Visit) -> Shown:
    """Everyone who waits for an answer, the longest first."""
    skip = request.given.number("skip") or 0
    found = request.desk.call(stuck.attention, 0, _PAGE, skip)
    return "waits.html", {"attention": found, "skip": skip, "PAGE": _PAGE}


def waiting_approvals(request: Visit) -> Shown:
    """The tool calls that wait for a yes, the oldest first."""
    found, skip = request.desk.call(approvals.approvals), request.given.number("skip") or 0
    return "approvals.html", {"approvals": found, "skip": skip, "PAGE": _PAGE}


def threads(request: Visit) -> Shown:
    """The latest threads; or, with `q`, the messages that have those words."""
    desk, given = request.desk, request.given
    asked = {name: given[name].strip() for name in ("q", "agent", "kind", "before")}
    agent, before = asked["agent"] or None, asked["before"] or None
    kind = cast(Kind | None, asked["kind"] or None)
    values: dict[str, object] = {"asked": asked}
    values |= {"found": (), "threads": (), "older": None, "partial": False, "unindexed": 0}
    if not asked["q"]:
        values |= vars(desk.call(latest_threads, agent, kind, before))
        return "threads.html", values
    deadline = time.monotonic() + _INDEXING

    def check_time(done: int, total: int) -> None:
        if time.monotonic() > deadline and done < total:
            raise _StillIndexing(total - done)

    try:
        found = search.search(
            desk,
            asked["q"],
            agent=agent,
            kind=kind,
            before=before,
            limit=_FOUND + 1,
            on_progress=check_time,
        )
    except _StillIndexing as left:
        return "threads.html", values | {"unindexed": left.args[0]}
    older = found[_FOUND - 1].id if len(found) > _FOUND else None
    return "threads.html", values | {"found": found[:_FOUND], "older": older}


def thread(request: Visit) -> Shown:
    """One thread, as a chat."""
    given, me = request.given, request.viewer.agent
    if given["from"]:
        shown = request.desk.call(transcript, given["from"], _GROWN, onward=True)
    else:
        shown = request.desk.call(transcript, given["id"], onward=bool(given["onward"]))
    first = shown.thread.messages[0]
    to_answer = {
        line.message.id
        for line in shown.lines
        for delivery in line.receipts
        if line.message.expects_reply and delivery.recipient == me and delivery.ready
    }
    return "thread.html", {
        "transcript": shown,
        "whole_id": given["whole"],
        "growing": bool(given["from"]) or not shown.later,
        "outline": request.desk.call(outline, first.id, _BRANCHES),
        "to_answer": to_answer,
        "approval": request.desk.call(approvals.approval, first.id)
        if first.purpose == "approval"
        else None,
        "others": _others_in(first, me),
    }


def tasks(request: Visit) -> Shown:
    """The board, or a page of one of its columns."""
    agent = request.given["agent"]
    kind: Literal["query", "delegate"] = "query" if request.given["kind"] == "query" else "delegate"
    column, skip = request.given["column"], request.given.number("skip") or 0
    if column not in _COLUMNS:
        column, skip = "", 0
    limit = _PAGE if column else _CARDS
    return "tasks.html", {
        "board": request.desk.call(taskboard.task_board, kind, agent or None, limit, skip),
        "column": column,
        "skip": skip,
        "PAGE": _PAGE,
        "agent": agent,
        "kind": kind,
    }


def task(request: Visit) -> Shown:
    """One request, as a tree of its subtasks."""
    return "task.html", {"outline": request.desk.call(outline, request.given["id"])}


def mail(request: Visit) -> Shown:
    """All the mail that is dead, held or overdue, or that waits for one agent."""
    sort, agent, skip = (
        request.given["sort"],
        request.given["agent"],
        request.given.number("skip") or 0,
    )
    if sort in ("unread", "questions"):
        mail_list = request.desk.call(stuck.backlog, agent, _PAGE, skip, sort == "questions")
    elif sort in get_args(stuck.Trouble):
        mail_list = request.desk.call(stuck.troubled, cast(stuck.Trouble, sort), _PAGE, skip)
    else:
        raise NotFound(
            f"No mail is {sort[:40]!r}.",
            "It can be dead, held, overdue or unread.",
            values={"parameter": "sort"},
        )
    return "mail.html", {
        "mail_list": mail_list,
        "sort": sort,
        "agent": agent,
        "skip": skip,
        "PAGE": _PAGE,
    }


def write(request: Visit) -> Shown:
    """A new message."""
    everyone = request.desk.call(directory.roster)
    groups = sorted({f"@{group}" for agent in everyone for group in agent.groups})
    addresses = [agent.name for agent in everyone if agent.name != request.viewer.agent] + groups
    return "write.html", {"addresses": addresses, "to": request.given["to"]}


def you(request: Visit) -> Shown:
    """Who the person is, and the way to be someone else."""
    return "you.html", {}


PAGES: dict[str, Page] = {
    "": overview,
    "threads": threads,
    "threads/{id}": thread,
    "tasks": tasks,
    "tasks/{id}": task,
    "mail/{sort}": mail,
    "approvals": waiting_approvals,
    "waits": waits,
    "write": write,
    "you": you,
}


class _StillIndexing(Exception):
    """Ends a search whose index lacks this many messages still."""


def _ailing(
    request: Visit, everyone: Sequence[AgentInfo], needs: stuck.Attention
) -> dict[str, list[AgentInfo]]:
    """The agents that need attention, each under the first of its troubles."""
    viewer = request.viewer
    found: dict[str, list[AgentInfo]] = {"paused": [], "capped": [], "down": [], "unheard": []}
    for agent in everyone:
        if not (viewer.operator or agent.name == viewer.agent):
            continue
        if agent.paused_until:
            found["paused"].append(agent)
        elif agent.capped and agent.unread:
            found["capped"].append(agent)
        elif agent.activity == "down":
            found["down"].append(agent)
        elif agent.name in needs.unheard and agent.name != viewer.agent:
            found["unheard"].append(agent)
    return found


def _is_beginning(latest: Headings, needs: stuck.Attention) -> bool:
    """The guide stays until its question is answered, or it is plain that no one follows it."""
    followed = all(each.status in ("pending", "delivered") for each in latest.threads)
    return followed and len(latest.threads) < 3 and not (latest.older or needs.count)


def _by_need(everyone: Sequence[AgentInfo]) -> list[AgentInfo]:
    return sorted(
        everyone,
        key=lambda agent: (
            not (agent.paused_until or agent.down_since),
            -(agent.unread + agent.in_progress),
            not agent.listening,
            -(agent.last_seen.timestamp() if agent.last_seen else 0),
        ),
    )


def _others_in(first: Message, me: str | None) -> list[str]:
    """Whom a person who joins a thread most likely means to address."""
    named = dict.fromkeys((first.sender, *first.recipients))
    others = [name for name in named if name not in (me, names.POSTMASTER)]
    return others if len(others) <= 5 else others[:1]
