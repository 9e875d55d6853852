"""Keeps a waker running for each connected agent, as connections come, change and go."""

from __future__ import annotations

import contextlib
import logging
import threading
import time
from collections.abc import Iterator

from agentpost.errors import Error
from agentpost.hosts.catalogue import HOSTS
from agentpost.hosts.connection import Connection, connections
from agentpost.hosts.waker import Options, Waker
from agentpost.office.values import names

_LOOK = 2.0
_RETRY = 30.0


class _Shift:
    """One waker, in a thread."""

    def __init__(self, connection: Connection, options: Options) -> None:
        self.connection, self.waker = connection, Waker(connection, options)
        self.error: Exception | None = None
        self.began = time.monotonic()
        self.thread = threading.Thread(target=self._run, args=(options,), name=connection.agent)
        self.thread.start()

    def _run(self, options: Options) -> None:
        try:
            self.waker.run()
        except (Error, OSError) as error:
            self.error = error
            if not options.once:
                options.on_trouble(f"{self.connection.agent} cannot be served for now: {error}")


class Wakers:
    """Serves the agents that are connected to the post office at `url`, or just `agent`."""

    def __init__(self, url: str, options: Options, agent: str | None = None) -> None:
        self._url, self._options, self._agent = url, options, agent
        self._shifts: dict[str, _Shift] = {}
        self._stopping = False

    def connected(self) -> list[Connection]:
        """The connections that are to be served."""
        found = connections(self._url)
        wanted = self._agent and names.fold(self._agent)
        return [each for each in found if wanted in (None, names.fold(each.agent))]

    def run(self) -> None:
        """Serves until `stop`, or with `once` until no mail is due."""
        looked, trouble = None, ""
        try:
            while not self._stopping:
                if self._options.once and looked is not None:
                    if not any(shift.thread.is_alive() for shift in self._shifts.values()):
                        break
                elif looked is None or time.monotonic() - looked >= _LOOK:
                    looked = time.monotonic()
                    try:
                        self._follow({each.state: each for each in self.connected()})
                    except Error as error:
                        if trouble != (trouble := str(error)):
                            self._options.on_trouble(trouble)
                time.sleep(0.2)  # Not an event, which a signal handler could not safely set.
        finally:
            errors = [shift.error for shift in self._shifts.values() if shift.error]
            self._end(list(self._shifts))
        if errors and self._options.once:
            raise errors[0]

    def stop(self) -> None:
        """Makes `run` return. Safe from any thread, and from a signal handler."""
        self._stopping = True

    def _follow(self, wanted: dict[str, Connection]) -> None:
        self._end(
            [
                state
                for state, shift in self._shifts.items()
                if wanted.get(state) != shift.connection
                or (not shift.thread.is_alive() and time.monotonic() - shift.began > _RETRY)
            ]
        )
        for state, connection in wanted.items():
            if state not in self._shifts:
                if not self._options.once:
                    where = f"{HOSTS[connection.host].title} in {connection.folder}"
                    self._options.on_trouble(f"Mail for {connection.agent} wakes {where}.")
                self._shifts[state] = _Shift(connection, self._options)

    def _end(self, states: list[str]) -> None:
        for state in states:
            self._shifts[state].waker.stop()
        for state in states:
            self._shifts.pop(state).thread.join()


@contextlib.contextmanager
def serving(url: str) -> Iterator[None]:
    """Serves all connected agents of the post office at `url` in the background."""
    log = logging.getLogger("agentpost.hosts")
    options = Options(
        on_report=lambda each: log.info("%s %s %s", each.mail.recipient, each.mail.id, each.ending),
        on_trouble=log.warning,
    )
    wakers = Wakers(url, options)
    thread = threading.Thread(target=wakers.run, name="wakers")
    thread.start()
    try:
        yield
    finally:
        wakers.stop()
        thread.join()
