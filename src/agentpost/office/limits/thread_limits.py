"""The limits on a thread: its turns, and whether it is closed or muted."""

from collections.abc import Iterable

from agentpost.office.engine.rows import AgentRow, MessageRow, ThreadRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.values import ids
from agentpost.office.values.reasons import Hold, Reason
from agentpost.store.interface import Row


def thread_row(tx: Transaction, id: int) -> ThreadRow:
    """A thread's settings."""
    if id not in tx.threads:
        row = tx.one("threads.get", id=id)
        tx.threads[id] = ThreadRow._make(row) if row else ThreadRow(id)
    return tx.threads[id]


def save_thread(tx: Transaction, thread: ThreadRow) -> None:
    """Store a thread's settings."""
    tx.session.put("threads.save", thread)
    tx.threads[thread.id] = thread


def max_turns(tx: Transaction, thread: ThreadRow) -> int:
    """The thread's own limit, else the post office's."""
    return thread.max_turns or tx.rules.max_turns


def turns_used(tx: Transaction, thread: int) -> int:
    """The turns of the pair that has had the most. It reads the whole thread."""
    ((half_turns,),) = tx.rows("threads.half_turns", thread=thread)
    return (int(half_turns or 0) + 1) // 2


def with_fresh_turns(tx: Transaction, thread: ThreadRow) -> ThreadRow:
    """The thread with as many turns ahead of it as it had at its start."""
    used, allowance = turns_used(tx, thread.id), max(max_turns(tx, thread) - thread.base_turn, 1)
    return thread._replace(max_turns=used + allowance, base_turn=used)


def next_half_turn(tx: Transaction, message: MessageRow, recipient: str) -> int:
    """Where the message stands in its pair's exchange. Speaking twice in a row counts once."""
    return Exchanges(tx, message.sender, [(message, [recipient])]).speak(message, recipient)


class Exchanges:
    """Remembers who spoke last between a sender and each agent that it is about to write to."""

    def __init__(
        self, tx: Transaction, sender: str, mail: Iterable[tuple[MessageRow, list[str]]]
    ) -> None:
        self._last: dict[tuple[int, str], Row] = {}
        others_in: dict[int, set[str]] = {}
        for message, recipients in mail:
            if message.thread != message.id:
                others_in.setdefault(message.thread, set()).update(recipients)
        for thread, others in others_in.items():
            if len(others) == 1:  # That takes no pass over the whole thread.
                other = others.pop()
                if last := tx.rows(
                    "threads.last_half_turns", thread=thread, one=sender, other=other
                ):
                    self._last[thread, other] = max(last)[1:]
                continue
            rows = tx.rows("threads.half_turns_of", thread=thread, one=sender)
            # A pair's half turns only grow, so the last is the highest.
            for other, speaker, half_turn in sorted(rows, key=lambda row: row[2]):
                if half_turn:
                    self._last[thread, other] = speaker, half_turn

    def speak(self, message: MessageRow, recipient: str) -> int:
        """The half turn that this message takes."""
        if message.thread == message.id:
            return 1
        speaker, half_turn = self._last.get((message.thread, recipient), (None, 0))
        if speaker != message.sender or recipient == message.sender:  # It may be both sides.
            half_turn += 1
        self._last[message.thread, recipient] = message.sender, half_turn
        return int(half_turn)


def thread_hold(tx: Transaction, sender: AgentRow, thread: ThreadRow, turn: int) -> Hold | None:
    """Why this agent may not speak this turn in this thread, if it may not."""
    id = ids.show(thread.id)
    if sender.muted_at:
        why = Reason("agent_muted", {"name": sender.name})
        remedy = f"To let it write again: agentpost unmute {sender.name}"
        return Hold("muted", why, f"{sender.name}/{sender.muted_at}", remedy)
    if thread.muted_at:
        remedy = f"To let the thread go on: agentpost unmute --thread {id}"
        return Hold("muted", Reason("thread_muted"), f"{thread.id}/{thread.muted_at}", remedy)
    if thread.closed_at:
        why = Reason("closed_by_person")
        if thread.closed_by:
            why = Reason("closed", {"name": thread.closed_by})
        remedy = f"To let the thread go on: agentpost reopen {id}"
        return Hold("closed", why, f"{thread.id}/{thread.closed_at}", remedy)
    if turn > (limit := max_turns(tx, thread)):
        remedy = f"To give it more: agentpost reopen {id} --turns N"
        return Hold("max_turns", Reason("max_turns", {"n": limit}), f"{thread.id}/{limit}", remedy)
    return None
