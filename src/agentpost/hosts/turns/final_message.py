"""Gets from a model a final message that says how its work has ended, and makes it a result."""

from __future__ import annotations

import math
from collections.abc import Callable

from agentpost.hosts import prompt
from agentpost.hosts.failures import failure, reads_as_outage
from agentpost.hosts.host import Host
from agentpost.hosts.program import Outage, TurnFailed
from agentpost.hosts.turns import closing_line
from agentpost.hosts.turns.exchange import Exchange
from agentpost.office.turns.deferring import Ending
from agentpost.office.values.silence import is_silent
from agentpost.worker.results import Result

JOB_WAIT = 60.0
"""Seconds for which a background job is waited for, before the model is asked about it."""
_MOST_REFUSALS = 3


class FinalMessage:
    """`needs_line` says whether the final message, as things now stand, would be a result.

    `refusals` gives the reasons for the tool calls that were denied since it was last called.
    """

    def __init__(
        self,
        host: Host,
        exchange: Exchange,
        needs_line: Callable[[], bool],
        refusals: Callable[[], list[str]],
        has_job: Callable[[], bool],
    ) -> None:
        self._host, self._exchange = host, exchange
        self._needs_line, self._refusals, self._has_job = needs_line, refusals, has_job

    def to(self, wake: str) -> Result:
        """Prompts the model with `wake`, and once more if its answer is not known to be whole."""
        text = self._ask(wake)
        if result := self._judge(text):
            return result
        waits = self._has_job() and self._needs_line()
        if waits and (later := self._exchange.await_job(JOB_WAIT)):
            text = later
            if result := self._judge(text):
                return result
        words, stated = closing_line.read(text)
        try:
            return self._ask_again(words)
        except Outage:
            raise
        except TurnFailed:  # The work may be finished, and must not be done again.
            return _result(words, stated or "unconfirmed")

    def _ask(self, text: str) -> str:
        """Some hosts end the turn at a denied tool call, before the model has had its say."""
        answer = self._exchange.ask(text)
        for _ in range(_MOST_REFUSALS):
            if not (refusals := self._refusals()) or answer.strip():
                break
            answer = self._exchange.ask(prompt.after_refusal(refusals, self._host.triggers))
        return answer

    def _judge(self, text: str) -> Result | None:
        """The result, or None if the model must be asked."""
        words, stated = closing_line.read(text)
        if is_silent(words):
            return _result(words, "failed" if stated == "failed" else None)
        if stated and words:
            return _result(words, stated)
        if reads_as_outage(words):
            if not self._exchange.tokens:  # No model has said this.
                raise failure(self._host.name(), words, is_outage=True)
            return None
        if not (text.strip() or self._exchange.has_begun):
            raise failure(self._host.name(), "The model gave no answer.", is_outage=False)
        return None if self._has_job() or self._needs_line() else _result(words, "unconfirmed")

    def _ask_again(self, earlier: str) -> Result:
        again = prompt.asking_again(has_job=self._has_job(), awaits_mail=not self._needs_line())
        text = self._ask(again)
        while not closing_line.read(text)[1] and self._has_job():
            text = self._exchange.await_job(math.inf) or text
        words, stated = closing_line.read(text)
        if stated:
            return _result(words or earlier or stated.capitalize() + ".", stated)
        if reads_as_outage(words):
            raise failure(self._host.name(), words, is_outage=True)
        if is_silent(words) and not earlier:
            return _result(words, None)
        both = [each for each in dict.fromkeys((earlier, words)) if each and not is_silent(each)]
        return _result("\n\n".join(both), "unconfirmed")


def _result(words: str, stated: Ending | None) -> Result:
    """Unconfirmed words end a request badly only if they turn out to be its result."""
    return Result(kind="answer", text=words, stated=stated, by_model=True)
