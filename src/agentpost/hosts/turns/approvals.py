"""Decides on the tool calls that a host asks about, and records every one that is denied."""

from __future__ import annotations

import contextlib
import json
import threading
import time
from typing import cast

from agentpost.errors import Error, Unavailable
from agentpost.hosts.events import Action, Decision, PermissionRequest
from agentpost.office.approvals import approvals, denials
from agentpost.office.desk.protocol import Desk
from agentpost.office.values.model import Approval
from agentpost.office.values.reasons import Reason

_LOOK = 1.0
_MOST_UNANSWERED = 3
"""Waiting stops a turn's clock, so a model that kept asking would otherwise go on all night."""
_RECORDED = 2000
"""Of a call that no one is asked about, only the beginning is kept."""
_NO_OTHER_WAY = "Do not try to get the same by other means. Say in your result what is left undone."
_OTHERWISE = "Otherwise try no other way, and say in your result what is left undone."
_CANNOT_ASK = {"too_large": "too_long_to_show", "no_operator": "no_operator"}


class Approver:
    """For the turn on `claim`. The operator has `wait` seconds, or with 0 is not asked.

    A model that is denied a call is reminded of its `rights`, if its role states any.
    """

    def __init__(self, desk: Desk, claim: str, wait: float, rights: str = "") -> None:
        self._desk, self._claim, self._wait, self._rights = desk, claim, wait, rights
        self._over, self._lock = threading.Event(), threading.Lock()
        self._refusals: list[str] = []
        self._waits: list[list[float]] = []  # when someone began to be asked, and no one was left
        self._asking = self._unanswered = 0

    def take(self, request: PermissionRequest) -> None:
        """Answers the host in the background, since it may ask about several calls at once."""

        def answer() -> None:
            request.answer(self.decide(request.tool, request.action))

        threading.Thread(target=answer, name="approval", daemon=True).start()

    def decide(self, tool: str, action: Action) -> Decision:
        """Asks the operator and waits, if the turn may ask. Any trouble means no."""
        if not self._wait:
            return self._deny(tool, action, Reason("not_permitted"))
        if self._unanswered >= _MOST_UNANSWERED:
            return self._deny(tool, action, Reason("given_up"))
        self._count_asking(+1)
        try:
            ask = approvals.request_approval
            asked = self._awaited(
                self._desk.call(ask, self._claim, tool, _text(action), self._wait)
            )
        except Error as error:
            code = _CANNOT_ASK.get(error.code, "")
            return self._deny(tool, action, Reason(code, words="" if code else error.message))
        finally:
            self._count_asking(-1)
        if asked.state == "approved" and not self._over.is_set():
            return Decision(allowed=True)
        if asked.code == "unanswered" or not asked.ready:
            self._unanswered += 1
        return self._refusal(asked.reason or "no answer came")

    def record_denial(self, tool: str, action: Action, why: Reason) -> None:
        """Notes a tool call that was denied, so that it is listed with the result."""
        with contextlib.suppress(Error):  # The answer matters more.
            shown, code = _text(action)[:_RECORDED], cast(denials.Cause, why.code)
            self._desk.call(denials.record_denial, self._claim, tool, shown, why.words, code)

    def take_refusals(self) -> list[str]:
        """What the model was to be told of the calls that were denied since the last call."""
        with self._lock:
            refusals, self._refusals = self._refusals, []
        return refusals

    def is_asking(self) -> bool:
        """Whether a person is being waited for."""
        return self._asking > 0

    def waited(self, since: float = 0) -> float:
        """The seconds after the Unix time `since` in which a person was being waited for."""
        now = time.time()
        return sum(max(min(ended, now) - max(began, since), 0) for began, ended in self._waits)

    def close(self) -> None:
        """The turn is over, and with it all that it has asked for."""
        self._over.set()
        if self.is_asking():
            with contextlib.suppress(Error):  # Then they lapse by themselves.
                self._desk.call(approvals.withdraw_approvals, self._claim)

    def _count_asking(self, change: int) -> None:
        with self._lock:
            if not self._asking:
                self._waits.append([time.time(), float("inf")])
            self._asking += change
            if not self._asking:
                self._waits[-1][1] = time.time()

    def _awaited(self, asked: Approval) -> Approval:
        """The post office ends the wait. Our own clock does so only if that cannot be reached."""
        desk, give_up = self._desk, time.monotonic() + self._wait
        while not asked.ready:
            try:
                if self._over.is_set():
                    return desk.call(approvals.await_approval, asked.id, last=True)
                asked = desk.wait(approvals.await_approval, _LOOK, asked.id)
            except Unavailable:
                if self._over.wait(_LOOK) or time.monotonic() > give_up:
                    break
            except Error:
                break
        return asked

    def _deny(self, tool: str, action: Action, why: Reason) -> Decision:
        self.record_denial(tool, action, why)
        if why.code == "not_permitted" and self._rights:
            advice = f"{self._rights} If that does the job, do so. {_OTHERWISE}"
            return self._refusal(why.text, advice)
        return self._refusal(why.text)

    def _refusal(self, why: str, advice: str = _NO_OTHER_WAY) -> Decision:
        reason = f"This tool call was denied ({why}). {advice}"
        with self._lock:
            self._refusals.append(reason)
        return Decision(allowed=False, reason=reason)


def _text(action: Action) -> str:
    if isinstance(action, str):
        return action
    return "\n".join(f"{_key(name)}:{_argument(value)}" for name, value in action.items())


def _key(name: str) -> str:
    return name if name.replace("-", "_").isidentifier() else json.dumps(name, ensure_ascii=False)


def _argument(value: object) -> str:
    """Text is shown as it is. Each of several lines has a bar, so none can pose as an argument."""
    if not isinstance(value, str):
        value = json.dumps(value, ensure_ascii=False, indent=2, default=str)
    if "\n" not in value:
        return f" {value}"
    return "".join(f"\n│ {line}" for line in value.split("\n"))
