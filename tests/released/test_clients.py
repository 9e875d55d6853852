"""What the first release left outside the store: its clients, pickles, hosts and units."""

import contextlib
import json
import pickle
import plistlib
import shlex

import pytest

import agentpost
from agentpost.office.agents import tokens
from agentpost.value import plain
from tests.driving import eventually, listening
from tests.hosts.model import Call, steps
from tests.hosts.sandbox import TIMEOUT, Sandbox
from tests.released import stored
from tests.released.release import Release

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]


@pytest.mark.stores("http")
def test_its_command_works_against_the_present_server(url, release, office, tmp_path):
    def run(*words, **options):
        return release.json(url, *words, **options)

    (file := tmp_path / "a.txt").write_text("青鸟")
    run("join", "alice", "bob")
    task = run("send", "bob", "heron", "--kind", "delegate", "--attach", file, "--as", "alice")
    (claim,) = (mail["claim"] for mail in run("inbox", "--as", "bob", "--wait", "5"))
    for words in (["accept", claim], ["progress", claim, "half"], ["extend", claim], ["tasks"]):
        run(*words, "--as", "bob")
    run("reply", claim, "built", "--as", "bob")
    run("done", run("inbox", "--as", "alice")[0]["claim"], "--as", "alice")
    assert run("status", task["id"])["status"] == office.status(task["id"]).status == "replied"
    assert run("reply", claim, "again", "--as", "bob", status=1)["error"]["code"]

    run("config", "attempts", "1"), run("mute", "alice")
    note = run("send", "bob", "note", "--as", "alice")["id"]
    assert [each["message"]["id"] for each in run("held")] == [note]
    run("unmute", "alice"), run("release", note)
    run("fail", run("inbox", "--as", "bob")[0]["claim"], "--as", "bob")
    assert [each["message"]["id"] for each in run("dead")] == [note]
    run("retry", note), run("cancel", note), run("resume", "bob")
    assert office.status(note).status == "cancelled"

    for word in ("thread", "trace", "close", "reopen"):
        run(word, task["id"])
    assert "heron" in json.dumps(run("search", "heron"))
    assert [agent["name"] for agent in run("agents")] == ["alice", "bob"]
    assert run("export", tmp_path / "export")["messages"] >= 3
    run("token", "list"), run("prune", "--older-than", "30d")


_PROGRAM = """
import asyncio, json, agentpost, agentpost.aio
async def answer_one():
    async with agentpost.aio.connect() as office:
        bob = await office.join("bob")
        (mail,) = await bob.receive(wait=60)
        await mail.reply((await mail.attachment("a")).decode())
        return (await office.status(mail.id)).status
def ask():
    return alice.ask("bob", "?", attach=agentpost.File(name="a", content="青鸟".encode())).body
async def both():
    return await asyncio.gather(asyncio.to_thread(ask), answer_one())
with agentpost.connect() as office:
    alice, bob = office.join("alice"), office.join("bob")
    said = asyncio.run(both())
    alice.send_many([("bob", "one"), ("bob", "two")])
    bob.done(claims := bob.receive(limit=9))
    try:
        alice.send("nobody", "lost")
    except agentpost.NotFound as error:
        print(json.dumps([*said, [mail.body for mail in claims], error.code]))
"""


@pytest.mark.stores("http")
def test_its_python_works_against_the_present_server(url, release):
    assert release.evaluate(url, _PROGRAM) == ["青鸟", "replied", ["one", "two"], "unknown_agent"]


@pytest.mark.stores("http")
def test_its_worker_serves_with_an_agents_token(url, release, desk, alice, bob, monkeypatch):
    monkeypatch.setenv("AGENTPOST_TOKEN", desk.call(tokens.create_token, "bob").secret)
    with release.start(url, *release.command, "run", "--", "tr", "a-z", "A-Z") as worker:
        try:
            assert alice.ask("bob", "quiet", timeout=60).body == "QUIET"
        finally:
            worker.terminate()


_PICKLE = """
import agentpost, json, pickle
from agentpost.value import plain
office = agentpost.connect()
alice, bob = office.agent("alice"), office.agent("bob")
(claim,) = bob.receive()
sent = alice.send("bob", "hello", attach=agentpost.File(name="a", content=b"a"))
values = [claim, sent, office.status(sent.id), office.thread(sent.id), office.agents()]
values += [alice.tasks(), office.dead(), alice.ask_all("bob", "all?", timeout=0)]
errors = []
for attempt in (lambda: alice.ask("bob", "?", timeout=0), lambda: alice.send("nobody", "?")):
    try:
        attempt()
    except agentpost.Error as error:
        errors.append(error)
shown = [values, [error.to_json() for error in errors]]
print(json.dumps([pickle.dumps([values, errors]).hex(), shown], default=plain))
"""


def test_what_it_pickled_can_be_read_and_used(url, release, written, office):
    pickled, then = release.evaluate(url, _PICKLE)
    values, errors = pickle.loads(bytes.fromhex(pickled))

    now = json.dumps([values, [error.to_json() for error in errors]], default=plain)
    assert stored.includes(json.loads(now), then)
    assert list(map(type, errors)) == [agentpost.Timeout, agentpost.NotFound]
    office.agent("bob").done(values[0])
    assert office.status(values[0].id).status == "done"


@pytest.mark.hosts
def test_a_host_that_it_connected_is_woken_by_its_units_after_an_upgrade_in_place(tmp_path_factory):
    installed = Release(tmp_path_factory.mktemp("upgraded"))
    with contextlib.closing(Sandbox(tmp_path_factory.mktemp("s"))) as sandbox:

        def agentpost_says(*words):
            done = sandbox.run(*installed.command, *words)
            assert done.returncode == 0, done.stdout + done.stderr
            return done.stdout

        agentpost_says("connect", "claude", "--as", "claude")
        unit = agentpost_says("run", "--as", "claude", "--workers", "2", "--unit", "systemd")
        systemd = shlex.split(unit.partition("ExecStart=")[2].partition("\n")[0])
        job = plistlib.loads(agentpost_says("run", "--unit", "launchd").encode())
        assert stored.format_of(sandbox.url) == 1

        installed.upgrade_in_place()

        for command in (systemd, job["ProgramArguments"]):
            assert command[0] == installed.python
            service = sandbox.start(*command)
            eventually(lambda: stored.format_of(sandbox.url) > 1, TIMEOUT)
            eventually(lambda: listening(sandbox.office, "claude"), TIMEOUT)
            person = sandbox.office.join("person")
            by_tool = Call("send", {"to": "person", "body": f"By the tool of {service.pid}."})
            sandbox.model.scripts["claude"] = steps(by_tool, "Woken.")
            assert person.ask("claude", "Hello?", timeout=TIMEOUT).body == "Woken."
            assert [mail.body for mail in person.receive()] == [f"By the tool of {service.pid}."]
            service.terminate(), service.wait(60)

        # In a session that a person has opened, it is the old settings' hooks that tell of mail.
        sent = person.send("claude", "For the hook.")
        sandbox.model.requests.clear()
        sandbox.model.scripts["claude"] = steps("Hello.")
        sandbox.run("claude", "-p", "Good morning")
        assert f"waiting for you ({sent.id})" in sandbox.model.requests["claude"][0].text
