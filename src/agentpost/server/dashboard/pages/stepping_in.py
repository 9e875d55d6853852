"""The buttons that decide, cancel, or set stopped mail going again.

One that cannot be undone first says how much it will change. Each then says what it did.
"""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Mapping

from agentpost.errors import Refused
from agentpost.extensions.folders.operations import confirming
from agentpost.office.approvals import approvals
from agentpost.office.mail import control, in_person, threads
from agentpost.office.values.model import Status
from agentpost.server.dashboard.outlook import with_outlook
from agentpost.server.dashboard.visit import Action, Done, Unconfirmed, Visit

_Question = Callable[[Visit, int], Unconfirmed]


def _once(action: Action) -> Action:
    """Make a button harmless if its mail has left the state that it `was` in when it was drawn."""

    @functools.wraps(action)
    def guarded(visit: Visit) -> Done | Unconfirmed:
        try:
            return action(visit)
        except Refused as refusal:
            if refusal.code == "wrong_state" and visit.given["was"]:
                return _too_late(visit)
            raise

    return guarded


def _asking(question: _Question) -> Callable[[Action], Action]:
    """Turn the count of an action's preview into this question."""

    def decorate(action: Action) -> Action:
        @functools.wraps(action)
        def guarded(visit: Visit) -> Done | Unconfirmed:
            try:
                return action(visit)
            except Refused as refusal:
                if refusal.code != "needs_confirmation":
                    raise
                return _with_warning(visit, question, refusal.values)

        return guarded

    return decorate


def _with_warning(
    visit: Visit, question: _Question, values: Mapping[str, str | int]
) -> Unconfirmed:
    asked = question(visit, int(values["n"]))
    if not values["begun"]:
        return asked
    warning = visit.language.say("Work on it stops, but what was done is not undone.")
    return Unconfirmed(ask=f"{asked.ask} {warning}", yes=asked.yes)


def _ask_to_cancel(visit: Visit, count: int) -> Unconfirmed:
    ngettext = visit.language.count
    if visit.given["chain"]:
        ask = ngettext(
            "This cancels the {n} message that is open or held in this chain, for good.",
            "This cancels all {n} messages that are open or held in this chain, for good.",
            count,
        )
    elif count == 1:
        ask = visit.language.say("This cancels the message, for good.")
    else:
        ask = visit.language.say(
            "This cancels {n} messages, with the subtasks and what was to follow, for good. "
            "A message to several agents counts as one.",
            n=count,
        )
    return Unconfirmed(ask=ask, yes=ngettext("Cancel {n} message", "Cancel {n} messages", count))


def _ask_to_skip(visit: Visit, _count: int) -> Unconfirmed:
    say, name = visit.language.say, visit.given["recipient"]
    ask = say(
        "{name} will take no further part in this discussion. It goes on with the other speakers, "
        "if any are left.",
        name=name,
    )
    return Unconfirmed(ask=ask, yes=say("Skip {name}", name=name))


def _ask_to_stop(visit: Visit, count: int) -> Unconfirmed:
    ngettext = visit.language.count
    ask = ngettext(
        "This closes the thread, and cancels {n} open or held message, for good.",
        "This closes the thread, and cancels {n} open or held messages, for good.",
        count,
    )
    return Unconfirmed(ask=ask, yes=visit.language.say("Cancel and stop"))


def _ask_to_retry(visit: Visit, count: int) -> Unconfirmed:
    ngettext = visit.language.count
    ask = ngettext(
        "This gives {n} dead letter fresh attempts.",
        "This gives {n} dead letters fresh attempts.",
        count,
    )
    return Unconfirmed(ask=ask, yes=visit.language.say("Retry all"))


@_once
@_asking(_ask_to_cancel)
def cancel(visit: Visit) -> Done:
    """Cancel a message or one `recipient`'s copy, with all below it, or its whole `chain`."""
    form, ngettext = visit.given, visit.language.count
    count = visit.own_desk.call(
        in_person.cancel_in_person,
        form["id"],
        form["recipient"] or None,
        chain=bool(form["chain"]),
        preview=not form["confirmed"],
    )
    _note_seen(visit)
    if form["recipient"]:
        said = ngettext(
            "Cancelled {n} message for {name}.",
            "Cancelled {n} messages: the one for {name}, and what depended on it.",
            count,
            name=form["recipient"],
        )
        return Done(say=said)
    return Done(say=ngettext("Cancelled {n} message.", "Cancelled {n} messages.", count))


@_once
@_asking(_ask_to_skip)
def skip(visit: Visit) -> Done:
    """Leave a speaker, the `recipient`, out of a discussion by cancelling its turn."""
    form, name = visit.given, visit.given["recipient"]
    visit.own_desk.call(in_person.cancel_in_person, form["id"], name, preview=not form["confirmed"])
    return Done(say=visit.language.say("{name} was skipped.", name=name))


@_asking(_ask_to_stop)
def stop(visit: Visit) -> Done:
    """Close a thread, and cancel all that is open or held in it."""
    form, ngettext = visit.given, visit.language.count
    count = visit.own_desk.call(in_person.stop_thread, form["id"], preview=not form["confirmed"])
    return Done(
        say=ngettext(
            "Closed, and {n} message cancelled.", "Closed, and {n} messages cancelled.", count
        )
    )


@_once
def retry(visit: Visit) -> Done:
    """Give dead or expired mail fresh attempts."""
    form = visit.given
    after = visit.own_desk.call(control.retry, form["id"], form["recipient"] or None)
    _note_seen(visit)
    return _requeued(visit, visit.language.say("It is back in the inbox."), after)


@_asking(_ask_to_retry)
def retry_all(visit: Visit) -> Done:
    """Retry every dead letter."""
    ngettext = visit.language.count
    retried = visit.own_desk.call(in_person.retry_dead, preview=not visit.given["confirmed"])
    count = sum(retried.values())
    said = ngettext("{n} dead letter was retried.", "{n} dead letters were retried.", count)
    return with_outlook(visit, said, retried)


@_once
def release(visit: Visit) -> Done | Unconfirmed:
    """Deliver held mail. In a closed thread the person is asked first, since that reopens it."""
    form, say, desk = visit.given, visit.language.say, visit.own_desk
    closed = desk.call(threads.thread, form["id"], limit=1).closed
    if closed and visit.viewer.operator and not form["confirmed"]:
        return Unconfirmed(
            ask=say(
                "This thread is closed. Releasing the message reopens it, and the conversation can "
                "go on. Release it?"
            ),
            yes=say("Release"),
        )
    after = desk.call(control.release, form["id"], form["recipient"] or None)
    said = say("Released, and the thread is open again.") if closed else say("Released.")
    return _requeued(visit, said, after)


def confirm(visit: Visit) -> Done:
    """Accept a `letter` from a linked folder as the answer to the request `id`."""
    visit.own_desk.call(confirming.confirm, visit.given["letter"], visit.given["id"])
    return Done(say=visit.language.say("The letter is now the answer, and the request has ended."))


def approve(visit: Visit) -> Done:
    """Allow a tool call, once."""
    given = visit.desk.call(approvals.approve, visit.given["id"])
    return Done(say=visit.language.say("Approved. {name} may do it, once.", name=given.agent))


def refuse(visit: Visit) -> Done:
    """Deny a tool call, with the reason in `body`."""
    denied = visit.desk.call(approvals.refuse, visit.given["id"], visit.given["body"])
    return Done(say=visit.language.say("Refused. {name} goes on without it.", name=denied.agent))


@_once
def read(visit: Visit) -> Done:
    """Mark the person's own mail as read. `id` may name several, with spaces between."""
    ngettext, messages = visit.language.count, tuple(dict.fromkeys(visit.given["id"].split()))
    visit.own_desk.call(in_person.mark_read, messages)
    count = len(messages)
    return Done(say=ngettext("Marked {n} message as read.", "Marked {n} messages as read.", count))


def _note_seen(visit: Visit) -> None:
    """Whoever acts on an ending has seen it, so the notice in `seen` is marked as read."""
    if seen := visit.given["seen"]:
        with contextlib.suppress(Refused):  # Someone has taken it from the inbox meanwhile.
            visit.own_desk.call(in_person.mark_read, (seen,))


def _requeued(visit: Visit, said: str, after: Status) -> Done:
    only = visit.given["recipient"]
    back = [each for each in after.deliveries if each.state == "unread"]
    names = [each.recipient for each in back if only in ("", each.recipient)]
    return with_outlook(visit, said, names, any_one=any(each.any for each in back))


def _too_late(visit: Visit) -> Done:
    return Done(say=visit.language.say("That had been dealt with already. Nothing was changed."))


ACTIONS: dict[str, Action] = {
    "cancel": cancel,
    "skip": skip,
    "stop": stop,
    "retry": retry,
    "retry-all": retry_all,
    "release": release,
    "confirm": confirm,
    "approve": approve,
    "refuse": refuse,
    "read": read,
}
