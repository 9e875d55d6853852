"""How a turn's tool calls are put to the operator."""

import asyncio
import contextlib
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import agentpost
from agentpost.hosts.role import Role
from agentpost.hosts.turns.approvals import Approver
from agentpost.office.turns import deferring
from tests.driving import eventually


@pytest.fixture
def begin(office, alice, bob):
    office.configure("operator", "alice")
    alice.send("bob", "Write it.", kind="delegate")
    (task,) = bob.receive()
    return lambda wait: contextlib.closing(Approver(bob._desk, task.claim, wait))


@pytest.fixture
def decide():
    with ThreadPoolExecutor() as pool:
        yield lambda turn, *call: pool.submit(turn.decide, *call)


def denied(desk, turn, alice):
    desk.speaking_as("bob").call(deferring.conclude, turn._claim, "Done.", by_model=True)
    return alice.receive()[0].data.get("denied")


def test_the_command_shows_the_whole_edit_and_approves_it(begin, decide, office, cli):
    edit = {"file_path": "/a b", "content": "one\nfile_path: /c\u200b\n", "x\ny": [1]}
    with begin(60) as turn:
        decision = decide(turn, "Write", edit)
        (asked,) = eventually(office.approvals)

        assert asked.action == (
            "file_path: /a b\n"
            'content:\n│ one\n│ file_path: /c⟨U+200B⟩\n│ \n"x\\ny":\n│ [\n│   1\n│ ]'
        )
        assert "│ content:\n│ │ one\n" in cli("approvals").stdout
        refused = cli("approve", asked.id, env={"AGENTPOST_WOKEN": "1"}, status=1)
        assert "A model cannot approve" in refused.stderr
        assert cli.json("approve", asked.id)["state"] == "approved"
        assert decision.result().allowed and turn.waited() > 0


def test_the_model_is_told_why_it_was_refused(begin, decide, office, url):
    async def refuse():
        async with agentpost.aio.connect(url) as same:
            (asked,) = await same.approvals()
            await same.refuse(asked.id, "Not on Fridays.")

    with begin(60) as turn:
        decision = decide(turn, "Bash", "git push")
        eventually(office.approvals)
        asyncio.run(refuse())

        assert not decision.result().allowed
        assert "alice refused it: Not on Fridays." in decision.result().reason


@pytest.mark.parametrize(
    ("wait", "rule", "value", "why"),
    [
        (0, "operator", "alice", "it needs a permission that was not given"),
        (60, "operator", None, "no operator is set who could approve it"),
        (60, "max_body", "1KB", "it is too long to be shown"),
        (0.1, "operator", "alice", "no one answered within 0.1s"),
    ],
)
def test_every_no_is_recorded(begin, decide, office, desk, alice, wait, rule, value, why):
    office.configure(rule, value)
    with begin(wait) as turn:
        decision = decide(turn, "Bash", "make" + " " * 1000).result()

        assert not decision.allowed and why in decision.reason
        assert denied(desk, turn, alice) == [f"Bash: make ({why})"]


def test_a_turn_stops_asking_a_person_who_does_not_answer(begin, decide):
    with begin(0.02) as turn:
        reasons = [decide(turn, "Bash", "make").result().reason for _ in range(4)]

    assert ["no one answered" in each for each in reasons] == [True, True, True, False]
    assert "its earlier approvals got no answer" in reasons[-1]


def test_a_turn_that_is_stopped_takes_its_question_back(begin, decide, office):
    with begin(60) as turn:
        decision = decide(turn, "Bash", "make")
        eventually(office.approvals)
        turn.close()

        assert "its turn has ended" in decision.result().reason
        assert office.approvals() == []


@pytest.mark.slow
def test_waiting_for_a_person_does_not_count_against_the_timeout(world, office, alice):
    office.configure("operator", "alice")
    world.script = lambda prompt: f"{prompt.ask_permission('make').allowed}\n[DONE]"
    alice.send("bob", "Build it.", kind="delegate")
    world.serve(world.connection(approvals=True), timeout=1)
    (asked,) = eventually(office.approvals)
    time.sleep(1.5)
    office.approve(asked.id)

    report = world.reports.get(timeout=60)
    assert (report.ending, report.detail) == ("replied", "True")


@pytest.mark.slow
def test_cancelling_the_task_ends_its_approval(world, office, alice):
    office.configure("operator", "alice")
    world.script = lambda prompt: prompt.ask_permission("make") and None
    sent = alice.send("bob", "Build it.", kind="delegate")
    world.serve(world.connection(approvals=True))
    (asked,) = eventually(office.approvals)
    office.cancel(sent.id)
    world.ending()

    with pytest.raises(agentpost.StaleClaim):
        office.approve(asked.id)


def test_a_denied_model_is_reminded_of_what_it_may_run(alice, bob):
    alice.send("bob", "Test it.", kind="delegate")
    (task,) = bob.receive()
    turn = Approver(
        bob._desk, task.claim, 0, Role(may_run=("python3 -m pytest",)).rights_for_model()
    )

    decision = turn.decide("Bash", "pytest -q")

    assert not decision.allowed
    assert "may run `python3 -m pytest`. Give those commands plainly" in decision.reason
