"""The limits on a thread: its turns, and whether it is closed or muted."""

from agentpost.office.engine.rows import AgentRow, MessageRow, ThreadRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.rules.hold import Hold


def thread_row(tx: Transaction, id: int) -> ThreadRow:
    """A thread's settings."""
    return ThreadRow._make(row) if (row := tx.one("threads.get", id=id)) else ThreadRow(id)


def save_thread(tx: Transaction, thread: ThreadRow) -> None:
    """Store a thread's settings."""
    tx.session.put("threads.save", thread)


def max_turns(tx: Transaction, thread: ThreadRow) -> int:
    """The thread's own limit, else the post office's."""
    return thread.max_turns or tx.rules.max_turns


def next_half_turn(tx: Transaction, message: MessageRow, recipient: str) -> int:
    """Where the message stands in its pair's exchange. Speaking twice in a row counts once."""
    if message.thread == message.id:
        return 1
    pair = {"thread": message.thread, "one": message.sender, "other": recipient}
    last = tx.one("threads.last_half_turn", **pair) or tx.one("threads.first_half_turn", **pair)
    if last is None:
        return 1
    speaker, half_turn = last
    # An agent that answers its own mail is both sides.
    return int(half_turn) + (speaker != message.sender or recipient == message.sender)


def thread_hold(tx: Transaction, sender: AgentRow, thread: ThreadRow, turn: int) -> Hold | None:
    """Why this agent may not speak this turn in this thread, if it may not."""
    if sender.muted_at:
        return Hold("muted", f"{sender.name} is muted", f"{sender.name}/{sender.muted_at}")
    if thread.muted_at:
        return Hold("muted", "its thread is muted", f"{thread.id}/{thread.muted_at}")
    if thread.closed_at:
        reason = f"its thread was closed by {thread.closed_by or 'a person'}"
        return Hold("closed", reason, f"{thread.id}/{thread.closed_at}")
    if turn > (limit := max_turns(tx, thread)):
        return Hold("max_turns", f"its thread has used its {limit} turns", f"{thread.id}/{limit}")
    return None
