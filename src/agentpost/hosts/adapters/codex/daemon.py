"""Speaks to the background server in which Codex keeps the threads of its terminals."""

from __future__ import annotations

import contextlib
import itertools
import json
from pathlib import Path
from typing import Any

from websockets.exceptions import WebSocketException
from websockets.sync.client import ClientConnection, unix_connect

from agentpost import __version__
from agentpost.errors import Unavailable

_SOCKET = "app-server-control/app-server-control.sock"
_TIME_TO_ANSWER = 20


class Daemon:
    """A client of the server that belongs to Codex's folder `home`. It connects when it is used."""

    def __init__(self, home: Path) -> None:
        self._socket, self._ids = home / _SOCKET, itertools.count(1)
        self._connection: ClientConnection | None = None

    def call(self, method: str, **params: object) -> Any:
        """Return the result of a request, or raise `Unavailable`."""
        try:
            answer = self._exchange(self._connected(), method, params)
        except (OSError, ValueError, WebSocketException) as error:
            self.close()
            raise Unavailable(f"Codex's background server does not answer: {error}.") from None
        if "error" in answer:
            raise Unavailable(f"Codex's background server refuses {method}: {answer['error']}.")
        return answer["result"]

    def close(self) -> None:
        """End the connection."""
        if self._connection:
            with contextlib.suppress(OSError):
                self._connection.close()
        self._connection = None

    def _connected(self) -> ClientConnection:
        if self._connection is None:
            # The link's target is short enough for a socket's address, whatever the folder is.
            path = str(self._socket.resolve())
            connection = unix_connect(path, "ws://localhost/", compression=None, max_size=None)
            self._connection = connection
            client = {"name": "agentpost", "version": __version__}
            self._exchange(connection, "initialize", {"clientInfo": client})
            connection.send(json.dumps({"method": "initialized"}))
        return self._connection

    def _exchange(self, connection: ClientConnection, method: str, params: object) -> Any:
        id = next(self._ids)
        connection.send(json.dumps({"id": id, "method": method, "params": params}))
        while True:
            answer = json.loads(connection.recv(_TIME_TO_ANSWER))
            if answer.get("id") == id and "method" not in answer:
                return answer
