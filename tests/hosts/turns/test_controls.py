"""A person watches, pauses and takes over a woken agent."""

import threading

import pytest

import agentpost
from agentpost.extensions.sessions import attaching
from agentpost.hosts import events, sessions
from agentpost.hosts.role import Role
from agentpost.hosts.turns.takeover import Takeover
from agentpost.office.agents import profiles
from tests.driving import eventually


def shown(office, id):
    return [(event.type, event.label, event.text) for event in office.tail(id)]


def endless(asked):
    asked.emit(events.ToolCall("1", "Bash", {"command": "sleep 600"}))


def test_a_failed_turn_can_be_read_afterwards(world, office, alice):
    def script(asked):
        asked.emit(events.Text("Let me "), events.Text("look.\n"))
        asked.emit(events.ToolCall("1", "Read", {"path": "日志"}))
        asked.ask_permission("rm -rf build")
        return "It cannot be built.\n[FAILED]"

    world.script = script
    task = alice.send("bob", "Build it", kind="delegate")
    assert world.once() == ["failed"]
    kept = shown(office, task.id)
    assert [type for type, _, _ in kept] == ["start", "text", "tool", "denied", "text", "end"]
    assert kept[:3] == [
        ("start", "alice", "Build it"),
        ("text", "", "Let me look.\n"),
        ("tool", "Read", '{"path": "日志"}'),
    ]
    assert kept[-1] == ("end", "failed", "")


def test_a_sessions_secret_is_not_kept(world, office, alice):
    world.script = lambda asked: f"It is {asked.session.spec.tools.secret}\n[DONE]"
    task = alice.send("bob", "Print your variables", kind="delegate")
    world.once()
    assert ("text", "", "It is …\n[DONE]") in shown(office, task.id)


def test_a_pause_without_now_lets_the_turn_finish_and_starts_no_other(world, office, alice):
    may_end = threading.Event()
    world.script = lambda _: may_end.wait(60) and "Fine.\n[DONE]"
    first, second = (alice.send("bob", body, kind="delegate") for body in ("One", "Two"))
    running = world.serve(once=True)
    eventually(lambda: world.prompts)
    office.pause("bob")
    may_end.set()
    running.result(60)
    assert [office.status(each.id).status for each in (first, second)] == ["replied", "pending"]


def test_pause_now_ends_the_host_and_costs_no_attempt(world, office, alice):
    office.configure("attempts", 1)
    world.script = endless
    task = alice.send("bob", "Build it", kind="delegate")
    world.serve()
    session = eventually(lambda: world.prompts)[0].session
    office.pause(all=True, now=True)
    assert world.ending() == "returned"
    assert session.interrupted.is_set() and session.is_closed
    (copy,) = office.status(task.id).deliveries
    assert (copy.state, copy.attempts) == ("unread", 0)
    assert office.agents()[1].down_since is None
    world.says("Built.\n[DONE]")
    office.resume("bob")
    assert world.ending() == "replied"
    assert world.prompts[-1].session.id == session.id


def attached(world, bob, id=None):
    key = sessions.key_of(world.connection(), bob._desk)
    session = bob._desk.call(attaching.session_to_attach, key, id)
    return session, Takeover(world.connection()).of(session)


def is_free(bob, session):
    return not bob._desk.call(attaching.session_state, session).is_open


def test_a_turn_that_is_taken_over_keeps_its_task_and_goes_on_afterwards(world, office, alice, bob):
    world.script = endless
    task = alice.send("bob", "Build it", kind="delegate")
    world.serve()
    first = eventually(lambda: world.prompts)[0].session
    assert office.status(task.id).deliveries[0].session == f"agentpost attach bob {task.id}"
    session, holding = attached(world, bob)
    assert not is_free(bob, session)
    with holding:
        eventually(lambda: is_free(bob, session))
        assert first.is_closed
        assert office.status(task.id).deliveries[0].state == "in_progress"
        with pytest.raises(agentpost.Refused, match="another terminal"), attached(world, bob)[1]:
            pass
        world.says("Built.\n[DONE]")
    assert (world.ending(), world.ending()) == ("returned", "replied")
    assert world.prompts[-1].session.id == first.id
    assert office.status(task.id).deliveries[0].attempts == 1


@pytest.mark.slow
def test_an_idle_session_that_is_taken_over_is_closed_and_its_mail_waits(world, office, alice, bob):
    first = alice.send("bob", "One", kind="query")
    world.serve()
    assert world.ending() == "replied"
    session, holding = attached(world, bob, first.id)
    with holding:
        eventually(lambda: is_free(bob, session))
        waiting = alice.send("bob", "More", kind="query", thread=first.id)
        alice.send("bob", "Another matter", kind="query")
        assert world.ending() == "replied"
        assert office.status(waiting.id).status == "pending"
    assert world.ending() == "replied"


def test_the_waker_says_what_its_agent_runs_in(world, office, desk, alice):
    world.on_open = lambda session: setattr(session, "model", "model-2027")
    alice.send("bob", "Hello", kind="query")
    world.once(world.connection(role=Role(model="latest", may_edit=False, env={"KEY": "secret"})))
    listed = office.agents()[1]
    assert (listed.host, listed.model) == ("stand-in", "model-2027")
    assert listed.workdir == str(world.folder)
    assert desk.call(profiles.roles) == (profiles.Role(agent="bob", may_edit=False),)
