"""What is particular to a woken OpenClaw. test_every_host.py has the rest."""

import contextlib
import json
import sys
from dataclasses import replace

import pytest

from agentpost.hosts.adapters.openclaw.gateway import Address, address_in
from tests.driving import eventually
from tests.hosts.columns import COLUMNS
from tests.hosts.model import TOKENS_IN, TOKENS_OUT, Call, Cut, Refuse, steps
from tests.hosts.served import TIMEOUT, Served

real = pytest.mark.hosts
pytestmark = pytest.mark.timeout(600)

OPENCLAW = replace(COLUMNS["openclaw"], options=("--profile", "main"))


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with contextlib.closing(Served(tmp_path_factory.mktemp("s"), OPENCLAW)) as served:
        served.connect()
        yield served


@pytest.fixture
def bob(running):
    with running.case():
        yield running


@real
def test_a_turn_goes_over_the_gateways_protocol_and_starts_no_command(bob):
    seen = []
    bob.script(lambda _: seen.append(bob.hosts()) or "Here.")
    assert bob.ask("Are you there?").body == "Here."
    assert seen == [set()]
    assert "[DONE]" in bob.requests[0].system


@real
@pytest.mark.parametrize("marker", ["NO_REPLY", "REPLY_SKIP"])
def test_its_own_words_for_silence_post_nothing(bob, marker):
    bob.script(steps(marker))
    sent = bob.send("Thanks!", kind="collaborate")
    bob.ending_of(sent)
    assert (bob.office.status(sent.id).status, bob.alice.peek()) == ("done", [])


@real
@pytest.mark.parametrize("key", ["agent:main:telegram:group:7", "agent:main:chat"])
def test_an_answer_goes_to_the_conversation_that_asked(bob, key):
    question = {"to": bob.alice.name, "body": "Which bird?", "kind": "query"}
    bob.script(steps(Call("send", question), "I have asked."))
    bob.run("openclaw", "agent", "--session-key", key, "-m", f"我的对话 {key}")
    bob.script(steps("Now I know."))
    (mail,) = bob.alice.receive(wait=TIMEOUT)
    answer = mail.reply("青鸟")
    eventually(lambda: bob.office.status(answer.id).status == "done", TIMEOUT)
    assert (mail.sender, bob.requests[-1].mail["body"]) == ("bob", "青鸟")
    assert f"我的对话 {key}" in bob.requests[-1].history
    # The owner's own conversation is the agent's terminal, and takes its other mail too.
    bob.ask("Are you there?")
    assert (f"我的对话 {key}" in bob.requests[-1].history) == (key == "agent:main:chat")
    if bob.bob().terminal:
        bob.run("openclaw", "gateway", "call", "sessions.delete", "--params", f'{{"key": "{key}"}}')
        eventually(lambda: not bob.bob().terminal, TIMEOUT)


@real
def test_a_session_that_openclaw_has_archived_is_begun_anew(bob):
    first = bob.send("Remember 青鸟.")
    bob.result_of(first)
    session = bob.session_of(first.id)
    assert bob.run("openclaw", "sessions", "archive", session).returncode == 0
    again = bob.send("And now?", thread=first.thread)
    assert (bob.result_of(again).body, bob.delivery(again).attempts) == ("Hello.", 1)
    assert session != bob.session_of(again.id)


@real
def test_a_command_that_openclaw_denies_is_named_with_the_result(bob):
    file = bob.root / "touched"
    bob.script(steps(OPENCLAW.run(f"touch {file}"), "Touched."))
    result = bob.ask("Touch it.", kind="delegate")
    assert not file.exists()
    assert result.body.startswith("Touched.")
    assert f"touch {file} (OpenClaw blocked it)" in result.body


@real
def test_a_turn_whose_waker_was_killed_can_call_no_more_tools(bob):
    def script(request):
        bob.gate.wait(TIMEOUT)
        return steps(Call("send", {"to": bob.alice.name, "body": "Too late."}), "Done.")(request)

    bob.script(script)
    task = bob.send("Write to me.", kind="delegate")
    eventually(lambda: bob.requests, TIMEOUT)
    bob.stop_waker(kill=True)
    eventually(lambda: not list((bob.root / "tmp").glob("agentpost-session-*")), TIMEOUT)
    bob.gate.set()
    eventually(lambda: len(bob.requests) == 2, TIMEOUT)
    bob.office.cancel(task.id)
    assert "has been stopped" in bob.requests[1].results[0]
    assert "Too late." not in [mail.body for mail in bob.alice.peek()]


@real
def test_a_new_thread_starts_no_process_for_its_mail_tools(bob):
    bob.script(steps(Call("agents"), "Seen."))
    bob.ask("Who is there?")
    before = set(bob.processes().values())
    assert bob.ask("And now?").body == "Seen."
    assert not [line for line in set(bob.processes().values()) - before if b"agentpost" in line]


@real
@pytest.mark.parametrize(
    ("step", "ending"),
    [(Cut("Half of", "length"), "failed"), (Refuse(404), "outage")],
    ids=["a cut answer", "a missing model"],
)
def test_nothing_is_posted_for_a_turn_with_no_whole_answer(bob, step, ending):
    bob.script(steps(step))
    assert bob.ending_of(bob.send("Well?")).startswith(ending)
    assert bob.alice.peek() == []


@real
def test_two_agents_of_one_openclaw_each_speak_as_themselves(bob):
    bob.agentpost("connect", "openclaw", "--as", "work")
    greeting = {"to": bob.alice.name, "body": "Hello."}
    as_bob = Call("tool_call", {"id": "agentpost-main__send", "args": greeting}, exact=True)
    bob.script(steps(Call("send", greeting), "Done."))
    bob.model.scripts["work"] = steps(as_bob, Call("send", greeting), "Done.")
    for name in ("bob", "work"):
        bob.alice.ask(name, "Write to me.", timeout=TIMEOUT)
    assert [mail.sender for mail in bob.alice.receive(limit=9)] == ["bob", "work"]


@real
def test_with_no_gateway_a_turn_still_has_its_brief_corrections_cost_and_limits(sandbox):
    sandbox.agentpost("connect", "openclaw", "--as", "main")
    alice = sandbox.office.join("alice")

    def script(request):
        if not request.results:
            alice.send("main", "YAML, not JSON.", thread=request.mail["thread"])
            return Call("agents")
        return f"{'[DONE]' in request.system}, {'YAML, not JSON' in request.latest}"

    sandbox.model.scripts["main"] = script
    alice.send("main", "Write it.", kind="delegate")
    sandbox.agentpost("run", "--once")
    assert [mail.body for mail in alice.receive(limit=9)] == ["True, True"]
    (cost,) = json.loads(sandbox.agentpost("cost", "--by", "thread", "--json"))
    assert cost["tokens"] == 2 * (TOKENS_IN + TOKENS_OUT)

    sandbox.model.scripts["main"] = steps(Refuse(429, headers={"Retry-After": "7200"}))
    alice.send("main", "Once more.", kind="delegate")
    assert "(until " in sandbox.agentpost("run", "--once")


@real
def test_the_bridge_in_an_agents_own_shell_keeps_the_mail_and_says_what_to_start(bob):
    program = (
        "import asyncio\nfrom bridge_api import AgentBridge\n"
        "asyncio.run(AgentBridge(source_agent='main').notify('work', '在吗？'))"
    )
    office, calls = bob.root / "another office", bob.model.calls
    variables = ("OPENCLAW_SHELL=exec", f"AGENTPOST_URL={office}")
    done = bob.run("env", *variables, sys.executable, "-c", program)
    assert "Start `agentpost run` outside OpenClaw" in done.stderr
    assert bob.model.calls == calls
    agents = json.loads(bob.agentpost("agents", "--url", str(office), "--json"))
    (work,) = (agent for agent in agents if agent["name"] == "work")
    assert (work["unread"], work["activity"]) == (1, "down")  # An outage uses no attempt.


@pytest.mark.parametrize(
    ("gateway", "env", "address"),
    [
        ({"auth": {"token": "t"}}, {}, Address(18789, "t")),
        ({"port": 1, "auth": {"mode": "password", "password": "p"}}, {}, Address(1, "p")),
        (
            {"port": 1},
            {"OPENCLAW_GATEWAY_PORT": "2", "OPENCLAW_GATEWAY_TOKEN": "e"},
            Address(2, "e"),
        ),
        ({"mode": "remote"}, {}, None),
        ({"tls": {"enabled": True}}, {}, None),
        ({"auth": {"token": {"source": "exec", "id": "vault"}}}, {}, None),
        ({"auth": {"token": "${MY_TOKEN}"}}, {}, None),
        ({"$include": "gateway.json5"}, {}, None),
        ({}, {"OPENCLAW_PROFILE": "work"}, None),
    ],
)
def test_a_gateway_is_spoken_to_only_where_its_address_is_plain(gateway, env, address):
    assert address_in({"gateway": {"mode": "local"} | gateway}, env) == address
