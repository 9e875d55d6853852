"""A host that stays running and speaks ACP. It records each turn, and some are long or crash.

Its one argument is the folder of the run.
"""

import json
import os
import random
import select
import sys
import time
import urllib.request
import uuid
from pathlib import Path

from tests.faults import history

LONG_TURN = 25.0
"""Seconds. That is enough to outlast an order to stop by more than the checker allows."""
WORK = Path(sys.argv[1])
record = history.Recorder(WORK / "history")
lines = open(0, "rb", buffering=0)  # noqa: SIM115  Unbuffered, so that `select` sees all.


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def receive():
    return json.loads(lines.readline() or sys.exit())


def open_session(params):
    (server,) = params["mcpServers"]
    headers = {each["name"]: each["value"] for each in server["headers"]}
    headers |= {"Content-Type": "application/json", "Accept": "application/json"}
    listing = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/list"}).encode()
    urllib.request.urlopen(urllib.request.Request(server["url"], listing, headers)).close()
    return {"sessionId": params.get("sessionId") or uuid.uuid4().hex}


def is_cancelled_within(seconds):
    until = time.monotonic() + seconds
    while select.select([lines], [], [], max(until - time.monotonic(), 0))[0]:
        if receive().get("method") == "session/cancel":
            return True
    return False


def take_turn(session, prompt):
    id = json.loads(prompt.rpartition("\n")[2])["id"]
    luck, began = random.random(), time.monotonic()
    with record.calling("turn", id=id, session=session) as turn:
        say(session, f"<said:{id}>")
        if luck < 0.04:
            os._exit(1)
        is_long = luck > 0.9 and not (WORK / "stop-chair").exists()
        cancelled = is_cancelled_within(luck / 5)
        while is_long and not cancelled and time.monotonic() - began < LONG_TURN:
            record("still_working", lambda: None, id=id, since=began)
            cancelled = is_cancelled_within(0.5)
        turn["result"] = "cancelled" if cancelled else "end_turn"
    if not cancelled:
        say(session, "\n[DONE]")
    return {"stopReason": turn["result"]}


def say(session, text):
    update = {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": text}}
    send(method="session/update", params={"sessionId": session, "update": update})


while message := receive():
    params = message["params"]
    if message["method"] == "initialize":
        can = {"loadSession": True, "mcpCapabilities": {"http": True}}
        send(id=message["id"], result={"protocolVersion": 1, "agentCapabilities": can})
    elif message["method"] == "session/prompt":
        send(id=message["id"], result=take_turn(params["sessionId"], params["prompt"][0]["text"]))
    elif "id" in message:
        send(id=message["id"], result=open_session(params))
