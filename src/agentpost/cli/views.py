"""Mail as text, for a person or a model to read."""

from __future__ import annotations

import json
from collections.abc import Sequence

from agentpost.cli import output
from agentpost.office.values.model import Claimed, Message, Status
from agentpost.office.values.units import say_duration, say_size


def label(mail: Message) -> str:
    """One word for what a message is."""
    return mail.kind if mail.purpose == "message" else mail.purpose


def summary(mail: Message, width: int = 60) -> str:
    """The subject, or how the body begins."""
    return output.line(mail.body if mail.reply_to else mail.subject or mail.body, width)


def some(words: Sequence[str], most: int = 5) -> str:
    """The first few, with commas between, and how many more there are."""
    rest = f" and {len(words) - most:,} more" * (len(words) > most)
    return ", ".join(words[:most]) + rest


def message(mail: Message) -> str:
    """A whole message. Only its header lines start at the margin without a bar."""
    to = ", ".join(mail.recipients)
    lines = [f"{mail.id}  {mail.sender} → {to}  {label(mail)}  {output.clock(mail.sent_at)}"]
    if mail.subject:
        lines.append(f"Subject: {output.line(mail.subject)}")
    if mail.reply_to:
        lines.append(f"In reply to: {mail.reply_to}")
    if mail.priority != "normal":
        lines.append(f"Priority: {mail.priority}")
    if mail.deadline and mail.kind == "delegate":
        lines.append(f"Deadline: {output.clock(mail.deadline)} ({output.ago(mail.deadline)})")
    if mail.data:
        lines.append(f"Data: {output.safe(json.dumps(mail.data, ensure_ascii=False))}")
    if mail.attachments:
        files = (f"{output.line(file.name)} ({say_size(file.size)})" for file in mail.attachments)
        lines.append(f"Attached: {', '.join(files)}. To save: agentpost attachment {mail.id}")
    return "\n".join([*lines, output.quoted(mail.body)])


def claimed(mail: Claimed) -> str:
    """A message with all that a reader who has lost its context needs in order to act."""
    facts = [f"Claim {mail.claim} lasts {say_duration(mail.lease)}."]
    if mail.attempt > 1:
        facts.append(f"Attempt {mail.attempt}.")
    if mail.thread != mail.id or mail.kind == "collaborate":
        facts.append(f"Turn {mail.turn} of {mail.max_turns}{', closed' * mail.thread_closed}.")
    if mail.thread != mail.id:
        facts.append(f"Earlier messages: agentpost thread {mail.thread}")
    if not mail.expects_reply:
        step = f"No answer is expected. When you have dealt with it: agentpost done {mail.claim}"
    elif mail.kind == "delegate":
        step = f"A task. Report its result: agentpost reply {mail.claim} RESULT [--failed]"
    else:
        ending = " (or '[END]' to end the conversation)" * (mail.kind == "collaborate")
        step = f"An answer is expected: agentpost reply {mail.claim} ANSWER{ending}"
    return f"{message(mail)}\n{' '.join(facts)}\n{step}"


def listing(messages: Sequence[Message]) -> str:
    """A line for each message."""
    return output.table(
        [
            (
                mail.id,
                output.clock(mail.sent_at),
                f"{mail.sender} → {output.line(', '.join(mail.recipients), 30)}",
                label(mail),
                summary(mail),
            )
            for mail in messages
        ]
    )


def status(found: Status) -> str:
    """A message's status, and a line for each recipient."""
    rows = []
    for each in found.deliveries:
        notes = [f"answer {each.answer}"] if each.answer else []
        if each.attempts > 1 or (each.attempts and each.reason):
            notes.append(output.count(each.attempts, "attempt"))
        if each.reason:
            notes.append(output.line(each.reason[-200:]))
        rows.append((each.recipient, each.status, output.ago(each.changed_at), "; ".join(notes)))
    lines = [f"{found.id}: {found.status}", *(f"  {row}" for row in output.table(rows).split("\n"))]
    states = {each.state for each in found.deliveries}
    if "held" in states:
        lines.append(f"A person can deliver it: agentpost release {found.id}")
    if states & {"dead", "expired"}:
        lines.append(f"To try again: agentpost retry {found.id}")
    return "\n".join(lines)


def more(command: str, last: str) -> None:
    """Say how to get the next page; on standard error, so that it also serves with --json."""
    output.warn(f"There may be more: agentpost {command} --after {last}")
