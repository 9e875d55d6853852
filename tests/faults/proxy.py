"""A loopback proxy that drops connections, and loses requests and responses."""

import contextlib
import socket
import threading


class Proxy:
    """Passes what comes to its `port` on to the loopback port `target`."""

    def __init__(self, target):
        self.target = target
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._open, self._to_lose = set(), {"request": 0, "response": 0}
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        """Drop every connection."""
        for each in list(self._open):
            _hang_up(each)

    def lose(self, what, count):
        """Lose the next few of `request` or `response`, each with its connection."""
        self._to_lose[what] = count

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
        address = ("127.0.0.1", self.target)
        with client, contextlib.suppress(OSError), socket.create_connection(address) as server:
            self._open.add(client)
            back = threading.Thread(target=self._pump, args=(server, client, "response"))
            back.daemon = True
            back.start()
            self._pump(client, server, "request")
            back.join()
        self._open.discard(client)

    def _pump(self, source, sink, what):
        with contextlib.suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while chunk := source.recv(65536):
                if self._to_lose[what] > 0:
                    self._to_lose[what] -= 1
                    break
                sink.sendall(chunk)
        _hang_up(source)
        _hang_up(sink)


def _hang_up(connection):
    with contextlib.suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
