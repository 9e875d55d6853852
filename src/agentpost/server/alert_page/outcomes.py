"""What the page says once a link has been used, or cannot be."""

from __future__ import annotations

from agentpost.alerts import links
from agentpost.errors import Error
from agentpost.extensions.alerts.pending import Item
from agentpost.office.values.model import Approval, Sent
from agentpost.translation.language import Say


def success(item: Item, sent: Sent | Approval | None, say: Say) -> str:
    """What has really been done."""
    if sent is None:
        return say("Released.") if item.sort == "held" else say("It will be tried again.")
    if isinstance(sent, Approval):
        if sent.state == "approved":
            return say("Approved. {name} may do it, once.", name=sent.agent)
        return say("Refused. {name} goes on without it.", name=sent.agent)
    if sent.held:
        return say("Your reply is kept, but a limit holds it until the operator releases it.")
    if sent.purpose == "silence":
        return say("Recorded. It reaches no inbox.")
    return say("Sent to {name}.", name=sent.recipients[0])


def refusal(error: Error, say: Say) -> tuple[str, str]:
    """Why a link does nothing: a title and a sentence."""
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
            title = say("This link has been used, or its message was dealt with elsewhere")
            return title, _standing(str(error.values["state"]), say)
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
