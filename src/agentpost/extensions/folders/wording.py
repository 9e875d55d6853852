"""How a message is put to an agent that reads files, and how a subject is known again."""

from __future__ import annotations

import hashlib
import re

from agentpost.formats.letters import subject_for
from agentpost.office.values.model import Message
from agentpost.office.values.names import fold

_REPLY_PREFIX = re.compile(r"^(?:\W*(?:re\b|reply\b|回复|回覆|答复))+")


def subject_of(message: Message) -> str:
    """The subject under which the message is written. Files have no other way to show a failure."""
    subject = subject_for(message.subject, message.body)
    return f"[FAILED] {subject}" if message.purpose == "failure" else subject


def gist(subject: str) -> str:
    """A subject without "Re:", letter case and punctuation, which a file's name may have lost."""
    return re.sub(r"[\W_]+", "", _REPLY_PREFIX.sub("", fold(subject)))


def attachment_place(message: Message, name: str) -> str:
    """Where in the folder one of a message's attachments is put."""
    return f"attachments/{message.id}/{name}"


def digest(*content: object) -> str:
    """A hash of what mail says. It is stored, so how it is made is part of the format."""
    return hashlib.sha256(ascii(content).encode()).hexdigest()[:32]
