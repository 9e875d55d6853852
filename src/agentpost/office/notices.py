"""Notices: nothing is stopped without its sender, and the operator, being told.

To add one, give it a wording here and in zh.po, and call `tell`.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from agentpost.office.engine import deliveries, envelope, idempotency
from agentpost.office.engine.rows import MessageRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.values import ids
from agentpost.office.values.model import Draft
from agentpost.office.values.names import POSTMASTER
from agentpost.office.values.reasons import NONE, Reason

_MAIL = "message {message} from {sender} to {recipient}"

WORDINGS = {
    "held": (
        f"Held: {_MAIL}",
        "It was not delivered, because {reason}. Do not send it again: more would be held too, "
        "with no further notice. A person can list what is held with `agentpost held`, and let "
        "the conversation go on with `agentpost release {message}`. To end all of it: "
        "`agentpost cancel --chain {message}`. {remedy}",
    ),
    "no_result": (f"No result: {_MAIL}", "{recipient} has ended it, and no result is coming."),
    "unconfirmed": (
        f"Unconfirmed: {_MAIL}",
        "{recipient} has stopped without saying whether it is done, so it counts as failed. It is "
        "not tried again: check the work before you send it anew.",
    ),
    "completed": (f"Completed: {_MAIL}", "{recipient} has reported it complete, and said no more."),
    "cancelled": (f"Cancelled: {_MAIL}", "It was cancelled, and no result is coming. {remedy}"),
    "dead": (
        f"Dead: {_MAIL}",
        "{recipient} has not finished it. It is kept; to try again: agentpost retry {message}",
    ),
    "terminal_closed": (
        f"Closed: {_MAIL}",
        "That terminal has closed without finishing it, and no result is coming. If it still "
        "matters, send it anew to someone who is there.",
    ),
    "interrupted": (
        f"Interrupted: {_MAIL}",
        "The person at that terminal has stopped the work, which goes on only if they say so. Do "
        "not send it again. To call it off: agentpost cancel {message}",
    ),
    "expired": (
        f"Expired: {_MAIL}",
        "It had not been taken when its time ran out. It is kept; to deliver it all the same: "
        "agentpost retry {message}",
    ),
    "overdue": (
        f"Overdue: {_MAIL}",
        "Its deadline has passed. {stands}, and the result will still come to the inbox. To call "
        "it off: agentpost cancel {message}",
    ),
    "waiting": (
        f"Waiting: {_MAIL}",
        "It is in the inbox, but {reason}. Do not send it again. Whoever runs {recipient} can let "
        "you wake it: agentpost run --as {recipient} --from {sender}",
    ),
    "paused": (
        "Paused: {recipient} keeps failing",
        "{recipient} failed {failures} different messages in a row. Its mail is kept, and one "
        "message is tried every {pause} until it succeeds. Once it is fixed: "
        "agentpost resume {recipient}",
    ),
    "down": (
        "Down: {recipient} cannot work",
        "Its host or model {outage}. Its mail is kept and uses no attempts. Once that is over, it "
        "goes on by itself.",
    ),
    "capped": ("Capped: {recipient} is not woken", "{explanation}"),
    "long_chain": (
        "Costly: message {chain} has led to {turns} turns",
        "This holds nothing, and will not be said again. The latest turn is {recipient}'s. To see "
        "what is going on: agentpost trace {chain}\nTo see the cost: agentpost cost --by chain\n"
        "If it is a loop, end it: agentpost cancel --chain {chain}\nOr stop {recipient} from "
        "being woken, which keeps its mail: agentpost config daily_turns 0 --agent {recipient}",
    ),
}
"""The subject and the first paragraph of each notice, by the name that its data has as `notice`."""

_MOST_NAMES = 5


def tell(
    tx: Transaction,
    notice: str,
    about: MessageRow,
    recipient: str,
    *,
    rule: str | None = None,
    why: Reason = NONE,
    to: Sequence[str] = (),
    once: str | None = None,
    due_at: int = deliveries.READY,
    **parts: object,
) -> int | None:
    """Write to the sender of `about` and the operator, or `to` others. Returns the sender's notice.

    `parts` fill in the wording, and `why` is quoted below it. Each reader is told only once for
    one `once`. The sender's notice is not due before `due_at`.

    A notice stays in the chain of what it reports, so that reacting to it starts no new budget.
    Its data has all that an interface needs in order to word it in another language.
    """
    if about.sender == POSTMASTER or about.purpose == "approval":  # Its turn sees for itself.
        return None
    data: dict[str, Any] = {
        "rule": rule or notice,
        "message": ids.show(about.id),
        "thread": ids.show(about.thread),
        "notice": notice,
        "sender": about.sender,
        "recipient": recipient,
    }
    subject, paragraph = (text.format_map(data | parts) for text in WORDINGS[notice])
    body = f"{subject}. {paragraph}".strip()
    if why.text:
        data |= {"code": why.code, "values": dict(why.values)}
        body += f"\n\n{_quoted(tx, about, why)}"
    draft, told = Draft(subject=subject, body=body, data=data), None
    for name in dict.fromkeys(to or (about.sender, tx.rules.operator)):
        key, agent = f"{once}/{name}", tx.find_agent(name) if name else None
        if agent is None or agent.left_at or (once and idempotency.find(tx, POSTMASTER, key)):
            continue
        row = envelope.compose(tx, draft, POSTMASTER, [name], "notice")._replace(
            origin="local", cause=about.id, chain=about.chain, depth=about.depth
        )
        envelope.store(tx, row, draft)
        deliveries.add(tx, row, name, due_at=due_at if name == about.sender else deliveries.READY)
        if once:
            idempotency.use(tx, POSTMASTER, key, idempotency.Key("", row.id, row.id, tx.now))
        if name == about.sender:
            told = row.id
    return told


def some_names(agents: Iterable[str]) -> str:
    """Several recipients, as a notice names them."""
    names = list(agents)
    if len(names) <= _MOST_NAMES:
        return ", ".join(names)
    return f"{', '.join(names[:_MOST_NAMES])} +{len(names) - _MOST_NAMES}"


def _quoted(tx: Transaction, about: MessageRow, why: Reason) -> str:
    """The second paragraph: one line of the post office's, and below it only an agent's words."""
    line = f"Why: {why.sentence}." if why.sentence else ""
    if not why.words:
        return line
    label = "its last words" if why.code in ("no_result", "unconfirmed") else "the last failure"
    if tx.caller.origin == "local":
        return f"{line} {label.capitalize()}:\n{why.words}".lstrip()
    # A notice wakes any host, so it does not quote an outsider, whose own mail might not.
    return f"{line} For {label}: agentpost log --thread {ids.show(about.id)}".lstrip()
