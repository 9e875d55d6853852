"""Runs inside Hermes, whose shell hooks cannot add to a tool's result. It imports nothing of ours.

`agentpost connect` copies this file, and writes the hook's command and its flags' folder beside it.
"""

from __future__ import annotations

import json
import os
import subprocess
from pathlib import Path
from typing import Any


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
