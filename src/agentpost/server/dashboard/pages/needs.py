"""The whole lists of what needs the person, and of one agent's unread mail."""

from __future__ import annotations

from typing import Literal, cast, get_args

from agentpost.errors import NotFound
from agentpost.office.mail import status
from agentpost.office.reports import backlog, needs
from agentpost.server.dashboard.visit import PAGE, Page, Shown, Visit


def with_whole_texts(visit: Visit, needed: needs.Needs) -> dict[str, object]:
    """Give a template the needs, with the whole text of what the person is to answer or judge."""
    ids = [each.message.id for each in needed.mail["questions"].mail]
    waits = (each.delivery.wait for each in needed.mail["letters"].mail)
    ids += (str(wait.values["id"]) for wait in waits if wait)
    return {"needs": needed, "texts": {id: visit.desk.call(status.message, id) for id in ids}}


def mail(visit: Visit) -> Shown:
    """List all the mail of one sort that needs the person, or that waits for one `agent`."""
    sort, skip = visit.given["sort"], visit.given.number("skip") or 0
    if sort == "unread":
        agent = visit.given["agent"]
        unread = visit.desk.call(backlog.backlog, agent, PAGE, skip)
        return "unread.html", {"unread": unread, "agent": agent, "skip": skip}
    if sort not in get_args(needs.Sort):
        raise NotFound(
            f"No mail is {sort[:40]!r}.",
            "It can be dead, held, overdue or unread.",
            values={"parameter": "sort"},
        )
    needed = visit.desk.call(needs.needs, visit.viewer.agent, cast(needs.Sort, sort), PAGE, skip)
    values = {"sort": sort, "path": f"mail/{sort}", "skip": skip}
    return "needs.html", with_whole_texts(visit, needed) | values


def approvals(visit: Visit) -> Shown:
    """List the tool calls that wait for a yes, the oldest first."""
    return _other_than_mail(visit, "approvals", "approvals")


def blocked(visit: Visit) -> Shown:
    """List the agents that cannot work."""
    return _other_than_mail(visit, "agents", "blocked")


def _other_than_mail(visit: Visit, sort: Literal["approvals", "agents"], path: str) -> Shown:
    needed = visit.desk.call(needs.needs, visit.viewer.agent, sort)
    skip = visit.given.number("skip") or 0
    return "needs.html", {"needs": needed, "texts": {}, "sort": sort, "path": path, "skip": skip}


PAGES: dict[str, Page] = {"mail/{sort}": mail, "approvals": approvals, "blocked": blocked}
