"""A turn's session, brief, secret, corrections, limits and cost."""

import json
import os
import signal
import threading
import time

import pytest

from agentpost.hosts.events import End, Limit, Steered, Text, ToolCall, Usage
from agentpost.hosts.failures import failure
from agentpost.hosts.program import Outage
from agentpost.hosts.prompt import PROBE
from agentpost.hosts.turns import deadline, exchange
from tests.driving import eventually
from tests.hosts.turns.stand_in import TIMEOUT

DONE = "Hello.\n[DONE]"


def attempts(office, sent):
    return office.status(sent.id).deliveries[0].attempts


@pytest.fixture
def thread(world, alice):
    """A thread that has had a turn, in a session that is closed now."""
    sent = alice.send("bob", "Remember the herons.", kind="query")
    assert world.once() == ["replied"]
    alice.receive()[0].done()
    return sent.thread


@pytest.mark.parametrize("cause", ["lost", "full"])
def test_a_session_that_cannot_go_on_is_replaced_by_one_with_a_recap(
    world, office, alice, thread, cause
):
    if cause == "lost":
        world.histories.clear()
    else:
        world.says(End(error=failure("Host", "prompt is too long: 300000 tokens")), DONE)
    sent = alice.send("bob", "Which birds?", kind="query", thread=thread)
    assert (world.once(), attempts(office, sent)) == (["replied"], 1)
    new = world.prompts[-1]
    assert new.session.spec.resume is None and "Remember the herons." in new.text
    alice.send("bob", "And then?", kind="query", thread=thread)
    world.once()
    assert world.prompts[-1].session.id == new.session.id


def test_a_history_that_the_provider_keeps_rejecting_is_left_behind(world, alice, thread):
    rejected = End(error=failure("Host", "HTTP 400: tool_use without tool_result"))
    world.script = lambda prompt: rejected if prompt.session.spec.resume else DONE
    alice.send("bob", "Which birds?", kind="query", thread=thread)
    assert world.once() == ["failed", "replied"]


@pytest.mark.stores("sqlite", "postgres", "http")
def test_a_session_is_kept_if_a_new_one_refuses_the_mail_too(world, office, alice, thread):
    too_long = End(error=failure("Host", "prompt is too long"), prompt_kept=False)
    world.script = lambda prompt: too_long if "Huge" in prompt.mail["body"] else DONE
    alice.send("bob", "Huge.", kind="query", thread=thread)
    assert world.once()[-1] == "dead"
    alice.send("bob", "Which birds?", kind="query", thread=thread)
    assert world.once() == ["replied"]
    assert world.prompts[-1].session.id == world.prompts[0].session.id


def test_refused_mail_that_is_cancelled_causes_only_one_probe(world, office, alice, thread):
    world.script = lambda prompt: prompt.emit(Limit("Too many requests"))
    refused = alice.send("bob", "Count the egrets.", kind="query", thread=thread)
    world.once()
    office.cancel(refused.id)
    world.says(DONE)
    for body in ("One", "Two"):
        alice.send("bob", body, kind="query", thread=thread)
        assert world.once() == ["replied"]
    assert [each.text for each in world.prompts].count(PROBE) == 1


def test_a_session_is_kept_while_its_host_cannot_start_at_all(world, alice, thread):
    def fail(_):
        raise Outage("Not installed.")

    world.on_open = fail
    alice.send("bob", "Which birds?", kind="query", thread=thread)
    assert [world.once() for _ in range(4)] == [["outage"]] * 4
    world.on_open = lambda _: None
    assert world.once() == ["replied"]
    assert world.prompts[-1].session.id == world.prompts[0].session.id


@pytest.mark.stores("sqlite", "postgres", "http")
def test_mail_is_in_its_session_once_however_long_a_limit_lasts(world, office, alice, thread):
    world.script = lambda prompt: prompt.emit(Limit("Too many requests"))
    sent = alice.send("bob", "Count the egrets.", kind="query", thread=thread)
    assert [world.once() for _ in range(3)] == [["outage"]] * 3
    world.says(DONE)
    assert (world.once(), attempts(office, sent)) == (["replied"], 1)
    history = world.prompts[0].session.history
    assert (len(history), "".join(history).count("Count the egrets.")) == (3, 1)
    assert [each.text for each in world.prompts].count(PROBE) == 3


def test_mail_that_the_host_took_back_is_sent_whole_again_with_no_probe(world, alice, thread):
    world.says(End(error=failure("Host", "HTTP 429"), prompt_kept=False), DONE)
    alice.send("bob", "Count the egrets.", kind="query", thread=thread)
    assert world.once() + world.once() == ["outage", "replied"]
    assert [each.mail["body"] for each in world.prompts[1:]] == ["Count the egrets."] * 2


def test_a_prompt_that_the_host_took_back_has_interrupted_nothing(world, office, alice, thread):
    world.says(End(error=failure("Host", "HTTP 429"), prompt_kept=False), DONE)
    refused = alice.send("bob", "Count the egrets.", kind="query", thread=thread)
    assert world.once() == ["outage"]
    office.cancel(refused.id)
    alice.send("bob", "And the cranes?", kind="query", thread=thread)
    assert world.once() == ["replied"] and "interrupted" not in world.prompts[-1].text


@pytest.mark.slow
def test_a_limit_is_waited_out_and_the_host_is_started_anew(world, alice):
    times = []

    def script(prompt):
        times.append(time.time())
        return DONE if times[1:] else prompt.emit(Limit("Limit reached", times[0] + 2))

    world.script = script
    world.serve()
    assert alice.ask("bob", "Are you there?", timeout=TIMEOUT).body == "Hello."
    assert times[1] - times[0] > 1.9 and world.sessions[0].is_closed


def test_a_death_in_a_turn_uses_an_attempt_and_the_session_goes_on(world, office, alice):
    def script(prompt):
        if "This is a retry" in prompt.text:
            return DONE
        prompt.ask_permission("make")
        return os.kill(prompt.session.pid, signal.SIGKILL)

    world.script = lambda prompt: prompt.emit(Text("Well")) or script(prompt)
    alice.send("bob", "Build it.", kind="delegate")
    assert world.once() == ["failed", "replied"]
    assert world.prompts[0].session.id == world.prompts[1].session.id


@pytest.mark.slow
@pytest.mark.parametrize(
    ("first", "ending"), [(None, "outage"), (Text("Well"), "failed")], ids=["at once", "later"]
)
def test_a_host_that_falls_silent_is_stopped(world, alice, monkeypatch, first, ending):
    monkeypatch.setattr(exchange, "SILENCE", 0.3)
    world.script = lambda prompt: first and prompt.emit(first)
    alice.send("bob", "Build it.", kind="delegate")
    world.serve()
    assert world.ending() == ending


@pytest.mark.slow
def test_a_tool_may_be_silent_until_the_timeout(world, alice, monkeypatch):
    monkeypatch.setattr(exchange, "SILENCE", 0.1)
    world.script = lambda prompt: prompt.emit(ToolCall("1", "Bash", "make"))
    alice.send("bob", "Build it.", kind="delegate")
    world.serve(timeout=0.6)
    report = world.reports.get(timeout=TIMEOUT)
    assert report.ending == "failed" and "did not finish in 0.6 s" in report.detail


@pytest.mark.slow
@pytest.mark.parametrize(("limit", "ending"), [("1h", "replied"), ("1s", "failed")])
def test_notes_on_progress_put_off_the_timeout_until_the_deadline(
    world, alice, monkeypatch, limit, ending
):
    def script(prompt):
        prompt.call("agents")  # The first call waits for the tools to be loaded.
        monkeypatch.setattr(deadline, "TIMEOUT", 2)
        return DONE

    def working(prompt):
        for step in range(10):
            if prompt.session.interrupted.wait(0.3):
                return None
            prompt.call("reply", claim=prompt.mail["claim"], body=f"Step {step}.", progress=True)
        return DONE

    world.script = script
    world.serve()
    alice.ask("bob", "Ready?", timeout=TIMEOUT)
    world.ending()
    world.script = working
    alice.send("bob", "Work.", kind="delegate", deadline=limit)
    assert world.ending() == ending


def test_a_correction_that_the_host_takes_in_mid_turn_needs_no_turn_of_its_own(world, alice, bob):
    def script(prompt):
        alice.send("bob", "YAML, not JSON.", thread=prompt.mail["thread"])
        text = prompt.session.steered.get(timeout=TIMEOUT)
        prompt.emit(Steered(text))
        return f"In {'YAML' if 'YAML, not JSON.' in text else 'JSON'}.\n[DONE]"

    world.script = script
    alice.send("bob", "Write it.", kind="delegate")
    assert world.once(slots=2) == ["replied"]
    assert ([mail.body for mail in alice.peek()], bob.peek()) == (["In YAML."], [])


def test_a_correction_that_the_host_cannot_take_is_seen_before_the_result(world, alice):
    def script(prompt):
        if prompt.mail["kind"] == "notify":
            return "In YAML.\n[DONE]"
        alice.send("bob", "YAML, not JSON.", thread=prompt.mail["thread"])
        return "In JSON.\n[DONE]"

    world.script = script
    alice.send("bob", "Write it.", kind="delegate")
    assert world.once(slots=2) == ["deferred", "replied"]
    assert [mail.body for mail in alice.peek()] == ["In YAML."]


@pytest.mark.stores("sqlite", "postgres", "http")
def test_cancelling_ends_the_host_and_the_next_turn_is_told(world, office, alice):
    world.says(None, DONE)
    task = alice.send("bob", "Build it.", kind="delegate")
    world.serve()
    first = eventually(lambda: world.prompts)[0].session
    office.cancel(task.id)
    eventually(lambda: first.is_closed)
    alice.ask("bob", "Then this.", thread=task.thread, timeout=TIMEOUT)
    assert first.interrupted.is_set() and "was interrupted" in world.prompts[-1].text


@pytest.mark.slow
def test_cancelling_a_request_whose_parts_are_out_costs_no_turn(world, office, alice, bob, carol):
    part = {"to": "carol", "body": "Build.", "kind": "delegate"}
    world.script = lambda prompt: prompt.call("send", **part) and "Handed on."
    task = alice.send("bob", "Ship it.", kind="delegate")
    assert world.once() == ["deferred"]
    office.cancel(task.id)
    assert (world.once(), bob.peek()) == ([], [])
    world.says(DONE)
    alice.send("bob", "How is it?", kind="query", thread=task.thread)
    assert world.once() == ["replied"] and "was cancelled" in world.prompts[-1].text


@pytest.mark.stores("sqlite", "postgres", "http")
def test_a_stated_limit_keeps_all_mail_until_its_reset(world, later, alice):
    world.script = lambda prompt: prompt.emit(Limit("Limit reached", time.time() + 7200))
    for body in ("One", "Two"):
        alice.send("bob", body, kind="query")
    assert world.once() == ["outage"]
    world.says(DONE)
    later(7100)
    assert world.once() == []
    later(101)
    assert world.once() == ["replied", "replied"]


@pytest.mark.slow
@pytest.mark.stores("sqlite", "postgres", "http")
def test_a_turns_commands_have_only_its_agents_rights(world, cli, alice):
    def script(prompt):
        shell = prompt.session.spec.tools.variables
        return cli("config", "daily_turns", "off", env=shell, status=1).stderr + "[DONE]"

    world.script = script
    alice.send("bob", "Lift your cap.", kind="query")
    assert world.once() == ["replied"]
    assert "A woken turn may not" in alice.peek()[0].body


@pytest.mark.slow
@pytest.mark.stores("sqlite", "postgres", "http")
def test_tools_and_commands_work_for_their_own_turn_and_no_other(world, cli, alice, carol):
    both = threading.Barrier(2)

    def script(prompt):
        both.wait(TIMEOUT)  # So the agent's newest claim is the wrong cause for one of them.
        body, tools = prompt.mail["body"], prompt.session.spec.tools
        prompt.call("send", to="carol", body=f"{body} by tool", kind="delegate")
        shell = tools.variables | {"AGENTPOST_WOKEN": "1", "AGENTPOST_AGENT": "bob"}
        cli("send", "carol", f"{body} by command", "--kind", "delegate", env=shell)
        return "Handed on."

    world.script = script
    tasks = {body: alice.send("bob", body, kind="delegate").id for body in ("Red", "Blue")}
    world.serve(slots=2)
    assert (world.ending(), world.ending()) == ("deferred", "deferred")
    subtasks = carol.receive(limit=9)
    assert [tasks[each.body.split()[0]] for each in subtasks] == [each.parent for each in subtasks]
    assert len(subtasks) == 4
    assert "turn is over" in world.prompts[0].call("agents")["error"]["message"]
    world.stop()
    with pytest.raises(ConnectionError, match="403"):
        world.prompts[0].call("agents")


@pytest.mark.slow
@pytest.mark.stores("sqlite", "postgres")
def test_the_tools_show_no_one_elses_mail(world, alice, carol):
    private = alice.send("carol", "Private.")
    world.script = lambda prompt: json.dumps(prompt.call("thread", id=private.id)) + "\n[DONE]"
    alice.send("bob", "Look.", kind="query")
    world.once()
    assert json.loads(alice.peek()[0].body)["error"]["code"] == "unknown_message"


@pytest.mark.slow
def test_mail_that_a_model_has_claimed_and_left_is_settled(world, office, alice):
    def script(prompt):
        if prompt.mail["body"] == "First?":
            prompt.call("read")
            prompt.call("read")
        return DONE

    world.script = script
    alice.send("bob", "First?", kind="query")
    note, question = alice.send("bob", "By the way."), alice.send("bob", "Second?", kind="query")
    assert world.once() == ["replied", "replied"]
    assert (office.status(note.id).status, attempts(office, question)) == ("done", 1)


@pytest.mark.parametrize("status", [400, 401])
def test_a_token_that_a_host_quotes_in_its_error_is_not_recorded(world, alice, status):
    token = os.environ.get("AGENTPOST_TOKEN", "s3cret")
    world.says(End(error=failure("Host", f"HTTP {status}: AGENTPOST_TOKEN={token}")))
    alice.send("bob", "Build it.", kind="delegate")
    world.serve(world.connection(token=token))
    assert world.reports.get(timeout=TIMEOUT).detail.endswith("AGENTPOST_TOKEN=…")


def test_all_that_a_turn_uses_is_recorded_though_it_fails(world, office, alice):
    def script(prompt):
        prompt.emit(Text("Well"), Usage(100), Usage(20, 0.25))
        return End(error=failure("Host", "HTTP 400")) if len(world.prompts) == 1 else DONE

    world.script = script
    alice.send("bob", "Build it.", kind="delegate")
    assert world.once() == ["failed", "replied"]
    (cost,) = office.cost()
    assert (cost.turns, cost.tokens, cost.usd) == (2, 250, 1.0)
