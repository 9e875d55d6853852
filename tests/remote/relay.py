"""A relay on loopback in front of a server, which loses or holds back responses when told to."""

import contextlib
import select
import socket
import threading
from urllib.parse import urlsplit


class Relay:
    """`on_response` is called as each response begins. If it returns true, that one is lost."""

    def __init__(self, url):
        self.upstream, self.on_response = url, lambda: False
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def lose_next(self, then=lambda: None):
        def once():
            self.on_response = lambda: False
            then()
            return True

        self.on_response = once

    def close(self):
        with contextlib.suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._relay, args=(client,), daemon=True).start()

    def _relay(self, client):
        address = ("127.0.0.1", urlsplit(self.upstream).port)
        with contextlib.suppress(OSError), client, socket.create_connection(address) as server:
            while True:
                source = select.select([client, server], [], [])[0][0]
                data = source.recv(2**16)
                if not data or (data.startswith(b"HTTP/") and self.on_response()):
                    return
                (server if source is client else client).sendall(data)
