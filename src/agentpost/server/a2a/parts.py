"""Converts A2A's parts to a message's body, data and attachments, and back. It fetches no URL."""

from __future__ import annotations

import contextlib
import json
import mimetypes
import re
from typing import Any

from a2a import types
from google.protobuf.json_format import MessageToJson, ParseDict, ParseError

from agentpost.errors import Invalid
from agentpost.extensions.a2a.tasks import KEY, extras
from agentpost.office.values.model import Draft, File, Message

# Protobuf nests three messages for each level of an object, and copies no more than 100.
_DEEPEST = 28


def to_draft(request: types.SendMessageRequest, key: str | None) -> Draft:
    """Make a draft: text parts become the body, raw files attachments, and one object the data.

    The other parts, and the message's own fields, are kept in the data under `KEY`.
    """
    message = request.message
    texts: list[str] = []
    files: list[File] = []
    others: list[dict[str, Any]] = []
    data: dict[str, Any] = {}
    for part in message.parts:
        kind = part.WhichOneof("content")
        if kind is None:
            raise Invalid("A part is empty.", "Give it text, raw, url or data.")
        if kind == "text":
            texts.append(part.text)
        elif kind == "raw":
            files.append(_file(part, files))
        elif not data and _is_plain_object(_plain(part).get("data")):
            data = _plain(part)["data"]
        else:
            others.append(_plain(part))
    own = types.Message(
        message_id=message.message_id,
        context_id=message.context_id,
        task_id=message.task_id,
        reference_task_ids=message.reference_task_ids,
    )
    kept = _plain(own) | {"metadata": _plain(message.metadata), "parts": others}
    settings = _plain(request.metadata)
    return Draft(
        body="\n\n".join(texts),
        kind="delegate",
        data=data | {KEY: {name: value for name, value in kept.items() if value}},
        files=tuple(files),
        key=key,
        max_turns=settings.get("maxTurns"),
    )


def to_parts(mail: Message, files: tuple[File, ...] = ()) -> list[types.Part]:
    """Return the parts of a message, of which there is always at least one."""
    parts = [types.Part(text=mail.body)] if mail.body else []
    parts += [types.Part(raw=f.content, filename=f.name, media_type=f.media_type) for f in files]
    if data := {k: v for k, v in mail.data.items() if k != KEY or not isinstance(v, dict)}:
        parts.append(_part({"data": data}, data))
    given = extras(mail.data).get("parts", [])
    parts += [_part(each, each) for each in (given if isinstance(given, list) else [given])]
    return parts or [types.Part(text="")]


def _part(fields: Any, fallback: object) -> types.Part:
    """Make a part. What protobuf cannot hold, such as a huge number, goes as JSON text."""
    with contextlib.suppress(ParseError, TypeError):
        if isinstance(fields, dict) and _fits(fields, _DEEPEST):
            part = ParseDict(fields, types.Part())
            if part.WhichOneof("content"):
                return part
    return types.Part(text=json.dumps(fallback, ensure_ascii=False), media_type="application/json")


def _fits(value: object, depth: int) -> bool:
    if isinstance(value, int):  # Its numbers are doubles.
        return abs(value) <= 2**53
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return depth > 0 and all(_fits(each, depth - 1) for each in inner)


def _is_plain_object(value: object) -> bool:
    return isinstance(value, dict) and bool(value) and KEY not in value


def _plain(value: Any) -> dict[str, Any]:
    """Convert a protobuf message to plain data. Its whole numbers, floats there, become ints."""
    try:
        found: dict[str, Any] = json.loads(MessageToJson(value, indent=None), parse_float=_number)
        return found
    except Exception:  # Protobuf has several classes for it.
        raise Invalid("The data holds NaN or Infinity.", "Send null or a string.") from None


def _number(text: str) -> float:
    number = float(text)
    return int(number) if number.is_integer() and abs(number) <= 2**53 else number


def _file(part: types.Part, earlier: list[File]) -> File:
    """Make an attachment with a plain, unique name.

    In A2A it may be a path, missing or repeated.
    """
    name = re.split(r"[/\\]", part.filename)[-1]
    name = name or f"part{mimetypes.guess_extension(part.media_type) or ''}"
    if any(name.casefold() == file.name.casefold() for file in earlier[:100]):
        name = f"{len(earlier) + 1}-{name}"
    return File(name=name, content=part.raw, media_type=part.media_type)
