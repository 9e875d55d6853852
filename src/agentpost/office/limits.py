"""The limits that end conversations: mute, closed threads, turns, and a chain's budgets."""

from typing import NamedTuple

from agentpost.office import ids
from agentpost.office.rows import AgentRow, ChainRow, MessageRow, ThreadRow
from agentpost.office.transaction import Transaction


class Hold(NamedTuple):
    """Why a message is held. All holds of one `episode` are reported together, once."""

    rule: str
    reason: str
    episode: str


def thread_row(tx: Transaction, id: int) -> ThreadRow:
    """A thread's settings."""
    return ThreadRow._make(row) if (row := tx.one("threads.get", id=id)) else ThreadRow(id)


def save_thread(tx: Transaction, thread: ThreadRow) -> None:
    """Store a thread's settings."""
    tx.session.put("threads.save", thread)


def max_turns(tx: Transaction, thread: ThreadRow) -> int:
    """The thread's own limit, else the post office's."""
    return thread.max_turns or tx.rules.max_turns


def next_speech(tx: Transaction, message: MessageRow, recipient: str) -> int:
    """Where the message stands in its pair's exchange. Speaking twice in a row counts once."""
    if message.thread == message.id:
        return 1
    pair = {"thread": message.thread, "one": message.sender, "other": recipient}
    last = tx.one("threads.last_speech", **pair) or tx.one("threads.first_speech", **pair)
    if last is None:
        return 1
    speaker, speech = last
    # An agent that answers its own mail is both sides.
    return int(speech) + (speaker != message.sender or recipient == message.sender)


def chain_row(tx: Transaction, message: MessageRow) -> ChainRow:
    """What the message's chain has used so far."""
    row = tx.one("threads.chain", id=message.chain)
    return ChainRow._make(row) if row else ChainRow(message.chain)


def spend(tx: Transaction, message: MessageRow, chain: ChainRow) -> None:
    """Count the message against its chain's budgets."""
    spent = chain._replace(
        messages=chain.messages + 1, echoes=chain.echoes + _is_echo(tx, message, chain)
    )
    tx.session.put("threads.save_chain", spent)


def renew(tx: Transaction, message: MessageRow, turn: int) -> None:
    """Give the conversation fresh budgets, counted from this message on."""
    chain = chain_row(tx, message)
    fresh = ChainRow(chain.id, 1, 0, max(chain.base_depth, message.depth - 1), tx.last_id)
    tx.session.put("threads.save_chain", fresh)
    thread = thread_row(tx, message.thread)
    if turn > max_turns(tx, thread):
        thread = thread._replace(max_turns=turn - 1 + tx.rules.max_turns)
    save_thread(tx, thread._replace(closed_at=None, closed_by=None, reason=""))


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


def chain_hold(
    tx: Transaction, message: MessageRow, recipient: str, chain: ChainRow
) -> Hold | None:
    """Why the chain may not grow by this message, if it may not."""
    rules, episode = tx.rules, f"{chain.id}/chain/{chain.renewed}"
    if message.depth - chain.base_depth > rules.chain_depth:
        reason = f"{rules.chain_depth} messages in a row have each caused the next"
        return Hold("chain_depth", reason, episode)
    if chain.echoes >= rules.echo_messages and _is_echo(tx, message, chain):
        reason = f"one message has set off {rules.echo_messages} forwards of forwards"
        return Hold("echo_messages", reason, episode)
    if chain.messages >= rules.chain_messages:
        reason = f"one message has led to {rules.chain_messages} others"
        return Hold("chain_messages", reason, episode)
    since = tx.now - int(rules.repeat_window * 1000)
    repeats = tx.rows(
        "threads.repeats",
        chain=chain.id,
        after=max(chain.renewed, ids.earliest(since)),
        since=since,
        limit=rules.repeats,
        sender=message.sender,
        agent=recipient,
        checksum=message.checksum,
        body=message.body,
    )
    if len(repeats) == rules.repeats:
        reason = f"{message.sender} has just sent {recipient} the same text {len(repeats)} times"
        return Hold("repeats", reason, episode)
    return None


def _is_echo(tx: Transaction, message: MessageRow, chain: ChainRow) -> bool:
    return message.depth - chain.base_depth > tx.rules.echo_depth
