"""Claude Code and Codex say by a code whether an error is an outage, whatever its words."""

import time

import pytest

from tests.hosts.model import Refuse, steps

pytestmark = [pytest.mark.hosts, pytest.mark.timeout(600)]


def attempts_after(sandbox, host, refusal):
    sandbox.model.scripts[host] = steps(refusal)
    sandbox.env["CLAUDE_CODE_MAX_RETRIES"] = "0"
    sandbox.agentpost("connect", host, "--as", "bob")
    sent = sandbox.office.join("alice").send("bob", "Ready?", kind="query")
    said = sandbox.agentpost("run", "--once")
    assert sandbox.model.requests
    return sandbox.office.status(sent.id).deliveries[0].attempts, said


@pytest.mark.parametrize(
    ("host", "refusal", "attempts"),
    [
        ("claude", Refuse(404), 0),
        ("claude", Refuse(400, {"message": "The network in this picture is unavailable"}), 1),
        ("codex", Refuse(429, {"type": "usage_not_included"}), 0),
        ("codex", Refuse(404, {"message": "Gone fishing"}), 0),
    ],
    ids=["claude-model", "claude-mail", "codex-plan", "codex-model"],
)
def test_only_what_is_the_mails_fault_uses_an_attempt(sandbox, host, refusal, attempts):
    assert attempts_after(sandbox, host, refusal)[0] == attempts


def test_claude_says_until_when_a_subscription_is_used_up(sandbox):
    sandbox.env["CLAUDE_CODE_OAUTH_TOKEN"] = sandbox.env.pop("ANTHROPIC_API_KEY")
    reset = int(time.time()) + 7200
    limit = {"status": "rejected", "reset": str(reset), "representative-claim": "five_hour"}
    headers = {f"anthropic-ratelimit-unified-{name}": value for name, value in limit.items()}
    attempts, said = attempts_after(sandbox, "claude", Refuse(429, headers=headers))
    assert attempts == 0
    assert time.strftime("until %Y-%m-%d %H:%M UTC", time.gmtime(reset)) in said
