"""Gives claimed mail to a model, and words what the model should do with it next."""

from __future__ import annotations

import contextlib

from agentpost.errors import Error
from agentpost.mcp import results
from agentpost.mcp.shown import Shown
from agentpost.mcp.tool import Call
from agentpost.office.turns import deferring
from agentpost.office.turns.deferring import Briefing
from agentpost.office.values.model import ANSWERS, Claimed
from agentpost.office.values.units import say_duration
from agentpost.value import replace


def take(call: Call, mail: Claimed) -> str:
    """Record that the model has this mail, and return the model's next step.

    It blocks, and must not be cancelled halfway.
    """
    call.claim = mail.claim
    call.turn.take(mail)
    if mail.expects_reply:
        call.turn.hold(mail.claim)
        return _about_request(call, mail, call.desk.call(deferring.briefing, mail.claim))
    if not _is_finished_by_reading(call, mail):
        call.turn.hold(mail.claim)
        if call.turn.settles_mail:
            return "It expects no answer, and is finished when your turn ends."
        return _or_it_comes_again(
            call, mail, "It expects no answer: deal with it, and call finish with its claim"
        )
    call.claim, call.shown = None, Shown(call.desk, call.turn, (mail.claim,), mail.serves)
    return "It needs no further call." + (_about_served(call, mail) if mail.serves else "")


def _is_finished_by_reading(call: Call, mail: Claimed) -> bool:
    if mail.purpose in (*ANSWERS, "notice") or mail.serves:
        return True
    # A correction that was left unfinished would keep the turn's result back for a whole lease.
    return call.turn.woken and any(
        own.thread == mail.thread for own in call.turn.own_mail(call.desk)
    )


def _about_request(call: Call, mail: Claimed, briefing: Briefing) -> str:
    if mail.kind == "collaborate":
        return _or_it_comes_again(
            call, mail, "Your turn: call reply with its claim ([END] ends the exchange)"
        )
    if briefing.outstanding:
        return (
            f"You have already sent {_outstanding(briefing)} for this: do not send that again. "
            "Call defer with its claim, or reply."
        )
    what = "result" if mail.kind == "delegate" else "answer"
    step = _or_it_comes_again(call, mail, f"Call reply with its claim and the {what}")
    if briefing.is_resumed:
        return f"You deferred this, and all that it waited for has ended. {step}"
    return step


def _about_served(call: Call, mail: Claimed) -> str:
    with contextlib.suppress(Error):  # The mail is shown, whatever has become of the request.
        briefing = call.desk.call(deferring.briefing, mail.claim)
        if briefing.claim != mail.serves:
            return ""
        briefing = _without_turns_mail(call, briefing)
        if briefing.outstanding:
            return f" The request that it serves still waits for {_outstanding(briefing)}."
        return (
            " The request that it serves waits for nothing more: give its result by "
            f"calling reply with the claim {mail.serves}."
        )
    return ""


def _without_turns_mail(call: Call, briefing: Briefing) -> Briefing:
    """Leave out the mail that began this turn, which is unfinished but is not waited for."""
    with contextlib.suppress(Error):
        own = call.turn.claim and call.desk.call(deferring.briefing, call.turn.claim)
        if own and own.claim == briefing.claim:
            both = tuple(each for each in briefing.outstanding if each in own.outstanding)
            return replace(briefing, outstanding=both)
    return briefing


def _outstanding(briefing: Briefing) -> str:
    ids = dict.fromkeys(each.message.id for each in briefing.outstanding)
    return results.some(list(ids), briefing.more_outstanding)


def _or_it_comes_again(call: Call, mail: Claimed, step: str) -> str:
    when = "after this turn" if call.turn.settles_mail else f"in {say_duration(mail.lease)}"
    return f"{step}, or it comes again {when}."
