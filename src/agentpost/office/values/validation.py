"""What the post office accepts. Each check raises `Invalid`, or returns what is to be stored."""

from __future__ import annotations

import json
import math
from collections.abc import Sequence

from agentpost.errors import Invalid, excerpt
from agentpost.office.values import names
from agentpost.office.values.model import KINDS, PRIORITIES, Draft, File
from agentpost.office.values.settings import Rules
from agentpost.office.values.units import say_size

DEEPEST_DATA = 32
LONGEST_PAGE = 1000
LONGEST_NOTE = 16_000
MOST_RECIPIENTS = 20_000
"""Of one message, or of all in one batch. It also bounds every list of names."""
_LONGEST_ADDRESSES = 2**20
_MOST_FILES = 100
_LARGEST_BUDGET = 10_000_000


def text(value: str, what: str, longest: int | None = None) -> str:
    """Check for valid Unicode of at most `longest` characters. PostgreSQL cannot store a NUL."""
    if not isinstance(value, str):
        raise Invalid(f"{what} must be text, not {type(value).__name__}.", "Pass a str.")
    if longest is not None and len(value) > longest:
        raise Invalid(
            f"{what} is over {longest} characters.",
            "Shorten it.",
            code="too_large",
            values={"longest": longest},
        )
    try:
        if not value.isascii():
            value.encode()
    except UnicodeEncodeError as error:
        raise Invalid(
            f"{what} is not valid Unicode (at character {error.start}).",
            "Convert it to UTF-8, or send it as an attachment.",
            code="invalid_text",
        ) from None
    if "\0" in value:
        raise Invalid(
            f"{what} holds a NUL character.",
            "Send binary content as an attachment.",
            code="invalid_text",
        )
    return value


def note(value: str) -> str:
    """Make any text fit for the history. It is never refused, or reporting a failure could fail."""
    clean = str(value).replace("\0", "\ufffd").encode(errors="replace").decode()
    return clean if len(clean) <= LONGEST_NOTE else "…" + clean[1 - LONGEST_NOTE :]


def count(value: object, what: str, most: int = LONGEST_PAGE, *, least: int = 1) -> int:
    """Check for a whole number from `least` to `most`."""
    if type(value) is not int or not least <= value <= most:
        hint = f"Give a whole number from {least} to {most}."
        raise Invalid(f"{what} cannot be {excerpt(value)}.", hint)
    return value


def addresses(given: Sequence[str]) -> list[str]:
    """The names and @groups in some lists of them, each once."""
    count(len(given), "The number of addresses", MOST_RECIPIENTS, least=0)
    joined = ",".join([text(each, "A recipient") for each in given])
    if len(joined) > _LONGEST_ADDRESSES or len(parts := names.split(joined)) > MOST_RECIPIENTS:
        raise too_many_recipients()
    return list(dict.fromkeys(parts))


def too_many_recipients() -> Invalid:
    """The error for more than `MOST_RECIPIENTS`."""
    return Invalid(
        f"This names more than {MOST_RECIPIENTS:,} recipients.",
        "Nothing was sent. Name each recipient once, and send in several calls.",
        code="too_large",
    )


def kind(value: object) -> None:
    """Check for one of the kinds of message."""
    if value not in KINDS:
        raise Invalid(f"There is no kind {excerpt(value)}.", f"Use one of {', '.join(KINDS)}.")


def too_large(what: str, setting: str, rules: Rules) -> Invalid:
    """The error for something that is over the size in the setting `max_body` or the other."""
    instead = "Send it as an attachment" if setting == "max_body" else "Send a path or a link"
    return Invalid(
        f"{what} is over the limit of {say_size(getattr(rules, setting))}.",
        f"{instead}, or raise the limit: agentpost config {setting} SIZE",
        code="too_large",
    )


def draft(given: Draft, rules: Rules) -> None:
    """Check the parts of a draft that are stored as they are."""
    _within_size(text(given.body, "The body"), "The body", rules)
    if given.subject != "":
        text(given.subject, "The subject", 1000)
    kind(given.kind)
    if given.priority not in PRIORITIES:
        fault = f"There is no priority {excerpt(given.priority)}."
        raise Invalid(fault, "Use low, normal or urgent.")
    if given.key is not None and not text(given.key, "The key", 500):
        raise Invalid("The key is empty.", "Give a key that names this message, or none.")
    if given.max_turns is not None:
        count(given.max_turns, "The turn limit", 100_000)
    if given.budget is not None:
        count(given.budget, "The budget", _LARGEST_BUDGET)
        if given.by_model:
            raise Invalid("A model cannot set a budget.", "Ask the person who gave you the work.")
    if given.deadline is not None and given.kind == "notify":
        raise Invalid("A notify cannot have a deadline.", "Use the kind delegate or query.")


def data(value: object, rules: Rules) -> str:
    """Check for a JSON object, and return it as text."""
    if value is None:
        return "{}"
    if not isinstance(value, dict):
        raise _bad_data("must be a JSON object", 'Wrap it, as in {"items": …}.')
    _walk(value, 1)
    try:
        encoded = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    except ValueError:
        raise _bad_data("holds a number with too many digits", "Send it as a string.") from None
    return _within_size(encoded, "The data", rules)


def too_deep() -> Invalid:
    """The error for data that is nested too deeply."""
    return _bad_data(f"is nested more than {DEEPEST_DATA} deep", "Flatten it, or attach it.")


def _walk(value: object, depth: int) -> None:
    if isinstance(value, dict | list | tuple):
        if depth > DEEPEST_DATA:
            raise too_deep()
        if isinstance(value, dict):
            for key in value:
                text(key, "A key in the data")
            value = list(value.values())
        for item in value:
            _walk(item, depth + 1)
    elif isinstance(value, str):
        text(value, "A string in the data")
    elif isinstance(value, float) and not math.isfinite(value):
        raise _bad_data(f"holds {value}, which JSON cannot", "Send null or a string.")
    elif not isinstance(value, int | float | None):
        raise _bad_data(f"holds a {type(value).__name__}, which JSON cannot", "Convert it.")


def _bad_data(fault: str, hint: str) -> Invalid:
    return Invalid(f"The data {fault}.", hint, code="invalid_data")


def _within_size(value: str, what: str, rules: Rules) -> str:
    if len(value) * 4 > rules.max_body and len(value.encode()) > rules.max_body:
        raise too_large(what, "max_body", rules)
    return value


def files(given: tuple[File, ...], rules: Rules) -> str:
    """Check that attachments fit and have safe names, and return their list as JSON."""
    if not given:
        return "[]"
    import mimetypes

    count(len(given), "The number of attachments", _MOST_FILES)
    listed, seen = [], set()
    for file in given:
        name = text(file.name, "An attachment's name")
        if (
            name.strip(". ") == ""
            or len(name.encode()) > 255
            or any(c in "/\\" or c < " " or "\x7f" <= c <= "\x9f" for c in name)
        ):
            raise Invalid(
                f"{name[:80]!r} cannot be the name of an attachment.",
                "Use a plain file name of up to 255 bytes, with no folder.",
                code="invalid_name",
            )
        if name.casefold() in seen:
            raise Invalid(f"Two attachments are named {name!r}.", "Rename one of them.")
        seen.add(name.casefold())
        if not isinstance(file.content, bytes):
            raise Invalid(f"The content of {name!r} must be bytes.", "Encode it.")
        media_type = text(file.media_type, "A media type", 200) or mimetypes.guess_type(name)[0]
        if not (media_type and media_type.isascii() and media_type.isprintable()):
            media_type = "application/octet-stream"
        listed.append({"name": name, "size": len(file.content), "media_type": media_type})
    if sum(len(file.content) for file in given) > rules.max_attachments:
        raise too_large("The size of the attachments", "max_attachments", rules)
    return json.dumps(listed, ensure_ascii=False)
