"""One run: start the actors, break things until enough has happened, let it settle, and check."""

import contextlib
import itertools
import json
import os
import random
import select
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import agentpost
from tests.driving import advance
from tests.faults import actors, checker, history, remains, team
from tests.faults.workload import FILER, LEASE, POOL, SENDER

_ROOT = Path(__file__).parents[2]
_RULES = {"attempts": 4, "backoff": 0.05, "breaker_failures": 10**9}
# The filer writes while it has mail, which looks like one endless chain.
_RULES |= dict.fromkeys(("chain_depth", "chain_messages", "echo_depth", "echo_messages"), 10**9)
_STALLED = 90
_WRITERS = ("sender", "file_writer", "boss")


class Verdict(NamedTuple):
    """What a run did, and what is wrong. `errors` counts the calls that failed, by code."""

    violations: list[checker.Violation]
    messages: int
    calls: int
    faults: Counter
    errors: Counter
    endings: Counter
    deferred: int
    seconds: float


def run(venue_type, work, *, seed, messages, kills, bug=None, faults=None, deferring=True):
    """The seed fixes the mail and the order of faults, but not how processes interleave."""
    began = time.monotonic()
    (work / "history").mkdir()
    with contextlib.ExitStack() as cleanup:
        venue = venue_type(work, cleanup)
        trial = _Trial(venue, work, seed, bug, deferring, cleanup)
        trial.storm(venue.faults if faults is None else faults, messages, kills)
        trial.settle()
        trial.stop_all()
        left = remains.read(venue)
    ops = history.read(work / "history")
    return Verdict(
        violations=checker.check(ops, left),
        messages=sum(not mail.reply_to for mail in left.mail.values()),
        calls=len(ops),
        faults=trial.faults,
        errors=Counter(op.error for op in ops if not op.ok),
        endings=Counter(m.state for m in left.mail.values() if m.recipient != SENDER),
        deferred=left.tasks,
        seconds=time.monotonic() - began,
    )


class _Trial:
    def __init__(self, venue, work, seed, bug, deferring, cleanup):
        self.venue, self.work, self.seed, self.bug = venue, work, seed, bug
        self.chance, self.faults, self.births = random.Random(seed), Counter(), itertools.count()
        self.behind, self.killing = 0, False
        self.record = cleanup.enter_context(contextlib.closing(history.Recorder(work / "history")))
        self.office = cleanup.enter_context(agentpost.connect(venue.store))
        for name in (SENDER, POOL, FILER, *team.TEAM):
            self.office.join(name)
        for name, value in _RULES.items():
            self.office.configure(name, value)
        venue.open()
        self.office.close()  # So that the last actor to die leaves the store to be recovered.
        roles = ["sender"] * 2 + ["reader"] * 3 + ["file_writer", "file_reader"] * bool(venue.files)
        roles += ["boss", "team_member", "team_member"] * deferring
        self.roles = {f"{role}{n}s{seed}": role for n, role in enumerate(roles)}
        self.actors = {}
        cleanup.callback(self.stop_all)
        for slot in self.roles:
            self.start(slot)

    def start(self, slot):
        files = self.venue.files
        setup = {"role": self.roles[slot], "slot": slot, "url": self.venue.url, "bug": self.bug}
        setup |= {"work": str(self.work), "seed": f"{self.seed}/{next(self.births)}"}
        setup |= {"folder": files and str(files.path), "format": self.venue.format}
        command = [sys.executable, "-m", "tests.faults.actors", json.dumps(setup)]
        env = {k: v for k, v in os.environ.items() if not k.startswith("AGENTPOST_")}
        with open(self.work / "errors.log", "ab") as log:
            self.actors[slot] = subprocess.Popen(
                command, cwd=_ROOT, env=env | self.venue.env, stdout=subprocess.PIPE, stderr=log
            )

    def stop_all(self):
        for process in self.actors.values():
            process.kill()
            process.communicate()
        self.actors.clear()

    def at_work(self):
        """The slots whose process has started up. One that ends by itself has crashed."""
        for slot, process in self.actors.items():
            log = self.work / "errors.log"
            assert not process.poll(), f"{slot} crashed:\n{log.read_text()[-3000:]}"
        return [slot for slot, p in self.actors.items() if select.select([p.stdout], [], [], 0)[0]]

    def sent(self):
        return sum(int(path.read_bytes() or 0) for path in self.work.glob("count-*"))

    def holds(self, messages):
        """Whether so many are stored. Not all that was tried is."""
        tasks = f"SELECT count(*) FROM messages WHERE sender = '{team.BOSS}'"
        if "boss" in self.roles.values() and self.venue.sql(tasks)[0][0] < team.TASKS:
            return False
        senders = f"sender IN ('{SENDER}', '{FILER}')"
        query = f"SELECT count(*) FROM messages WHERE reply_to IS NULL AND {senders}"
        return self.sent() >= messages and self.venue.sql(query)[0][0] >= messages

    def storm(self, faults, messages, kills):
        """Each fault comes at least once. Kills are spread over the whole run."""
        deck, count, moved_at = [], 0, time.monotonic()
        while {*faults} - {*self.faults} or self.faults["kill"] < kills or not self.holds(messages):
            if count != (count := self.sent()):
                moved_at = time.monotonic()
            assert time.monotonic() - moved_at < _STALLED, "the mail has stopped moving"
            self.killing = kills and self.faults["kill"] <= kills * count / messages
            self.wait(0.6)
            if faults and count:
                deck = deck or self.chance.sample(faults, len(faults))
                fault = deck.pop()
                getattr(self, fault)()
                self.faults[fault] += 1

    def wait(self, seconds, spare=None):
        """Let time pass, with kills at random moments."""
        until = time.monotonic() + seconds
        while time.monotonic() < until:
            time.sleep(self.chance.uniform(0, 0.4))
            victims = [slot for slot in self.at_work() if slot != spare]
            if self.killing and len(victims) > 2:
                slot = self.chance.choice(victims)
                self.actors[slot].kill()
                self.actors[slot].communicate()
                self.start(slot)
                self.faults["kill"] += 1

    def pause(self):
        slot = self.chance.choice(self.at_work() or [*self.actors])
        self.actors[slot].send_signal(signal.SIGSTOP)
        self.wait(1.2 * LEASE, spare=slot)
        self.actors[slot].send_signal(signal.SIGCONT)

    def clock(self):
        """One leap in each direction."""
        for sign in self.chance.sample([1, -1], 2):
            self.leap(sign * self.chance.choice([2, 60, 3600]))
            self.wait(0.2)

    def leap(self, by):
        assert self.record("clock", lambda: advance(self.venue.store, by), by=by).ok
        self.behind = max(self.behind - by, 0)

    def bell(self):
        self.venue.break_bell()

    def disk(self):
        with self.venue.full_disk(at_once=self.faults["disk"] % 2 == 0):
            self.wait(0.8)

    def connections(self):
        for what in ("response", "request"):
            self.venue.proxy.lose(what, 5)
            self.wait(0.3)
        self.venue.proxy.cut()

    def server(self):
        self.venue.restart_server()

    def settle(self):
        """Stop writing, let the readers finish, and then see whether they still wake."""
        self.killing = False
        for role in _WRITERS:
            (self.work / f"stop-{role}").touch()
        for slot, role in self.roles.items():
            if role in _WRITERS:
                self.actors[slot].wait(_STALLED)
        self.leap(self.behind)
        self.drain()
        self.wait(2 * LEASE)  # Readers use the last of their stale claims, and fall asleep.
        self.drain()
        self.venue.break_bell()
        sent = actors.send(self.record, self.office.agent(SENDER), POOL, "calm")
        self.drain(checker.WAKE_LIMIT + 1)
        assert sent.ok

    def drain(self, timeout=None):
        """Wait for as long as the open mail gets less. What stays open is the checker's to find."""
        timeout = timeout or (checker.WAKE_LIMIT if self.bug else _STALLED)
        least, moved_at, files = None, time.monotonic(), self.venue.files
        open_mail = "SELECT count(*) FROM deliveries WHERE state IN ('unread', 'in_progress')"
        while time.monotonic() - moved_at < timeout:
            self.at_work()
            left = files.untaken() if files else 0
            left += self.venue.sql(f"{open_mail} AND agent NOT IN ('{SENDER}', '{team.BOSS}')")[0][
                0
            ]
            if not left:
                return
            if least is None or left < least:
                least, moved_at = left, time.monotonic()
            time.sleep(0.2)
