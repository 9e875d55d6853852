"""Draws requests with their subtasks, as a tree."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

from agentpost.cli import output, standing, views
from agentpost.office.values.model import Mail
from agentpost.value import replace

_DEEPEST = 8
"""What lies deeper is indented no further, and names its parent instead."""

_SAYS_THE_REASON = ("question_open", "letter_unconfirmed", "agent_down", "agent_at_limit")
_Key = tuple[str, str]


class TaskTree:
    """Of a request's subtasks that have ended, it shows the last `most_ended`, or else all."""

    def __init__(self, tasks: Iterable[Mail], most_ended: int | None = None) -> None:
        self._known, self._most_ended = standing.by_id(tasks), most_ended
        self._drawn: set[_Key] = set()
        self._subtasks: dict[_Key, list[Mail]] = defaultdict(list)
        for copies in self._known.values():
            request = copies[0].message
            if parents := self._known.get(request.parent or ""):
                # Its sender has no copy left if another recipient has taken the request over.
                own = (each for each in parents if each.delivery.recipient == request.sender)
                self._subtasks[_key(next(own, parents[0]))] += copies

    def draw(self, roots: Iterable[Mail]) -> str:
        """These copies and all below them, but for roots that it has already drawn somewhere."""
        new = (root for root in roots if _key(root) not in self._drawn)
        return "\n".join(line for root in new for line in self._branch(root))

    def _branch(self, root: Mail) -> Iterator[str]:
        unvisited, seen = [(root, 0, "", "")], {_key(root)}
        while unvisited:
            task, depth, twig, stem = unvisited.pop()
            below, left_out = self._below(task, seen)
            margin = stem + ("│ " if below else "  ")
            yield from self._node(task, twig, margin, names_parent=not 0 < depth <= _DEEPEST)
            if left_out:
                earlier = f"earlier subtasks have ended: agentpost trace {task.message.id}"
                yield output.wrapped(earlier, margin)
            for subtask in reversed(below):
                fork, onward = ("└─ ", "   ") if subtask is below[-1] else ("├─ ", "│  ")
                fork, onward = (fork, onward) if depth < _DEEPEST else ("… ", "")
                unvisited.append((subtask, depth + 1, stem + fork, stem + onward))
        self._drawn |= seen

    def _below(self, task: Mail, seen: set[_Key]) -> tuple[list[Mail], bool]:
        """The subtasks to draw, which are then `seen`, and whether some are left out."""
        found = {_key(each): each for each in self._subtasks[_key(task)]}
        ended = [key for key, each in found.items() if not standing.is_open(each.delivery)]
        hidden = set(ended[: -self._most_ended] if self._most_ended else ())
        below = {key: each for key, each in found.items() if key not in hidden and key not in seen}
        seen.update(below)
        return list(below.values()), bool(hidden)

    def _node(self, task: Mail, twig: str, margin: str, *, names_parent: bool) -> Iterator[str]:
        request, copy = task.message, task.delivery
        is_open = standing.is_open(copy)
        # Its stored reason and its wait may say the same, and then only the wait is shown.
        is_said_twice = task.wait is not None and task.wait.code in _SAYS_THE_REASON
        facts = standing.facts(replace(copy, reason="") if is_said_twice else copy, self._known)
        if task.wait and task.wait.code not in ("held", "subtasks", "follows", copy.code):
            facts.append(output.line(task.wait.reason, 200))
            if task.wait.until:
                facts.append(f"goes on {output.ago(task.wait.until)}")
        if is_open and request.deadline:
            facts.append(f"due {output.ago(request.deadline)}")
        if names_parent and request.parent:
            facts.append(f"a part of {request.parent}")
        joint = " and " if copy.code == "in_discussion" else " or "
        route = f"{request.sender} → {views.some(self._takers(task), joint)}"
        yield output.wrapped(f"{request.id}  {route}  {request.kind}  {copy.status}", twig, margin)
        yield output.wrapped(f'"{views.summary(request, 80)}"', margin)
        if facts:
            yield output.wrapped("; ".join(facts), margin)
        if task.progress and is_open:
            yield output.wrapped(f"progress: {output.line(task.progress, 200)}", margin)

    def _takers(self, task: Mail) -> list[str]:
        if not _is_on_offer(task):
            return [task.delivery.recipient]
        return [e.delivery.recipient for e in self._known[task.message.id] if _is_on_offer(e)]


def _key(task: Mail) -> _Key:
    """The copies of a request that waits for any of its recipients are drawn as one."""
    return task.message.id, "" if _is_on_offer(task) else task.delivery.recipient


def _is_on_offer(task: Mail) -> bool:
    copy = task.delivery
    return copy.any and copy.state == "unread" and copy.code in ("", "in_discussion")
