"""What the page says once a link has been used, or cannot be."""

from __future__ import annotations

from agentpost.alerts import links
from agentpost.alerts.link_actions import Used
from agentpost.errors import Error
from agentpost.translation.language import Say


def success(used: Used, say: Say) -> str:
    """Say what a tap has done."""
    return {
        "sent": say("Sent to {name}.", name=used.agent),
        "held": say("Your reply is kept, but a limit holds it until the operator releases it."),
        "recorded": say("Recorded. It reaches no inbox."),
        "approved": say("Approved. {name} may do it, once.", name=used.agent),
        "refused": say("Refused. {name} goes on without it.", name=used.agent),
        "released": say("Released."),
        "reopened": say("Released, and the thread is open again."),
        "retried": say("It will be tried again."),
    }[used.done]


def refusal(error: Error, say: Say) -> tuple[str, str]:
    """Say why a link does nothing, as a title and a sentence."""
    match error.code:
        case "link_expired":
            return say("This link has expired"), say(
                "A link lasts {n} hours. If the message still waits, it is on the dashboard.",
                n=links.LIFETIME // 3600,
            )
        case "link_used" if error.values["state"] == "lapsed":
            return say("This approval has lapsed"), say(
                "Its turn no longer waits, so the tool call was denied."
            )
        case "link_used":
            title = _standing(str(error.values["state"]), say)
            return title, say("There is nothing more to do at this link.")
        case "link_deleted":
            return say("This link no longer works"), say("Its message has been deleted.")
        case "link_forbidden":
            return say("This link no longer works"), say("You are no longer the operator.")
    return say("This link is not valid"), say(
        "It was altered or cut short, or the address that it was sent to has been removed."
    )


def _standing(state: str, say: Say) -> str:
    return {
        "answered": say("The message has already been answered."),
        "approved": say("The tool call has already been approved."),
        "refused": say("The tool call has already been refused."),
        "done": say("The message is finished."),
        "unread": say("The message is back in its recipient's inbox."),
        "in_progress": say("A reader has the message in hand."),
        "cancelled": say("The message has been cancelled."),
        "expired": say("The message has expired."),
    }.get(state) or say("The message has been stopped since this link was made.")
