"""Words a message for an agent that reads files, and recognises a subject in a reply."""

from __future__ import annotations

import functools
import hashlib
import re
from collections.abc import Mapping
from datetime import datetime

from agentpost.extensions.folders.files.letters import subject_for
from agentpost.extensions.folders.model import Outgoing
from agentpost.office.values.model import Message
from agentpost.office.values.names import fold
from agentpost.value import replace

CORRECTED = "[CORRECTED]"
CANCELLED = "[CANCELLED]"
HIDDEN = "pruned/"

_PREFIX = r"\W*(?:(?:in.)?reply.to\b|re(?![a-z])|reply\b|回复|回覆|答复|回信)"
_MARK = r"\W*\[(?:failed|guessed|corrected|cancelled)\]"
# Scripts without spaces between their words are compared by the character.
_WORD = r"[\u2e80-\ua4cf]|[^\W_\u2e80-\ua4cf]+"
_GENERIC = ("", "通信", "letter", "message", "note", "answer", "response", "untitled", "消息")
_NO_NAME = ("null", "none", "nil", "n/a", "无")
_SHORTENED = 12
"""The bytes at the start of a subject that are enough to name it."""


def subject_of(message: Message) -> str:
    """Returns the subject to write. Any mark goes in it, since files have no other place."""
    subject = subject_for(message.subject, message.body)
    if message.guessed:
        subject = f"[GUESSED] {subject}"
    return f"[FAILED] {subject}" if message.purpose == "failure" else subject


def body_of(mail: Outgoing) -> str:
    """Returns the message's text, and the results of the requests that it was sent `after`."""
    parts = [mail.message.body]
    for each in mail.results:
        doubt = ", matched to it by a guess" if each.guessed else ""
        parts += ["---", f"The result of {each.reply_to}, from {each.sender}{doubt}:", each.body]
    return "\n\n".join(parts)


def cancellation(message: Message, at: datetime, *, expired: bool) -> Message:
    """Returns the notice that this message was cancelled or has expired, in its language."""
    subject = subject_of(message)
    if re.search("[\u4e00-\u9fff]", subject):
        ending = "已过期" if expired else "已取消"
        body = f"“{subject}”（{message.id}）{ending}。请不要再处理，也不必回复。"
    else:
        ending = "has expired, and is withdrawn" if expired else "has been cancelled"
        body = f'"{subject}" ({message.id}) {ending}. Do no more for it. It needs no reply.'
    return replace(
        message,
        kind="notify",
        purpose="notice",
        subject=f"{CANCELLED} {subject}",
        body=body,
        data={},
        attachments=(),
        reply_to=None,
        expects_reply=False,
        guessed=False,
        sent_at=at,
    )


def gist(subject: str) -> str:
    """Returns a subject without "Re:", letter case and punctuation, which file names lose."""
    return "".join(_words(subject))


def topic(subject: str) -> str:
    """Returns a hash of a subject's gist. It is stored, so it must not change."""
    return digest(gist(subject))[:16]


def is_reply(subject: str) -> bool:
    """Whether it begins with "Re:", or the like."""
    return bool(re.match(_PREFIX, fold(subject[:100])))


def is_generic(subject: str) -> bool:
    """Whether a subject is one that writers use when they have none, and so names nothing."""
    return not gist(subject) or (gist(subject) in _GENERIC and not is_reply(subject))


def repeats(reply: str, request: str) -> bool:
    """Whether a reply's subject has all of a request's in whole words, or is its beginning."""
    said, asked = _words(reply), _words(request)
    if not asked:
        return False
    # A subject that was made of a text's first words may end in the middle of one.
    end = " " if len(request) < 40 else ""
    if f" {' '.join(asked)}{end}" in f" {' '.join(said)} ":
        return True
    cut = "".join(said)
    return len(cut.encode()) >= _SHORTENED and "".join(asked).startswith(cut)


@functools.lru_cache(maxsize=256)
def _words(subject: str) -> tuple[str, ...]:
    return tuple(re.findall(_WORD, re.sub(f"^(?:{_MARK}|{_PREFIX})+", "", fold(subject[:1000]))))


def name_in(reference: str) -> str:
    """Returns the name that a field such as `thread` gives, without markup or a path around it."""
    name = reference[:500].strip("<>[]()#~-`*\"' ")
    if name.endswith(".md"):
        name = name.removesuffix(".md").rpartition("/")[2]
    return "" if fold(name) in _NO_NAME or not name.isprintable() else name


def label(reference: str) -> str:
    """Returns a hash of the name that a field gives, or "". It is stored, so it must not change."""
    return digest(fold(name))[:16] if (name := name_in(reference)) else ""


def references(data: Mapping[str, object]) -> dict[str, object]:
    """Returns the fields by which an orchestrator ties mail to its work, such as `project_id`."""
    return {name: id for name, id in data.items() if name.endswith("_id") and id is not None}


def attachment_place(message: Message, name: str) -> str:
    """Returns the path within the folder for one of a message's attachments."""
    return f"attachments/{message.id}/{name}"


def hidden(name: str) -> str:
    """Returns what is stored in place of a pruned letter's name, which would show its subject."""
    return f"{HIDDEN}{digest(name)}"


def digest(*content: object) -> str:
    """Returns a hash of what mail says. It is stored, so how it is made is part of the format."""
    return hashlib.sha256(ascii(content).encode()).hexdigest()[:32]
