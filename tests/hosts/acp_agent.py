"""An ACP agent that does as its mail says, also what no real one can be made to do.

The mail's body is a JSON list of steps. Its one argument says how it starts.
"""

import json
import os
import sys
import time
import uuid
from pathlib import Path

from agentpost.worker import woken

START = sys.argv[1]
OPTIONS = [
    {"optionId": kind, "name": kind, "kind": kind}
    for kind in ("allow_always", "reject_always", "allow_once", "reject_once")
]


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def receive():
    line = sys.stdin.readline() or sys.exit()
    with open("heard", "a") as heard:
        heard.write(line)
    return json.loads(line)


def update(session, **content):
    send(method="session/update", params={"sessionId": session, "update": content})


def say(session, text, kind="agent_message_chunk"):
    update(session, sessionUpdate=kind, content={"type": "text", "text": text})


def open_session(params):
    session = params.get("sessionId") or uuid.uuid4().hex
    if "sessionId" in params:
        if not Path(session).exists():
            return {"error": {"code": -32603, "message": "Internal error"}}
        say(session, "Old words.")
    Path(session).touch()
    (server,) = params["mcpServers"]
    if START != "toolless":
        folder = next(each["value"] for each in server["env"] if each["name"] == woken.WOKEN)
        woken.find(folder).note_tools()
    return {"result": {"sessionId": session}}


def take(steps, session):
    while steps:
        match steps.pop(0):
            case str(text):
                say(session, text)
            case {"update": content}:
                update(session, **content)
            case {"print": line}:
                print(line, flush=True)
            case {"ask": call}:
                asked = {"sessionId": session, "toolCall": {"toolCallId": "1", **call}}
                send(
                    id="p", method="session/request_permission", params=asked | {"options": OPTIONS}
                )
                say(
                    session,
                    receive()["result"]["outcome"].get("optionId", "") * ("mute" not in call),
                )
            case {"hang": True}:
                receive()
                return {"result": {"stopReason": "cancelled"}}
            case {"exit": status}:
                print("Out of memory", file=sys.stderr)
                sys.exit(status)
            case response:
                return response
    return {"result": {"stopReason": "end_turn"}}


def main():
    steps = []
    if START in ("junk", "chatty"):
        print("Welcome! Press any key.", flush=True)
    if START in ("junk", "hang"):
        time.sleep(600)
    while START == "flood":
        os.write(1, b"\xff\xfe y\n" * 1000)
    while message := receive():
        params = message["params"]
        if message["method"] == "initialize":
            can = {"loadSession": START != "forgetful"}
            version = {"newer": 2, "odd": "one"}.get(START, 1)
            response = {"result": {"protocolVersion": version, "agentCapabilities": can}}
        elif START == "logged-out":
            response = {"error": {"code": -32000, "message": "Who are you?"}}
        elif message["method"] == "session/prompt":
            mail = params["prompt"][0]["text"].rpartition("\n")[2]
            steps = json.loads(json.loads(mail)["body"]) if mail.startswith("{") else steps
            response = take(steps, params["sessionId"])
        else:
            response = open_session(params)
        send(id=message["id"], **response)


main()
