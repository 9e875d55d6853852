"""Puts load on a post office, and measures work by SQLite's steps rather than by time."""

import contextlib

from agentpost.office.agents import directory
from agentpost.office.engine.operation import OPERATIONS


def crowd(office, size):
    """So many agents, in the group `all`."""
    names = [f"a{n}" for n in range(size)]
    office._desk.run(
        OPERATIONS[directory.join],
        lambda tx: [directory.join(tx, name, groups=("all",)) for name in names],
    )
    return names


def effort_of(office, work):
    """The steps, in tens, on the connections that the post office has open."""
    office.agents()
    store, steps = office._desk.store, []
    connections = [store._writer, *store._readers]
    for connection in connections:
        connection.set_progress_handler(lambda: bool(steps.append(1)), 10)
    try:
        work()
    finally:
        for connection in connections:
            connection.set_progress_handler(None)
    return len(steps)


@contextlib.contextmanager
def stuck_writer(store):
    """Holds the write lock, as a process does that is suspended in mid-write."""
    session = store.begin("write")
    session.rows("office.settings", {})
    try:
        yield
    finally:
        session.rollback()
