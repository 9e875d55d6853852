"""A thread as a Markdown document."""

from __future__ import annotations

import json
import re

from agentpost.office.values.model import Message, Thread


def heading(thread: Thread) -> str:
    """Return the title, and a line about the thread's state."""
    subject = thread.messages[0].subject if thread.messages else ""
    facts = f"Thread `{thread.id}`, {thread.standing}."
    if thread.closed:
        by = f" by {_inline(thread.closed_by)}" if thread.closed_by else ""
        facts += f" Closed{by}{': ' + _inline(thread.reason) if thread.reason else '.'}"
    return f"# {_inline(subject) or 'Thread ' + thread.id}\n\n{facts}"


def entry(message: Message) -> str:
    """Return one message. Its text is fenced, so it cannot pose as a heading or load an image."""
    what: str = message.kind if message.purpose == "message" else message.purpose
    if message.guessed:
        what += f" (a guess: it did not say that it answers `{message.reply_to}`)"
    parts = [
        f"## {_inline(message.sender)} → {_inline(', '.join(message.recipients))}",
        f"{what}, {message.sent_at.astimezone():%Y-%m-%d %H:%M:%S %z}, `{message.id}`",
        _fenced(message.body, "text"),
    ]
    if message.data:
        parts.append(_fenced(json.dumps(message.data, ensure_ascii=False, indent=2), "json"))
    if message.attachments:
        parts.append("Attached: " + ", ".join(_inline(file.name) for file in message.attachments))
    return "\n\n".join(parts)


def _inline(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&#|~]", r"\\\g<0>", " ".join(text.split()))


def _fenced(text: str, language: str) -> str:
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", text)))
    return f"{fence}{language}\n{text}\n{fence}"
