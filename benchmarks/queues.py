"""agentpost, its peers and the floor behind one face: send, claim, finish."""

from __future__ import annotations

from typing import Any, Protocol

import apsw
import litequeue
import persistqueue
import simplebroker

import agentpost

BODY = "x" * 1024


class Queue(Protocol):
    """Made from a folder, which several processes may share."""

    syncs: str

    def __init__(self, folder: str) -> None: ...

    def send(self, body: str) -> object:
        """When it returns, the message is on disk."""

    def take(self) -> str | None:
        """Claim one message, finish it in a second step, and return its body."""


class Agentpost:
    syncs = "each send"

    def __init__(self, folder: str) -> None:
        self.office = agentpost.connect(folder)
        self.sender, self.reader = self.office.join("sender"), self.office.join("reader")

    def send(self, body: str) -> object:
        return self.sender.send("reader", body)

    def take(self) -> str | None:
        for mail in self.reader.receive():
            mail.done()
            return mail.body
        return None


class Simplebroker:
    """It has no claims, so a message is moved to a second queue, and deleted there."""

    syncs = "every commit (its default)"

    def __init__(self, folder: str) -> None:
        self.waiting, self.taken = (
            simplebroker.Queue(name, db_path=f"{folder}/broker.db", persistent=True)
            for name in ("waiting", "taken")
        )

    def send(self, body: str) -> object:
        return self.waiting.write(body)

    def take(self) -> str | None:
        if moved := self.waiting.move_one(self.taken, with_timestamps=True):
            self.taken.delete(message_id=moved[1])
            return moved[0]
        return None


class Litequeue:
    syncs = "every commit (set to FULL; by default it syncs none)"

    def __init__(self, folder: str) -> None:
        self.queue = litequeue.LiteQueue(f"{folder}/lite.db")
        self.queue.conn.execute("PRAGMA synchronous = FULL")

    def send(self, body: str) -> object:
        return self.queue.put(body)

    def take(self) -> str | None:
        if message := self.queue.pop():
            self.queue.done(message.message_id)
            return str(message.data)
        return None


class PersistQueue:
    syncs = "every commit (its default)"

    def __init__(self, folder: str) -> None:
        self.queue = persistqueue.SQLiteAckQueue(f"{folder}/persist", auto_resume=False)

    def send(self, body: str) -> object:
        return self.queue.put(body)

    def take(self) -> str | None:
        try:
            item: Any = self.queue.get(block=False, raw=True)
        except persistqueue.Empty:
            return None
        self.queue.ack(id=item["pqid"])
        return str(item["data"])


class Floor:
    """Three bare APSW commits on one table with no index, synced as ours are. Not a queue."""

    syncs = "each send"

    def __init__(self, folder: str) -> None:
        self.run = apsw.Connection(f"{folder}/floor.db").execute
        self.run("PRAGMA journal_mode = WAL; CREATE TABLE t (state, body)").fetchall()

    def send(self, body: str) -> object:
        self.run("PRAGMA synchronous = FULL")
        return self.run("INSERT INTO t VALUES (2, ?)", (body,))

    def take(self) -> str | None:
        self.run("PRAGMA synchronous = NORMAL")
        for state in (3, 4):
            self.run("UPDATE t SET state = ? WHERE rowid = last_insert_rowid()", (state,))
        return BODY


PEERS: dict[str, type[Queue]] = {
    "simplebroker": Simplebroker,
    "litequeue": Litequeue,
    "persist-queue": PersistQueue,
}
