"""What may wake an agent.

A woken agent often has a shell, so mail from outside must be let in. And at a daily cap, none does.
"""

from __future__ import annotations

from agentpost.office import notices
from agentpost.office.agents import caps, directory
from agentpost.office.engine import deliveries, idempotency
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import AgentRow, MessageRow, with_message
from agentpost.office.engine.transaction import Transaction
from agentpost.office.limits import breaker, pausing
from agentpost.office.mail import claims, keeping
from agentpost.office.values import ids, validation
from agentpost.office.values.model import Inbox, Outcome
from agentpost.office.values.names import POSTMASTER
from agentpost.office.values.reasons import Reason
from agentpost.office.values.units import say_duration
from agentpost.value import Value

ANYONE = directory.ANYONE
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
    tx: Transaction,
    senders: tuple[str, ...] = (),
    passed: tuple[str, ...] = (),
    for_person: bool = False,
) -> Arrivals:
    """Due mail that is local or from one of `senders`, less the ids in `passed`. Claims nothing.

    What a person has typed, and replies to the agent's own requests, count from anywhere.
    The rest stays in the inbox, and its senders are told so, once for each message. There is none
    while the agent is paused or capped, unless it is `for_person`, who is at the host already.
    """
    agent = claims.reader(tx)
    if not agent.ready:
        return Arrivals(mail=())
    where = {"agent": agent.name, "senders": directory.as_parameter(tx, senders)}
    for delivery, message in map(with_message, tx.rows("wake_policy.barred", **where)):
        why = Reason(f"barred_{message.origin}", {"name": agent.name})
        deliveries.explain(tx, delivery, why)
        notices.tell(tx, "waiting", message, agent.name, rule="waking", reason=why.text)
    if not for_person and (note := at_cap(tx, agent)):
        return Arrivals(mail=(), note=note)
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


@operation("write", access="agent", waits="mail")
def receive_within_caps(
    tx: Transaction, limit: int = 1, lease: float | None = None, in_hand: tuple[str, ...] = ()
) -> Inbox:
    """As `receive`, for a reader that runs unattended: it gets nothing while it is at a cap.

    Nor does it get the mail of the claims that it has `in_hand`, though their leases have run out.
    """
    agent = claims.reader(tx)
    directory.note_served(agent)
    validation.count(len(in_hand), "The number of claims", least=0)
    if agent.ready:
        keeping.hold_on(tx, in_hand)
    if note := at_cap(tx, agent):
        return Inbox(agent=agent.name, mail=(), more=agent.ready, note=note)
    return claims.receive(tx, limit, lease)


def at_cap(tx: Transaction, agent: AgentRow) -> str:
    """Why a pause, a cap or its provider's limit keeps the agent's due mail waiting, if one does.

    A person is told of a cap.
    """
    if agent.ready and agent.paused_at:
        return pausing.explanation(agent)
    if agent.ready and agent.down_until and agent.down_until > tx.now:
        wait = say_duration((agent.down_until - tx.now) / 1000)
        return (
            f"{agent.name} is at a limit of its host or model, which resets in {wait}. Its mail "
            f"is kept. To try it now: agentpost resume {agent.name}"
        )
    if not (agent.ready and (cap := caps.reached(tx, agent.name))):
        return ""
    note = cap.explained(tx.now)
    for _, kept in map(with_message, tx.rows("deliveries.ready", agent=agent.name, limit=1)):
        _tell_of_cap(tx, cap, kept, note)
    return note


def _tell_of_cap(tx: Transaction, cap: caps.Reached, kept: MessageRow, note: str) -> None:
    """As the window moves on, a cap is reached again and again. That is said once a day."""
    told = in_charge(tx, kept)
    episode, today = f"capped/{cap.agent}/{cap.rule}/{cap.limit}", tx.now // caps.DAY
    earlier = idempotency.find(tx, POSTMASTER, f"{episode}/{today - 1}/{told}")
    if told and not (earlier and earlier.sent_at > tx.now - caps.DAY):
        notices.tell(
            tx,
            "capped",
            about(kept, cap.agent),
            cap.agent,
            rule=cap.rule,
            once=f"{episode}/{today}",
            to=(told,),
            explanation=note,
        )


def in_charge(tx: Transaction, mail: MessageRow) -> str:
    """Who hears of what this mail costs: the operator, or else whoever started its chain."""
    if tx.rules.operator:
        return tx.rules.operator
    first = tx.find_message(mail.chain)
    return first.sender if first else ""


def about(mail: MessageRow, agent: str) -> MessageRow:
    """No notice is about a notice. But this one is about the agent, whatever woke it."""
    return mail._replace(sender=agent) if mail.sender == POSTMASTER else mail
