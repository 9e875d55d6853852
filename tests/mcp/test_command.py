"""`agentpost mcp` as a process: how it starts and ends, and what goes over its pipes."""

import json
import os
import subprocess

from tests.driving import eventually, listening


class Host:
    """A host that speaks the older handshake, line by line."""

    def __init__(self, cli, name):
        self.process = cli.start("mcp", "--as", name, stdin=subprocess.PIPE, encoding="utf-8")
        client = {"name": "host", "version": "1"}
        self.say("initialize", 0, protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self.greeting = self.hear()
        self.say("notifications/initialized")

    def say(self, method, id=None, **params):
        line = {"jsonrpc": "2.0", "method": method, "params": params}
        print(json.dumps(line | ({} if id is None else {"id": id})), file=self.process.stdin)
        self.process.stdin.flush()

    def hear(self):
        return json.loads(self.process.stdout.readline())["result"]


def test_a_cancellation_that_crosses_with_the_result_gives_the_mail_back(cli, office, alice, bob):
    sent = alice.send("bob", "Hello.")
    host = Host(cli, "BOB")
    assert host.greeting["serverInfo"]["name"] == "agentpost"
    host.say("tools/call", 7, name="read", arguments={})
    assert "Hello." in host.hear()["content"][0]["text"]
    host.say("notifications/cancelled", requestId=7)
    eventually(bob.peek, 20)
    assert office.status(sent.id).deliveries[0].attempts == 0
    host.process.stdin.close()


def test_a_cancellation_that_crosses_with_an_answer_leaves_all_as_it_was(cli, office, alice, bob):
    task = alice.send("bob", "Ship it.", kind="delegate")
    (held,) = bob.receive()
    bob.send("alice", "Which version?", kind="query")
    held.defer()
    alice.receive()[0].reply("Two.")
    host = Host(cli, "bob")
    host.say("tools/call", 7, name="read", arguments={})
    assert "Two." in host.hear()["content"][0]["text"]
    assert not office.status(task.id).deliveries[0].deferred
    host.say("notifications/cancelled", requestId=7)
    (answer,) = bob.receive(wait=20)
    assert (answer.body, answer.attempt, answer.serves) == ("Two.", 1, held.claim)
    assert office.status(task.id).deliveries[0].deferred
    answer.done()
    assert [mail.id for mail in bob.peek()] == [task.id]
    host.process.stdin.close()


def test_it_registers_the_name_and_ends_quietly_when_the_host_goes_during_a_wait(cli, office):
    host = Host(cli, "newcomer")
    host.say("tools/call", 1, name="read", arguments={"wait": 50})
    eventually(lambda: listening(office, "newcomer"))
    host.process.stdin.close()
    assert (host.process.wait(30), host.process.stderr.read()) == (0, "")
    assert not listening(office, "newcomer")


def test_without_a_good_name_it_says_so_and_creates_nothing(cli, url):
    assert "--as NAME" in cli("mcp", status=2).stderr
    assert cli("mcp", "--as", "a/b", status=1).stdout == ""
    assert not os.path.exists(url)
