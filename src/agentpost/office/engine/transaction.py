"""One transaction, as the operations see it."""

from __future__ import annotations

import functools
import zlib
from collections.abc import Iterable
from time import time_ns

from agentpost.errors import Invalid, NotFound
from agentpost.office.engine.head import NEVER, Head, RulesCache
from agentpost.office.engine.operation import Read
from agentpost.office.engine.rows import (
    AgentRow,
    ChainRow,
    DeliveryRow,
    MessageRow,
)
from agentpost.office.values import ids, names
from agentpost.office.values.model import Caller, State
from agentpost.store.interface import EVERYTHING, Mode, Row, Store

_SEEN_STEP = 10_000
"""A last-seen time is rewritten this often at most, so that idling writes next to nothing."""


@functools.lru_cache(maxsize=4096)
def channel_of(agent: str) -> str:
    """The doorbell channel of an agent. If two share one, they are merely woken for nothing."""
    return f"{zlib.crc32(names.fold(agent).encode(errors='replace')):08x}"


class Transaction:
    """Queries, the time, the caller, and the bookkeeping that every change needs."""

    def __init__(
        self,
        store: Store,
        mode: Mode,
        caller: Caller,
        cache: RulesCache,
        first: Iterable[Read] = (),
    ) -> None:
        session = store.begin(mode)
        for read in first:
            session.expect(*read)
        head: Head | None = session.memo
        if head is None or (now := time_ns() // 1_000_000 + head.clock_offset) >= head.next_timer:
            head = Head(store, session, caller.agent, cache)
            now = head.read_at
        self.session = session
        self.head = head
        self.now: int = now
        self.rules = head.rules
        self.caller = caller
        self.location, self.is_distant = store.location, store.is_distant
        self._mode, self._has_made_id = mode, False
        self._used: set[AgentRow] = set()
        self._rung: set[str] = set()
        self._events: list[Row] = []
        self.changed: dict[tuple[int, str], tuple[State, DeliveryRow]] = {}
        """The deliveries whose new state may have consequences, each with the state that it had."""

    @property
    def revision(self) -> int:
        """Changes whenever the settings do."""
        return self.head.revision

    @property
    def last_id(self) -> int:
        """The newest id of a message or an event."""
        return self.head.last_id

    @functools.cached_property
    def next_timer(self) -> int | None:
        """When something may next fall due."""
        return None if self.head.next_timer == NEVER else self.head.next_timer

    @functools.cached_property
    def chains(self) -> dict[int, ChainRow]:
        """The chains that it has read or saved."""
        return {}

    def commit(self) -> None:
        """Write the events and the agents that changed, commit, and ring."""
        session = self.session
        channels = [*map(channel_of, self._rung)] if self._rung else []
        if self._events:
            session.put_many("events.add", self._events)
            channels.append(EVERYTHING)
        if self._mode != "read":
            for agent in self._used:
                counts = agent.counts()
                if (standing := agent.standing()) != agent.stored_standing:
                    session.put("agents.save", agent)
                elif counts == agent.stored_counts:
                    continue
                elif self._mode == "light" and counts[1:] == agent.stored_counts[1:]:
                    session.put("agents.seen", agent)
                else:
                    session.put_many("agents.count", (counts,))
                agent.stored_counts, agent.stored_standing = counts, standing
            session.memo = self.head
        session.commit(channels)

    def rows(self, query: str, /, **parameters: object) -> list[Row]:
        """Run the query named `file.name`, and return its rows, if any."""
        return self.session.rows(query, parameters)

    def one(self, query: str, /, **parameters: object) -> Row | None:
        """The query's first row."""
        found = self.session.rows(query, parameters)
        return found[0] if found else None

    def new_id(self) -> int:
        """An id for a message or an event, greater than all before it."""
        head = self.head
        # Only the first of a transaction is random, so that a batch cannot run ahead of the clock.
        head.last_id = id = (
            head.last_id + 1 if self._has_made_id else ids.following(head.last_id, self.now)
        )
        self._has_made_id = True
        return id

    def record(
        self, type: str, agent: str | None, message: int | None = None, detail: str = ""
    ) -> None:
        """Add a line to the history. That of a `sent` message shares its id."""
        id = message if type == "sent" else self.new_id()
        self._events.append((id, self.now, type, agent, message, detail))

    def details(self) -> dict[tuple[int, str], str]:
        """What this transaction has last recorded of each delivery."""
        return {(message, agent): detail for _, _, _, agent, message, detail in self._events}

    def ring(self, agent: str) -> None:
        """Wake whoever waits under this name, once the transaction has committed."""
        self._rung.add(agent)

    def rung(self) -> list[AgentRow]:
        """The agents whose doorbells the commit will ring."""
        return [agent for name in self._rung if (agent := self.find_agent(name))]

    def find_agent(self, name: str) -> AgentRow | None:
        """The agent of that name, however it is spelt. Changes to it are saved with the commit."""
        folded, known = names.fold(name), self.head.agents
        if folded not in known:
            if not (folded.isprintable() and (row := self.one("agents.named", folded=folded))):
                return None
            known.update(dict.fromkeys(row[:2], AgentRow(row)))
        self._used.add(known[folded])
        return known[folded]

    def known_agent(self, name: object) -> AgentRow | None:
        """The same if it is spelt as it is stored, and has been read already."""
        if found := self.head.agents.get(name) if type(name) is str else None:
            self._used.add(found)
        return found

    def agent(self, name: str) -> AgentRow:
        """The same, but an unknown name is refused, so that it cannot swallow mail."""
        if isinstance(name, str) and (found := self.head.agents.get(name) or self.find_agent(name)):
            self._used.add(found)
            return found
        name = names.checked(name)
        if names.fold(name) == names.POSTMASTER:
            raise Invalid("postmaster only sends notices.", "Name an agent.", code="invalid_name")
        known = [AgentRow(row).name for row in self.rows("agents.all")]
        near = ", ".join(names.nearest(name, known))
        raise NotFound(
            f'No agent named "{name}".',
            f"{names.suggest(name, known)}To add it: agentpost join {name}",
            code="unknown_agent",
            values={"name": name, "near": near} if near else {"name": name},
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
                "Name the agent that you are.",
                code="no_agent",
            )
        agent = self.agent(self.caller.agent)
        if agent.left_at:
            raise retired(agent)
        if not -_SEEN_STEP <= self.now - (agent.seen_at or 0) <= _SEEN_STEP:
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

    def find_outline(self, number: int) -> MessageRow | None:
        """The same for the post office's own use, with no body, data or attachments."""
        row = self.one("messages.outline", id=number)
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
        if claimed := self.head.claimed.get((message, agent)):
            return claimed
        rows = self.session.rows("deliveries.get", {"message": message, "agent": agent})
        return tuple.__new__(DeliveryRow, rows[0]) if rows else None

    def deliveries(self, query: str, /, **parameters: object) -> list[DeliveryRow]:
        """The rows of a query on `deliveries`."""
        found = [DeliveryRow._make(row) for row in self.session.rows(query, parameters)]
        if self.is_distant and self._mode != "read":  # To change one takes its agent.
            for name in {each.agent for each in found} - self.head.agents.keys():
                self.session.expect("agents.named", {"folded": names.fold(name)})
        return found


def retired(agent: AgentRow) -> NotFound:
    """The error for speaking as an agent that has left, or to one."""
    return NotFound(
        f'The agent "{agent.name}" has left.',
        f"To bring it back: agentpost join {agent.name}",
        code="unknown_agent",
        values={"name": agent.name, "retired": agent.name},
    )
