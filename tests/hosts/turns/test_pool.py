"""Sessions stay open for a while, are few, and are replaced when their host fails or changes."""

import os
import signal
import threading
import time

import pytest

from agentpost.extensions.terminals import addresses
from agentpost.hosts.events import Text, ToolCall
from agentpost.hosts.program import Outage
from agentpost.hosts.turns import exchange, pool
from agentpost.office.agents import presence
from tests.driving import eventually
from tests.hosts.turns.stand_in import TIMEOUT


@pytest.fixture
def ask(world, office, alice):
    """Asks bob, and checks that the first attempt answers. Gives the thread and the session."""

    def ask(thread=None):
        sent = alice.send("bob", f"Number {len(world.prompts)}?", kind="query", thread=thread)
        assert world.ending() == "replied"
        assert office.status(sent.id).deliveries[0].attempts == 1
        return sent.thread, world.prompts[-1].session

    return ask


def test_a_thread_keeps_its_open_session_and_a_new_one_gets_the_spare(world, ask):
    world.serve()
    thread, first = ask()
    assert ask(thread)[1] is first
    (spare,) = (each for each in world.open_sessions() if each is not first)
    assert ask()[1] is spare


@pytest.mark.slow
def test_the_spare_opens_during_a_long_turn(world, ask):
    world.script = lambda _: eventually(lambda: len(world.sessions) == 2) and "Hello.\n[DONE]"
    world.serve()
    assert ask()[1] is world.sessions[0]


def test_the_oldest_session_makes_room_and_is_resumed_when_it_is_needed(world, ask):
    world.serve()
    (thread, oldest), *_ = [ask() for _ in range(pool.MOST_IDLE + 3)]
    eventually(lambda: len(world.open_sessions()) == pool.MOST_IDLE + 1)
    _, resumed = ask(thread)
    assert oldest.is_closed and resumed.id == oldest.id
    assert (resumed.spec.used.tokens, resumed.spec.used.usd) == (10, 0.5)


@pytest.mark.slow
def test_an_idle_agent_has_no_process(world, ask, monkeypatch):
    world.serve()
    ask()
    assert len(world.open_sessions()) == 2
    monkeypatch.setattr(pool, "IDLE", 0)
    eventually(lambda: not world.open_sessions())


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["dies", "hangs", "writes garbage"])
def test_a_fault_between_turns_costs_no_attempt(world, ask, monkeypatch, fault):
    monkeypatch.setattr(exchange, "PING_AFTER", 0.1)
    monkeypatch.setattr(exchange, "HUNG", 1)
    world.serve()
    thread, first = ask()
    if fault == "writes garbage":
        first.process.send({"no event": 1})
    else:
        os.kill(first.pid, signal.SIGKILL if fault == "dies" else signal.SIGSTOP)
    _, second = ask(thread)
    assert first.is_closed and second is not first and second.id == first.id


@pytest.mark.parametrize("changed", ["settings", "program"])
def test_a_change_of_the_host_reaches_the_next_turn(world, ask, changed):
    world.serve()
    thread, _ = ask()
    before = list(world.sessions)
    getattr(world, changed).write_text("another")
    assert ask(thread)[1] not in before and ask()[1] not in before
    eventually(lambda: all(each.is_closed for each in before))


def test_a_spare_that_has_failed_to_open_is_not_used(world, ask):
    def fail_the_spare(session):
        if len(world.sessions) == 2:
            raise Outage("No memory.")

    world.on_open = fail_the_spare
    world.serve()
    ask()
    assert ask()[1] is world.sessions[2]


@pytest.mark.slow
def test_a_session_that_a_person_opens_is_closed_and_left_to_them(world, alice, bob, ask):
    world.serve()
    thread, session = ask()
    handle = addresses.Handle(machine=presence.this_machine(), key="one")
    where = {"host": "claude", "folder": "/shop", "project": "/shop", "session": session.id}
    opening = addresses.Opening(handle=handle, pid=os.getpid(), agent="bob", **where)
    bob._desk.call(addresses.open_terminal, opening)
    eventually(lambda: session.is_closed)
    alice.send("bob", "For the terminal.", thread=thread)
    time.sleep(0.3)
    assert [mail.body for mail in bob.peek()] == ["For the terminal."]
    bob._desk.call(addresses.close_terminal, handle)
    assert world.ending() == "done" and world.prompts[-1].session.id == session.id


def test_a_session_that_one_waker_has_open_is_left_alone_by_another(world, ask):
    world.serve()
    world.serve()
    thread, first = ask()
    assert {ask(thread)[1] for _ in range(3)} == {first}


def test_a_turn_that_a_host_begins_by_itself_between_turns_is_stopped(world, ask):
    world.serve()
    _, session = ask()
    session.report(Text("The job has ended."), ToolCall("1", "Bash", "make"))
    assert session.interrupted.wait(TIMEOUT)
    assert not world.prompts[0].ask_permission("make").allowed


def test_a_spare_that_its_host_has_forgotten_is_not_used(world, alice):
    world.serve()
    alice.ask("bob", "One", timeout=60)
    spare = eventually(lambda: world.sessions[1:] and world.sessions[1].id and world.sessions[1])
    eventually(lambda: not any(each.name == "opening" for each in threading.enumerate()))
    spare.is_forgotten = lambda: True
    alice.ask("bob", "Two", timeout=60)
    assert world.prompts[-1].session is not spare
