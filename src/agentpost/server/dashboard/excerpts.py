"""The part of a long text that matters: a search's hit, or the line that names a failure."""

from __future__ import annotations

import json
import re

from markupsafe import Markup

from agentpost.office.search.tokenizer import fold
from agentpost.office.values.model import Message
from agentpost.server.dashboard.markdown import in_order

_BEFORE, _LENGTH = 40, 140
_SPACED = "0-9a-z\u00c0-\u0dff"
"""The letters of scripts with spaces, in which a search finds only whole words."""

_ERROR = re.compile(
    r"(Uncaught )?[\w.$]*(Error|Exception)( \[\w+])?(:|$)|(?i:error|fatal|panic)\S*:"
    r"|Exception in thread |thread '.*panicked"
)
_TRAILER = re.compile(r"at \S|Node\.js v\d|\(Use `node |note: run with |[]{}^ ]*$")
_ESCAPE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f]")


def marked(text: str, sought: str) -> Markup:
    """The text around the first of the sought words, which are marked. Empty if it has none."""
    # Where folding moves no character, a hit is also found under its accents.
    folded = fold(text)
    searched, pattern = folded if len(folded) == len(text) else text, _pattern(sought)
    if not (first := pattern.search(searched)):
        return Markup()
    at = start = max(first.start() - _BEFORE, 0)
    end, parts = max(start + _LENGTH, first.end()), [Markup("…" if start else "")]
    for hit in pattern.finditer(searched, first.start(), end + _LENGTH):
        if hit.end() <= end:
            before, word = in_order(text[at : hit.start()]), in_order(text[hit.start() : hit.end()])
            parts.append(Markup("{}<mark>{}</mark>").format(before, word))
            at = hit.end()
    return Markup().join([*parts, in_order(text[at:end]), "…" if end < len(text) else ""])


def hit_in(message: Message, sought: str) -> Markup:
    """The same for the first part of a message that has a hit: its body, file names or data."""
    return (
        marked(message.body, sought)
        or marked(", ".join(file.name for file in message.attachments), sought)
        or marked(json.dumps(message.data, ensure_ascii=False) if message.data else "", sought)
    )


def error_line(output: str) -> str:
    """The last line in which a program names an error; else the last that is no part of a trace."""
    lines = [line.strip()[:1000] for line in reversed(output.strip().splitlines())]
    named = (line for line in lines if _ERROR.match(line))
    telling = (line for line in lines if not _TRAILER.match(line))
    return next(named, "") or next(telling, "") or "".join(lines[:1])


def without_escapes(output: str) -> str:
    """Remove the colours and control characters that a program meant for a terminal."""
    return in_order(_ESCAPE.sub("", output))


def _pattern(sought: str) -> re.Pattern[str]:
    phrases = [re.findall(r"[^\W_]+", part) for part in re.split(r"[\s,;、。]", fold(sought))]
    choices = [_whole(words) for words in phrases if words] or map(re.escape, sought.split())
    return re.compile("|".join(choices) or "(?!)", re.IGNORECASE)


def _whole(words: list[str]) -> str:
    letter = f"[{_SPACED}]"
    opening = f"(?<!{letter})" if re.match(letter, words[0][0]) else ""
    closing = f"(?!{letter})" if re.match(letter, words[-1][-1]) else ""
    return opening + r"[\W_]{1,9}".join(words) + closing
