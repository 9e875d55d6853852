"""The tools `tasks`, `cancel` and `defer`, for a model that hands work on."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from typing import Annotated, ClassVar

from agentpost.mcp import results
from agentpost.mcp.results import Result
from agentpost.mcp.tool import Call, Tool, about
from agentpost.office.mail import control, status
from agentpost.office.reports import tree
from agentpost.office.turns import deferring
from agentpost.office.values.model import Delivery, Mail

_PAGE = 50
_NESTING = len(',"subtasks":[]')


class Tasks(Tool, frozen=True):
    """List the open tasks and questions that you owe or wait for, as a tree."""

    read_only: ClassVar[bool] = True
    id: Annotated[str, about("Only this one and its subtasks")] = ""
    after: str = ""

    async def run(self, call: Call) -> Result:
        """List one page of requests, each before its subtasks."""
        if self.id:
            found = await call(tree.task_tree, self.id, whole=False)
            copies, more = found.tasks, found.more
        else:
            copies = await call(status.tasks, self.after or None, _PAGE)
            more = len(copies) >= _PAGE and bool(await call(status.tasks, copies[-1].message.id, 1))
        requests = [list(each) for _, each in itertools.groupby(copies, lambda c: c.message.id)]
        shown = results.fitting(map(_request, requests), results.ROOM - _PAGE * _NESTING)
        if not shown:
            return {"tasks": []}
        note = results.note_on(*(each.message for each in copies))
        result: Result = {"note": note, "tasks": _nested(shown)}
        if more or len(shown) < len(requests):
            how = "the id of a subtask, or with none" if self.id else f"after {shown[-1]['id']}"
            result["next"] = f"There is more: call tasks with {how}."
        return result


class Cancel(Tool, frozen=True):
    """Call off mail that you sent, with its subtasks."""

    id: str

    async def run(self, call: Call) -> Result:
        """Cancel the mail. A recipient who has already finished it keeps that status."""
        after = await call(control.cancel, self.id)
        result: Result = {"id": after.id, "status": after.status, "cancelled": after.cancelled}
        if after.begun:
            result["warning"] = "Work had already begun. What was done is not undone."
        return result | _recipients(
            {"name": each.recipient, "status": each.status} for each in after.deliveries
        )


class Defer(Tool, frozen=True):
    """Keep a request open while tasks that you sent for it are out. Its claim stays good."""

    claim: str
    note: Annotated[str, about("Progress, for its sender")] = ""

    async def run(self, call: Call) -> Result:
        """Defer the request. In a woken turn, the worker does this anyway when the turn ends."""
        with call.turn.ending(self.claim):
            deferred = await call(deferring.defer, self.claim, self.note)
        then = "will wake you" if call.turn.woken else "will come to your inbox"
        return {
            "status": "deferred",
            "waiting_for": results.names(deferred.waiting_for),
            "next": f"You can end your turn. The answers {then}; after the last, call reply.",
        }


def _request(copies: list[Mail]) -> Result:
    mail = copies[0].message
    facts = {
        "id": mail.id,
        "sender": mail.sender,
        "person": mail.by_person,
        "kind": mail.kind,
        "summary": results.clip(mail.subject or mail.body, 120),
        "deadline": mail.deadline,
        "parent": mail.parent,
    }
    return results.present(facts) | _recipients(_copy(c.delivery, c.progress) for c in copies)


def _copy(delivery: Delivery, progress: str) -> Result:
    return results.present(
        {
            "name": delivery.recipient,
            "status": delivery.status,
            "deferred": delivery.deferred,
            "waiting_for": results.names(delivery.waiting_for),
            "progress": results.clip(progress, 200),
            "reason": results.clip(delivery.reason, 200),
            "answer": delivery.answer,
        }
    )


def _recipients(views: Iterable[Result]) -> Result:
    everyone = list(views)
    shown = results.fitting(everyone, 2000)
    return results.present({"recipients": shown, "more_recipients": len(everyone) - len(shown)})


def _nested(requests: list[Result]) -> list[Result]:
    """Put each request under its parent. One whose parent is not shown keeps the parent's id."""
    roots: list[Result] = []
    seen: dict[str, Result] = {}
    for request in requests:
        if request.get("parent") in seen:
            seen[request.pop("parent")].setdefault("subtasks", []).append(request)
        else:
            roots.append(request)
        seen[request["id"]] = request
    return roots
