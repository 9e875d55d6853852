"""What an alert says. Whatever an agent has chosen, even its name, passes through `inert`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from agentpost.alerts.inert import inert
from agentpost.extensions.alerts.pending import Item, Sort
from agentpost.office.values.model import Message
from agentpost.translation.language import Say

LISTED = 5
"""How many items a summary shows at most."""

_LARGEST = 1800
"""Bytes of a summary. WeCom takes 2,048, and Discord 2,000 characters."""


class Alert(NamedTuple):
    """What is sent to an address, as plain text."""

    title: str
    body: str


class Shown(NamedTuple):
    """An item with its message and its link, if it has one. `text` is what to quote of it."""

    item: Item
    message: Message
    link: str | None
    text: str


def single(shown: Shown, say: Say) -> Alert:
    """Write the alert for one item."""
    title = headline(shown.item, shown.message, say, _name)
    return Alert(f"agentpost: {title}", "\n".join(_details(shown, say, 400)))


def summary(items: Sequence[Item], first: Sequence[Shown], say: Say, *, partial: bool) -> Alert:
    """Write the alert for a burst: how many there are of each sort, and the `first` few."""
    total = f"{len(items):,}"
    title = say("at least {n} things wait", n=total) if partial else say("{n} things wait", n=total)
    counts = Counter(item.sort for item in items)
    parts = [" · ".join(_count(sort, f"{n:,}", say) for sort, n in counts.items())]
    for shown in first:
        lines = [headline(shown.item, shown.message, say, _name), *_details(shown, say, 80)]
        if len("\n\n".join([*parts, *lines]).encode()) > _LARGEST:
            break
        parts.append("\n".join(lines))
    if rest := len(items) - len(parts) + 1:
        parts.append(say("And {n} more, on the dashboard.", n=f"{rest:,}"))
    return Alert(f"agentpost: {title}", "\n\n".join(parts))


def trial(agent: str, say: Say) -> Alert:
    """Write the alert that `alerts test` sends."""
    body = say("Alerts for {name} arrive here.", name=_name(agent))
    return Alert("agentpost: " + say("a test"), body)


def headline(item: Item, message: Message, say: Say, name: Callable[[str], str] = str) -> str:
    """Say in one line what the item is. Agents' names pass through `name`."""
    who = {"sender": name(message.sender), "recipient": name(item.recipient)}
    match item.sort, message.purpose:
        case "approval", _:
            tool = name(str(message.data.get("tool")))
            return say("{name} asks to use {tool}", name=who["sender"], tool=tool)
        case "question", _:
            return say("{sender} asks {recipient}", **who)
        case "task", _:
            return say("{sender} has a task for {recipient}", **who)
        case "held", _:
            return say("A message from {sender} to {recipient} is held", **who)
        case "dead", _:
            return say("A message from {sender} to {recipient} is dead", **who)
        case "notice", _:
            return _notice(message, say, name) or say("A notice for {recipient}", **who)
        case _, "answer":
            return say("{sender} has answered {recipient}", **who)
        case _, "failure":
            return say("{sender} reports a failure to {recipient}", **who)
    return say("{sender} has written to {recipient}", **who)


def _notice(message: Message, say: Say, name: Callable[[str], str]) -> str | None:
    who = {part: name(str(message.data.get(part))) for part in ("sender", "recipient")}
    match message.data.get("notice"):
        case "held":
            return say("A message from {sender} to {recipient} is held", **who)
        case "dead":
            return say("A message from {sender} to {recipient} is dead", **who)
        case "expired":
            return say("A message from {sender} to {recipient} has expired", **who)
        case "overdue":
            return say("A request from {sender} to {recipient} is overdue", **who)
        case "paused":
            return say("{recipient} keeps failing, and is paused", **who)
        case "down":
            return say("The host of {name} is down", name=who["recipient"])
        case "no_result" | "unconfirmed":
            return say("A request from {sender} to {recipient} has ended with no result", **who)
        case "cancelled":
            return say("A request from {sender} to {recipient} has been cancelled", **who)
        case "completed":
            return say("A request from {sender} to {recipient} is reported complete", **who)
        case "waiting":
            return say("A message from {sender} waits, since it may not wake {recipient}", **who)
        case "capped":
            return say("{recipient} has reached a daily cap, and is not woken", **who)
        case "long_chain":
            return say("One chain of mail has led to many turns, lately {recipient}'s", **who)
    return None


def _details(shown: Shown, say: Say, longest: int) -> list[str]:
    item, message, link, body = shown
    if item.sort == "notice" and _notice(message, say, str):
        return [say("More: {command}", command=link or f"agentpost thread {item.message}")]
    if item.sort == "approval":  # This view is cut and altered, so it names no way to say yes.
        return [
            say("“{text}”", text=inert(body, longest)),
            say("Read all of it, and decide: {how}", how=link or "agentpost approvals"),
        ]
    # A notice's body begins with its subject.
    subject = "" if message.body.startswith(message.subject) else message.subject
    text = inert(" — ".join(filter(None, (subject, body))), longest)
    lines = [say("“{text}”", text=text)] if text else []
    if item.sort == "held":
        lines.append(say("Release: {how}", how=link or f"agentpost release {item.message}"))
    elif item.sort == "dead":
        lines.append(say("Try again: {how}", how=link or f"agentpost retry {item.message}"))
    elif link and message.expects_reply:
        lines.append(say("Answer: {link}", link=link))
    else:
        lines.append(say("Read: {how}", how=link or f"agentpost thread {item.message}"))
    return lines


def _count(sort: Sort, n: str, say: Say) -> str:
    return {
        "approval": say("Approvals: {n}", n=n),
        "question": say("Questions: {n}", n=n),
        "task": say("Tasks: {n}", n=n),
        "mail": say("Messages: {n}", n=n),
        "held": say("Held: {n}", n=n),
        "dead": say("Dead: {n}", n=n),
        "notice": say("Notices: {n}", n=n),
    }[sort]


def _name(name: str) -> str:
    return inert(name, 64)
