"""Agents on machines of their own converse through two servers, while servers and database die.

A machine is a network namespace. Each agent has a cable to one server, and no other way out.
"""

import contextlib
import json
import os
import subprocess
import sys
from collections import Counter

import pytest

import agentpost
from agentpost.office.agents import tokens
from agentpost.office.mail import events
from tests.driving import AGENTPOST, eventually

pytestmark = [pytest.mark.slow, pytest.mark.postgres, pytest.mark.timeout(600)]

# Root needs no user namespace, and in one could not open the folder of the database's socket.
UNPRIVILEGED = os.geteuid() != 0

OPEN_MAIL = "SELECT agent, state FROM agentpost.deliveries WHERE state <> 'done'"
ANSWERER = """
import agentpost
me = agentpost.connect().agent()
while True:
    for mail in me.receive(wait=60):
        try:
            mail.reply(f"answer to {mail.body}")
        except agentpost.StaleClaim:
            pass
"""
ASKER = """
import os, sys, agentpost
me, number = agentpost.connect().agent(), 0
while not os.path.exists(sys.argv[2]):
    question = f"{me.name} {number}"
    answer = me.ask(sys.argv[1], question, timeout=200, new_chain=True)
    assert answer.body == f"answer to {question}"
    print(number := number + 1, flush=True)
"""


class Network:
    def __init__(self, stack):
        self._stack, self._cables = stack, 0
        self._owner = self._holder(["unshare", "--net", *["--map-root-user"] * UNPRIVILEGED])

    def machine(self):
        machine = self._holder([*self._enter(self._owner), "unshare", "--net"])
        self._ip(machine, "link set lo up")
        return machine

    def cable(self, near, far):
        """Returns the far end's address."""
        n = self._cables = self._cables + 1
        self._ip(near, f"link add c{n} type veth peer name d{n} netns {far}")
        for machine, device, host in ((near, f"c{n}", 1), (far, f"d{n}", 2)):
            self._ip(machine, f"address add 10.0.{n}.{host}/24 dev {device}")
            self._ip(machine, f"link set {device} up")
        return f"10.0.{n}.2"

    def start(self, machine, *command, **env):
        return self._start([*self._enter(machine), *command], env=os.environ | env)

    def _start(self, command, **options):
        process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options)
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process

    def _holder(self, prefix):
        process = self._start([*prefix, "sh", "-c", "echo made; exec cat"], stdin=subprocess.PIPE)
        assert process.stdout.readline() == "made\n", "a network namespace cannot be made"
        return process.pid

    def _enter(self, machine):
        as_owner = ["--user", "--preserve-credentials"] * UNPRIVILEGED
        return ["nsenter", f"--target={machine}", "--net", *as_owner]

    def _ip(self, machine, words):
        subprocess.run([*self._enter(machine), "ip", *words.split()], check=True)


def test_nothing_is_lost_or_doubled(tmp_path):
    from tests.backends import postgres

    with contextlib.ExitStack() as stack:
        store = stack.enter_context(postgres.fresh_url(unix=True))
        office, network = stack.enter_context(agentpost.connect(store)), Network(stack)
        for name in ("ann", "bob", "cat", "dan"):
            office.join(name)
        office.configure("lease", "3s")
        office.configure("attempts", 100)

        def serve(machine):
            words = ["serve", "--json", "--host", "0.0.0.0", "--url", store]
            server = network.start(machine, *AGENTPOST, *words)
            assert "url" in json.loads(server.stdout.readline())
            return server

        def agent(name, server, *script):
            machine, token = network.machine(), office._desk.call(tokens.create_token, name).secret
            env = {"AGENTPOST_URL": f"http://{network.cable(machine, server)}:7678"}
            return network.start(
                machine, sys.executable, "-c", *script, AGENTPOST_TOKEN=token, **env
            )

        east, west, stop = network.machine(), network.machine(), tmp_path / "stop"
        servers = {machine: serve(machine) for machine in (east, west)}
        answerers = [agent("bob", west, ANSWERER), agent("dan", east, ANSWERER)]
        askers = [agent("ann", east, ASKER, "bob", stop), agent("cat", west, ASKER, "dan", stop)]

        def answered():
            log = office._desk.call(events.log, type="collected", limit=1000, after="2" * 12)
            return Counter(event.agent for event in log.events)

        def let_them_talk():
            before = answered()

            def moved():
                assert [each.poll() for each in askers + answerers] == [None] * 4
                return min(answered()[name] - before[name] for name in ("ann", "cat")) >= 5

            eventually(moved, 200)

        for victim, mode in ((east, "fast"), (west, "immediate")):
            let_them_talk()
            servers[victim].kill()
            servers[victim].wait()
            servers[victim] = serve(victim)
            let_them_talk()
            postgres.server().stop(mode)
            postgres.server().start()
        let_them_talk()
        stop.touch()

        counts = [int(asker.communicate()[0].split()[-1]) for asker in askers]
        assert [asker.returncode for asker in askers] == [0, 0]
        pairs = zip(("ann", "cat"), counts, strict=True)
        asked = [f"{name} {number}" for name, count in pairs for number in range(count)]
        stored = postgres.execute(store, "SELECT body FROM agentpost.messages")
        assert Counter(body for (body,) in stored) == Counter(
            [*asked, *(f"answer to {question}" for question in asked)]
        )
        assert postgres.execute(store, OPEN_MAIL) == []
