"""What the buttons do. Each is an operation, and its words come from how that left things."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection
from typing import TypeVar, cast

from agentpost.errors import NotFound, Refused
from agentpost.office.admin import configure
from agentpost.office.agents import directory
from agentpost.office.approvals import approvals
from agentpost.office.desk.protocol import Desk
from agentpost.office.mail import control, in_person, sending, status, threads
from agentpost.office.reports.threads import transcript
from agentpost.office.values import names
from agentpost.office.values.model import Draft, Kind, Sent, Status
from agentpost.server.dashboard.rendering import link
from agentpost.server.dashboard.visit import Action, Done, Offer, Parameters, Unconfirmed, Visit
from agentpost.translation.language import Language, Say

S = TypeVar("S", bound=Status)


def perform(action: str, request: Visit) -> Done | Unconfirmed:
    """Do what a form asks, as the person."""
    language = request.language
    desk, form, say = request.desk.speaking_as(request.viewer.agent), request.given, language.say
    id = form["id"]
    # A browser ends the lines of a form with CR LF.
    body, key = form["body"].replace("\r\n", "\n"), form["key"] or None
    match action:
        case "send":
            draft = Draft(
                to=(form["to"],),
                body=body,
                subject=form["subject"],
                kind=cast(Kind, form["kind"] or "notify"),
                thread=form["thread"] or None,
                key=key,
                new_chain=True,  # A person's word is a fresh start, whatever they read before.
                typed=True,
            )
            sent = desk.call(sending.send, draft)
            go = None if draft.thread else link(f"threads/{sent.thread}")
            return Done(say=_sent(sent, say), go=go)
        case "reply":
            return Done(say=_sent(desk.call(in_person.reply_in_person, id, body, key), say))
        case "approve":
            given = request.desk.call(approvals.approve, id)
            return Done(say=say("Approved. {name} may do it, once.", name=given.agent))
        case "refuse":
            denied = request.desk.call(approvals.refuse, id, body)
            return Done(say=say("Refused. {name} goes on without it.", name=denied.agent))
        case "read":
            desk.call(in_person.mark_read, tuple(id.split()))
            return Done(say=say("Marked as read."))
        case "retry":
            if _step_in(desk, control.retry, form) is None:
                return _too_late(say)
            return _requeued(request, _recipients(desk, form), say("It is back in the inbox."), say)
        case "retry-all":
            retried = desk.call(in_person.retry_dead)
            ngettext, count = language.count, sum(retried.values())
            said = ngettext("{n} dead letter was retried.", "{n} dead letters were retried.", count)
            return _requeued(request, retried, said, say)
        case "release":
            return _release(request, desk, say)
        case "cancel":
            if (after := _step_in(desk, control.cancel, form)) is None:
                return _too_late(say)
            if any(each.state in ("unread", "in_progress") for each in after.deliveries):
                return Done(
                    say=say("Cancelled for {name}. Others still have it.", name=form["recipient"])
                )
            ngettext, count = language.count, after.cancelled
            return Done(
                say=ngettext(
                    "Cancelled {n} message.", "Cancelled {n} messages, with the subtasks.", count
                )
            )
        case "close":
            desk.call(threads.close_thread, id)
            return _silenced(request, say("Closed."), language)
        case "stop":
            return _stop(request, desk, language)
        case "reopen":
            desk.call(threads.reopen_thread, id)
            return Done(say=say("Reopened. What was held stays so until you release it."))
        case "mute-thread":
            desk.call(control.mute_thread, id)
            return _silenced(request, say("Muted."), language)
        case "unmute-thread":
            desk.call(control.mute_thread, id, muted=False)
            return Done(say=say("Unmuted. What was held stays so until you release it."))
        case "introduce":
            return _introduce(request, desk, say)
    raise NotFound("There is no such action.", "Reload the page.", code="unknown_route")


def _sent(sent: Sent, say: Say) -> str:
    if sent.duplicate:
        return say("It had been sent already, and was not sent again.")
    if sent.held:
        return say("Your message is held. Release it to deliver it.")
    if sent.purpose == "silence":
        return say("Recorded. It reaches no inbox.")
    return say("Sent. It waits until its recipient looks.") if sent.warnings else say("Sent.")


def _step_in(desk: Desk, operation: Callable[..., S], form: Parameters) -> S | None:
    """None if the mail has moved on from the state that it `was` in when its button was drawn."""
    try:
        return desk.call(operation, form["id"], form["recipient"] or None)
    except Refused as refusal:
        if refusal.code == "wrong_state" and form["was"]:
            return None
        raise


def _too_late(say: Say) -> Done:
    return Done(say=say("That had been dealt with already. Nothing was changed."))


def _recipients(desk: Desk, form: Parameters) -> Collection[str]:
    if form["recipient"]:
        return (form["recipient"],)
    return [
        d.recipient for d in desk.call(status.status, form["id"]).deliveries if d.state == "unread"
    ]


def _requeued(request: Visit, recipients: Collection[str], said: str, say: Say) -> Done:
    """What was done, and then whatever will keep the mail waiting all the same."""
    theirs = [each for each in request.desk.call(directory.roster) if each.name in recipients]
    offer, sentences = None, [said]
    if paused := [each.name for each in theirs if each.paused_until]:
        sentences.append(
            say(
                "Paused: {name}. Its mail waits until you resume it, or a later try succeeds.",
                name=_some(paused),
            )
        )
        if request.viewer.operator and len(paused) == 1:
            offer = Offer(
                label=say("Resume"), action=link("do/resume"), fields={"agent": paused[0]}
            )
    elif capped := [each.name for each in theirs if each.capped]:
        sentences.append(say("{name} is at its daily cap, so it is not woken.", name=_some(capped)))
    elif absent := [a.name for a in theirs if not (a.listening or a.folder or a.working_on)]:
        sentences.append(say("No one is listening as {name}, so it waits.", name=_some(absent)))
    return Done(say=" ".join(sentences), offer=offer)


def _some(agents: list[str]) -> str:
    return ", ".join(agents[:3]) + ", …" * (len(agents) > 3)


def _release(request: Visit, desk: Desk, say: Say) -> Done | Unconfirmed:
    form = request.given
    closed = desk.call(threads.thread, form["id"], limit=1).closed
    if closed and request.viewer.operator and not form["confirmed"]:
        return Unconfirmed(
            ask=say(
                "This thread is closed. Releasing the message reopens it, and the conversation can "
                "go on. Release it?"
            )
        )
    if _step_in(desk, control.release, form) is None:
        return _too_late(say)
    said = say("Released, and the thread is open again.") if closed else say("Released.")
    return _requeued(request, _recipients(desk, form), said, say)


def _silenced(request: Visit, said: str, language: Language) -> Done:
    """A thread that is closed or muted still delivers the answers that are owed in it."""
    say, ngettext, id = language.say, language.count, request.given["id"]
    if not (owed := request.desk.call(transcript, id, 1).owed.count):
        return Done(say=said + " " + say("New mail in this thread is held."))
    still = ngettext(
        "New mail is held, but {n} request is still open, and its answer will be delivered.",
        "New mail is held, but {n} requests are still open, and their answers will be delivered.",
        owed,
    )
    offer = Offer(label=say("Cancel and stop"), action=link("do/stop"), fields={"id": id})
    return Done(say=f"{said} {still}", offer=offer if request.viewer.operator else None)


def _stop(request: Visit, desk: Desk, language: Language) -> Done | Unconfirmed:
    say, ngettext = language.say, language.count
    if request.viewer.operator and not request.given["confirmed"]:
        return Unconfirmed(
            ask=say(
                "Close this thread, and cancel its open requests, their subtasks and its held "
                "mail? Cancelling cannot be undone."
            )
        )
    count = desk.call(in_person.stop_thread, request.given["id"])
    return Done(
        say=ngettext(
            "Closed, and {n} message cancelled.", "Closed, and {n} messages cancelled.", count
        )
    )


def _introduce(request: Visit, desk: Desk, say: Say) -> Done | Unconfirmed:
    viewer, name = request.viewer, directory.joinable(request.given["name"])
    others = {names.fold(each) for each in viewer.agents if each != viewer.agent}
    if names.fold(name) in others and viewer.operator and not request.given["confirmed"]:
        return Unconfirmed(
            ask=say(
                "There is already an agent named {name}. You would write as it, and answer its "
                "mail. Is that you?",
                name=name,
            )
        )
    name = desk.call(directory.join, name, person=True).name
    desk.call(configure.configure, "operator", name)
    return Done(say=say("Agents can now write to you as {name}.", name=name))


ACTIONS: dict[str, Action] = {
    name: functools.partial(perform, name)
    for name in (
        "send",
        "reply",
        "approve",
        "refuse",
        "read",
        "retry",
        "retry-all",
        "release",
        "cancel",
        "close",
        "stop",
        "reopen",
        "mute-thread",
        "unmute-thread",
        "introduce",
    )
}
