"""Why open mail waits, as `tasks` gives it."""

import pytest

from agentpost.office.agents import presence
from agentpost.office.approvals import approvals
from agentpost.office.mail import claims, control, status
from agentpost.office.turns import deferring
from agentpost.translation.language import speaking

pytestmark = pytest.mark.stores("sqlite", "postgres")


def listen(*agents):
    for agent in agents:
        agent._desk.call(presence.listen, "test")


def wait_of(office, sent):
    listed = office._desk.call(status.tasks)
    (found,) = {mail.wait for mail in listed if mail.message.id == sent.id}
    return found


def code_of(office, sent):
    wait = wait_of(office, sent)
    return wait and (wait.code, wait.stuck)


def test_a_task_names_what_keeps_its_agent_from_it(office, owner, dev):
    task = owner.send("dev", "Build it.", kind="delegate")
    assert wait_of(office, task).reason == "no one is listening as dev"
    listen(dev)
    assert code_of(office, task) is None
    office.configure("daily_turns", "0")
    assert wait_of(office, task).reason == "dev is at its daily cap (daily_turns)"
    office.pause("dev")
    assert code_of(office, task) == ("agent_paused", True)
    office.resume("dev"), office.configure("daily_turns", None)
    second = owner.send("dev", "And this.", kind="delegate")
    dev.receive()
    assert (code_of(office, task), code_of(office, second)) == (None, ("queued", False))


def test_a_wait_that_ends_by_itself_says_when(office, owner, dev, qa):
    office.configure("backoff", "1m")
    listen(dev, qa)
    delayed = owner.send("dev", "Later.", kind="delegate", delay="1h")
    failed, limited = (owner.send(name, "Now.", kind="delegate") for name in ("dev", "qa"))
    dev.receive()[0].fail("broken")
    qa._desk.call(claims.fail, qa.receive()[0].claim, "quota", True, 7200)
    waits = [wait_of(office, each) for each in (delayed, failed, limited)]
    assert [each.code for each in waits] == ["delayed", "backing_off", "agent_at_limit"]
    minutes = [round((each.until - delayed.sent_at).total_seconds() / 60) for each in waits]
    assert minutes == [60, 1, 120]


def test_a_request_waits_for_its_parts_and_then_for_its_own_agent(office, task, manager, dev, qa):
    part = manager.send("dev", "Build it.", kind="delegate")
    follower = manager.send("qa", "Test it.", kind="delegate", after=part.id)
    task.defer()
    assert code_of(office, task) == ("subtasks", False)
    assert (wait_of(office, follower).code, wait_of(office, follower).values) == (
        "follows",
        {"id": part.id},
    )
    dev.receive()[0].reply("Built."), qa.receive()[0].reply("Tested.")
    office.pause("manager")
    assert wait_of(office, task).reason == "manager is paused"


def test_mail_for_any_one_is_stuck_only_if_none_can_take_it(office, owner, dev, qa):
    task = owner.send("dev,qa", "One of you.", kind="delegate", any=True)
    office.pause("dev")
    assert code_of(office, task) == ("agent_paused", True)
    listen(qa)
    assert code_of(office, task) is None


def test_a_discussion_waits_for_its_speaker(office, owner, dev, qa):
    topic = owner.send("dev,qa", "Tabs or spaces?", discuss=True)
    dev.receive()[0].reply("Tabs.")
    assert wait_of(office, topic).reason == "it is the turn of qa to speak"


def test_a_request_says_which_decision_it_waits_for(office, desk, owner, manager, task):
    office.configure("operator", "owner")
    asked = manager._desk.call(approvals.request_approval, task.claim, "Bash", "make", 60)
    assert wait_of(office, task).values == {"name": "manager", "id": asked.id}
    desk.call(approvals.approve, asked.id)
    manager._desk.call(deferring.conclude, task.claim, "Which?", by_model=True, ending="question")
    assert code_of(office, task) == ("question_open", True)
    owner.receive()[0].reply("That one.")
    assert code_of(office, task) == ("no_reader", True)
    desk.call(control.mute_agent, "owner")
    assert code_of(office, owner.send("manager", "More.", kind="delegate")) == ("held", True)


def test_the_cause_of_an_outage_is_translated_and_a_programs_words_are_not(office, owner, dev):
    task, chinese = owner.send("dev", "Build it.", kind="delegate"), speaking("zh")
    listen(dev)
    claim = dev.receive()[0].claim
    copy = dev._desk.call(claims.fail, claim, "no disk", True, None, "exit_status", {"n": 75})
    (agent,) = [each for each in office.agents() if each.name == "dev"]
    assert agent.down_reason == copy.reason == "Exit status 75: no disk"
    assert chinese.down_reason(agent) == chinese.reason(copy) == "退出状态 75：no disk"
    assert chinese.reason(wait_of(office, task)).endswith("故障：退出状态 75：no disk")


@pytest.mark.slow
@pytest.mark.stores("sqlite", "http")
def test_the_command_says_why_a_task_waits(cli, office, owner, dev):
    owner.send("dev", "Build it.", kind="delegate")
    office.pause("dev")
    assert "dev is paused" in cli("tasks").stdout
    assert cli.json("tasks")[0]["wait"]["code"] == "agent_paused"
