"""Shows in the terminal of `up` what agents have asked of a person, so that it is not missed."""

from __future__ import annotations

import contextlib
import shlex
import threading
import time
from collections.abc import Callable, Iterator

from agentpost.alerts.inert import inert
from agentpost.client import address
from agentpost.errors import Error
from agentpost.extensions.alerts.pending import Item, pending_alerts
from agentpost.office.agents import directory
from agentpost.office.desk.protocol import Desk
from agentpost.office.mail import status

_POLL = 0.5
_PERSONS_STAY_FOR = 30.0
"""Seconds after which the list of persons is read again."""
_MOST_AT_ONCE = 10
_LONGEST_SHOWN = 300


@contextlib.contextmanager
def showing(url: str, say: Callable[[str], None]) -> Iterator[None]:
    """Until the block ends, `say` each question, task and approval that waits for a person."""
    stop = threading.Event()

    def run() -> None:
        with contextlib.closing(address.open_desk(url)) as desk:
            questions = Questions(desk)
            while not stop.wait(_POLL):
                with contextlib.suppress(Error):  # The workers say when the post office is away.
                    for line in questions.new():
                        say(line)

    threading.Thread(target=run, name="questions", daemon=True).start()
    try:
        yield
    finally:
        stop.set()


class Questions:
    """Finds the requests that wait for persons. It reports each once, and claims none."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._persons: list[str] = []
        self._look_up_at = 0.0
        self._versions: dict[str, str] = {}
        self._told: dict[str, set[Item]] = {}

    def new(self) -> Iterator[str]:
        """Yield a line for each request that has begun to wait since the last call."""
        if time.monotonic() >= self._look_up_at:
            self._persons = [each.name for each in self._desk.call(directory.roster) if each.person]
            self._look_up_at = time.monotonic() + _PERSONS_STAY_FOR
        for person in self._persons:
            yield from self._new_for(person)

    def _new_for(self, person: str) -> list[str]:
        pending = self._desk.call(pending_alerts, person, self._versions.get(person, ""))
        if pending.items is None:
            return []
        waiting = [each for each in pending.items if each.sort in ("question", "task", "approval")]
        new = [each for each in waiting if each not in self._told.get(person, ())]
        lines = [self._line(each) for each in new[:_MOST_AT_ONCE]]
        if more := len(new) - len(lines):
            lines.append(f"{more:,} more wait for {person}: agentpost inbox --as {person} --peek")
        self._versions[person], self._told[person] = pending.version, set(waiting)
        return lines

    def _line(self, item: Item) -> str:
        mail = self._desk.call(status.message, item.message)
        if item.sort == "approval":  # A shortened command must not be approved unread.
            return f"{mail.sender} waits for {item.recipient}'s approval: agentpost approvals"
        return (
            f"{mail.sender} asks {item.recipient}, and waits for the answer: "
            f"{inert(mail.body, _LONGEST_SHOWN)}\n"
            f"  To answer: agentpost reply {mail.id} ANSWER --as {shlex.quote(item.recipient)}"
        )
