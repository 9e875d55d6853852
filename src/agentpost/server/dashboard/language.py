"""The dashboard's words, in English or Chinese. English is in the templates, Chinese in zh.toml."""

from __future__ import annotations

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

_CHINESE = tomllib.loads(Path(__file__).with_name("zh.toml").read_text(encoding="utf-8"))
_UNITS = ((86400, "{n} d"), (3600, "{n} h"), (60, "{n} min"))


@dataclass(frozen=True)
class Language:
    """`words` replaces English phrases; `reasons`, those that the post office has stored."""

    tag: str
    words: dict[str, str]
    reasons: dict[str, str]

    def say(self, phrase: str, /, **parts: object) -> str:
        """The phrase with its parts filled in. In `one|many`, the part `n` chooses."""
        one, _, many = self.words.get(phrase, phrase).partition("|")
        form = many if many and parts["n"] != 1 else one
        return form.format(**{k: f"{v:,}" if type(v) is int else v for k, v in parts.items()})

    def reason(self, text: str) -> str:
        """Why mail stopped: translated if the post office said it, untouched if an agent did."""
        for pattern, translation in self.reasons.items():
            if found := re.fullmatch(pattern, text[:300]):
                return translation.format(*found.groups())
        return text

    def duration(self, seconds: float) -> str:
        """A length of time, to the precision that a person cares for."""
        for size, phrase in _UNITS:
            if seconds >= 2 * size or seconds == size:
                return self.say(phrase, n=round(seconds / size))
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


LANGUAGES = {
    "en": Language("en", {}, {}),
    "zh": Language("zh-Hans", _CHINESE["words"], _CHINESE["reasons"]),
}


def choose(chosen: str | None, accepted: str) -> Language:
    """The language that the person chose, else the first of the browser's that there is."""
    wishes = [chosen or "", *re.findall(r"(?:^|,)\s*([a-z]+)", accepted.lower())]
    return next((LANGUAGES[wish] for wish in wishes if wish in LANGUAGES), LANGUAGES["en"])
