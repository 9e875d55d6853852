"""The woken work of a run: agents in live hosts, their tasks and discussions, and what must hold.

A chair sends the work, and an owner keeps pausing and resuming the agents.
"""

import contextlib
import itertools
import json
import os
import random
import sys
import threading
import time
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import agentpost

CHAIR, VOICES = "chair", ("voice1", "voice2", "voice3")
MEMBERS = (CHAIR, *VOICES)
REQUESTS = 14
"""So many are sent at the least."""
STOP_LIMIT = 15.0
"""Without a doorbell, an order to stop is seen within 3 s. The rest is room for other faults."""

_OPEN_AT_ONCE = 6
_ROUNDS = 2
_NAMES = ", ".join(f"'{name}'" for name in MEMBERS)


def send_more(chair, chance):
    """Some tasks go on in an earlier one's thread, and so in its session."""
    waiting = {each.message.id: each.message for each in chair.tasks()}
    if len(waiting) >= _OPEN_AT_ONCE:
        return
    if not waiting or chance.random() < 0.25:
        chair.send(chance.sample(VOICES, 3), "Discuss it.", discuss=True, rounds=_ROUNDS)
        return
    to, thread = chance.choice(VOICES), None
    tasks = [
        each for each in waiting.values() if each.recipients == (to,) and each.thread == each.id
    ]
    if tasks and chance.random() < 0.3:
        thread = tasks[0].id
    chair.send(to, "Do it.", kind="query" if thread else "delegate", thread=thread)


def pause_and_resume(office, record, chance, *, last=False):
    """The `last` one stops every turn that is still under way."""
    agents = VOICES if last else chance.sample(VOICES, chance.randint(1, 3))
    now = last or chance.random() < 0.7
    record("pause", lambda: office.pause(agents, now=now).working, agents=agents, now=now)
    time.sleep(chance.uniform(0, 0.6))
    record("resume", lambda: office.resume(VOICES).agents)


def serve(url, work, on_ready):
    """Wakes the hosts of all three for ever, as `agentpost run` does."""
    from agentpost.hosts import connecting
    from agentpost.hosts.waker import Options, Waker

    def wake(name):
        command = (sys.executable, "-m", "tests.faults.host", work)
        found = connecting.describe("acp", url, name, folder=Path.cwd(), command=command)
        found = replace(found, senders=("*",), token=os.environ.get("AGENTPOST_TOKEN", ""))
        while True:
            with contextlib.suppress(agentpost.Unavailable):  # At its start, that is an error.
                Waker(found, Options(slots=2)).run()
            time.sleep(0.1)

    threading.excepthook = lambda crash: (sys.excepthook(*crash[:3]), os._exit(1))
    wakers = [threading.Thread(target=wake, args=(name,)) for name in VOICES]
    for waker in wakers:
        waker.start()
    time.sleep(random.uniform(3, 15))  # Or it would mostly be killed while it starts its hosts.
    on_ready()
    wakers[0].join()


class Copy(NamedTuple):
    """A request's delivery to one of the voices. `result` is the body of its answer."""

    number: int
    agent: str
    purpose: str
    kind: str
    parent: int | None
    body: str
    state: str
    attempts: int
    result: str | None

    @property
    def id(self):
        from agentpost.office.values import ids

        return ids.show(self.number)


class Evidence(NamedTuple):
    """What a run has left in the store. Events are (id, type, agent, message), in their order."""

    copies: list[Copy]
    events: list[tuple]
    notices: Counter
    shown: list[tuple[int, str]]


def read(venue):
    copies = venue.sql(
        "SELECT m.id, d.agent, m.purpose, m.kind, m.parent, m.body, d.state, d.attempts, a.body "
        "FROM messages m JOIN deliveries d ON d.message = m.id "
        f"LEFT JOIN messages a ON a.id = d.answer WHERE m.sender = '{CHAIR}' ORDER BY m.id"
    )
    events = f"SELECT id, type, agent, message FROM events WHERE agent IN ({_NAMES}) ORDER BY id"
    notices = venue.sql(
        "SELECT m.cause, m.data FROM messages m JOIN deliveries d ON d.message = m.id "
        f"WHERE m.purpose = 'notice' AND d.agent = '{CHAIR}'"
    )
    return Evidence(
        copies=[Copy(*row) for row in copies],
        events=venue.sql(events),
        notices=Counter(cause for cause, data in notices if json.loads(data).get("notice")),
        shown=venue.sql("SELECT message, text FROM turn_events WHERE type = 'text'"),
    )


def figures(ops, evidence):
    """What the run has done, to show that the checks had something to check."""
    turns = [op for op in ops if op.name == "turn"]
    topics = {copy.parent for copy in evidence.copies if copy.purpose == "turn"}
    results = [copy for copy in evidence.copies if copy.purpose == "message" and copy.result]
    return Counter(
        {
            "turns": len(turns),
            "turns interrupted": sum(op.result == "cancelled" for op in turns),
            "turns cut off by a death": sum(not op.ok for op in turns),
            "pauses": sum(op.name == "pause" and op.ok for op in ops),
            "tasks done": sum(copy.number not in topics for copy in results),
            "discussions concluded": sum(copy.number in topics for copy in results),
        }
    )


def violations(ops, evidence):
    """Everything that is wrong with the woken work."""
    turns = defaultdict(list)
    for op in ops:
        if op.name == "turn":
            turns[op.args["id"]].append(op)
    yield from _nothing_is_claimed_in_a_pause(evidence)
    yield from _interrupted_turns_stop(ops, evidence)
    yield from _only_failures_cost_attempts(evidence, turns)
    yield from _each_request_ends_once(evidence, turns)
    yield from _speakers_take_turns(evidence)
    yield from _a_session_has_one_turn_at_a_time(ops)
    yield from _a_tail_holds_only_its_own_turn(evidence)


def _nothing_is_claimed_in_a_pause(evidence):
    paused = set()
    for _, type, agent, message in evidence.events:
        if type == "paused":
            paused.add(agent)
        elif type == "resumed":
            paused.discard(agent)
        elif type == "claimed" and agent in paused:
            yield f"{agent} claimed {message} while it was paused"


def _interrupted_turns_stop(ops, evidence):
    agent_of = {copy.id: copy.agent for copy in evidence.copies}
    orders = [op for op in ops if op.name == "pause" and op.ok and op.args["now"]]
    last_seen = {(op.args["id"], op.args["since"]): op.began for op in ops if "since" in op.args}
    for (id, since), until in last_seen.items():
        ignored = (op for op in orders if since < op.began and op.ended + STOP_LIMIT < until)
        if any(agent_of[id] in op.args["agents"] for op in ignored):
            yield f"the turn on {id} went on for over {STOP_LIMIT:g} s after an order to stop"


def _only_failures_cost_attempts(evidence, turns):
    happened = Counter((message, agent, type) for _, type, agent, message in evidence.events)
    for copy in evidence.copies:
        claimed, returned, outage, failed = (
            happened[copy.number, copy.agent, type]
            for type in ("claimed", "returned", "outage", "failed")
        )
        if copy.attempts > claimed - returned - outage:
            yield f"{copy.id} has paid an attempt for a turn that was given back"
        if failed > sum(not turn.ok for turn in turns[copy.id]):
            yield f"{copy.id} has failed more often than its host has died"


def _each_request_ends_once(evidence, turns):
    closings = defaultdict(list)
    for copy in evidence.copies:
        if copy.purpose == "turn" and copy.kind == "delegate":
            closings[copy.parent].append(copy.id)
    for number, same in itertools.groupby(evidence.copies, lambda copy: copy.number):
        copies = list(same)
        id, results = copies[0].id, [copy.result for copy in copies if copy.result is not None]
        if any(copy.state in ("unread", "in_progress") for copy in copies):
            yield f"{id} is stranded"
        elif copies[0].purpose == "message" and len(results) + evidence.notices[number] != 1:
            yield f"{id} has {len(results)} results and {evidence.notices[number]} notices"
        answered = closings[number][-1] if closings[number] else id
        is_whole = any(turn.result == "end_turn" for turn in turns[answered])
        for result in results:
            if result.partition("\n\n[postmaster]")[0] != f"<said:{answered}>" or not is_whole:
                yield f"the result of {id} is not the final message of a whole turn: {result!r}"


def _speakers_take_turns(evidence):
    first_claim, ended = {}, {}
    for id, type, _, message in evidence.events:
        if type == "claimed":
            first_claim.setdefault(message, id)
        elif type in ("replied", "done", "cancelled"):
            ended[message] = id
    discussions = defaultdict(list)
    for copy in evidence.copies:
        if copy.purpose == "turn":
            discussions[copy.parent].append(copy)
    for turns in discussions.values():
        for earlier, later in itertools.pairwise(turns):
            if first_claim.get(later.number, float("inf")) < ended.get(earlier.number, 0):
                yield f"the turn {later.id} began before {earlier.id} had ended"
        unheard = {name: [] for name in VOICES}
        for turn in turns:
            if missed := [said for said in unheard[turn.agent] if said not in turn.body]:
                yield f"the turn {turn.id} was not shown {missed}"
            unheard[turn.agent] = []
            for listener in set(VOICES) - {turn.agent} if turn.result else ():
                unheard[listener].append(turn.result)
        speeches = Counter(turn.agent for turn in turns if turn.kind == "query")
        if max(speeches.values()) > _ROUNDS:
            yield f"a speaker had more turns than there are rounds, in that of {turns[0].id}"


def _a_session_has_one_turn_at_a_time(ops):
    busy_until = {}
    for op in (op for op in ops if op.name == "turn"):
        if op.began < busy_until.get(op.args["session"], 0):
            yield f"the turn on {op.args['id']} began in a session that had another"
        if op.ok:
            busy_until[op.args["session"]] = op.ended


def _a_tail_holds_only_its_own_turn(evidence):
    id_of = {copy.number: copy.id for copy in evidence.copies}
    for message, text in evidence.shown:
        if message in id_of and text.replace(f"<said:{id_of[message]}>", "").strip() not in (
            "",
            "[DONE]",
        ):
            yield f"the tail of {id_of[message]} holds {text!r}"
