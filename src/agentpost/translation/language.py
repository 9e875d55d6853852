"""Says things in English, which is in the source and the templates, or in the Chinese of zh.po."""

from __future__ import annotations

import contextlib
import copy
import functools
import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

from agentpost.errors import Error
from agentpost.office.approvals import denials
from agentpost.office.values.model import AgentInfo, Denial, Message

LANGUAGES = ("en", "zh")


class Say(Protocol):
    """Translates a phrase, and fills in its parts."""

    def __call__(self, phrase: str, /, **parts: object) -> str: ...


class Coded(Protocol):
    """A delivery, a wait, an approval or a denial: a code with values, and that in English."""

    @property
    def code(self) -> str: ...

    @property
    def values(self) -> Mapping[str, str | int]: ...

    @property
    def reason(self) -> str: ...


class Language:
    """Translates a page's phrases by their English, and the post office's by their code.

    `catalogue` has the translations by their context and their English. That of a phrase is "".
    """

    def __init__(self, tag: str, catalogue: Mapping[str, Mapping[str, str]]) -> None:
        self.tag, self._catalogue, self._phrases = tag, catalogue, catalogue.get("", {})

    def say(self, phrase: str, /, **parts: object) -> str:
        """The phrase with its parts filled in."""
        return _filled(self._phrases.get(phrase, phrase), parts)

    def count(self, one: str, many: str, number: int, /, **parts: object) -> str:
        """The phrase that suits the number, which is its part `n`."""
        english = one if number == 1 else many
        return _filled(self._phrases.get(one, english), {"n": number} | parts)

    def error(self, error: Error) -> Error:
        """Translate an error. One with no entry is quoted in English, after its sort."""
        said, sort = copy.copy(error), f"sort.{type(error).code}"
        said.message = (
            self._coded(f"error.{error.code}", error.values)
            or self._coded(sort, {"text": error.message})
            or error.message
        )
        said.hint = self._coded(f"hint.{error.code}", error.values) or error.hint
        return said

    def subject(self, message: Message) -> str:
        """A message's subject: translated if postmaster wrote it, untouched if an agent did."""
        if message.purpose == "approval":
            return self.say(
                "{name} asks to use {tool}", name=message.sender, tool=message.data.get("tool")
            )
        if message.purpose != "notice":
            return message.subject
        return self._coded(f"notice.{message.data.get('notice')}", message.data) or message.subject

    def body(self, message: Message, denied: Sequence[Denial] = ()) -> str:
        """A message's body, with what postmaster wrote translated. An agent's words are kept.

        A result comes with the calls that were `denied` for it. The text of an approval is only
        for those who read it as plain mail: a page shows the approval itself.
        """
        if message.purpose == "approval":
            return ""
        if message.purpose == "notice":
            return self._notice(message)
        english = denials.as_text(message.sender, denied) if denied else ""
        if english and message.body.endswith(english):
            return message.body.removesuffix(english) + (self._denials(message, denied) or english)
        return message.body

    def reason(self, why: Coded) -> str:
        """Why mail stands as it does, or what came of an approval, followed by an agent's words."""
        return self._reason(why.code, why.values) or why.reason

    def down_reason(self, agent: AgentInfo) -> str:
        """The last failure of an agent that is down. What its host has said is kept as it is."""
        return self._reason("outage", agent.down_values or {}) or agent.down_reason

    def _reason(self, code: str, values: Mapping[str, object]) -> str:
        """The sentences of a code and of its cause, and an agent's words. Empty if it has none."""
        sentences = (self._coded(f"reason.{each}", values) for each in (code, values.get("cause")))
        if not (said := "：".join(filter(None, sentences))):
            return ""
        return f"{said}：{values['text']}" if "text" in values else said

    def _notice(self, message: Message) -> str:
        data = message.data
        if not (advice := self._coded(f"advice.{data.get('notice')}", data)):
            return message.body
        rule = self._coded(f"rule.{data.get('rule')}", data) or ""
        quoted = message.body.partition("\n\n")[2]
        if "code" in data:  # The quotation has one line of postmaster's, and then an agent's words.
            why = self._reason(data["code"], data.get("values", {}))
            quoted = "：".join(part for part in (why, quoted.partition("\n")[2]) if part)
        return f"{self.subject(message)}。{rule}{advice}\n\n{quoted}".strip()

    def _denials(self, result: Message, denied: Sequence[Denial]) -> str | None:
        if not (head := self._coded("denials", {"n": len(denied)})):
            return None
        lines = [f"[postmaster] {head}"]
        for each in denied[-denials.MOST_LISTED :]:
            agent = "" if each.agent == result.sender else each.agent
            lines.append(f"- {denials.line(each.tool, each.action, self.reason(each), agent)}")
        return "\n".join(lines)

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
        """Translate a code by the first of its entries for which all the values are given."""
        for phrase in self._catalogue.get(code, {}).values():
            with contextlib.suppress(KeyError):
                return _filled(phrase, values)
        return None


def _filled(phrase: str, parts: Mapping[str, object]) -> str:
    return phrase.format_map({k: f"{v:,}" if type(v) is int else v for k, v in parts.items()})


@functools.cache
def speaking(language: str) -> Language:
    """Return the translator for one of `LANGUAGES`."""
    if language != "zh":
        return Language("en", {})
    compiled = Path(__file__).with_name("zh.json")  # hatch_build.py makes it from zh.po.
    return Language("zh-Hans", json.loads(compiled.read_bytes()))


def of_this_shell() -> str:
    """The language of the user's locale, if it is one of ours; else English."""
    chosen = (os.environ.get(name) for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"))
    language = next(filter(None, chosen), "")[:2]
    return language if language in LANGUAGES else "en"
