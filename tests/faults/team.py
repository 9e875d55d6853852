"""The deferred work of a run: a manager who hands each task on, its hands, and what must hold.

The manager gives one part to either hand, and a second that follows the first. It keeps nothing in
memory, so any of its processes can go on where a killed one stopped.
"""

import contextlib
import json
from collections import Counter, defaultdict

import agentpost
from tests.faults.workload import LEASE

BOSS, MANAGER, HANDS = "boss", "manager", ("hand1", "hand2")
TEAM = (BOSS, MANAGER, *HANDS)
TASKS = 30
"""So many are open at the most, and sent at the least, so that every way of ending turns up."""


def step(agents, chance):
    """One of the team deals with its next mail. False if it has none."""
    me = agents[chance.choice([MANAGER, *HANDS])]
    got = me.receive(lease=LEASE)
    for mail in got:
        with contextlib.suppress(agentpost.StaleClaim):
            (_manage if me.name == MANAGER else _do)(me, mail, chance)
    return bool(got)


def _manage(me, mail, _chance):
    if not mail.expects_reply:
        mail.done()
        return
    part = {"kind": "delegate", "cause": mail.claim}
    first = me.send(HANDS, "First.", any=True, key=f"{mail.id}/1", **part)
    me.send(HANDS[0], "Second.", after=first.id, priority="urgent", key=f"{mail.id}/2", **part)
    try:
        mail.defer("Handed on.")
    except agentpost.Refused:  # There is nothing left to wait for.
        mail.reply("Seen through.")


def _do(_me, mail, chance):
    luck = chance.random()
    if luck < 0.1:
        mail.fail("no luck")
    elif luck < 0.2:
        mail.done()
    elif luck < 0.97:  # The rest is left to lapse.
        mail.reply("Done.", failed=luck < 0.3)


def violations(venue):
    """Every task has ended, once, after all that it waited for; and its sender has heard."""
    names = ", ".join(f"'{name}'" for name in TEAM)
    copies, notices, parts = defaultdict(list), defaultdict(Counter), defaultdict(list)
    for id, state, answer in venue.sql(
        f"SELECT message, state, answer FROM deliveries WHERE asker IN ({names})"
    ):
        copies[id].append((state, answer))
    for cause, data in venue.sql("SELECT cause, data FROM messages WHERE purpose = 'notice'"):
        notices[cause][json.loads(data).get("notice")] += 1
    happened = {
        (id, type): first
        for id, type, first in venue.sql("SELECT message, type, min(id) FROM events GROUP BY 1, 2")
    }
    for id, parent, follows in venue.sql(
        f"SELECT id, parent, follows FROM messages WHERE sender IN ({names}) AND expects_reply = 1"
    ):
        parts[parent].append(id)
        states, told = [state for state, _ in copies[id]], notices[id]
        results = sum(answer is not None for _, answer in copies[id])
        if {"unread", "in_progress"} & {*states}:
            yield f"task {id} is stranded: {states}"
        elif not (results or told):
            yield f"task {id} has ended, and its sender has not heard"
        if states.count("done") > 1 or results + told["no_result"] + told["cancelled"] > 1:
            yield f"task {id} has ended more than once"
        claimed = happened.get((id, "claimed"))
        if follows and claimed and claimed < happened.get((int(follows), "replied"), claimed + 1):
            yield f"task {id} was claimed before the result that it follows"
    for parent, ids in parts.items():
        replied = happened.get((parent, "replied"))
        ends = [happened.get((id, type), 0) for id in ids for type in ("done", "cancelled")]
        if parent and replied and replied < max(ends):
            yield f"task {parent} was answered before its parts had ended"
