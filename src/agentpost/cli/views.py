"""Mail as text, for a person or a model to read."""

from __future__ import annotations

import json
from collections.abc import Sequence

from agentpost.cli import output
from agentpost.office.values.model import Claimed, Message, data_to_show
from agentpost.office.values.units import say_duration, say_size

GUESS = "It came from a linked folder, and did not say what it answers."


def label(mail: Message) -> str:
    """What a message is."""
    name = mail.kind if mail.purpose == "message" else mail.purpose
    return f"{name} (a guess)" if mail.guessed else name


def summary(mail: Message, width: int = 60) -> str:
    """The subject, or how the body begins."""
    return output.line(mail.body if mail.reply_to else mail.subject or mail.body, width)


def some(words: Sequence[str], joint: str = ", ", most: int = 5) -> str:
    """The first few, and how many more there are."""
    if len(words) <= most:
        return joint.join(words)
    return joint.join([*words[:most], f"{len(words) - most:,} more"])


def message(mail: Message, asked: Message | None = None) -> str:
    """A whole message, which may be about `asked`. Only its header lines have no bar in front."""
    to = ", ".join(mail.recipients)
    head = f"{mail.id}  {mail.sender} → {to}  {label(mail)}  {output.clock(mail.sent_at)}"
    lines = []
    if mail.subject:
        lines.append(f"Subject: {output.line(mail.subject)}")
    if mail.reply_to:
        title = f' "{summary(asked)}"' if asked else ""
        guess = f", by a guess. {GUESS}" if mail.guessed else ""
        lines.append(f"In reply to: {mail.reply_to}{title}{guess}")
    elif asked:
        lines.append(f'About: {asked.id} "{summary(asked)}"')
    if mail.parent:
        lines.append(f"A part of: {mail.parent}")
    if mail.after:
        lines.append(f"After: {', '.join(mail.after)}")
    if mail.priority != "normal":
        lines.append(f"Priority: {mail.priority}")
    if mail.deadline and mail.kind == "delegate":
        lines.append(f"Deadline: {output.clock(mail.deadline)} ({output.ago(mail.deadline)})")
    if mail.purpose != "notice" and (data := data_to_show(mail)):
        lines.append(f"Data: {output.safe(json.dumps(data, ensure_ascii=False))}")
    if mail.origin == "folder":
        from agentpost.extensions.folders.model import may_answer

        for request in may_answer(mail)[:5]:
            lines.append(f"If it answers {request}: agentpost confirm {mail.id} {request}")
    if mail.attachments:
        files = (f"{output.line(file.name)} ({say_size(file.size)})" for file in mail.attachments)
        lines.append(f"Attached: {', '.join(files)}. To save: agentpost attachment {mail.id}")
    fields = (output.wrapped(line, "", "  ") for line in lines)
    return "\n".join([head, *fields, output.quoted(mail.body)])


def read(mail: Claimed, asked: Message | None) -> str:
    """A message that a person has finished by reading it."""
    lines = _with_results(mail, asked)
    step = "It is marked as read."
    if mail.purpose != "notice":
        step += f" To follow up: agentpost reply {mail.claim} TEXT --as {mail.recipient}"
    return "\n".join([*lines, step])


def claimed(mail: Claimed, asked: Message | None) -> str:
    """A message with all that a reader who has lost its context needs in order to act."""
    facts = [f"Claim {mail.claim} lasts {say_duration(mail.lease)}."]
    if mail.attempt > 1:
        facts.append(f"Attempt {mail.attempt}.")
    if mail.purpose != "turn" and (mail.thread != mail.id or mail.kind == "collaborate"):
        closed = ", closed" if mail.thread_closed else ""
        facts.append(f"Turn {mail.turn} of {mail.max_turns}{closed}.")
    if mail.thread != mail.id:
        facts.append(f"Earlier messages: agentpost thread {mail.thread}")
    if mail.resumed:
        facts.append(
            "You deferred this, and all that it waited for has ended. "
            f"To see what came of that: agentpost trace {mail.id}"
        )
    if not mail.expects_reply:
        step = f"No answer is expected. When you have dealt with it: agentpost done {mail.claim}"
    elif mail.purpose == "approval":
        step = f"To allow it: agentpost approve {mail.id}\nTo deny it: agentpost refuse {mail.id}"
    elif mail.kind == "delegate":
        step = f"A task. Report its result: agentpost reply {mail.claim} RESULT [--failed]"
    else:
        ending = " (or '[END]' to end the conversation)" if mail.kind == "collaborate" else ""
        step = f"An answer is expected: agentpost reply {mail.claim} ANSWER{ending}"
    lines = _with_results(mail, asked)
    lines.append(" ".join(facts))
    if mail.serves:
        request = mail.serves.partition(".")[0]
        lines += [
            f"This serves {request}, which you owe. To see what is still out: "
            f"agentpost status {request}",
            f"Once you have its result: agentpost reply {mail.serves} RESULT",
        ]
    return "\n".join([*lines, step])


def _with_results(mail: Claimed, asked: Message | None) -> list[str]:
    results = (f"It comes with the result of {r.reply_to}:\n{message(r)}" for r in mail.results)
    return [message(mail, asked), *results]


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


def more(command: str, last: str) -> None:
    """Say how to get the next page; on standard error, so that it also serves with --json."""
    output.warn(f"There may be more: agentpost {command} --after {last}")
