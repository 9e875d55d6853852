"""What the buttons do. Each is an operation of the post office, which decides whether it may be."""

from __future__ import annotations

from collections.abc import Callable
from typing import cast

from agentpost.errors import NotFound
from agentpost.office.admin import configure
from agentpost.office.agents import directory
from agentpost.office.mail import control, in_person, sending, threads
from agentpost.office.rules import breaker
from agentpost.office.values.model import Draft, Kind, Sent
from agentpost.server.dashboard.pages import PageRequest
from agentpost.server.dashboard.rendering import link
from agentpost.value import Value


class Done(Value):
    """What the page is to `say`, and where it is to `go`, if anywhere."""

    say: str
    go: str | None = None


def perform(action: str, request: PageRequest, say: Callable[..., str]) -> Done:
    """Do what a form asks, as the person."""
    desk, form = request.desk.speaking_as(request.viewer.agent), request.given
    id, recipient, agent = form["id"], form["recipient"] or None, form["agent"]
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
            )
            sent = desk.call(sending.send, draft)
            go = None if draft.thread else link(f"threads/{sent.thread}")
            return Done(say=_outcome(sent, say), go=go)
        case "reply":
            return Done(say=_outcome(desk.call(in_person.reply_in_person, id, body, key), say))
        case "read":
            desk.call(in_person.mark_read, tuple(id.split()))
            return Done(say=say("Marked as read."))
        case "retry":
            desk.call(control.retry, id, recipient)
            return Done(say=say("It will be tried again."))
        case "release":
            desk.call(control.release, id, recipient)
            return Done(say=say("Released."))
        case "cancel":
            desk.call(control.cancel, id, recipient)
            return Done(say=say("Cancelled."))
        case "close":
            desk.call(threads.close_thread, id)
            return Done(say=say("Closed. What is sent in this thread from now on is held."))
        case "reopen":
            desk.call(threads.reopen_thread, id)
            return Done(say=say("Reopened."))
        case "mute-thread":
            desk.call(control.mute_thread, id)
            return Done(say=say("Muted. What is sent in this thread from now on is held."))
        case "unmute-thread":
            desk.call(control.mute_thread, id, muted=False)
            return Done(say=say("Unmuted. What was held stays so until you release it."))
        case "mute-agent":
            desk.call(control.mute_agent, agent)
            return Done(say=say("Muted. What {name} sends from now on is held.", name=agent))
        case "unmute-agent":
            desk.call(control.mute_agent, agent, muted=False)
            return Done(say=say("Unmuted. What was held stays so until you release it."))
        case "resume":
            desk.call(breaker.resume, agent)
            return Done(say=say("{name} gets mail again.", name=agent))
        case "introduce":
            name = desk.call(directory.join, form["name"]).name
            desk.call(configure.configure, "operator", name)
            return Done(say=say("Agents can now write to you as {name}.", name=name))
    raise NotFound(f"There is no action {action[:40]!r}.", "Reload the page.")


def _outcome(sent: Sent, say: Callable[..., str]) -> str:
    if sent.held:
        return say("A limit holds your message. Release it to deliver it.")
    if sent.purpose == "silence":
        return say("Recorded. It reaches no inbox.")
    return say("Sent. It waits until its recipient looks.") if sent.warnings else say("Sent.")
