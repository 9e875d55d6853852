"""The rate of sending, claiming and finishing, in agentpost and in litequeue."""

from __future__ import annotations

import multiprocessing
import tempfile
import time
from typing import Any

import litequeue

import agentpost

_BODY = "x" * 1024
_CYCLES = 1000
_SIDE, _EACH = 8, 300
"""So many processes send so many messages each, and as many processes receive."""
_TIMEOUT = 120


class Agentpost:
    """It syncs each send to the disk."""

    def __init__(self, folder: str) -> None:
        office = agentpost.connect(folder)
        self._sender, self._reader = office.join("sender"), office.join("reader")

    def send(self, body: str) -> None:
        self._sender.send("reader", body)

    def take(self) -> str | None:
        for mail in self._reader.receive():
            mail.done()
            return mail.body
        return None


class Litequeue:
    """By default it syncs nothing. Set to sync, it syncs each of the three steps."""

    def __init__(self, folder: str) -> None:
        self._queue = litequeue.LiteQueue(f"{folder}/lite.db")
        self._queue.conn.execute("PRAGMA synchronous = FULL")
        self._queue.conn.execute(f"PRAGMA busy_timeout = {_TIMEOUT * 1000}")

    def send(self, body: str) -> None:
        self._queue.put(body)

    def take(self) -> str | None:
        if message := self._queue.pop():
            self._queue.done(message.message_id)
            return str(message.data)
        return None


Kind = type[Agentpost | Litequeue]


def in_one_process(kind: Kind) -> float:
    """Messages a second, one at a time."""
    with tempfile.TemporaryDirectory() as folder:
        queue, start = kind(folder), time.perf_counter()
        for _ in range(_CYCLES):
            queue.send(_BODY)
            assert queue.take() == _BODY
        return _CYCLES / (time.perf_counter() - start)


def in_many_processes(kind: Kind) -> float:
    """Messages a second, with eight processes that send and eight that receive."""
    processes = multiprocessing.get_context("fork")
    opening, gate = processes.Lock(), processes.Barrier(2 * _SIDE + 1)
    taken = processes.RawArray("i", _SIDE)

    def open_queue(folder: str) -> Any:
        with opening:  # Several processes cannot open a new litequeue at once.
            queue = kind(folder)
        gate.wait()
        return queue

    def send(folder: str, number: int) -> None:
        queue = open_queue(folder)
        for _ in range(_EACH):
            queue.send(_BODY)

    def receive(folder: str, number: int) -> None:
        queue, deadline = open_queue(folder), time.monotonic() + _TIMEOUT
        while sum(taken) < _SIDE * _EACH and time.monotonic() < deadline:
            if queue.take():
                taken[number] += 1
            else:
                time.sleep(0.002)

    with tempfile.TemporaryDirectory() as folder:
        crowd = [
            processes.Process(target=work, args=(folder, number))
            for work in (send, receive)
            for number in range(_SIDE)
        ]
        for member in crowd:
            member.start()
        gate.wait()
        start = time.perf_counter()
        while sum(taken) < _SIDE * _EACH and any(member.is_alive() for member in crowd):
            time.sleep(0.005)
        seconds = time.perf_counter() - start
        for member in crowd:
            member.join()
    assert sum(taken) == _SIDE * _EACH, f"{kind.__name__} has given out {sum(taken)} messages"
    return sum(taken) / seconds
