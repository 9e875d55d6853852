"""The commands that show how work stands: `status`, `tasks` and `trace`."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator

from agentpost.cli import activity, options, output, standing, views
from agentpost.cli.options import Arguments, Parser, Run
from agentpost.cli.task_tree import TaskTree
from agentpost.errors import Invalid, NotFound
from agentpost.office.agents import directory
from agentpost.office.desk.protocol import Desk
from agentpost.office.mail import status as statuses
from agentpost.office.mail import threads
from agentpost.office.reports.tree import task_tree, with_subtasks
from agentpost.office.usage import cost
from agentpost.office.values.model import Delivery, Mail, Status, unabridged
from agentpost.value import plain

_MOST_AGENTS = 5
_MOST_ENDED = 5
_MOST_LOOKED_UP = 20


def status(parser: Parser) -> Run:
    """Show what each recipient has done with a message, what it is doing now, and the cost.

    The status is one of: pending (not claimed yet), delivered (claimed), replied, done (finished
    without an answer), timeout (the answer is overdue), failed, expired, cancelled and held.

    With --json it prints an object with `status`, `deliveries` and `cost`.
    """
    parser.add_argument("id", metavar="ID", help="the message")

    def run(arguments: Arguments) -> None:
        desk = options.desk(arguments)
        found = desk.call(statuses.status, arguments.id)
        spent = desk.call(cost.request_cost, found.id)
        if arguments.json:
            output.say_json(plain(found) | {"cost": spent})
        else:
            output.say("\n".join(_status_lines(desk, found, spent)))

    return run


def _status_lines(desk: Desk, found: Status, spent: cost.Cost) -> Iterator[str]:
    unfinished = {e.recipient for e in found.deliveries if e.state in ("unread", "in_progress")}
    top = desk.call(task_tree, found.id, whole=False, limit=1)
    known = standing.by_id([*top.tasks, *_awaited(desk, found.deliveries, {found.id})])
    yield standing.status(found, known)
    for task in known.get(found.id, ()):
        if task.progress and task.delivery.recipient in unfinished:
            note = f"{task.delivery.recipient}'s progress: {output.line(task.progress, 200)}"
            yield output.wrapped(note, "", "    ")
    for copy in found.deliveries:
        if copy.session:
            yield f"{copy.recipient}: {activity.how_to_open(copy.session)}"
    if 0 < len(unfinished) <= _MOST_AGENTS:
        for agent in desk.call(directory.agents_named, tuple(unfinished)):
            yield from activity.lines(agent, leave_out={found.id})
    if spent.turns:
        yield _cost(spent, top.tasks[0].message.id if top.tasks else "")
    if top.more or any(task.message.parent for task in top.tasks):
        yield f"For the whole request, with its subtasks: agentpost trace {found.id}"


def _awaited(desk: Desk, copies: Iterable[Delivery], known: set[str]) -> Iterator[Mail]:
    """The first of the requests that these copies wait for, unless they are `known`."""
    ids = dict.fromkeys(id for copy in copies for id in copy.waiting_for if id not in known)
    for id in list(ids)[:_MOST_LOOKED_UP]:
        with contextlib.suppress(NotFound):  # A token may read only its own agent's mail.
            yield from desk.call(task_tree, id, whole=False, limit=1).tasks


def tasks(parser: Parser) -> Run:
    """List the open tasks and questions that you owe or wait for; without --as, everyone's.

    Each is shown with its subtasks, whom it waits for, and the latest note on its progress.
    """
    options.add_page(parser, 50)

    def run(arguments: Arguments) -> None:
        desk = options.desk(arguments)
        found = unabridged(desk.call(statuses.tasks, arguments.after, arguments.limit))
        me = _speaker(desk)
        if arguments.json:
            output.say_json_list(found)
        else:
            output.say(_tasks_text(desk, found, me) or "No open tasks.")
        if len(found) >= arguments.limit:
            views.more(f"tasks --as {me}" if me else "tasks", found[-1].message.id)

    return run


def _speaker(desk: Desk) -> str:
    """The caller's name, which a token gives without --as; empty if it speaks as no agent."""
    try:
        return desk.call(directory.whoami).name
    except Invalid:
        return ""


def _tasks_text(desk: Desk, found: list[Mail], me: str) -> str:
    below: list[Mail] = []
    seen: set[str] = set()
    cut: list[str] = []
    parents = desk.call(with_subtasks, tuple({each.message.id for each in found}))
    for mail in found:
        if (id := mail.message.id) in seen:
            continue
        if id not in parents and len(mail.message.recipients) == 1:  # It is its whole tree.
            below.append(mail)
            seen.add(id)
        else:
            branch = desk.call(task_tree, id, whole=False)
            below += branch.tasks
            seen.update(each.message.id for each in branch.tasks)
            if branch.more:
                cut.append(_cut_short(id))
    awaited = _awaited(desk, (each.delivery for each in below), seen)
    tree = TaskTree([*below, *awaited, *found], _MOST_ENDED)
    owed = tree.draw(each for each in found if each.delivery.recipient == me)
    sections = {"You owe:": owed, "You wait for:" if me else "Open:": tree.draw(found)}
    parts = [f"{title}\n{text}" for title, text in sections.items() if text]
    return "\n\n".join(parts + cut)


def trace(parser: Parser) -> Run:
    """Show why a message was sent, and the whole request that it belongs to.

    First come the messages that led to it. Then comes the request with its subtasks, as a tree, and
    what all of that has cost.

    With --json it prints a list of those messages. The last one also has `tasks` and `cost`.
    """
    parser.add_argument("id", metavar="ID", help="the message")
    about = "show up to N causes, and N subtasks (default: 200)"
    parser.add_argument("--limit", type=int, default=200, metavar="N", help=about)

    def run(arguments: Arguments) -> None:
        desk = options.desk(arguments)
        *causes, message = chain = desk.call(threads.trace, arguments.id, arguments.limit)
        tree = desk.call(task_tree, message.id, limit=arguments.limit)
        parts = [views.listing(chain)]
        if tree.tasks:
            parts.append(f"The whole request:\n{TaskTree(tree.tasks).draw(tree.tasks)}")
        whole = tree.tasks[0].message.id if tree.tasks else ""
        spent = desk.call(cost.request_cost, whole or message.id)
        if spent.turns:
            parts.append(_cost(spent, whole))
        traced = plain(message) | {"tasks": tree.tasks, "cost": spent}
        output.show(arguments.json, [*causes, traced], "\n\n".join(parts))
        if chain[0].cause:
            output.warn(f"It goes further back: agentpost trace {chain[0].cause}")
        if tree.more:
            output.warn(_cut_short(whole))

    return run


def _cost(spent: cost.Cost, request: str) -> str:
    of = f" of {request}, with any subtasks" if request else ""
    return output.wrapped(f"Cost{of}: {cost.say(spent)}.", "", "    ")


def _cut_short(id: str) -> str:
    return f"{id} has more subtasks than are shown: agentpost trace {id} --limit N"
