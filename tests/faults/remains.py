"""What is in the store and the folder after a run, read without the product's queries."""

import json
from collections import Counter
from typing import NamedTuple

from agentpost.office.values import ids
from tests.faults import team, woken, workload


class Stored(NamedTuple):
    """A message with its one delivery."""

    id: str
    sender: str
    recipient: str | None
    body: str
    reply_to: str | None
    state: str | None
    answer: str | None

    @property
    def name(self):
        return workload.name_in(self.body)


class Remains(NamedTuple):
    """`notices` are (to whom, rule, about which id). `filed` counts the names in the folder."""

    mail: dict[str, Stored]
    notices: set[tuple[str, str, str]]
    returned: set[str]
    filed: Counter
    untaken: int
    damage: list[str]
    unfinished_work: list[str]
    tasks: int
    woken: woken.Evidence


def read(venue):
    mail, notices = {}, set()
    for id, sender, recipient, body, reply_to, state, answer, data in venue.sql(
        "SELECT m.id, m.sender, d.agent, m.body, m.reply_to, d.state, d.answer, m.data "
        "FROM messages m LEFT JOIN deliveries d ON d.message = m.id"
    ):
        if sender == "postmaster":
            notices.add((recipient, json.loads(data)["rule"], json.loads(data).get("message")))
        elif sender not in (*team.TEAM, *woken.MEMBERS):
            id, reply_to, answer = (each and ids.show(each) for each in (id, reply_to, answer))
            mail[id] = Stored(id, sender, recipient, body, reply_to, state, answer)
    returned = venue.sql("SELECT message FROM events WHERE type = 'returned'")
    files = venue.files
    return Remains(
        mail=mail,
        notices=notices,
        returned={ids.show(id) for (id,) in returned},
        filed=Counter(map(workload.name_in, files.received() if files else ())),
        untaken=files.untaken() if files else 0,
        damage=venue.damage() + _wrong_counts(venue),
        woken=woken.read(venue),
        unfinished_work=list(team.violations(venue)),
        tasks=venue.sql("SELECT count(DISTINCT message) FROM events WHERE type = 'deferred'")[0][0],
    )


def _wrong_counts(venue):
    kept = venue.sql("SELECT name, unread, ready, in_progress FROM agents")
    rows = venue.sql("SELECT agent, state, due_at FROM deliveries WHERE state <> 'done'")
    true = Counter((agent, state) for agent, state, _ in rows)
    true.update((agent, "ready") for agent, state, due in rows if (state, due) == ("unread", 0))
    return [
        f"the counts of {name} are wrong: {counts}"
        for name, *counts in kept
        if counts != [true[name, state] for state in ("unread", "ready", "in_progress")]
    ]
