"""The dashboard's words, in English or Chinese. English is in the templates, Chinese in zh.po."""

from __future__ import annotations

import contextlib
import copy
import gettext
import io
import re
from collections.abc import Mapping
from pathlib import Path

from babel.messages import Catalog, mofile, pofile

from agentpost.errors import Error
from agentpost.office.values.model import Message

_PART = re.compile(r"\\{(\w+)\\}")
_LONGEST_STORED = 5000


class Language:
    """Translates the dashboard's phrases by their English, and the post office's by their code."""

    def __init__(self, tag: str, catalog: Catalog) -> None:
        self.tag = tag
        compiled = io.BytesIO()  # In memory, so that no compiled file can fall behind its source.
        mofile.write_mo(compiled, catalog)
        self._translations = gettext.GNUTranslations(io.BytesIO(compiled.getvalue()))
        self._english: dict[str, list[str]] = {}
        for each in catalog:
            self._english.setdefault(each.context or "", []).append(str(each.id))
        self._stored = {
            code: re.compile(_PART.sub(_any_value, re.escape(english[0])), re.DOTALL)
            for code, english in self._english.items()
            if code.startswith(("reason.", "notice."))
        }

    def say(self, phrase: str, /, **parts: object) -> str:
        """The phrase with its parts filled in."""
        return _filled(self._translations.gettext(phrase), parts)

    def count(self, one: str, many: str, number: int, /, **parts: object) -> str:
        """The phrase that suits the number, which is its part `n`."""
        return _filled(self._translations.ngettext(one, many, number), {"n": number} | parts)

    def error(self, error: Error) -> Error:
        """The error, with its message and its hint in this language where they are translated."""
        said = copy.copy(error)
        said.message = self._coded(f"error.{error.code}", error.values) or error.message
        said.hint = self._coded(f"hint.{error.code}", error.values) or error.hint
        return said

    def subject(self, message: Message) -> str:
        """A message's subject: translated if postmaster wrote it, untouched if an agent did."""
        if message.purpose != "notice":
            return message.subject
        coded = self._coded(f"notice.{message.data.get('notice')}", message.data)
        return coded or self.reason(message.subject)

    def body(self, message: Message) -> str:
        """A message's body. Of a notice, what follows the first paragraph quotes an agent."""
        if message.purpose != "notice":
            return message.body
        if not (advice := self._coded(f"advice.{message.data.get('notice')}", message.data)):
            return message.body
        cause = self._coded(f"rule.{message.data.get('rule')}", message.data) or ""
        quoted = self.reason(message.body.partition("\n\n")[2])
        return f"{self.subject(message)}。{cause}{advice}\n\n{quoted}".strip()

    def reason(self, text: str) -> str:
        """What the post office stored without a code, such as why mail stopped, if it is known."""
        for code, pattern in self._stored.items():
            if found := pattern.fullmatch(text[:_LONGEST_STORED]):
                return self._coded(code, found.groupdict()) or text
        return text

    def duration(self, seconds: float) -> str:
        """A length of time, to the precision that a person cares for."""
        if seconds >= 2 * 86400 or seconds == 86400:
            return self.say("{n} d", n=round(seconds / 86400))
        if seconds >= 2 * 3600 or seconds == 3600:
            return self.say("{n} h", n=round(seconds / 3600))
        if seconds >= 2 * 60 or seconds == 60:
            return self.say("{n} min", n=round(seconds / 60))
        if 0 < seconds < 0.9995:
            return self.say("{n} ms", n=round(seconds * 1000))
        return self.say("{n} s", n=f"{round(seconds, 1 if seconds < 10 else 0):g}")

    def ago(self, seconds: float) -> str:
        """How long ago something was; or, if `seconds` is negative, how soon it will be."""
        if seconds < 0:
            return self.say("in {time}", time=self.duration(max(round(-seconds), 1)))
        if seconds < 60:
            return self.say("just now")
        return self.say("{time} ago", time=self.duration(seconds // 60 * 60))

    def _coded(self, code: str, values: Mapping[str, object]) -> str | None:
        """By the first of the code's entries for which all the values are given, if any."""
        for english in self._english.get(code, ()):
            with contextlib.suppress(KeyError):
                return _filled(self._translations.pgettext(code, english), values)
        return None


def _any_value(part: re.Match[str]) -> str:
    """A pattern for a part: one word, unless it is a `text`."""
    return "(?P<text>.+)" if part[1] == "text" else rf"(?P<{part[1]}>\S+)"


def _filled(phrase: str, parts: Mapping[str, object]) -> str:
    return phrase.format_map({k: f"{v:,}" if type(v) is int else v for k, v in parts.items()})


with Path(__file__).with_name("zh.po").open("rb") as _source:
    LANGUAGES = {
        "en": Language("en", Catalog("en")),
        "zh": Language("zh-Hans", pofile.read_po(_source, abort_invalid=True)),
    }


def choose(chosen: str | None, accepted: str) -> Language:
    """The language that the person chose, else the first of the browser's that there is."""
    wishes = [chosen or "", *re.findall(r"(?:^|,)\s*([a-z]+)", accepted.lower())]
    return next((LANGUAGES[wish] for wish in wishes if wish in LANGUAGES), LANGUAGES["en"])
