"""Stores messages, and gives each recipient its copy: due, kept for an `ask`, waiting, or held."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

from agentpost.office.agents import presence
from agentpost.office.engine import deliveries, envelope
from agentpost.office.engine.rows import AgentRow, ChainRow, MessageRow, ThreadRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.limits import budgets, causes, thread_limits
from agentpost.office.mail.placement import Work
from agentpost.office.tasks import prerequisites
from agentpost.office.values import ids
from agentpost.office.values.model import ANSWERS, Draft, Sent
from agentpost.office.values.reasons import Hold
from agentpost.office.values.units import milliseconds


class Outgoing(NamedTuple):
    """A draft with its row, its recipients and their names, and the work that it is for."""

    draft: Draft
    message: MessageRow
    recipients: list[AgentRow]
    names: list[str]
    work: Work


class Dispatcher:
    """Delivers one sender's batch. It reads what it needs for all of it before it writes any."""

    def __init__(
        self,
        tx: Transaction,
        sender: AgentRow,
        batch: Sequence[Outgoing],
        original: MessageRow | None,
    ) -> None:
        self._tx, self._sender, self._batch, self._original = tx, sender, batch, original
        everyone = {agent for each in batch for agent in each.recipients}
        self._absences: dict[str, str] = {}
        if original is None:
            self._absences = presence.absences(tx, everyone, lenient=batch[0].draft.by_model)
        else:
            presence.load(tx, (agent.name for agent in everyone))

    @functools.cached_property
    def _exchanges(self) -> thread_limits.Exchanges:
        mail = ((each.message, each.names) for each in self._batch)
        return thread_limits.Exchanges(self._tx, self._sender.name, mail)

    @functools.cached_property
    def _repeats(self) -> budgets.Repeats:
        return budgets.Repeats(self._tx, [each.message for each in self._batch])

    def dispatch(self, message: MessageRow, outgoing: Outgoing, thread: ThreadRow | None) -> Sent:
        """Store the message, and deliver it to each recipient, or hold it.

        There is no `thread` if it opens one that has nothing special.
        """
        tx, sender, draft, names = self._tx, self._sender, outgoing.draft, outgoing.names
        not_before = tx.now + milliseconds(draft.delay) if draft.delay else None
        for_any = 1 if (draft.any or draft.discuss) and len(names) > 1 else 0
        chain, half_turns = None, dict.fromkeys(names, 1)
        holds: dict[str, Hold] = {}
        if message.cause or draft.by_model:
            message, chain, holds = self._against_budgets(message, names)
        if message.thread != message.id:
            half_turns = {name: self._exchanges.speak(message, name) for name in names}
        if thread or sender.muted_at:
            holds |= self._against_thread(message, thread or ThreadRow(message.id), half_turns)
        envelope.store(tx, message, draft)
        absent = []
        for name, half_turn in half_turns.items():
            hold = holds.get(name)
            due_at = None if message.follows else not_before or deliveries.READY
            kept_until = None
            if hold is None and message.cause and due_at == deliveries.READY:
                kept_until = _kept_for_ask(tx, message, name)
            copy = deliveries.add(
                tx,
                message,
                name,
                "held" if hold else "unread",
                half_turn=half_turn,
                due_at=kept_until or due_at,
                why=hold.why if hold else None,
                not_before=not_before,
                for_any=for_any,
            )
            if name in self._absences and not (hold or kept_until):
                absent.append(self._absences[name])
            elif tx.agent(name).terminal and not (hold or kept_until):
                from agentpost.office.agents import terminals

                absent += terminals.judge(tx, copy, message)
        warnings = self._report(message, holds) if holds else []
        if not draft.any or len(absent) == len(names) - len(holds):  # One who listens is enough.
            warnings += absent
        if sender.name in half_turns and not (message.reply_to or not_before):
            warnings.append(f"{sender.name} has sent this to itself.")
        if outgoing.work.warning:
            warnings.append(outgoing.work.warning)
        if chain:
            is_delivered = len(holds) < len(names)
            budgets.save(tx, budgets.spent(tx, message, chain) if is_delivered else chain)
        if message.follows:
            prerequisites.enter(tx, message)
            for request in prerequisites.judge(tx, [message]).values():
                warnings.append(f"It is not delivered, since {ids.show(request)} has ended badly.")
        return message.sent(held=bool(holds), duplicate=False, warnings=tuple(warnings))

    def _against_budgets(
        self, message: MessageRow, names: list[str]
    ) -> tuple[MessageRow, ChainRow | None, dict[str, Hold]]:
        """Return the message as it is counted, its chain, and those for whom it is held."""
        tx, chain = self._tx, None
        if message.cause:
            message, chain = budgets.assess(tx, message, names, self._original)
        if message.typed:  # No loop goes through a person. A budget that was declared stays spent.
            if chain and not chain.budget:
                chain = budgets.renewed(tx, message, chain)
            return message, chain, {}
        if not (others := _not_owed(message, names)):
            return message, chain, {}
        return message, chain, budgets.holds(tx, message, others, chain, self._repeats)

    def _against_thread(
        self, message: MessageRow, thread: ThreadRow, half_turns: dict[str, int]
    ) -> dict[str, Hold]:
        holds = {}
        for name in _not_owed(message, list(half_turns)):
            turn = (half_turns[name] + 1) // 2
            if hold := thread_limits.thread_hold(self._tx, self._sender, thread, turn):
                holds[name] = hold
        return holds

    def _report(self, message: MessageRow, holds: dict[str, Hold]) -> list[str]:
        """Tell the sender, the operator and whoever began the chain. Returns warnings."""
        from agentpost.office import notices

        tx, warnings, episodes = self._tx, [], set()
        first = tx.find_outline(message.chain)
        for name, hold in holds.items():
            reason = hold.why.text
            tx.record("held", name, message.id, reason)
            warnings.append(
                f"Held, and not delivered to {name}: {reason}. Do not resend it. {hold.remedy}"
            )
            if hold.episode not in episodes:
                episodes.add(hold.episode)
                notices.tell(
                    tx,
                    "held",
                    message,
                    name,
                    rule=hold.rule,
                    to=(message.sender, tx.rules.operator, first.sender if first else ""),
                    once=hold.episode,
                    reason=reason,
                    remedy=hold.remedy,
                )
        return warnings


def _not_owed(message: MessageRow, names: list[str]) -> list[str]:
    """Return the recipients whose copies may be held.

    An answer's first one, its asker, is owed it.
    """
    return names[1:] if message.purpose in ANSWERS else names


def _kept_for_ask(tx: Transaction, message: MessageRow, recipient: str) -> int | None:
    """Return until when this is kept from the recipient's other readers, for its waiting `ask`.

    That is its answer, and if it yields to one, the first question that it leads to.
    """
    if message.reply_to and (ask := presence.waiting_ask(tx, recipient, message.reply_to)):
        return ask.until
    if not message.expects_reply:
        return None
    asks = presence.listeners(tx, recipient)
    free = {ask.question: ask for ask in asks if ask.yields and not ask.asked_back}
    behind = causes.request_behind(tx, message, recipient) if free else None
    if behind is None or behind.id not in free:
        return None
    presence.note_asked_back(tx, free[behind.id], message.id)
    return free[behind.id].until
