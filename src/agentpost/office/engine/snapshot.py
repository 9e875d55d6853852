"""What every transaction must know before it starts: the time, the rules, and what is due next."""

from __future__ import annotations

import json

from agentpost.office.engine.rows import AgentRow, DeliveryRow
from agentpost.office.values import names
from agentpost.office.values.settings import Rules
from agentpost.store import sql
from agentpost.store.interface import Row, Session, Store

NEVER = 1 << 59
_DAMAGED = "damaged_store"


class RulesCache:
    """A store's rules, read again only when their revision has changed."""

    latest: tuple[int, Rules, frozenset[str]] = (0, Rules(), frozenset())
    """The revision, the rules, and the names of those that a user has set."""


class Snapshot:
    """Read in one statement, with the caller's agent.

    A transaction keeps it true, and leaves it as the session's memo. So a process that is the only
    one to write, as a server is, need not read it again.
    """

    def __init__(
        self, store: Store, session: Session, caller: str | None, cache: RulesCache
    ) -> None:
        """Read the snapshot. If that fails, end the session."""
        folded = names.fold(caller) if isinstance(caller, str) else ""
        try:
            (row,) = session.rows(
                "office.snapshot", {"caller": folded if folded.isprintable() else ""}
            )
            found, revision, clock, offset, last_id, due, expiry, report = row[:8]
            sql.refuse_newer(found, store.location)
            known, self.rules, self.chosen_rules = cache.latest
            if known != revision:
                self.rules, self.chosen_rules = _read_rules(session)
                cache.latest = (revision, self.rules, self.chosen_rules)
        except BaseException as error:
            session.rollback()
            if isinstance(error, Exception) and getattr(error, "code", _DAMAGED) == _DAMAGED:
                _check_format(store)
            raise
        self.revision: int = revision
        self.read_at: int = clock + offset
        self.clock_offset: int = offset
        self.last_id: int = last_id or 0
        self.next_timer: int = min(due or NEVER, expiry or NEVER, report or NEVER)
        """No timer is earlier, though this one may have gone since."""
        self.agents = dict.fromkeys(row[8:10], AgentRow(row[8:])) if row[8] else {}
        """The agents that have been read, by name and by folded name."""
        self.claimed: dict[tuple[int, str], DeliveryRow] = {}
        """The deliveries that it has put in progress, and that still are."""
        self.listeners: dict[str, list[Row]] = {}
        """Each agent's listeners, once they have been read. Whoever changes one clears this."""


def _read_rules(session: Session) -> tuple[Rules, frozenset[str]]:
    stored = {name: json.loads(value) for name, value in session.rows("office.settings", {})}
    chosen = frozenset(stored)
    stored["allow"] = tuple(stored.get("allow", ()))
    return Rules(**{name: value for name, value in stored.items() if name in Rules._fields}), chosen


def _check_format(store: Store) -> None:
    """Refuse a newer format. It may have renamed what a query reads, which looks like damage."""
    session = store.begin("read")
    try:
        ((found,),) = session.rows("formats.found", {})
    finally:
        session.rollback()
    sql.refuse_newer(found, store.location)
