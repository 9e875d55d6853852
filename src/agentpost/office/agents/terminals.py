"""The rules that mail follows when a person has its recipient open in a terminal.

A terminal is either a named agent's, or has an address of its own, which ends when it closes. It
works with its person's permissions, so fewer senders may wake it than may write to it.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from agentpost.errors import NotFound
from agentpost.office.agents import presence
from agentpost.office.engine import deliveries
from agentpost.office.engine.rows import AgentRow, DeliveryRow, MessageRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.values import ids, names
from agentpost.office.values.model import ANSWERS
from agentpost.office.values.reasons import NONE, WAITS_FOR_PROMPT, Reason

LEASE = 5000
"""Milliseconds after which the mail in a terminal's hand has someone check that it lives."""

_LONGEST_SILENCE_ELSEWHERE = 120_000
# On this machine its process says whether it lives, and a laptop may sleep. But ids are reused.
_LONGEST_SILENCE_HERE = 3 * 86_400_000
_TOLD_TO_OPERATOR = ("dead", "expired", "overdue", "held", "waiting")


class TerminalRow(NamedTuple):
    """A row of `terminals`."""

    agent: str
    machine: str
    handle: str
    pid: int
    session: str | None
    project: str
    senders: str
    wakeable: int
    seen_at: int
    watcher: str = ""
    claims: str = ""
    turn: str | None = None
    reminded: int = 0
    corrected: int = 0
    failures: int = 0
    quiet_until: int = 0
    introduced: str = ""


def select(tx: Transaction, query: str, **where: object) -> list[TerminalRow]:
    """Return the rows of one of the queries in terminals.sql."""
    return [TerminalRow._make(row) for row in tx.rows(f"terminals.{query}", **where)]


def save(tx: Transaction, terminal: TerminalRow) -> TerminalRow:
    """Add the row or change it, and return it."""
    tx.rows("terminals.save", **terminal._asdict())
    return terminal


def is_alive(tx: Transaction, terminal: TerminalRow) -> bool:
    """Return whether its host still runs. One that is killed cannot say that it has closed."""
    silence = tx.now - terminal.seen_at
    if terminal.machine != presence.this_machine():
        return silence < _LONGEST_SILENCE_ELSEWHERE
    return silence < _LONGEST_SILENCE_HERE and presence.process_lives(terminal.pid)


def living(tx: Transaction) -> list[TerminalRow]:
    """Return all terminals that are open."""
    return [each for each in select(tx, "open") if is_alive(tx, each)]


def of(tx: Transaction, agent: AgentRow) -> TerminalRow | None:
    """Return the agent's open terminal, if it has one. One that has died is closed here."""
    if not agent.has_terminal:
        return None
    terminal = next(iter(select(tx, "of", agent=agent.name)), None)
    if terminal and is_alive(tx, terminal):
        return terminal
    close(tx, agent, terminal)
    return None


def close(tx: Transaction, agent: AgentRow, terminal: TerminalRow | None) -> None:
    """Close the agent's terminal. What it has sent goes on, and the mail in its hand returns."""
    if terminal:
        terminal = return_mail(tx, terminal)
    tx.ring(agent.name)
    if not agent.is_terminal:
        agent.terminal = None
        tx.rows("terminals.remove", agent=agent.name)
        for copy in tx.deliveries("terminals.open_mail", agent=agent.name):
            if copy.code in WAITS_FOR_PROMPT:
                deliveries.explain(tx, copy, NONE)
        return
    agent.terminal = "closed"
    if terminal:
        save(tx, terminal._replace(seen_at=tx.now, watcher=""))
    tx.record("left", agent.name)
    for copy in tx.deliveries("terminals.open_mail", agent=agent.name):
        _pass_on(tx, copy)


def in_hand(tx: Transaction, terminal: TerminalRow) -> dict[str, DeliveryRow]:
    """Return the mail that its model has taken and has not ended or deferred, by its claim."""
    claims = terminal.claims.split()
    tx.load_copies((ids.parse(claim), terminal.agent) for claim in claims)
    copies = (tx.delivery(ids.parse(claim), terminal.agent) for claim in claims)
    return {
        claim: copy
        for claim, copy in zip(claims, copies, strict=True)
        if copy and copy.state == "in_progress" and copy.claim == claim and not copy.is_deferred
    }


def return_mail(tx: Transaction, terminal: TerminalRow, why: Reason | None = None) -> TerminalRow:
    """Put the mail in its hand back at no attempt's cost. The row that is returned is not saved."""
    for copy in in_hand(tx, terminal).values():
        if why is None and copy.code == "with_person":
            copy = deliveries.explain(tx, copy, NONE)
        attempts = max(copy.attempts - 1, 0)
        deliveries.put_back(tx, copy, attempts=attempts, due_at=deliveries.READY, why=why)
        tx.record("returned", copy.agent, copy.message)
    return terminal._replace(claims="", turn=None, reminded=0, corrected=0)


def settle_timer(tx: Transaction, copy: DeliveryRow) -> bool:
    """Renew a lease that has run out, if a terminal that lives has the mail in hand.

    It returns whether the mail is dealt with, which it can also be by closing its dead terminal.
    """
    terminal = of(tx, tx.agent(copy.agent))
    if terminal and copy.state == "in_progress" and copy.claim in terminal.claims.split():
        deliveries.renew(tx, copy, LEASE)
    return tx.current(copy) != copy


def follow_arrivals(tx: Transaction) -> None:
    """Deal with the mail that has come to wait for a closed terminal in this transaction."""
    for key in [key for key in tx.changed if tx.agent(key[1]).terminal == "closed"]:
        if (copy := tx.delivery(*key)) and copy.state == "unread":
            _pass_on(tx, copy)


def _pass_on(tx: Transaction, copy: DeliveryRow) -> None:
    """Give the operator what a closed terminal has asked for, and end all other mail to it.

    Its own copy of a result stays unread, in case its session is resumed.
    """
    mail, operator = tx.outline(copy.message), tx.rules.operator
    if copy.asker or mail.purpose not in (*ANSWERS, "notice"):
        why = Reason("terminal_closed", {"name": copy.agent})
        deliveries.bury(tx, copy, why)
        tx.record("dead", copy.agent, copy.message, why.text)
        return
    if copy.code == "kept_for_resume":
        return
    if copy.state == "in_progress":
        copy = deliveries.put_back(tx, copy, attempts=0, due_at=deliveries.READY)
    deliveries.explain(tx, copy, Reason("kept_for_resume", {"name": copy.agent}))
    if not operator or operator == mail.sender or tx.delivery(mail.id, operator):
        return
    whole = tx.find_message(mail.id) if mail.purpose == "notice" else None
    if not (whole and whole.message().data.get("notice") in _TOLD_TO_OPERATOR):
        recipients = f"{mail.recipients},{operator}"
        tx.rows("terminals.add_recipient", id=mail.id, recipients=recipients)
        if known := tx.known_messages.get(mail.id):
            tx.known_messages[mail.id] = known._replace(recipients=recipients)
        deliveries.add(tx, mail, operator)


def check_recipients(tx: Transaction, recipients: Sequence[AgentRow], is_reply: bool) -> None:
    """Close those terminals that have died, and refuse new mail that is only for closed ones."""
    for agent in recipients:
        of(tx, agent)
    if not is_reply and all(agent.terminal == "closed" for agent in recipients):
        name = recipients[0].name
        others = ", ".join(each.agent for each in living(tx))
        known = f"These are open: {others}." if others else "No terminal is open."
        raise NotFound(
            f"The terminal {name} has closed.",
            f"Nothing was sent. Send it to someone who is there. {known}",
            code="terminal_closed",
            values={"name": name},
        )


def may_wake(tx: Transaction, terminal: TerminalRow, mail: MessageRow) -> bool:
    """Return whether the mail may start a turn in the terminal.

    A named agent is woken by any local sender, as it is under `run`.
    """
    if not terminal.wakeable:
        return False
    if mail.purpose == "turn" and mail.parent:  # A discussion wakes whom its topic would.
        mail = tx.outline(mail.parent)
    if mail.typed or mail.purpose == "notice" or _comes_of_its_request(tx, terminal, mail):
        return True
    if _is_named(tx, terminal.senders.split(","), mail.sender):
        return True
    sender = tx.find_agent(mail.sender)
    if mail.origin == "local":
        is_from_terminal = sender is not None and sender.terminal is not None
        return bool(mail.by_person or is_from_terminal or not tx.agent(terminal.agent).is_terminal)
    # Through a server, another machine's terminal may be another person's.
    theirs = select(tx, "of", agent=mail.sender) if mail.origin == "http" else []
    return any(each.machine == terminal.machine for each in theirs)


def _comes_of_its_request(tx: Transaction, terminal: TerminalRow, mail: MessageRow) -> bool:
    """Return whether it is an answer or a question from someone whom the terminal has asked."""
    for request in filter(None, (mail.reply_to, mail.parent)):
        asked = tx.delivery(request, mail.sender)
        if asked and asked.asker == terminal.agent:
            return True
    return False


def _is_named(tx: Transaction, senders: Iterable[str], sender: str) -> bool:
    for each in map(names.fold, filter(None, senders)):
        if each in ("*", names.fold(sender)):
            return True
        if each[0] == "@" and (sender,) in tx.rows_once("agents.members", team=each[1:]):
            return True
    return False


def judge(tx: Transaction, copy: DeliveryRow, mail: MessageRow) -> list[str]:
    """Mark new mail that does not wake its recipient's terminal, and return any warning."""
    agent = tx.agent(copy.agent)
    terminal = of(tx, agent)
    if agent.terminal == "closed":
        return [f"The terminal {agent.name} has closed."]
    if terminal is None or may_wake(tx, terminal, mail):
        return []
    deliveries.explain(tx, copy, waits_for_prompt(terminal))
    why = f"which {mail.sender} may not wake" if terminal.wakeable else "which cannot be woken"
    return [f"{agent.name} is a person's terminal, {why}. The mail waits for its next prompt."]


def waits_for_prompt(terminal: TerminalRow) -> Reason:
    """Return the reason of mail that is shown only when the terminal's person next speaks."""
    return Reason("barred_terminal", {"name": terminal.agent})
