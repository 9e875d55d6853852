"""Keeps a waker running for each connected agent, as connections come, change and go."""

from __future__ import annotations

import contextlib
import logging
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from agentpost.client.failures import needs_restart
from agentpost.errors import Error
from agentpost.hosts import connecting
from agentpost.hosts.catalogue import HOSTS
from agentpost.hosts.connection import Connection, connections, load
from agentpost.hosts.waker import Options, Waker
from agentpost.office.values import names
from agentpost.worker.results import Report

_POLL = 2.0
_RETRY = 30.0


class _WakerThread:
    """One waker, in a thread."""

    def __init__(
        self, connection: Connection, options: Options, on_fatal: Callable[[Error], None]
    ) -> None:
        self.connection, self.waker = connection, Waker(connection, options, self._is_current)
        self.is_outdated = False
        self.error: Exception | None = None
        self.began = time.monotonic()
        self.thread = threading.Thread(
            target=self._run, args=(options, on_fatal), name=connection.agent
        )
        self.thread.start()

    def _is_current(self) -> bool:
        """Mail that is sent just after a change of settings must not be served under the old."""
        with contextlib.suppress(Error):  # `Wakers` reports a record that cannot be read.
            self.is_outdated = not _is_unchanged(self.connection, load(Path(self.connection.state)))
        return not self.is_outdated

    def _run(self, options: Options, on_fatal: Callable[[Error], None]) -> None:
        try:
            self.waker.run()
        except (Error, OSError) as error:
            self.error = error
            if isinstance(error, Error) and needs_restart(error):
                on_fatal(error)
            elif not options.once:
                options.on_trouble(f"{self.connection.agent} cannot be served for now: {error}")


class Wakers:
    """Serves the agents that are connected to the post office at `url`, or just `agent`."""

    def __init__(self, url: str, options: Options, agent: str | None = None) -> None:
        self._url, self._options, self._agent = url, options, agent
        self._running: dict[str, _WakerThread] = {}
        self._stopping = False
        self._fatal: Error | None = None

    def connected(self) -> list[Connection]:
        """The connections that are to be served."""
        found = connections(self._url)
        wanted = self._agent and names.fold(self._agent)
        return [each for each in found if wanted in (None, names.fold(each.agent))]

    def run(self) -> None:
        """Serves until `stop`, or with `once` until no mail is due. Raises what needs a restart."""
        polled, trouble = None, ""
        try:
            self._update_connections()
            while not self._stopping:
                is_outdated = any(each.is_outdated for each in self._running.values())
                if self._options.once and polled is not None:
                    if not any(each.thread.is_alive() for each in self._running.values()):
                        break
                elif polled is None or is_outdated or time.monotonic() - polled >= _POLL:
                    polled = time.monotonic()
                    try:
                        self._follow({each.state: each for each in self.connected()})
                    except Error as error:
                        if trouble != (trouble := str(error)):
                            self._options.on_trouble(trouble)
                time.sleep(0.2)  # Not an event, which a signal handler could not safely set.
        finally:
            errors = [each.error for each in self._running.values() if each.error]
            self._end(list(self._running))
        if self._fatal:
            raise self._fatal
        if errors and self._options.once:
            raise errors[0]

    def stop(self) -> None:
        """Makes `run` return. Safe from any thread, and from a signal handler."""
        self._stopping = True

    def _update_connections(self) -> None:
        try:
            told = connecting.update_all(self._url)
        except Error as error:
            told = [str(error)]
        for line in told:
            self._options.on_trouble(line)

    def _give_up(self, error: Error) -> None:
        self._fatal = error
        self.stop()

    def _follow(self, wanted: dict[str, Connection]) -> None:
        self._end(
            [
                state
                for state, each in self._running.items()
                if each.is_outdated
                or not _is_unchanged(each.connection, wanted.get(state))
                or (not each.thread.is_alive() and time.monotonic() - each.began > _RETRY)
            ]
        )
        for state, connection in wanted.items():
            if state not in self._running:
                if not self._options.once:
                    where = f"{HOSTS[connection.host].title} in {connection.folder}"
                    self._options.on_trouble(f"Serving {connection.agent} with {where}.")
                self._running[state] = _WakerThread(connection, self._options, self._give_up)

    def _end(self, states: list[str]) -> None:
        for state in states:
            self._running[state].waker.stop()
        for state in states:
            self._running.pop(state).thread.join()


def _is_unchanged(old: Connection, new: Connection | None) -> bool:
    """Shared settings change whenever another agent comes or goes, which must stop no turn."""
    if new and HOSTS[new.host].shares_settings:
        new = replace(new, edits=old.edits)
    return old == new


@contextlib.contextmanager
def serving(url: str) -> Iterator[None]:
    """Serves all connected agents of the post office at `url` in the background."""
    log = logging.getLogger("agentpost.hosts")

    def on_report(report: Report) -> None:
        has_failed = report.ending in ("failed", "dead", "outage")
        why = f": {' '.join(report.detail.split())[-200:]}" if has_failed else ""
        log.info("%s %s %s%s", report.mail.recipient, report.mail.id, report.ending, why)

    options = Options(on_report=on_report, on_trouble=log.warning)
    wakers = Wakers(url, options)

    def run() -> None:
        try:
            wakers.run()
        except Error as error:
            log.error("No host is woken any more: %s", error)

    thread = threading.Thread(target=run, name="wakers")
    thread.start()
    try:
        yield
    finally:
        wakers.stop()
        thread.join()
