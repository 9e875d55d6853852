"""Codex's file of a session, in the forms that the scripted model cannot make it write."""

import json

import pytest

from agentpost.hosts.adapters.codex.rollout import Rollout


@pytest.fixture
def rollout(tmp_path):
    def write(*payloads):
        file = tmp_path / "sessions/2026/01/01/rollout-x-one.jsonl"
        file.parent.mkdir(parents=True)
        stamp = {"timestamp": "2026-01-01T00:00:00.000Z", "type": "response_item"}
        file.write_text("".join(json.dumps(stamp | {"payload": each}) + "\n" for each in payloads))
        return Rollout(tmp_path, "one")

    return write


def script(code, *texts):
    """A call of the JavaScript tool, through which most models reach all the others."""
    output = [{"type": "input_text", "text": text} for text in texts]
    yield {"type": "custom_tool_call", "call_id": code, "name": "exec", "input": code}
    yield {"type": "custom_tool_call_output", "call_id": code, "output": output}


FAILED, COMPLETED = (
    f"Script {end}\nWall time 0.1 seconds\nOutput:\n" for end in ("failed", "completed")
)
READ_ONLY = '{"exit_code":1,"output":"touch: cannot touch \'a\': Read-only file system\\n"}'
REJECTED = 'Script error:\nexec_command failed: CreateProcess { message: "Rejected(\\"approval request failed\\")" }'  # noqa: E501


def test_denials_inside_a_script_are_found_with_their_command(rollout):
    found = rollout(
        *script('tools.exec_command({cmd: "touch a"})', COMPLETED, READ_ONLY),
        *script('tools.exec_command({"cmd":"touch \\"b\\""})', FAILED, REJECTED),
        *script("tools.apply_patch(p)", FAILED, "Script error:\napproval request failed"),
    ).denials()
    assert [(tool, action) for tool, action, _ in found] == [
        ("Bash", "touch a"),
        ("Bash", 'touch "b"'),
        ("exec", "tools.apply_patch(p)"),
    ]


def test_what_went_through_later_or_only_quotes_a_denial_is_none(rollout):
    quoted = '{"exit_code":0,"output":"patch rejected: Read-only file system"}'
    found = rollout(
        *script('tools.exec_command({cmd: "touch a"})', COMPLETED, READ_ONLY),
        *script('tools.exec_command({cmd: "touch a", escalated})', COMPLETED, '{"exit_code":0}'),
        *script('tools.exec_command({cmd: "cat log"})', COMPLETED, quoted),
    )
    assert found.denials() == []


def test_a_command_that_fails_outside_the_sandbox_was_not_denied(rollout):
    found = rollout(
        *script('tools.exec_command({cmd: "touch a", "require_escalated"})', COMPLETED, READ_ONLY),
        {"type": "turn_context", "sandbox_policy": {"type": "danger-full-access"}},
        *script('tools.exec_command({cmd: "touch b"})', COMPLETED, READ_ONLY),
    )
    assert found.denials() == []


@pytest.mark.parametrize(
    ("code", "verdict"),
    [
        ("unauthorized", (True, None)),
        ("usage_limit_exceeded", (True, None)),
        ("context_window_exceeded", (False, None)),
        ({"http_connection_failed": {"http_status_code": 404}}, (None, 404)),
        ("other", (None, None)),
    ],
)
def test_its_own_code_says_whether_a_failure_is_an_outage(rollout, code, verdict):
    ended = {"type": "task_complete", "error": {"message": "", "codex_error_info": code}}
    assert rollout(ended).error() == verdict
