"""The words of alerts and of their pages. English is in the source, Chinese in zh.po."""

from __future__ import annotations

import functools
import gettext
import io
import os
from pathlib import Path
from typing import Protocol

LANGUAGES = ("en", "zh")


class Say(Protocol):
    """Translates a phrase, and fills in its parts."""

    def __call__(self, phrase: str, /, **parts: object) -> str: ...


def of_this_shell() -> str:
    """The language of the user's locale, if it is one of ours; else English."""
    chosen = (os.environ.get(name) for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"))
    language = next(filter(None, chosen), "")[:2]
    return language if language in LANGUAGES else "en"


@functools.cache
def speaking(language: str) -> Say:
    """How to say things in one of `LANGUAGES`."""
    translations = gettext.NullTranslations()
    if language == "zh":
        from babel.messages import mofile, pofile

        compiled = io.BytesIO()
        with Path(__file__).with_name("zh.po").open("rb") as source:
            mofile.write_mo(compiled, pofile.read_po(source, abort_invalid=True))
        translations = gettext.GNUTranslations(io.BytesIO(compiled.getvalue()))
    return lambda phrase, /, **parts: translations.gettext(phrase).format_map(parts)
