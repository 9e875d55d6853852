"""A letter: one Markdown file with an optional header, and its name."""

from __future__ import annotations

import re
from datetime import datetime
from typing import TYPE_CHECKING, Literal

from agentpost.errors import Invalid
from agentpost.extensions.folders.files.portable import disk, text_of
from agentpost.value import Value

if TYPE_CHECKING:
    from agentpost.extensions.folders.files.letter_types import LetterType

Language = Literal["zh", "en"]

_LABELS = {
    "zh": ("发件人", "收件人", "时间", "类型", "编号"),
    "en": ("From", "To", "Time", "Type", "ID"),
}
_TYPE_NAMES: dict[LetterType, dict[Language, str]] = {
    "notice": {"zh": "通知", "en": "Notice"},
    "reply": {"zh": "回复", "en": "Reply"},
    "request": {"zh": "请求", "en": "Request"},
}
_NUMBERED = re.compile(r"\d{4}-\d\d-\d\d_(?:\d+(?:x\d+)?_)?")
_COPY = re.compile(r"~\d{4,}$")
# Of the 255 bytes that a name may have, the rest is for the date, the number and the ending.
_SUBJECT_BYTES = 150


class Letter(Value):
    """What a letter says. `sender` and `recipient` are display names: the box decides who it is."""

    subject: str
    body: str
    type: LetterType | None = None
    time: datetime | None = None
    sender: str = ""
    recipient: str = ""
    language: Language | None = None
    """Which template it follows; None if it has no header."""
    id: str = ""
    """The message's id, which a request from the post office shows."""
    own_id: str = ""
    """The id that its writer gave it, by which other letters may name it."""
    thread: str = ""
    in_reply_to: str = ""


class Reading(Value):
    """A `letter`, and what else its file's `text` tells.

    `said` is the body without what it has kept of the header. `has_type` is true also for a type
    that is not understood.
    """

    letter: Letter
    text: str
    said: str
    has_type: bool


def is_letter_name(name: str) -> bool:
    """Whether a file of this name, directly in a box, is a letter."""
    return name.endswith(".md") and not name.startswith(".")


def parse(raw: bytes, name: str, box: str = "") -> Letter | None:
    """Reads the file called `name`. None if it is blank, as it is before its writer has begun."""
    return reading.letter if (reading := read(raw, name, box)) else None


def read(raw: bytes, name: str, box: str = "") -> Reading | None:
    """Reads a file as `parse` does, with more detail.

    The `box` helps to tell a header from prose.
    """
    # The parsers are slow to import, and only those who read a letter need them.
    from agentpost.extensions.folders.files import letter_header

    if not (text := _text(raw)).strip():
        return None
    values, kept, said = letter_header.read(text, box)
    letter = Letter(
        subject=values.subject or subject_in(name),
        body="\n\n".join(filter(None, (kept, said))),
        type=values.type,
        time=values.time,
        sender=values.first("from"),
        recipient=values.first("to"),
        language=values.language,
        id=values.id,
        own_id=values.own_id,
        thread=values.thread,
        in_reply_to=values.in_reply_to,
    )
    return Reading(letter=letter, text=text, said=said, has_type=bool(values.first("type")))


def prepare() -> None:
    """Loads the parsers that `read` needs, so that a waiting reader can do that ahead of time."""
    read("# 信\n".encode(), "")


def _text(raw: bytes) -> str:
    text = text_of(raw)
    if "\0" in text:
        raise disk.Unreadable("holds NUL bytes, so it is binary")
    return text if "\n" in text else text.replace("\r", "\n")


def render(letter: Letter) -> str:
    """Writes the letter in its language's template, which is the Chinese one by default."""
    language = letter.language or "zh"
    time = letter.time
    if time and time.tzinfo:
        time = time.astimezone().replace(tzinfo=None)
    values = (
        letter.sender,
        letter.recipient,
        time.isoformat(" ", "minutes") if time else None,
        _TYPE_NAMES[letter.type][language] if letter.type else None,
        letter.id or None,
    )
    colon = "：" if language == "zh" else ": "
    header = "\n".join(
        f"**{label}**{colon}{one_line(value)}"
        for label, value in zip(_LABELS[language], values, strict=True)
        if value is not None
    )
    return f"# 📬 {one_line(letter.subject)}\n\n{header}\n\n---\n\n{letter.body.rstrip()}\n"


def encode(text: str) -> bytes:
    """Encodes a letter's text, or raises `Invalid` if it could not be read back."""
    try:
        if "\0" not in text:
            return text.encode()
    except UnicodeEncodeError:
        pass
    hint = "Send text in UTF-8, and name a binary file by its path."
    raise Invalid("The letter holds NUL or is not valid UTF-8.", hint, code="invalid_text")


def one_line(text: str) -> str:
    """Returns `text` on one line, so that it cannot add a field to the header."""
    return " ".join(text.split())


def subject_for(subject: str, body: str) -> str:
    """Returns the subject or, if there is none, the body's first words."""
    return one_line(subject) or one_line(body.strip()[:200])[:40].strip() or "-"


def subject_in(name: str) -> str:
    """Returns the subject that a file's name gives."""
    stem = name.removesuffix(".md")
    if prefix := _NUMBERED.match(stem):
        stem = _COPY.sub("", stem[prefix.end() :]) or stem
    # A name may be any bytes, but a subject is text.
    return stem.encode(errors="replace").decode()


def numbered_name(day: datetime, number: int, subject: str) -> str:
    """`YYYY-MM-DD_NNN_subject.md`. Past 999, the number takes a form that still sorts in order."""
    serial = f"{number:03}" if number < 1000 else f"999x{number:06}"
    return f"{day:%Y-%m-%d}_{serial}_{_for_name(subject)}.md"


def number_in(name: str) -> int:
    """Returns the number that `numbered_name` put in a name, or 0 for any other name."""
    match = re.match(r"\d{4}-\d\d-\d\d_(?:999x(\d{6})|(\d{3}))_", name)
    return int(match[1] or match[2]) if match else 0


def numbering(name: str) -> str:
    """Returns the date and the number with which a name begins, without its subject."""
    return prefix[0] if (prefix := _NUMBERED.match(name)) else ""


def timed_name(time: datetime, copy: int, subject: str) -> str:
    """`YYYY-MM-DD_HHMM_subject.md`. Further copies in that minute end so that they sort later."""
    ending = f"~{copy:04}" if copy > 1 else ""
    return f"{time:%Y-%m-%d_%H%M}_{_for_name(subject)}{ending}.md"


def _for_name(subject: str) -> str:
    """Returns a subject in a form that every file system accepts in a name."""
    printable = "".join(c for c in one_line(subject) if c.isprintable())
    safe = re.sub(r'[/\\:?*"<>|]|\.{2,}', "-", printable)
    return safe.encode()[:_SUBJECT_BYTES].decode(errors="ignore").strip(" .-") or "letter"
