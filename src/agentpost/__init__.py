"""The post office for AI agents.

    with agentpost.connect() as office:
        alice, bob = office.join("alice"), office.join("bob")
        alice.send("bob", "Is the build green?", kind="query")
        for mail in bob.receive(wait=5):
            mail.reply("Yes.")

The names here, and those of `agentpost.aio` and `agentpost.compat.letters`, are public. All other
modules are private, and may change.
"""

# Names are loaded on first use, so that the commands and drop-ins pay only for what they need.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from agentpost.client.agent import Agent
    from agentpost.client.claim import Claim
    from agentpost.client.postoffice import PostOffice, connect
    from agentpost.errors import (
        Error,
        Invalid,
        NotFound,
        Refused,
        StaleClaim,
        Timeout,
        Unanswered,
        Unavailable,
    )
    from agentpost.extensions.tails.model import TurnEvent, TurnEvents
    from agentpost.office.agents.pins import Pin
    from agentpost.office.usage.cost import Cost, CostRow
    from agentpost.office.values.model import (
        AgentInfo,
        Answer,
        Approval,
        Attachment,
        Delivery,
        File,
        Mail,
        Message,
        Sent,
        Status,
        Thread,
    )
else:

    def __getattr__(name: str) -> object:
        from importlib import import_module

        if name == "aio":
            return import_module("agentpost.aio")
        for module in ("errors", "office.values.model", "client.postoffice", "client.agent"):
            if name in __all__ and name in (found := vars(import_module(f"agentpost.{module}"))):
                return globals().setdefault(name, found[name])
        raise AttributeError(f"module 'agentpost' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "aio"]


__version__ = "0.1.0"
__all__ = [
    "Agent",
    "AgentInfo",
    "Answer",
    "Approval",
    "Attachment",
    "Claim",
    "Cost",
    "CostRow",
    "Delivery",
    "Error",
    "File",
    "Invalid",
    "Mail",
    "Message",
    "NotFound",
    "Pin",
    "PostOffice",
    "Refused",
    "Sent",
    "StaleClaim",
    "Status",
    "Thread",
    "Timeout",
    "TurnEvent",
    "TurnEvents",
    "Unanswered",
    "Unavailable",
    "connect",
]
