"""Reads Codex's file of a session, which says more than its output does."""

from __future__ import annotations

import contextlib
import glob
import json
import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

from agentpost.hosts.program import records
from agentpost.hosts.terminal_host import Denial
from agentpost.hosts.turn import Usage

_CALLS = ("function_call", "custom_tool_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output")
# A denial has no code. These words count only where Codex itself speaks, at the start of a result.
_REFUSED = re.compile(
    r"(?:(?:Script failed\n)?Wall time.*\nOutput:\n+(?:Script error:\n)?)?"
    r"((?:\w+ failed: .*Rejected\(|approval request failed|approval policy is|patch rejected"
    r"|MCP tool call (?:cancelled: interactive approval|requires approval)|\[agentpost\]).*)"
)
# The sandbox says nothing: a command fails, with the error that Linux or macOS gives there.
_FAILED = re.compile(r'^Process exited with code [1-9]|"exit_code":[1-9]', re.MULTILINE)
_SANDBOXED = re.compile("Read-only file system|Operation not permitted", re.IGNORECASE)
_COMMAND = re.compile(r'\bcmd"?:\s*("(?:[^"\\]|\\.)*")')

_OUTAGES = (
    *("unauthorized", "usage_limit_exceeded", "rate_limit_exceeded", "model_not_found"),
    *("api_key_spend_limit_exceeded", "project_spend_limit_exceeded"),
    *("organization_spend_limit_exceeded", "server_overloaded", "internal_server_error"),
    *("flex_unavailable", "policy_capacity_unavailable"),
)
_FAILURES = ("context_window_exceeded", "cyber_policy", "bio_policy", "too_many_denials")


class Rollout:
    """The record of `session` under Codex's `home`, or its part from the Unix time `since`."""

    def __init__(self, home: Path, session: str, since: float = 0) -> None:
        self._files = list(home.glob(f"sessions/*/*/*/rollout-*-{glob.escape(session)}.jsonl"))
        self._since = since

    def used(self) -> Usage | None:
        """The session's running total. Codex states no price."""
        calls = counted = 0
        for kind, payload in self._read("token_usage_record", "token_count"):
            if kind == "token_usage_record":
                calls += usage(payload["usage"]).tokens
            elif payload.get("info"):
                counted = usage(payload["info"]["total_token_usage"]).tokens
        # Older releases write only the count, which lags behind while a tool runs.
        return Usage(max(calls, counted)) if self._files else None

    def denials(self) -> list[Denial]:
        """The tool calls that were denied, but for those that went through at a later try."""
        calls, denied, has_sandbox = {}, {}, True
        for kind, payload in self._read("turn_context", *_CALLS, *_OUTPUTS):
            if kind == "turn_context":
                has_sandbox = payload.get("sandbox_policy", {}).get("type") != "danger-full-access"
            elif kind in _CALLS:
                calls[payload.get("call_id")] = payload
            elif call := calls.get(payload.get("call_id")):
                is_sandboxed = has_sandbox and "require_escalated" not in _input(call)
                denied[_call(call)] = _why_denied(payload.get("output"), is_sandboxed)
        return [(*call, reason) for call, reason in denied.items() if reason]

    def error(self) -> tuple[bool | None, int | None]:
        """Whether the turn failed by an outage, and the model's HTTP status, where Codex says."""
        errors = [payload.get("error") or {} for _, payload in self._read("task_complete")]
        code = errors[-1].get("codex_error_info") if errors else None
        if isinstance(code, dict):
            details = (each for each in code.values() if isinstance(each, dict))
            return None, next(details, {}).get("http_status_code")
        return (code in _OUTAGES if code in _OUTAGES + _FAILURES else None), None

    def _read(self, *kinds: str) -> Iterator[tuple[str, dict[str, Any]]]:
        for file in self._files:
            for record in records(file, *kinds):
                kind = record["payload"].get("type", record["type"])
                if kind in kinds and (not self._since or _time(record) >= self._since):
                    yield kind, record["payload"]


def usage(counts: Mapping[str, Any]) -> Usage:
    """Cached tokens are a part of the input, and reasoning of the output."""
    return Usage(int(counts["input_tokens"]) + int(counts["output_tokens"]))


def _time(record: Mapping[str, Any]) -> float:
    return datetime.fromisoformat(record["timestamp"]).timestamp()


def _input(payload: Mapping[str, Any]) -> str:
    return payload.get("arguments") or payload.get("input") or ""


def _call(payload: Mapping[str, Any]) -> tuple[str, str]:
    """The tool and its input. Most models wrap a command in JavaScript, the others in JSON."""
    given = _input(payload)
    if len(commands := _COMMAND.findall(given)) == 1:
        with contextlib.suppress(ValueError):
            return "Bash", json.loads(commands[0])
    return "__".join(filter(None, (payload.get("namespace"), payload.get("name")))), given


def _why_denied(output: Any, is_sandboxed: bool) -> str:
    parts = output if isinstance(output, list) else [{"text": output}]
    text = "\n".join(str(part.get("text", "")) for part in parts)
    if refused := _REFUSED.match(text):
        return "it needs approval" if "approval request failed" in refused[1] else refused[1]
    if is_sandboxed and _FAILED.search(text) and (error := _SANDBOXED.search(text)):
        return f'it failed in the sandbox with "{error[0]}"'
    return ""
