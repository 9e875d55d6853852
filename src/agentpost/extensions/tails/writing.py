"""Stores what turns say and do, and drops what lies before their tails."""

from __future__ import annotations

from collections import defaultdict
from typing import get_args

from agentpost.errors import Invalid, excerpt
from agentpost.extensions.tails import model
from agentpost.extensions.tails.model import Entry, EventType
from agentpost.office.agents import quota
from agentpost.office.engine.operation import TURN_WATCHERS, operation
from agentpost.office.engine.transaction import Transaction
from agentpost.office.tasks import subtasks
from agentpost.office.values import ids, validation

MOST_ENTRIES = 1000


@operation("write", access="agent", for_turns=False)
def record_turn_events(tx: Transaction, entries: tuple[Entry, ...]) -> None:
    """Add to the tails of the caller's turns. What is about mail that it never had is left out."""
    validation.count(len(entries), "The number of events", MOST_ENTRIES)
    ((last,),) = tx.rows("tails.last_id")
    first = ids.following(last or 0, tx.now)
    by_claim: dict[str, dict[int, Entry]] = defaultdict(dict)
    for id, entry in enumerate(map(_checked, entries), first):
        by_claim[entry.claim][id] = entry
    tx.load_copies((ids.parse(claim), tx.me.name) for claim in by_claim)
    growth = sum(_add(tx, claim, own) for claim, own in by_claim.items())
    if growth and not tx.caller.operator:  # Only what stays counts, however much has passed.
        quota.charge(tx, tx.me.name, growth, is_content=False)
    tx.ring(TURN_WATCHERS)


def _checked(entry: Entry) -> Entry:
    if entry.type not in get_args(EventType):
        raise Invalid(f"{excerpt(entry.type)} is not a type of event in a turn.")
    validation.text(entry.claim, "The claim", 100)
    validation.text(entry.label, "An event's label", model.LONGEST_LABEL)
    validation.text(entry.text, "An event's text", model.LONGEST_TEXT)
    return entry


def _add(tx: Transaction, claim: str, entries: dict[int, Entry]) -> int:
    """Store one turn's entries under their ids. Returns by how much its tail has grown."""
    message, agent, token = ids.parse(claim), tx.me.name, ids.token_of(claim)
    copy = tx.delivery(message, agent)
    if not (copy and copy.claims):
        return 0
    turn = {"message": message, "agent": agent, "token": token}
    if not (so_far := tx.one("tails.end_of_turn", **turn)):
        so_far = (subtasks.request_served(tx, copy) or copy).message, 0
        tx.rows("tails.drop_old_turns", message=message, agent=agent, keep=model.TURNS - 1)
    request, before = so_far
    upto, rows = before, []
    for id, entry in entries.items():
        if entry.type == "start" and upto:  # A start is never trimmed, so a turn has only one.
            continue
        upto += entry.size
        what = entry.type, entry.label, entry.text
        rows.append((id, tx.now, agent, message, token, request, upto, *what))
    tx.session.put_many("tails.add", rows)
    if upto > model.TAIL:
        tx.rows("tails.trim", **turn, upto=upto - model.TAIL)
    return int(min(upto, model.TAIL) - min(before, model.TAIL))
