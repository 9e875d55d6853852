"""The budgets of a chain of causes: its depth, its size, echoes and repeats.

No rule can tell a manager's 500th task from a loop's 500th round. So by default only what could be
a loop is counted: all that a model writes, what a program sends back along its path of causes or
because of a notice, and each return of a deferred request.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

from agentpost.office.engine.rows import ChainRow, MessageRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.limits import causes, thread_limits
from agentpost.office.values import ids
from agentpost.office.values.model import ANSWERS
from agentpost.office.values.reasons import Hold, Reason

_DAY = 86_400_000
_DECLARE = "If the job is meant to be this large, start it with: agentpost send … --budget N"


def chain_row(tx: Transaction, id: int) -> ChainRow:
    """What a chain has used so far."""
    if id not in tx.chains:
        row = tx.one("threads.chain", id=id)
        tx.chains[id] = ChainRow._make(row) if row else ChainRow(id)
    return tx.chains[id]


def save(tx: Transaction, chain: ChainRow) -> None:
    """Store a chain, unless it is as it was read."""
    if chain != tx.chains.get(chain.id):
        tx.session.put("threads.save_chain", chain)
        tx.chains[chain.id] = chain


def count_returns(tx: Transaction, requests: Iterable[MessageRow]) -> None:
    """Count the return of these deferred requests against their chains, since it can repeat."""
    returns = Counter(request.chain for request in requests)
    if len(missing := returns.keys() - tx.chains.keys()) > 1:
        tx.chains.update({id: ChainRow(id) for id in missing})
        for row in tx.rows("threads.several_chains", ids=missing):
            tx.chains[row[0]] = ChainRow._make(row)
    for id, count in returns.items():
        if not (chain := chain_row(tx, id)).budget:  # With a budget, every message counts anyway.
            save(tx, chain._replace(messages=chain.messages + count))


def declare(tx: Transaction, message: MessageRow, budget: int) -> None:
    """Give the chain that this message starts a budget of so many messages, of any shape."""
    save(tx, ChainRow(message.chain, budget=budget))


def assess(
    tx: Transaction, message: MessageRow, recipients: Sequence[str], original: MessageRow | None
) -> tuple[MessageRow, ChainRow]:
    """Return the message, marked as counted if it could be part of a loop, and its chain.

    Once mail has come back to an agent, all mail to it counts. Otherwise an echo among many agents
    would grow for long by the paths that have not met themselves yet. The caller saves the chain.
    """
    chain = chain_row(tx, message.chain)
    if message.counted or chain.budget:
        return message._replace(counted=1), chain
    if original and message.purpose in ANSWERS:  # There is one for each request, and no more.
        return message._replace(counted=original.counted), chain
    # A notice is how mail comes back when its recipient has sent nothing.
    if (cause := tx.find_outline(message.cause or 0)) and cause.purpose == "notice":
        return message._replace(counted=1), chain
    revisited = set(filter(None, chain.revisited.split(",")))
    fresh = set(recipients) - revisited
    if back := fresh and fresh & causes.senders_on_path(tx, message):
        chain = chain._replace(revisited=",".join(sorted(revisited | back)))
    return message._replace(counted=int(bool(back) or len(fresh) < len(recipients))), chain


def spent(tx: Transaction, message: MessageRow, chain: ChainRow) -> ChainRow:
    """The chain once the message is counted against those of its budgets that bind it."""
    size = _binds(tx, message, "chain_messages")
    echo = _binds(tx, message, "echo_messages", "echo_depth") and (
        message.depth - chain.base_depth > tx.rules.echo_depth
    )
    return chain._replace(messages=chain.messages + size, echoes=chain.echoes + echo)


def renewed(tx: Transaction, message: MessageRow, chain: ChainRow) -> ChainRow:
    """The chain with nothing counted against it but this message."""
    base_depth = max(chain.base_depth, message.depth - 1)
    return chain._replace(messages=1, echoes=0, base_depth=base_depth, renewed=tx.last_id)


def renew(tx: Transaction, message: MessageRow, turn: int) -> None:
    """Give the conversation fresh budgets, counted from this message on."""
    save(tx, renewed(tx, message, chain_row(tx, message.chain)))
    thread = thread_limits.thread_row(tx, message.thread)
    if turn > thread_limits.max_turns(tx, thread):
        thread = thread._replace(max_turns=turn - 1 + tx.rules.max_turns)
    thread_limits.save_thread(tx, thread._replace(closed_at=None, closed_by=None, reason=""))


class Repeats:
    """Finds the texts that a sender repeats, with one query for a batch that repeats none."""

    def __init__(self, tx: Transaction, batch: Sequence[MessageRow]) -> None:
        self._tx, self._batch = tx, batch
        self._at_most: Counter[tuple[int, str]] | None = None
        """For each checksum and recipient, a number that its repeats do not exceed."""

    def holds(
        self, message: MessageRow, recipients: list[str], renewed: int, episode: str
    ) -> dict[str, Hold]:
        """The recipients who have lately had this text too often in its chain, or with no cause."""
        tx, most = self._tx, self._tx.rules.repeats
        since = tx.now - int(tx.rules.repeat_window * 1000)
        if len(self._batch) > 1 and not self._may_repeat(message, recipients, since):
            return {}
        alone = recipients[0] if len(recipients) == 1 else None
        repeats = tx.rows(
            "threads.repeats" if message.cause else "threads.causeless_repeats",
            chain=message.chain,
            after=max(renewed, ids.earliest(since)),
            since=since,
            limit=most if alone else ids.END,
            sender=message.sender,
            agent=alone,
            checksum=message.checksum,
            body=message.body,
        )
        remedy = "If it is meant to, raise the rule: agentpost config repeats N"
        times, holds = Counter(name for (name,) in repeats), {}
        for name in recipients:
            if times[name] >= most:
                why = Reason("repeats", {"sender": message.sender, "recipient": name, "n": most})
                holds[name] = Hold("repeats", why, episode, remedy)
        return holds

    def _may_repeat(self, message: MessageRow, recipients: list[str], since: int) -> bool:
        if self._at_most is None:
            rows = self._tx.rows(
                "threads.recent_texts",
                after=ids.earliest(since),
                sender=message.sender,
                checksums={each.checksum for each in self._batch},
            )
            self._at_most = Counter({(checksum, name): count for checksum, name, count in rows})
        texts = [(message.checksum, name) for name in recipients]
        self._at_most.update(texts)
        return any(self._at_most[text] > self._tx.rules.repeats for text in texts)


def holds(
    tx: Transaction,
    message: MessageRow,
    recipients: list[str],
    chain: ChainRow | None,
    repeats: Repeats,
) -> dict[str, Hold]:
    """Find the recipients for whom a budget holds the message. With no chain, only repeats do."""
    if chain is None:
        episode = f"{message.sender}/{message.checksum}/{tx.now // _DAY}"
        return repeats.holds(message, recipients, 0, episode)
    episode = f"{chain.id}/chain/{chain.renewed}"
    if hold := _chain_hold(tx, message, chain, episode):
        return dict.fromkeys(recipients, hold)
    if chain.budget or not _binds(tx, message, "repeats", "repeat_window"):
        return {}
    return repeats.holds(message, recipients, chain.renewed, episode)


def _chain_hold(tx: Transaction, message: MessageRow, chain: ChainRow, episode: str) -> Hold | None:
    """Why the chain may not grow by this message, if it may not.

    A budget that is used up holds all of the chain, also what would not have been counted.
    """
    rules, depth = tx.rules, message.depth - chain.base_depth

    def hold(rule: str, limit: int, remedy: str = _DECLARE) -> Hold:
        return Hold(rule, Reason(rule, {"n": limit}), episode, remedy)

    if chain.budget and chain.messages >= chain.budget:
        return hold("budget", chain.budget, "Releasing it gives the chain as many again.")
    if chain.budget:
        return None
    if depth > rules.chain_depth and _binds(tx, message, "chain_depth"):
        return hold("chain_depth", rules.chain_depth)
    if chain.echoes >= rules.echo_messages and (
        depth > rules.echo_depth or "echo_messages" not in tx.snapshot.chosen_rules
    ):
        return hold("echo_messages", rules.echo_messages)
    if chain.messages >= rules.chain_messages:
        return hold("chain_messages", rules.chain_messages)
    return None


def _binds(tx: Transaction, message: MessageRow, *rules: str) -> bool:
    """Whether these limits count the message. A limit that a user has set counts every message."""
    return bool(message.counted) or not tx.snapshot.chosen_rules.isdisjoint(rules)
