"""Makes mail safe to quote in any chat service.

Asking for plain text is not enough. Feishu obeys <at> in it, Discord @everyone and Markdown, and
Telegram links /commands and @names; and a webhook or a program may pass the text on to anything.
No escape is common to them all, so each active character gives way to its full-width twin.
"""

from __future__ import annotations

import re
import unicodedata

_ACTIVE = re.compile(
    r"""
      [@<>\[\]*`~\\]                     # mentions, tags, links, emphasis, code and escapes
    | (?<![A-Za-z0-9])_ | _(?![A-Za-z0-9])  # emphasis, which snake_case is not
    | (?<![A-Za-z0-9])[/!](?=[\w/])      # commands, and the // that makes a link
    | \#(?=\S) | &(?=\#?\w+;)            # channels and tags; entities
    | :(?=[\w+-]+:)(?!\d\d:\d\d)         # emoji, but for the time of day
    | \|(?=\|) | \$(?=[$A-Z{]) | \{(?=[{%])  # spoilers, formulas and templates
    """,
    re.VERBOSE,
)
_FULL_WIDTH = ord("！") - ord("!")


def inert(text: str, longest: int) -> str:
    """Return a text's opening on one line, so that it cannot pose as a line of the alert."""
    flat = " ".join(text[: longest * 8].split())
    # Controls and invisible characters could reorder the line, or split what is looked for below.
    flat = "".join(c for c in flat if unicodedata.category(c) not in ("Cc", "Cf", "Cs"))
    if len(flat) > longest or len(text) > longest * 8:
        flat = flat[: longest - 1] + "…"
    return _ACTIVE.sub(lambda found: chr(ord(found[0]) + _FULL_WIDTH), flat)
