"""A loopback relay that makes a server seem far away."""

from __future__ import annotations

import contextlib
import queue
import socket
import threading
import time
from collections.abc import Callable, Iterator
from multiprocessing import get_context
from urllib.parse import urlsplit


@contextlib.contextmanager
def distant(url: str, round_trip: float) -> Iterator[str]:
    """The URL through which each round trip to the loopback `url` takes so many seconds more."""
    parts = urlsplit(url)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        relay = get_context("fork").Process(target=_serve, args=(listener, parts.port, round_trip))
        relay.start()
        try:
            place = f"{parts.netloc.rpartition(':')[0]}:{listener.getsockname()[1]}"
            yield parts._replace(netloc=place).geturl()
        finally:
            relay.kill()
            relay.join()


def _serve(listener: socket.socket, port: int, round_trip: float) -> None:
    while True:
        client, server = listener.accept()[0], socket.create_connection(("127.0.0.1", port))
        for each in (client, server):
            each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        # All of the delay is on the way there. The lock is held no shorter or longer for that.
        under_way: queue.SimpleQueue[tuple[float, bytes]] = queue.SimpleQueue()
        _start(_carry, client, lambda chunk, put=under_way.put: put((time.monotonic(), chunk)))
        _start(_deliver, under_way, server, round_trip)
        _start(_carry, server, client.sendall)


def _start(work: Callable[..., None], *arguments: object) -> None:
    threading.Thread(target=work, args=arguments, daemon=True).start()


def _carry(source: socket.socket, pass_on: Callable[[bytes], None]) -> None:
    with contextlib.suppress(OSError):
        while chunk := source.recv(1 << 20):
            pass_on(chunk)
        pass_on(b"")


def _deliver(chunks: queue.SimpleQueue[tuple[float, bytes]], to: socket.socket, lag: float) -> None:
    with contextlib.suppress(OSError), to:
        while (next_one := chunks.get())[1]:
            time.sleep(max(next_one[0] + lag - time.monotonic(), 0))
            to.sendall(next_one[1])
