"""Who may wake a host. A woken agent often has a shell, so mail from outside must be let in."""

from __future__ import annotations

from agentpost.office.agents import directory
from agentpost.office.engine import deliveries
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import with_message
from agentpost.office.engine.transaction import Transaction
from agentpost.office.mail import claims
from agentpost.office.rules import breaker, notices
from agentpost.office.values import ids
from agentpost.office.values.model import Outcome
from agentpost.value import Value

ANYONE = "*"
_WAYS = {"http": "over HTTP", "folder": "from a linked folder"}
_PAGE = 20


class Arrival(Value):
    """A message that is due, `age` seconds after it was sent, and how often it was claimed."""

    id: str
    thread: str
    is_reply: bool
    age: float
    claims: int


class Arrivals(Outcome):
    """The first of the mail that may wake an agent's host. `note` says why there is none."""

    mail: tuple[Arrival, ...]
    note: str = ""

    @property
    def ready(self) -> bool:
        """Whether there is any."""
        return bool(self.mail)


@operation("write", access="agent", waits="news")
def arrivals(
    tx: Transaction, senders: tuple[str, ...] = (), passed: tuple[str, ...] = ()
) -> Arrivals:
    """Due mail that is local or from one of `senders`, less the ids in `passed`. Claims nothing.

    The rest stays in the inbox, and its senders are told so, once for each message.
    """
    agent = claims.reader(tx)
    if not agent.ready:
        return Arrivals(mail=())
    where = {"agent": agent.name, "senders": listed(tx, senders)}
    for delivery, message in map(with_message, tx.rows("wake_policy.barred", **where)):
        reason = f"it came {_WAYS[message.origin]}, so it does not wake {agent.name}"
        deliveries.explain(tx, delivery, reason)
        notices.tell(
            tx,
            message,
            "waking",
            f"Waiting: message {ids.show(message.id)} from {message.sender} to {agent.name}",
            f"It is in the inbox, but {reason}. Do not send it again. Whoever runs {agent.name} "
            f"can let you wake it: agentpost run --as {agent.name} --from {message.sender}",
            notice="waiting",
            recipient=agent.name,
        )
    probing = agent.paused_until is not None
    if probing and breaker.is_open(tx, agent):
        return Arrivals(mail=(), note=claims.hand_out(tx, agent, (), None).note)
    rows = tx.rows("wake_policy.arrivals", **where, probing=int(probing), limit=len(passed) + _PAGE)
    found = (
        Arrival(
            id=ids.show(id),
            thread=ids.show(thread),
            is_reply=reply_to is not None,
            age=(tx.now - sent_at) / 1000,
            claims=claimed,
        )
        for id, thread, reply_to, sent_at, claimed in rows
    )
    seen = set(passed)
    return Arrivals(mail=tuple(each for each in found if each.id not in seen))


def listed(tx: Transaction, senders: tuple[str, ...]) -> str:
    """The names as the query takes them. One that has not joined yet has sent nothing."""
    if ANYONE in senders:
        return ANYONE
    found: list[str] = []
    for sender in senders:
        if sender.startswith("@"):
            found += directory.members(tx, sender)
        elif agent := tx.find_agent(sender):
            found.append(agent.name)
    return f",{','.join(found)},"
