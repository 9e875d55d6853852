"""Where the time of a send, claim and finish goes, one by one and in a batch."""

from __future__ import annotations

import tempfile
import time
from collections import Counter
from collections.abc import Callable
from typing import Any

from agentpost.store.sqlite.store import Session, SqliteStore
from benchmarks.queues import BODY, Agentpost

MESSAGES = 1000
_spent: Counter[str] = Counter()


def _time(owner: type, method: str, part: Callable[..., str]) -> None:
    original = getattr(owner, method)

    def timed(self: Any, *arguments: Any) -> Any:
        name, start = part(self, *arguments), time.perf_counter()
        try:
            return original(self, *arguments)
        finally:
            _spent[name] += time.perf_counter() - start

    setattr(owner, method, timed)


def _statement(_: Session, query: str, __: object) -> str:
    if query == "office.snapshot":
        return "clock and timers"
    return {"events": "history", "agents": "agents, counts and presence"}.get(
        query.split(".")[0], "messages and deliveries"
    )


def _one_by_one(queue: Agentpost) -> None:
    for _ in range(MESSAGES):
        queue.send(BODY)
        queue.take()


def _batch(queue: Agentpost) -> None:
    queue.sender.send_many([("reader", BODY)] * MESSAGES)
    queue.reader.done(queue.reader.receive(limit=MESSAGES))


def _profile(work: Callable[[Agentpost], None]) -> Counter[str]:
    with tempfile.TemporaryDirectory() as folder:
        queue = Agentpost(folder)
        _spent.clear()
        start = time.perf_counter()
        work(queue)
        _spent["Python: checks, rules, values"] = time.perf_counter() - start - _spent.total()
        return _spent.copy()


def main() -> None:
    _time(SqliteStore, "begin", lambda *_: "lock and begin")
    _time(Session, "rows", _statement)
    _time(Session, "put", _statement)
    _time(Session, "put_many", _statement)
    _time(Session, "commit", lambda it, _: f"{it._store._mode} commits")
    single, batch = (
        sorted((_profile(work) for _ in range(9)), key=Counter.total)[4]
        for work in (_one_by_one, _batch)
    )
    print(f"{'µs for each message, in the median round':<44}one by one   in a batch")
    for part in [*dict(single.most_common()), "all"]:
        one, many = (each.get(part, each.total()) / MESSAGES * 1e6 for each in (single, batch))
        print(f"  {part:<42}{one:>10.0f}{many:>13.0f}")


if __name__ == "__main__":
    main()
