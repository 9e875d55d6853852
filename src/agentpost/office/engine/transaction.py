"""One transaction, as the operations see it."""

from __future__ import annotations

import functools
import json
import zlib
from typing import Any

from agentpost.errors import Invalid, NotFound
from agentpost.office.engine.rows import AgentRow, DeliveryRow, MessageRow
from agentpost.office.values import ids, names
from agentpost.office.values.model import Caller
from agentpost.office.values.settings import Rules
from agentpost.store import sql
from agentpost.store.interface import EVERYTHING, Mode, Row, Store

_SEEN_STEP = 10_000
"""A last-seen time is rewritten this often at most, so that idling writes next to nothing."""


@functools.lru_cache(maxsize=4096)
def channel_of(agent: str) -> str:
    """The doorbell channel of an agent. If two share one, they are merely woken for nothing."""
    return f"{zlib.crc32(names.fold(agent).encode(errors='replace')):08x}"


class RulesCache:
    """A store's rules, read again only when their revision has changed."""

    latest: tuple[int, Rules] = (0, Rules())


class Transaction:
    """Queries, the time, the caller, and the bookkeeping that every change needs.

    Deliveries are changed through `add` and `change` alone, which keep the agents' counts right
    and ring the right bells.
    """

    def __init__(self, store: Store, mode: Mode, caller: Caller, cache: RulesCache) -> None:
        self.caller = caller
        self.location = store.location
        self._writes = mode != "read"
        self._agents: dict[str, tuple[AgentRow, Row]] = {}
        self._named: dict[str, AgentRow] = {}
        self._events: list[dict[str, object]] = []
        self._rung: set[str] = set()
        self.session = store.begin(mode)
        try:
            ((found, revision, now, last, *timers),) = self.session.rows("office.head", {})
            sql.refuse_newer(found, store.location)
            known, rules = cache.latest
            if known != revision:
                rules = self._read_rules()
                cache.latest = (revision, rules)
        except BaseException:
            self.session.rollback()
            raise
        self.now: int = now
        self.rules = rules
        self.last_id: int = last or 0
        self.next_timer: int | None = min(filter(None, timers)) if any(timers) else None

    def _read_rules(self) -> Rules:
        stored = {name: json.loads(value) for name, value in self.rows("office.settings")}
        stored["allow"] = tuple(stored.get("allow", ()))
        return Rules(**{name: value for name, value in stored.items() if name in Rules._fields})

    def commit(self) -> None:
        """Write the events and the agents that changed, commit, and ring."""
        channels = [channel_of(name) for name in self._rung]
        if self._events:
            self.session.run_many("events.add", self._events)
            channels.append(EVERYTHING)
        if self._writes:
            for agent, loaded in self._agents.values():
                if tuple(vars(agent).values()) != loaded:
                    self.session.put("agents.save", agent)
        self.session.commit(channels)

    def rows(self, query: str, /, **parameters: object) -> list[Row]:
        """Run the query named `file.name`, and return its rows, if any."""
        return self.session.rows(query, parameters)

    def one(self, query: str, /, **parameters: object) -> Row | None:
        """The query's first row."""
        found = self.session.rows(query, parameters)
        return found[0] if found else None

    def new_id(self) -> int:
        """An id for a message or an event, greater than all before it."""
        # Only the first of a transaction is random, so that a batch cannot run ahead of the clock.
        self.last_id = self.last_id + 1 if self._events else ids.following(self.last_id, self.now)
        return self.last_id

    def record(
        self, type: str, agent: str | None, message: int | None = None, detail: str = ""
    ) -> None:
        """Add a line to the history. That of a `sent` message shares its id."""
        self._events.append(
            {
                "id": message if type == "sent" else self.new_id(),
                "at": self.now,
                "type": type,
                "agent": agent,
                "message": message,
                "detail": detail,
            }
        )

    def ring(self, agent: str) -> None:
        """Wake whoever waits under this name, once the transaction has committed."""
        self._rung.add(agent)

    def find_agent(self, name: str) -> AgentRow | None:
        """The agent of that name, however it is spelt. Changes to it are saved with the commit."""
        folded = names.fold(name)
        if folded not in self._agents:
            if not folded.isprintable() or not (row := self.one("agents.named", folded=folded)):
                return None
            self._agents[folded] = (AgentRow(row), row)
        return self._agents[folded][0]

    def agent(self, name: str) -> AgentRow:
        """The same, but an unknown name is refused, so that it cannot swallow mail."""
        if isinstance(name, str) and (found := self._named.get(name) or self.find_agent(name)):
            self._named[name] = found
            return found
        name = names.checked(name)
        if names.fold(name) == names.POSTMASTER:
            raise Invalid("postmaster only sends notices.", "Name an agent.", code="invalid_name")
        known = (AgentRow(row).name for row in self.rows("agents.all"))
        raise NotFound(
            f'No agent named "{name}".',
            f"{names.suggest(name, known)}To add it: agentpost join {name}",
            code="unknown_agent",
        )

    def name_of(self, name: str) -> str:
        """The stored name of an agent or of postmaster, by which to filter mail."""
        return names.POSTMASTER if names.fold(name) == names.POSTMASTER else self.agent(name).name

    @property
    def me(self) -> AgentRow:
        """The agent that speaks, which counts as having been seen."""
        if self.caller.agent is None:
            raise Invalid(
                "This needs to know which agent speaks.",
                "Add --as NAME, or set AGENTPOST_AGENT.",
                code="no_agent",
            )
        agent = self.agent(self.caller.agent)
        if abs(self.now - (agent.seen_at or 0)) > _SEEN_STEP:
            agent.seen_at = self.now
        return agent

    @property
    def reader(self) -> str | None:
        """The agent to whose mail the caller is confined; None for an operator."""
        return None if self.caller.operator else self.me.name

    def find_message(self, number: int, reader: str | None = None) -> MessageRow | None:
        """The message, unless it was pruned or is not for `reader`."""
        row = self.one("messages.get", id=number, reader=reader)
        return MessageRow._make(row) if row else None

    def message(self, id: str | int) -> MessageRow:
        """The message with this id or claim, if the caller may read it."""
        number = id if isinstance(id, int) and 0 <= id < ids.END else ids.parse(id)
        if found := self.find_message(number, self.reader):
            return found
        raise NotFound(
            f"There is no message {ids.show(number)} at {self.location}.",
            "Check the id against `agentpost log`.",
            code="unknown_message",
        )

    def delivery(self, message: int, agent: str) -> DeliveryRow | None:
        """One recipient's copy of a message."""
        row = self.one("deliveries.get", message=message, agent=agent)
        return DeliveryRow._make(row) if row else None

    def deliveries(self, query: str, /, **parameters: object) -> list[DeliveryRow]:
        """The rows of a query on `deliveries`."""
        return [DeliveryRow._make(row) for row in self.session.rows(query, parameters)]

    def add(self, delivery: DeliveryRow) -> None:
        """Store a new delivery."""
        self.session.put("deliveries.add", delivery)
        self._count(delivery, +1)
        if delivery.state == "unread":
            self.ring(delivery.agent)

    def change(self, old: DeliveryRow, **changes: Any) -> DeliveryRow:
        """Change a delivery. One that is no longer open has no timers."""
        state = changes.get("state", old.state)
        if state != old.state:
            changes["changed_at"] = self.now
        if state == "unread":
            self.ring(old.agent)
        elif state != "in_progress":
            changes["due_at"] = changes["report_at"] = None
            if old.asker:
                self.ring(old.asker)
        new = DeliveryRow._make(map(changes.get, old._fields, old))
        self.session.put("deliveries.save", new)
        self._count(old, -1)
        self._count(new, +1)
        return new

    def _count(self, delivery: DeliveryRow, step: int) -> None:
        if delivery.state == "in_progress":
            self.agent(delivery.agent).in_progress += step
        elif delivery.state == "unread":
            agent = self.agent(delivery.agent)
            agent.unread += step
            if delivery.due_at == 0:
                agent.ready += step
