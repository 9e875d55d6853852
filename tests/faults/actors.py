"""The processes of a run. Most go on until the file `stop-ROLE` appears, or they are killed.

Before an upgrade the release of format 2 runs this file, so it imports only public names.
"""

import contextlib
import itertools
import json
import os
import random
import sys
import time
from pathlib import Path

import agentpost
from tests.faults import history, team, woken, workload
from tests.faults.workload import FILER, LEASE, POOL, SENDER

_BACKLOG = 200
_RULES = {"attempts": 4, "backoff": 0.05, "breaker_failures": 10**9, "lease": 3 * LEASE}
# The filer writes while it has mail, which looks like one endless chain.
_RULES |= dict.fromkeys(("chain_depth", "chain_messages", "echo_depth", "echo_messages"), 10**9)


class Actor:
    def __init__(self, role, slot, url, work, seed, read, folder=None, format=None, bug=None):
        if bug:
            from tests.faults import planted

            planted.BUGS[bug].plant()
        self.role, self.slot, self.work, self.folder, self.format = role, slot, work, folder, format
        self.chance, self.record = random.Random(seed), history.Recorder(f"{work}/history")
        self.url, self.office, self.read = url, agentpost.connect(url), read

    def running(self):
        return not os.path.exists(f"{self.work}/stop-{self.role}")

    def agent(self, name):
        while True:
            with contextlib.suppress(agentpost.Unavailable):
                return self.office.agent(name)
            time.sleep(0.05)

    def ready(self):
        """From here on it may be killed: a kill during start-up would test nothing."""
        os.write(1, b"!")

    def names(self):
        """Names for new mail. The first is the one at which this slot's last process died."""
        counter = os.open(f"{self.work}/count-{self.slot}", os.O_RDWR | os.O_CREAT)
        first = int(os.pread(counter, 12, 0) or 0)
        self.ready()
        for number in itertools.count(first):
            if not self.running():
                return
            os.pwrite(counter, b"%12d" % number, 0)
            yield f"{self.slot}-{number}", number == first
            while number % 20 == 0 and self.running() and self.backlog() > _BACKLOG:
                time.sleep(0.05)

    def backlog(self):
        """The unread mail of the mailboxes that someone reads. No other will ever shrink."""
        try:
            return sum(a.unread for a in self.office.agents() if a.name in self.read)
        except agentpost.Unavailable:
            return _BACKLOG + 1

    def founder(self):
        for name in (SENDER, POOL, FILER, *team.TEAM, *woken.MEMBERS):
            self.office.join(name)
        for name, value in _RULES.items():
            self.office.configure(name, value)

    def sender(self):
        me = self.agent(SENDER)
        for name, inherited in self.names():
            keyed = workload.plan(name).keyed
            to = FILER if self.folder and name[-1] in "02468" else POOL
            if inherited and not keyed:
                continue  # With no key, only the first try is safe.
            while not send(self.record, me, to, name).ok and self.running():
                time.sleep(0.05)
                if not keyed:
                    break
            else:
                if keyed and (luck := self.chance.random()) < 0.1:
                    send(self.record, me, to, name, altered=luck < 0.05 and self.running())

    def reader(self):
        me, pocket = self.agent(POOL), []
        self.ready()
        while self.running():
            got = []

            def receive(got=got, wait=0.2 if pocket else 60):
                got += me.receive(wait=wait, limit=self.chance.choice([1, 1, 5]), lease=LEASE)
                return history.claims(got)

            if not self.record("receive", receive).ok:
                time.sleep(0.05)
            for mail in got:
                if self.chance.random() < 0.04:  # Dawdle, and come back with a stale claim.
                    pocket.append((time.monotonic() + 1.5 * LEASE, mail))
                else:
                    self.handle(mail)
            while pocket and pocket[0][0] < time.monotonic():
                self.handle(pocket.pop(0)[1])

    def handle(self, mail):
        ids = {"id": mail.id, "claim": mail.claim}
        if self.chance.random() < 0.1:
            self.record("extend", mail.extend, **ids)
        if workload.plan(workload.name_in(mail.body)).poison or self.chance.random() < 0.03:
            self.record("fail", lambda: mail.fail("no luck").state, **ids)
        elif mail.expects_reply:
            # One that is in doubt answers again, and so now and then does one that is not.
            for _ in range(3):
                op = self.record("reply", lambda: mail.reply(workload.answer(mail.claim)).id, **ids)
                if not op.unavailable and self.chance.random() > 0.1:
                    break
        else:
            self.record("done", mail.done, **ids)

    def worker(self):
        from tests.faults import workers

        worker = workers.worker(self.record, self.agent(POOL)._desk, self.url)
        self.ready()
        while True:
            with contextlib.suppress(agentpost.Unavailable):  # At its start, that is an error.
                worker.run()
            time.sleep(0.05)

    def holder(self):
        """Leaves claims open, with a lease that outlasts the upgrade."""
        me, held = self.agent(POOL), []
        while len(held) < workload.HELD:
            with self.record.calling("receive") as end:
                end["result"] = history.claims(me.receive(wait=60, lease="1h"))
            held += [each["claim"] for each in end["result"]]
        Path(self.work, "held").write_text(" ".join(held))

    def upgrader(self):
        """Opens the store when it is given the word, and does no more."""
        self.ready()
        os.read(0, 1)
        self.record("open", lambda: len(self.office.agents()))

    def heir(self):
        """Goes on with the holder's claims. The checker allows none to be refused."""
        me = self.agent(POOL)
        for claim in Path(self.work, "held").read_text().split():
            with contextlib.suppress(agentpost.Error):
                with self.record.calling("inherit", claim=claim):
                    mail = me.claim(claim)
                self.handle(mail)

    def boss(self):
        me = self.agent(team.BOSS)
        self.ready()
        while self.running():
            with contextlib.suppress(agentpost.Unavailable):
                if len(me.tasks()) < team.TASKS:
                    me.send(team.MANAGER, "See it through.", kind="delegate")
            time.sleep(0.1)

    def team_member(self):
        agents = {name: self.agent(name) for name in team.TEAM}
        self.ready()
        while self.running():
            with contextlib.suppress(agentpost.Unavailable):
                if team.step(agents, self.chance):
                    continue
            time.sleep(0.02)

    def chair(self):
        me = self.agent(woken.CHAIR)
        self.ready()
        while self.running():
            with contextlib.suppress(agentpost.Unavailable):
                woken.send_more(me, self.chance)
            time.sleep(0.1)

    def owner(self):
        self.ready()
        while self.running():
            woken.pause_and_resume(self.office, self.record, self.chance)
            time.sleep(self.chance.uniform(1, 3))

    def waker(self):
        woken.serve(self.url, self.work, self.ready)

    def file_writer(self):
        files = self.files()
        for name, inherited in self.names():
            if not inherited:
                self.record("write", lambda name=name: files.write(name), mail=name)
                time.sleep(0.02)

    def file_reader(self):
        files = self.files()
        self.ready()
        while self.running():
            self.record("put_away", files.put_away)
            time.sleep(0.1)

    def files(self):
        from tests.faults import folders

        return folders.FORMATS[self.format](self.folder)


def send(record, me, to, name, altered=False):
    """Send the mail of that name. One that is `altered` has other content under the same key."""
    plan = workload.plan(name)
    options = {"kind": plan.kind, "delay": plan.delay, "expires": plan.expires}
    options = options if to == POOL else {}
    body, key = plan.body + " altered" * altered, name if plan.keyed else None
    return record(
        "alter" if altered else "send",
        lambda: me.send(to, body, key=key, priority=plan.priority, **options).id,
        mail=name,
    )


if __name__ == "__main__":
    actor = Actor(**json.loads(sys.argv[1]))
    getattr(actor, actor.role)()
