"""A client of the WebSocket protocol of an OpenClaw gateway that runs on this machine."""

from __future__ import annotations

import base64
import contextlib
import hashlib
import json
import sys
import threading
import uuid
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from websockets.exceptions import WebSocketException
from websockets.sync.client import ClientConnection, connect

from agentpost import __version__
from agentpost.hosts import settings
from agentpost.hosts.connection import Connection
from agentpost.hosts.json_lines import Ended, Json

_PROTOCOL = 4
_USUAL_PORT = 18789
_HANDSHAKE = 15.0
# The scope of `openclaw agent`, without which an agent would lose some of its tools.
_SCOPES = ("operator.admin",)
_MALFORMED = (LookupError, TypeError, ValueError, AttributeError)


class Refused(Exception):
    """The gateway has answered a request with an error. `payload` is what it sent with that."""

    def __init__(self, frame: Json) -> None:
        super().__init__(str(frame["error"]["message"]))
        self.payload: Json = frame.get("payload") or {}


@dataclass(frozen=True)
class Address:
    """Where the gateway listens, and the token or password that it shares with its clients."""

    port: int
    secret: str = field(repr=False)


def address_in(config: Json, env: Mapping[str, str]) -> Address | None:
    """The address by OpenClaw's settings. None where only its own command can work that out."""
    gateway = config.get("gateway") or {}
    auth = gateway.get("auth") or {}
    kind = "password" if auth.get("mode") == "password" else "token"
    secret = auth.get(kind) or env.get(f"OPENCLAW_GATEWAY_{kind.upper()}", "")
    has_profile = env.get("OPENCLAW_PROFILE", "default").lower() != "default"
    port = env.get("OPENCLAW_GATEWAY_PORT") or gateway.get("port")
    if (
        gateway.get("mode") != "local"
        or (gateway.get("tls") or {}).get("enabled")
        or "OPENCLAW_GATEWAY_URL" in env
        or "$include" in {*config, *gateway, *auth}
        or not isinstance(secret, str)
        or "${" in secret
        or not (str(port).isdecimal() if port else not has_profile)
    ):
        return None
    return Address(int(port or _USUAL_PORT), secret)


def key_file(connection: Connection) -> Path:
    """Returns the file with the key by which gateways know all of this user's connections."""
    return Path(connection.state).with_name("openclaw.key")


class Gateway:
    """One connection. `on_event` and `on_end` are called in order, from one thread."""

    def __init__(
        self, on_event: Callable[[str, Json], None], on_end: Callable[[str], None]
    ) -> None:
        self._on_event, self._on_end = on_event, on_end
        self._socket: ClientConnection | None = None
        self._held = contextlib.ExitStack()
        self._pending: dict[str, Future[Any]] = {}

    def connect(self, address: Address, key_file: Path, capabilities: list[str]) -> bool:
        """Signs in as a device, which the gateway pairs by itself if it is on the same machine.

        Returns False if no gateway runs there, or if it does not let us in.
        """
        url = f"ws://127.0.0.1:{address.port}"
        try:
            with contextlib.ExitStack() as undo:
                socket = undo.enter_context(
                    connect(url, proxy=None, ping_interval=None, max_size=2**26, close_timeout=1)
                )
                challenge = json.loads(socket.recv(_HANDSHAKE))["payload"]
                hello = _hello(address.secret, _device_key(key_file), challenge)
                socket.send(_request("hello", "connect", hello | {"caps": capabilities}))
                while (answer := json.loads(socket.recv(_HANDSHAKE)))["type"] != "res":
                    pass
                if not answer["ok"]:
                    return False
                self._held.push(undo.pop_all())
        except (OSError, WebSocketException, *_MALFORMED):
            return False
        self._socket = socket
        threading.Thread(target=self._read, args=(socket,), daemon=True).start()
        return True

    def request(self, method: str, params: Json) -> Future[Any]:
        """Sends a request. Its future gives the last answer, or raises `Refused` or `Ended`."""
        assert self._socket
        id = uuid.uuid4().hex
        answer = self._pending[id] = Future[Any]()
        try:
            self._socket.send(_request(id, method, params))
        except (OSError, WebSocketException) as error:
            self._fail(id, str(error))
        return answer

    def close(self) -> None:
        """Closes the connection. The gateway goes on."""
        self._held.close()

    def _read(self, socket: ClientConnection) -> None:
        reason = "Its gateway has closed the connection."
        try:
            for frame in map(json.loads, socket):
                if frame["type"] == "event":
                    self._on_event(frame["event"], frame.get("payload") or {})
                elif frame["type"] == "res":
                    self._on_answer(frame)
        except (OSError, WebSocketException) as error:
            reason = f"The connection to its gateway was lost ({error})."
        except _MALFORMED as error:
            reason = f"Its gateway has broken the protocol ({type(error).__name__}: {error})."
        socket.close()
        self._on_end(reason)
        for id in list(self._pending):
            self._fail(id, reason)

    def _on_answer(self, frame: Json) -> None:
        payload = frame.get("payload")
        # A turn is answered twice: when it is accepted, and when it is over.
        if isinstance(payload, dict) and payload.get("status") == "accepted":
            return
        refused = None if frame["ok"] else Refused(frame)
        if answer := self._pending.pop(frame["id"], None):
            if refused:
                answer.set_exception(refused)
            else:
                answer.set_result(payload)

    def _fail(self, id: str, reason: str) -> None:
        if answer := self._pending.pop(id, None):
            answer.set_exception(Ended(reason))


def _request(id: str, method: str, params: Json) -> str:
    return json.dumps({"type": "req", "id": id, "method": method, "params": params})


def _hello(secret: str, key: Ed25519PrivateKey, challenge: Json) -> Json:
    public = key.public_key().public_bytes_raw()
    device = hashlib.sha256(public).hexdigest()
    # The protocol has a fixed list of clients, in which any command-line program is "cli".
    client = {"id": "cli", "mode": "cli", "displayName": "agentpost", "version": __version__}
    signed = ["v3", device, client["id"], client["mode"], "operator", ",".join(_SCOPES)]
    signed += [str(challenge["ts"]), secret, challenge["nonce"], sys.platform, ""]
    return {
        "minProtocol": _PROTOCOL,
        "maxProtocol": _PROTOCOL,
        "client": client | {"platform": sys.platform},
        "role": "operator",
        "scopes": _SCOPES,
        "auth": {"token": secret} if secret else {},
        "device": {
            "id": device,
            "publicKey": _base64(public),
            "signature": _base64(key.sign("|".join(signed).encode())),
            "signedAt": challenge["ts"],
            "nonce": challenge["nonce"],
        },
    }


def _device_key(file: Path) -> Ed25519PrivateKey:
    """The key is kept, or the gateway's list of devices would grow with each connection."""
    if not file.exists():
        settings.write(file, Ed25519PrivateKey.generate().private_bytes_raw())
    return Ed25519PrivateKey.from_private_bytes(file.read_bytes())


def _base64(raw: bytes) -> str:
    return base64.urlsafe_b64encode(raw).decode().rstrip("=")
