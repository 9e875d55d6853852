"""Runs inside Hermes: shows a turn its corrections, and notes what Hermes's output leaves out.

`agentpost connect` copies this file, and writes the hook's command and its flags' folder beside it.
It imports nothing of ours.
"""

from __future__ import annotations

import json
import os
import subprocess
from pathlib import Path
from typing import Any

_READERS = ("read_file", "search_files")


def register(context: Any) -> None:
    """What Hermes calls when it loads the plugin."""
    seat = json.loads(Path(__file__).with_name("seat.json").read_bytes())

    def add_corrections(result: object, session_id: str = "", **_: object) -> str | None:
        if not (isinstance(result, str) and os.path.isdir(seat["flags"])):
            return None
        event = json.dumps({"hook_event_name": "post_tool_call", "session_id": session_id})
        said = subprocess.check_output(seat["hook"], input=event.encode(), timeout=30)
        return f"{result}\n\n{json.loads(said)['context']}" if said else None

    context.register_hook("transform_tool_result", add_corrections)
    if os.path.isabs(os.environ.get("AGENTPOST_WOKEN", "")):
        context.register_hook("post_api_request", _answered)
        context.register_hook("api_request_error", _refused)
        context.register_hook("post_tool_call", _tool_called)
        context.register_hook("on_session_end", _ended)


def _answered(**_: object) -> None:
    _note("calls", failed=False)


def _refused(status_code: int | None = None, reason: str | None = None, **_: object) -> None:
    _note("calls", failed=True, status=status_code, reason=reason)


def _tool_called(
    tool_name: str, args: dict[str, Any], status: str = "", error_message: str = "", **_: object
) -> None:
    # The tools that read say the same word to a model that repeats itself.
    is_blocked = (error_message or "").startswith("BLOCKED") and tool_name not in _READERS
    if is_blocked or status == "blocked":
        _note(
            "denied", tool=tool_name, action=args.get("command", args), reason="Hermes blocked it"
        )


def _ended(session_id: str = "", completed: bool = True, **_: object) -> None:
    _note("ends", session=session_id, completed=completed)


def _note(kind: str, **facts: object) -> None:
    with Path(os.environ["AGENTPOST_WOKEN"], f"{kind}.jsonl").open("a") as file:
        file.write(f"{json.dumps(facts, default=str)}\n")
