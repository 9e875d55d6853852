"""Runs inside Hermes. It gives a terminal its address, and makes up for what the gateway lacks.

`agentpost connect` copies this folder, and adds setup.json: the command that starts the link
to agentpost, and the descriptions of the mail tools. It imports nothing of ours.
"""

from __future__ import annotations

import contextlib
import email.utils
import importlib
import json
import os
import shutil
import sys
import threading
import time
from pathlib import Path
from typing import Any

from .terminal import PREFIX, Terminal

_NO_ADDRESS = (
    "Only a terminal has an address. To give this profile one for its other conversations, its "
    "owner runs: agentpost connect hermes --as NAME"
)


def register(context: Any) -> None:
    """What Hermes calls when it loads the plugin."""
    # `agentpost disconnect` removes only the files that it wrote, so this would keep the folder.
    shutil.rmtree(Path(__file__).with_name("__pycache__"), ignore_errors=True)
    if os.environ.get("AGENTPOST_SESSION"):
        context.register_hook("api_request_error", _report_wait)
        _register_shell_hooks()
        return
    setup = json.loads(Path(__file__).with_name("setup.json").read_bytes())
    terminal = Terminal(context, setup["link"])
    # An agent that was connected by name has the tools of an MCP server, also outside terminals.
    if "agentpost" not in (_config().get("mcp_servers") or {}):
        for tool in setup["tools"]:
            name = PREFIX + tool["name"]
            schema = {"description": tool["description"], "parameters": tool["inputSchema"]}
            context.register_tool(name, "agentpost", schema | {"name": name}, _refuse)
    context.register_middleware("tool_execution", terminal.call_tool)
    context.register_middleware("llm_execution", terminal.call_model)
    context.register_hook("pre_llm_call", terminal.before_turn)
    context.register_hook("transform_tool_result", terminal.after_tool)
    context.register_hook("post_llm_call", terminal.note_answer)
    context.register_hook("on_session_end", terminal.after_turn)
    context.register_hook("on_session_reset", terminal.on_new_session)
    if sys.stdin and sys.stdin.isatty():
        threading.Thread(target=terminal.follow_cli, daemon=True).start()


def _refuse(*_: object, **__: object) -> str:
    """Answers a call of the mail tools that no terminal has taken."""
    return json.dumps({"error": _NO_ADDRESS})


def _config() -> Any:
    return importlib.import_module("hermes_cli.config").load_config()


def _report_wait(error: dict[str, str] | None = None, **_: object) -> None:
    """Tells the driver how long the provider asks Hermes to wait, which no event of Hermes does."""
    # Hermes calls this hook while it handles the provider's error.
    response = getattr(sys.exc_info()[1], "response", None)
    if after := getattr(response, "headers", {}).get("retry-after"):
        with contextlib.suppress(ValueError):
            note = json.dumps([_seconds(after), (error or {}).get("message", "")[:400]])
            os.write(2, f"\nagentpost retry: {note}\n".encode())


def _seconds(retry_after: str) -> float:
    try:
        return float(retry_after)
    except ValueError:
        return email.utils.parsedate_to_datetime(retry_after).timestamp() - time.time()


def _register_shell_hooks() -> None:
    """Unlike `hermes chat`, the gateway skips the user's hooks, which may be what guards a tool."""
    importlib.import_module("agent.shell_hooks").register_from_config(_config())
