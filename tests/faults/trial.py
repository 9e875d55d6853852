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

import psutil

import agentpost
from agentpost.store import sql
from tests.driving import advance, eventually
from tests.faults import actors, checker, history, remains, team, woken, workers
from tests.faults.workload import FILER, LEASE, POOL, SENDER

_ROOT = Path(__file__).parents[2]
_STALLED = 90
_WRITERS = ("sender", "file_writer", "boss", "chair", "owner")
CREWS = ("deferring", "woken")
"""The kinds of work that go on beside the plain mail: those of team.py and of woken.py."""


class Verdict(NamedTuple):
    """What a run did, and what is wrong. `errors` counts the calls that failed, by code.

    `inherited` claims were made by the earlier release, and taken up after the upgrade.
    """

    violations: list[checker.Violation]
    messages: int
    calls: int
    faults: Counter
    errors: Counter
    endings: Counter
    deferred: int
    inherited: int
    suspended: Counter
    woken: Counter
    seconds: float


def run(
    venue_type, work, *, seed, messages, kills, release=None, bug=None, faults=None, crews=CREWS
):
    """The seed fixes the mail and the order of faults, but not how processes interleave.

    With a `release`, that one runs the first tenth, and then the present code takes over.
    """
    began = time.monotonic()
    (work / "history").mkdir()
    with contextlib.ExitStack() as cleanup:
        venue = venue_type(work, cleanup)
        faults = venue.faults if faults is None else faults
        trial = _Trial(
            venue, work, seed, bug, release.python if release else sys.executable, cleanup
        )
        trial.hire(["sender"] * 2 + ["reader"] * 3)
        if "deferring" in crews:
            trial.hire(["boss", "team_member", "team_member"])
        if release:
            trial.storm((), messages // 10, kills // 10)
            trial.upgrade()
        if venue.files:
            trial.hire(["file_writer", "file_reader"])
        if "woken" in crews:
            trial.hire(["chair", "owner", "waker"])
        if "suspend" in faults:
            trial.hire(["worker"] * 2)
        trial.storm(faults, messages, kills)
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
        inherited=sum(op.name == "inherit" and op.ok for op in ops),
        suspended=checker.suspensions(ops),
        woken=woken.figures(ops, left.woken),
        seconds=time.monotonic() - began,
    )


def _signal(process, number):
    with contextlib.suppress(psutil.NoSuchProcess):
        process.send_signal(number)


class _Trial:
    def __init__(self, venue, work, seed, bug, python, cleanup):
        self.venue, self.work, self.seed, self.bug = venue, work, seed, bug
        self.chance, self.faults, self.births = random.Random(seed), Counter(), itertools.count()
        self.behind, self.killing = 0, False
        self.record = cleanup.enter_context(contextlib.closing(history.Recorder(work / "history")))
        self.python, self.roles, self.actors = python, {}, {}
        cleanup.callback(self.stop_all)
        self.complete("founder")
        venue.open([python, "-m", "agentpost"])

    def hire(self, roles):
        for role in roles:
            self.roles[slot := f"{role}{len(self.roles)}s{self.seed}"] = role
            self.start(slot)

    def start(self, slot):
        self.actors[slot] = self.spawn(self.roles[slot], slot, self.venue.url)

    def spawn(self, role, slot, url, python=None):
        files = self.venue.files
        setup = {"role": role, "slot": slot, "url": url, "bug": self.bug}
        setup |= {"work": str(self.work), "seed": f"{self.seed}/{next(self.births)}"}
        setup |= {"folder": files and str(files.path), "format": self.venue.format}
        # The filer's processes are hired only after the upgrade.
        setup["read"] = [POOL, FILER] if self.python == sys.executable else [POOL]
        command = [python or self.python, "-m", "tests.faults.actors", json.dumps(setup)]
        env = {k: v for k, v in os.environ.items() if not k.startswith("AGENTPOST_")}
        env |= self.venue.env | {"TMPDIR": str(self.work), "PYTHONDONTWRITEBYTECODE": ""}
        env["XDG_STATE_HOME"] = str(self.work)  # There a waker keeps the key of its sessions.
        with open(self.work / "errors.log", "ab") as log:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
            return subprocess.Popen(command, cwd=_ROOT, env=env, **pipes)

    def complete(self, role):
        """Let an actor do its one job on the store itself, unharmed."""
        process = self.actors[role] = self.spawn(role, role, self.venue.store)
        process.communicate(timeout=_STALLED)
        self.assert_sound(role, self.actors.pop(role))

    def assert_sound(self, slot, process):
        log = self.work / "errors.log"
        assert not process.poll(), f"{slot} exited {process.returncode}:\n{log.read_text()[-3000:]}"

    def replace(self, slot):
        process = self.actors[slot]
        self.record("kill", process.kill, pid=process.pid)
        process.communicate()
        self.start(slot)
        self.faults["kill"] += 1

    def stop_all(self):
        for process in self.actors.values():
            process.kill()
            process.communicate()
        self.actors.clear()

    def at_work(self):
        """The slots whose process has started up. One that ends by itself has crashed."""
        for slot, process in self.actors.items():
            self.assert_sound(slot, process)
        return [slot for slot, p in self.actors.items() if select.select([p.stdout], [], [], 0)[0]]

    def sent(self):
        return sum(int(path.read_bytes() or 0) for path in self.work.glob("count-*"))

    def holds(self, messages):
        """Whether so many are stored. Not all that was tried is."""
        tasks = f"SELECT count(*) FROM messages WHERE sender = '{team.BOSS}'"
        if "boss" in self.roles.values() and self.venue.sql(tasks)[0][0] < team.TASKS:
            return False
        asked = f"SELECT count(*) FROM messages WHERE sender = '{woken.CHAIR}' AND parent IS NULL"
        if "chair" in self.roles.values() and self.venue.sql(asked)[0][0] < woken.REQUESTS:
            return False
        senders = f"sender IN ('{SENDER}', '{FILER}')"
        query = f"SELECT count(*) FROM messages WHERE reply_to IS NULL AND {senders}"
        return self.sent() >= messages and self.venue.sql(query)[0][0] >= messages

    def storm(self, faults, messages, kills):
        """Each fault comes at least once. Kills are spread over the whole run."""
        deck, count = [], 0
        moved_at = full_at = time.monotonic()
        while {*faults} - {*self.faults} or self.faults["kill"] < kills or not self.holds(messages):
            if count != (count := self.sent()):
                moved_at = time.monotonic()
            assert time.monotonic() - moved_at < _STALLED, "the mail has stopped moving"
            if count < messages or self.faults["kill"] < kills:
                full_at = time.monotonic()
            assert time.monotonic() - full_at < 3 * _STALLED, "the tasks have stopped moving"
            self.killing = kills and self.faults["kill"] <= kills * min(count / messages, 1)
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
                self.replace(self.chance.choice(victims))

    def upgrade(self):
        """While the release works on, pairs of newcomers open the store and are killed, ever later.

        Once one has upgraded it, the release's actors are refused for a while, and then replaced.
        """
        self.complete("holder")
        grace, began = 0.01, time.monotonic()
        while self.venue.sql("SELECT format FROM office") != [(sql.FORMAT,)]:
            assert time.monotonic() - began < _STALLED, "no one upgrades the store"
            pair = [self.spawn("upgrader", "", self.venue.store, sys.executable) for _ in range(2)]
            for process in pair:
                process.stdout.read(1)
            for process in pair:
                os.write(process.stdin.fileno(), b"!")
            time.sleep(grace := grace * self.chance.uniform(1.2, 1.8))
            for process in pair:
                self.assert_sound("an upgrader", process)
                process.kill()
                process.communicate()
                self.faults["kill of an upgrader"] += process.returncode != 0
        self.python = sys.executable
        self.wait(0.3)
        self.venue.upgraded([self.python, "-m", "agentpost"])
        for slot in self.roles:
            self.replace(slot)
        self.complete("heir")

    def pause(self):
        slot = self.chance.choice(self.at_work() or [*self.actors])
        self.actors[slot].send_signal(signal.SIGSTOP)
        self.wait(1.2 * LEASE, spare=slot)
        self.actors[slot].send_signal(signal.SIGCONT)

    def suspend(self):
        """Stop a worker and its program for over one lease, which is forgiven, and for over two."""
        for leases in (1.5, 2.5):
            slot, family = eventually(self.busy_worker, _STALLED)
            with (
                self.record.calling("suspend", pid=family[0].pid),
                contextlib.ExitStack() as waking,
            ):
                for process in family:
                    waking.callback(_signal, process, signal.SIGCONT)
                    _signal(process, signal.SIGSTOP)
                self.wait(leases * LEASE, spare=slot)

    def busy_worker(self):
        slots = [slot for slot in self.at_work() if self.roles[slot] == "worker"]
        for slot in self.chance.sample(slots, len(slots)):
            if family := workers.running_a_program(self.actors[slot].pid):
                return slot, family
        return None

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
        if "owner" in self.roles.values():
            with agentpost.connect(self.venue.store) as office:
                woken.pause_and_resume(office, self.record, self.chance, last=True)
        self.drain()
        self.wait(2 * LEASE)  # Readers use the last of their stale claims, and fall asleep.
        self.drain()
        self.venue.break_bell()
        with agentpost.connect(self.venue.store) as office:
            sent = actors.send(self.record, office.agent(SENDER), POOL, "calm")
        self.drain(checker.WAKE_LIMIT + 1)
        assert sent.ok

    def drain(self, timeout=None):
        """Wait for as long as the open mail gets less. What stays open is the checker's to find."""
        timeout = timeout or (checker.WAKE_LIMIT if self.bug else _STALLED)
        least, moved_at, files = None, time.monotonic(), self.venue.files
        open_mail = "SELECT count(*) FROM deliveries WHERE state IN ('unread', 'in_progress')"
        open_mail += f" AND agent NOT IN ('{SENDER}', '{team.BOSS}', '{woken.CHAIR}')"
        while time.monotonic() - moved_at < timeout:
            self.at_work()
            left = files.untaken() if files else 0
            left += self.venue.sql(open_mail)[0][0]
            if not left:
                return
            if least is None or left < least:
                least, moved_at = left, time.monotonic()
            time.sleep(0.2)
