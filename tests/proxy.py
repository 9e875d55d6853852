"""A loopback proxy that drops connections, and loses requests and responses."""

import contextlib
import select
import socket
import threading
from urllib.parse import urlsplit


class Proxy:
    """Passes what comes to its `url` on to the loopback port of the URL `upstream`."""

    def __init__(self, upstream):
        self.upstream, self.requests = upstream, 0
        self.to_lose, self._then = {"request": 0, "response": 0}, None
        self._listener, self._open = socket.create_server(("127.0.0.1", 0)), set()
        parts = urlsplit(upstream)
        place = f"{parts.netloc.rpartition(':')[0]}:{self._listener.getsockname()[1]}"
        self.url = parts._replace(netloc=place).geturl()
        threading.Thread(target=self._accept, daemon=True).start()

    def lose(self, what, count=1, then=None):
        """Lose the next of `request` or `response`. Its client is cut off once `then` has run."""
        self._then, self.to_lose[what] = then, count

    def cut(self):
        """Drop every connection."""
        for each in list(self._open):
            _hang_up(each)

    def close(self):
        _hang_up(self._listener)
        self._listener.close()
        self.cut()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client):
        address = ("127.0.0.1", urlsplit(self.upstream).port)
        with client, contextlib.suppress(OSError), socket.create_connection(address) as server:
            self._open.add(client)
            for each in (client, server):
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._pump(client, server)
        self._open.discard(client)

    def _pump(self, client, server):
        while True:
            source = select.select([client, server], [], [])[0][0]
            what, sink = ("request", server) if source is client else ("response", client)
            if not (chunk := source.recv(2**16)):
                return
            self.requests += source is client
            if self.to_lose[what] > 0:
                self.to_lose[what] -= 1
                if self._then:
                    self._then()
                return
            sink.sendall(chunk)


def _hang_up(connection):
    with contextlib.suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
