"""Starts a turn in an open conversation of OpenClaw, as `openclaw agent` does.

A system event would not do. OpenClaw takes that to its heartbeat, which may have a model and a
blank session of its own, and which waits while any other conversation is at work.
"""

from __future__ import annotations

import contextlib
import tempfile
import threading
import uuid
from dataclasses import dataclass
from pathlib import Path

from agentpost.hosts import program
from agentpost.hosts.adapters.openclaw import OpenClaw
from agentpost.hosts.adapters.openclaw.gateway import Gateway, Refused, key_file
from agentpost.hosts.json_lines import Ended, Json
from agentpost.hosts.program import Cutoff, TurnFailed

_TIME_TO_STOP = 3.0


@dataclass(frozen=True)
class Turn:
    """A prompt for a conversation. With `deliver`, its answer is sent to the owner's chat app."""

    agent: str
    key: str
    text: str
    deliver: bool


def run_turn(host: OpenClaw, turn: Turn, stop: threading.Event) -> None:
    """Returns when the turn is over, is refused, or has been ended because `stop` was set.

    Our plugin reports how it begins and ends.
    """
    gateway, address = Gateway(lambda *_: None, lambda _: None), host.gateway_address()
    if address and gateway.connect(address, key_file(host.connection), []):
        with contextlib.closing(gateway):
            _over_protocol(gateway, turn, stop)
    else:
        _by_command(host, turn, stop)


def _over_protocol(gateway: Gateway, turn: Turn, stop: threading.Event) -> None:
    run = uuid.uuid4().hex
    params: Json = {"agentId": turn.agent, "sessionKey": turn.key, "message": turn.text}
    params |= {"idempotencyKey": run, "timeout": 0}
    params |= {"deliver": turn.deliver, "bestEffortDeliver": True}
    params["inputProvenance"] = {"kind": "internal_system", "sourceTool": "agentpost"}
    answer = gateway.request("agent", params)
    answer.add_done_callback(lambda _: stop.set())
    stop.wait()
    if not answer.done():
        with contextlib.suppress(Refused, Ended, TimeoutError):
            aborted = gateway.request("chat.abort", {"sessionKey": turn.key, "runId": run})
            aborted.result(_TIME_TO_STOP)


def _by_command(host: OpenClaw, turn: Turn, stop: threading.Event) -> None:
    """For a gateway whose address or secret only OpenClaw's own command can work out."""
    with tempfile.TemporaryDirectory() as folder, contextlib.suppress(TurnFailed):
        file = Path(folder, "mail.txt")
        file.write_bytes(turn.text.encode())
        command = [host.connection.program, "agent", "--agent", turn.agent]
        command += ["--session-key", turn.key, "--message-file", str(file)]
        command += ["--json", "--timeout", "0", *(["--deliver"] if turn.deliver else [])]
        cutoff = Cutoff(float("inf"), stop)
        program.run(command, folder=folder, env=host.process_environment(), cutoff=cutoff)
