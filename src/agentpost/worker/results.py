"""What a handler makes of a message, and how that ends its claim."""

from __future__ import annotations

import time
from typing import Literal

from agentpost.errors import Error, StaleClaim, Unavailable
from agentpost.office.desk.protocol import Desk
from agentpost.office.mail import claims, status
from agentpost.office.turns import deferring
from agentpost.office.values import validation
from agentpost.office.values.model import Claimed
from agentpost.office.values.reasons import Reason
from agentpost.value import Value

Ending = Literal[
    "replied",
    "held",
    "done",
    "deferred",
    "failed",
    "dead",
    "outage",
    "returned",
    "cancelled",
    "lost",
    "asked",
    "unconfirmed",
]
_LONGEST_RESET = 31 * 86400.0


class Result(Value):
    """An `answer`, a `failure` that uses an attempt, or an `outage` that uses none.

    An answer's text is the reply if one is expected, else a note in the history; with no text the
    claim is just finished, and its sender is told the `remark`. For the other two, the text is the
    reason. An answer `by_model` is only a note while its request waits: see `deferring.conclude`.
    """

    kind: Literal["answer", "failure", "outage"]
    text: str = ""
    remark: str = ""
    by_model: bool = False
    senders: tuple[str, ...] = ()
    #: How a model has said that its work ended.
    stated: deferring.Ending | None = None
    #: The Unix time at which an outage is said to end.
    until: float | None = None
    #: What has failed, for pages in other languages. Its `words` take the place of `text`.
    why: Reason | None = None


class Report(Value):
    """How one claim ended, after how many `seconds`. `detail` is the answer or the reason."""

    mail: Claimed
    ending: Ending
    detail: str
    seconds: float


def settle(desk: Desk, mail: Claimed, result: Result | None) -> tuple[Ending, str]:
    """End the claim, or with no result give it back. Safe to repeat after `Unavailable`.

    A claim takes one answer only, so neither a repeat nor a handler that has replied for itself
    can cause a second.
    """
    try:
        if result is None:
            desk.call(claims.give_back, (mail.claim,))
            return "returned", ""
        if result.kind == "answer":
            return _answer(desk, mail, result)
        return _fail(desk, mail, result)
    except Unavailable:
        raise
    except Error as error:
        if is_finished(error):
            return _as_handler_ended(desk, mail, error)
        return "cancelled" if error.code == "cancelled" else "lost", error.message


def is_finished(error: Error) -> bool:
    """Whether the claim is over because it was itself answered or finished."""
    return error.code == "already_finished"


def _as_handler_ended(desk: Desk, mail: Claimed, error: Error) -> tuple[Ending, str]:
    """Report a claim that the handler has finished by itself, maybe with a bad result."""
    copies = desk.call(status.status, mail.id).deliveries
    own = next(copy for copy in copies if copy.recipient == mail.recipient)
    return ("failed", own.reason) if own.status == "failed" else ("done", error.message)


def _answer(desk: Desk, mail: Claimed, result: Result) -> tuple[Ending, str]:
    # What can only be kept for people must reach the history whatever it holds.
    may_be_sent = mail.expects_reply or result.by_model
    text = result.text if may_be_sent else validation.note(result.text)
    remark = validation.note(result.remark)
    try:
        ending = result.stated or "done"
        ended = desk.call(
            deferring.conclude, mail.claim, text, remark, result.by_model, result.senders, ending
        )
    except (StaleClaim, Unavailable):
        raise
    except Error as error:
        return _fail(desk, mail, Result(kind="failure", text=f"The answer was refused: {error}"))
    if ended.outcome == "held":
        return "held", " ".join(ended.warnings)
    if ended.outcome == "replied" and ending == "failed" and mail.kind != "collaborate":
        return "failed", result.text
    return ended.outcome, result.text or remark


def _fail(desk: Desk, mail: Claimed, result: Result) -> tuple[Ending, str]:
    why, outage = result.why or Reason("attempt_failed", words=result.text), result.kind == "outage"
    # A reason must reach the history whatever it holds, and HTTP carries only valid text.
    why = why._replace(words=validation.note(why.words))
    left = (result.until or 0) - time.time()
    resets_in = min(left, _LONGEST_RESET) if left > 0 else None
    delivery = desk.call(
        claims.fail, mail.claim, why.words, outage, resets_in, why.code, dict(why.values)
    )
    return "dead" if delivery.state == "dead" else "outage" if outage else "failed", why.text
