"""A letter: one Markdown file with an optional header, and its name."""

from __future__ import annotations

import re
import unicodedata
from datetime import datetime
from typing import Literal

from agentpost.errors import Invalid
from agentpost.formats.portable import disk
from agentpost.formats.text import decode_document
from agentpost.value import Value

LetterType = Literal["notice", "reply", "request"]
Language = Literal["zh", "en"]

_FIELDS = ("from", "to", "time", "type")
_LABELS = {"zh": ("发件人", "收件人", "时间", "类型"), "en": ("From", "To", "Time", "Type")}
_FIELD_OF = {
    **{a.lower(): b for labels in _LABELS.values() for a, b in zip(labels, _FIELDS, strict=True)},
    "發件人": "from",
    "寄件人": "from",
    "時間": "time",
    "類型": "type",
    "日期": "time",
    "date": "time",
    "主题": "subject",
    "主題": "subject",
    "subject": "subject",
}
_TYPE_NAMES: dict[LetterType, dict[Language, str]] = {
    "notice": {"zh": "通知", "en": "Notice"},
    "reply": {"zh": "回复", "en": "Reply"},
    "request": {"zh": "请求", "en": "Request"},
}
_TYPE_OF: dict[str, LetterType] = {
    **{name.lower(): type for type, names in _TYPE_NAMES.items() for name in names.values()},
    "回覆": "reply",
    "請求": "request",
}

_TITLE = re.compile(r"(#{1,6})(?:\s+|(?=📬)|$)(📬\ufe0f?)?(.*)")
_FIELD = re.compile(r"(?:[-*>]\s+)?(\*\*|__|)([^*_:：]{1,20}?)\s?(?:\1\s?[:：]|[:：]\s?\1)(.*)")
_RULE = re.compile(r"-{3,}|\*{3,}|_{3,}|[—–]-?")
_TIME = re.compile(
    r"(\d{4}) ?[-/.年] ?(\d\d?) ?[-/.月] ?(\d\d?) ?日?[ T]*(上午|下午|晚上)? ?"
    r"(\d\d?)[:时点](\d\d)分?(?::(\d\d))? ?([AP]M)?"
)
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


def is_letter_name(name: str) -> bool:
    """Whether a file of this name, directly in a box, is a letter."""
    return name.endswith(".md") and not name.startswith(".")


def parse(raw: bytes, name: str) -> Letter | None:
    """Reads the file called `name`. None if it is blank, as it is before its writer has begun."""
    lines = _text(raw).split("\n")
    at = _skip_blank(lines, 0)
    if at == len(lines):
        return None
    title = _TITLE.fullmatch(lines[at].strip())
    fields, others, end = _header(lines, at + 1 if title else at)
    if not fields:
        title = title if title and (title[1] == "#" or title[2]) else None
        end = at + 1 if title else at
    subject = title[3].strip() if title else ""
    if "subject" in fields and subject not in ("", fields["subject"][1]):
        others.insert(0, "**{}**: {}".format(*fields["subject"]))
    values = {field: value for field, (_, value) in fields.items()}
    body = "\n".join([*others, ""] * bool(others) + lines[_skip_blank(lines, end) :])
    english = all(label.isascii() for label, _ in fields.values())
    return Letter(
        subject=subject or values.get("subject") or subject_in(name),
        body=body.rstrip(),
        type=type_named(values.get("type", "")),
        time=_time(values.get("time", "")),
        sender=values.get("from", ""),
        recipient=values.get("to", ""),
        language=None if not fields else "en" if english else "zh",
    )


def _text(raw: bytes) -> str:
    try:
        text = decode_document(raw, "It")
    except Invalid as error:
        raise disk.Unreadable(error.message.removeprefix("It ").removesuffix(".")) from None
    if "\0" in text:
        raise disk.Unreadable("holds NUL bytes: it is binary, or UTF-16 with no byte-order mark")
    if "\n" not in text:
        text = text.replace("\r", "\n")
    return text.lstrip("\ufeff").removesuffix("\x1a")


def _skip_blank(lines: list[str], at: int) -> int:
    while at < len(lines) and not lines[at].strip():
        at += 1
    return at


def _header(lines: list[str], at: int) -> tuple[dict[str, tuple[str, str]], list[str], int]:
    """The known fields as (label, value), the lines of others, and where the body starts."""
    fields: dict[str, tuple[str, str]] = {}
    others: list[str] = []
    bold = False
    end = at
    while (at := _skip_blank(lines, end)) < len(lines):
        line = lines[at].strip()
        if fields and _RULE.fullmatch(line):
            end = at + 1
            break
        match = _FIELD.fullmatch(line)
        field = _FIELD_OF.get(match[2].strip().lower()) if match else None
        # After a gap, only a field in the header's own style continues it; the rest is the body.
        gap = bool(fields) and at > end
        if not match or field in fields or (gap and (not field or bold != bool(match[1]))):
            break
        if field:
            fields[field] = (match[2].strip(), match[3].removesuffix("<br>").strip())
            bold = bool(match[1])
        elif match[1] or fields:
            others.append(line)
        else:
            break
        end = at + 1
    # One line, such as "Time: we have none.", is more often prose than a header.
    lone_type = "type" in fields and type_named(fields["type"][1])
    if len(fields) > 1 or lone_type or (bold and "from" in fields):
        return fields, others, end
    return {}, [], 0


def type_named(value: str) -> LetterType | None:
    """The one type that is named, whatever marks or translation stand around it."""
    types = {_TYPE_OF.get(word) for word in re.findall(r"[^\W_]+", value.lower())}
    return types.pop() if len(types) == 1 else None


def _time(value: str) -> datetime | None:
    value = unicodedata.normalize("NFKC", value).upper()
    try:
        if not (match := _TIME.fullmatch(value)):
            return datetime.fromisoformat(re.sub(r" ?UTC$", "Z", value))
        year, month, day, hour, minute, second = (int(match[n] or 0) for n in (1, 2, 3, 5, 6, 7))
        if (half := match[4] or match[8]) and hour <= 12:
            hour = hour % 12 + (0 if half in ("上午", "AM") else 12)
        return datetime(year, month, day, hour, minute, second)
    except ValueError:
        return None


def render(letter: Letter) -> str:
    """The letter in its language's template, the Chinese one by default."""
    language = letter.language or "zh"
    time = letter.time
    if time and time.tzinfo:
        time = time.astimezone().replace(tzinfo=None)
    values = (
        letter.sender,
        letter.recipient,
        time.isoformat(" ", "minutes") if time else None,
        _TYPE_NAMES[letter.type][language] if letter.type else None,
    )
    colon = "：" if language == "zh" else ": "
    header = "\n".join(
        f"**{label}**{colon}{one_line(value)}"
        for label, value in zip(_LABELS[language], values, strict=True)
        if value is not None
    )
    return f"# 📬 {one_line(letter.subject)}\n\n{header}\n\n---\n\n{letter.body.rstrip()}\n"


def encode(text: str) -> bytes:
    """The bytes of a letter's file; `Invalid` for a text that could not be read back."""
    try:
        if "\0" not in text:
            return text.encode()
    except UnicodeEncodeError:
        pass
    hint = "Send text in UTF-8, and name a binary file by its path."
    raise Invalid("The letter holds NUL or is not valid UTF-8.", hint, code="invalid_text")


def one_line(text: str) -> str:
    """`text` on one line, so that it cannot add a field to the header."""
    return " ".join(text.split())


def subject_for(subject: str, body: str) -> str:
    """A letter needs a subject: without one, the body's first words serve."""
    return one_line(subject) or one_line(body.strip()[:200])[:40].strip() or "-"


def subject_in(name: str) -> str:
    """The subject that a file's name gives."""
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
    """The number that `numbered_name` put in a name; 0 for other names."""
    match = re.match(r"\d{4}-\d\d-\d\d_(?:999x(\d{6})|(\d{3}))_", name)
    return int(match[1] or match[2]) if match else 0


def timed_name(time: datetime, copy: int, subject: str) -> str:
    """`YYYY-MM-DD_HHMM_subject.md`. Further copies in that minute end so that they sort later."""
    ending = f"~{copy:04}" if copy > 1 else ""
    return f"{time:%Y-%m-%d_%H%M}_{_for_name(subject)}{ending}.md"


def _for_name(subject: str) -> str:
    """A subject as every file system accepts it in a name."""
    printable = "".join(c for c in one_line(subject) if c.isprintable())
    safe = re.sub(r'[/\\:?*"<>|]|\.{2,}', "-", printable)
    return safe.encode()[:_SUBJECT_BYTES].decode(errors="ignore").strip(" .-") or "letter"
