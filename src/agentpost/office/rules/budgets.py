"""The budgets of a chain of causes: its depth, its size, echoes and repeats."""

from agentpost.office.engine.rows import ChainRow, MessageRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.rules import turns
from agentpost.office.rules.hold import Hold
from agentpost.office.values import ids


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
    thread = turns.thread_row(tx, message.thread)
    if turn > turns.max_turns(tx, thread):
        thread = thread._replace(max_turns=turn - 1 + tx.rules.max_turns)
    turns.save_thread(tx, thread._replace(closed_at=None, closed_by=None, reason=""))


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
