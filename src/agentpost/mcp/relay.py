"""An MCP server on standard input and output that passes each message on to a running waker.

It is for hosts that cannot reach the mail tools over HTTP, and it imports little, to start fast.
"""

from __future__ import annotations

import contextlib
import http.client
import json
import os
import re
import sys
import threading
from typing import Any
from urllib.parse import urlsplit


def session_of(location: str, agent: str) -> tuple[str, str] | None:
    """Return the URL and secret of the woken session that started this process as `agent`.

    A process that the session starts for another post office, as in a test, gets None. The
    variables are also read with the prefix XDG_, since Hermes passes only those on to a server.
    """
    for prefix in ("", "XDG_"):
        url = os.environ.get(f"{prefix}AGENTPOST_TOOLS_URL")
        if url and (secret := os.environ.get(f"{prefix}AGENTPOST_SESSION")):
            with contextlib.suppress(OSError):
                if json.loads(_post(f"{url}/whose", secret, b"")) == [location, agent]:
                    return url, secret
    return None


def call_tool(session: object, id: object, name: str, arguments: dict[str, Any]) -> Any:
    """Call a tool for the session whose `url` and `secret` are given, and return the result."""
    if not isinstance(session, dict):
        raise ConnectionError("no session is named")
    params = {"name": name, "arguments": arguments}
    call = json.dumps({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params})
    answer = json.loads(_post(str(session.get("url")), str(session.get("secret")), call.encode()))
    if "error" in answer:
        raise ConnectionError(answer["error"]["message"])
    return answer["result"]


def _post(url: str, secret: str, message: bytes) -> bytes:
    """Send one message of the protocol, and return the answer. A notification has none."""
    if (
        not re.fullmatch(r"http://127\.0\.0\.1:\d{1,5}/mcp(/whose)?", url)
        or not secret.isprintable()
    ):
        raise ConnectionError("that is not the address of a waker")
    address = urlsplit(url)
    connection = http.client.HTTPConnection(address.netloc)
    headers = {
        "Authorization": f"Bearer {secret}",
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
    }
    try:
        connection.request("POST", address.path, message, headers)
        response = connection.getresponse()
        answer = response.read()
    except (http.client.HTTPException, ValueError, OverflowError) as error:
        raise ConnectionError(str(error)) from None
    finally:
        connection.close()
    if response.status >= 400 and b'"jsonrpc"' not in answer:
        raise ConnectionError(f"HTTP {response.status}: {answer.decode(errors='replace')}")
    return answer


def _pass_on(url: str, secret: str, line: bytes, writing: threading.Lock) -> None:
    request: dict[str, Any] = json.loads(line)
    try:
        answer = json.loads(_post(url, secret, line) or b"{}")
    except OSError as error:
        reason = {"code": -32603, "message": f"The mail tools cannot be reached: {error}"}
        answer = {"jsonrpc": "2.0", "error": reason}
    if "id" in request and "method" in request:
        with writing:
            print(json.dumps(answer | {"id": request["id"]}), flush=True)


def serve(url: str, secret: str) -> None:
    """Serve until standard input closes. Calls run in threads, since some of them wait."""
    writing = threading.Lock()
    for line in sys.stdin.buffer:
        if line.strip():
            threading.Thread(
                target=_pass_on, args=(url, secret, line, writing), daemon=True
            ).start()


if __name__ == "__main__":
    serve(os.environ["AGENTPOST_TOOLS_URL"], os.environ["AGENTPOST_SESSION"])
