"""Decides what the box in which a person writes will send, and to whom, unless they change it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from agentpost.office.reports.outline import Outline
from agentpost.office.reports.requests import Request
from agentpost.office.values import names
from agentpost.office.values.model import AgentInfo, Kind, Thread
from agentpost.server.dashboard.visit import Visit
from agentpost.value import Value

_MOST_ADDRESSED = 5


class Composer(Value):
    """What the box is for, with its recipients and the `kind` of mail that suits that.

    The `addresses` are suggested while a recipient is typed.
    """

    use: Literal["new", "correction", "follow_up", "thread"]
    to: tuple[str, ...]
    kind: Kind
    addresses: tuple[str, ...]
    thread: str = ""


def for_new_mail(visit: Visit, everyone: Sequence[AgentInfo], to: str) -> Composer:
    """Set the box up for a new task."""
    groups = sorted({f"@{group}" for agent in everyone for group in agent.groups})
    return Composer(use="new", to=(to,), kind="delegate", addresses=(*_others(visit), *groups))


def for_thread(visit: Visit, thread: Thread, tree: Outline) -> Composer:
    """Set the box up for a thread.

    While a request in it is open, what the person writes corrects that. After their own request has
    ended, they follow up with a new one.
    """
    first, others = thread.messages[0], _others(visit)
    latest = tree.latest
    if latest is None and tree.request and tree.request.message.thread == thread.id:
        is_running = tree.request.open_for and visit.viewer.agent not in tree.request.open_for
        latest = tree.request if is_running else None
    if latest is None or latest.message.kind == "collaborate":
        named = dict.fromkeys((first.sender, *first.recipients))
        to = tuple(name for name in named if name in others)
        kind: Kind = "collaborate" if first.kind == "collaborate" else "notify"
        to = to if len(to) <= _MOST_ADDRESSED else to[:1]
        return Composer(use="thread", to=to, kind=kind, addresses=others, thread=first.id)
    if latest.open_for:
        to = _working_on(latest)
        return Composer(use="correction", to=to, kind="notify", addresses=others, thread=first.id)
    asked = latest.message
    to = (latest.delivery.recipient,) if latest.delivery.any else asked.recipients
    kind = "query" if asked.kind == "query" else "delegate"
    return Composer(use="follow_up", to=to, kind=kind, addresses=others, thread=first.id)


def _working_on(request: Request) -> tuple[str, ...]:
    """Find who should hear of a correction. It is not known while any of several may take it."""
    delivery = request.delivery
    if delivery.wait and delivery.wait.code == "speaker":
        return (str(delivery.wait.values["name"]),)
    is_on_offer = delivery.any and delivery.state != "in_progress" and delivery.code != "resumed"
    return () if is_on_offer and len(request.message.recipients) > 1 else request.open_for


def _others(visit: Visit) -> tuple[str, ...]:
    return tuple(n for n in visit.viewer.agents if n not in (visit.viewer.agent, names.POSTMASTER))
