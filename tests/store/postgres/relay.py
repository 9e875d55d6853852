"""A relay in front of the test's server, which can lose a request or its reply."""

import contextlib
import select
import socket
import threading

from tests.backends import postgres


class Relay:
    """Set `lose` to "request" or "reply": the next one is lost, and its client is cut off."""

    def __init__(self, url):
        self._port = postgres.server().port
        self._door = socket.create_server(("127.0.0.1", 0))
        self.url = url.replace(f":{self._port}/", f":{self._door.getsockname()[1]}/")
        self.lose = None
        self.then = lambda: None
        self.requests = 0
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        """Turn new clients away."""
        with contextlib.suppress(OSError):
            self._door.shutdown(socket.SHUT_RDWR)
        self._door.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._pass, args=self._door.accept(), daemon=True).start()

    def _pass(self, client, _):
        address = ("127.0.0.1", self._port)
        with contextlib.suppress(OSError), client, socket.create_connection(address) as server:
            while True:
                source = select.select([client, server], [], [])[0][0]
                if not (data := source.recv(1 << 16)):
                    return
                self.requests += source is client
                if self.lose == ("request" if source is client else "reply"):
                    self.lose = None
                    self.then()
                    return
                (server if source is client else client).sendall(data)
