"""What OpenClaw refuses on purpose stays refused, and the user is told the way out."""

import sys

import pytest

pytestmark = [pytest.mark.hosts, pytest.mark.timeout(600)]


def test_the_bridge_in_an_agents_own_shell_keeps_the_mail_and_says_what_to_start(sandbox):
    program = (
        "import asyncio\nfrom bridge_api import AgentBridge\n"
        "asyncio.run(AgentBridge(source_agent='main').notify('work', '在吗？'))"
    )
    done = sandbox.run("env", "OPENCLAW_SHELL=exec", sys.executable, "-c", program)
    assert "Start `agentpost run` outside OpenClaw" in done.stderr
    assert sandbox.model.calls == 0
    (work,) = (agent for agent in sandbox.office.agents() if agent.name == "work")
    assert (work.unread, work.activity) == (1, "down")  # An outage uses no attempt.


@pytest.mark.parametrize("host", ["openclaw", "hermes"])
def test_approvals_are_refused_with_the_reason(sandbox, host):
    said = sandbox.agentpost("connect", host, "--as", "main", "--approvals", status=1)
    assert "for approval" in said and "To grant one" in " ".join(said.split())
