"""One transaction, as the operations see it.

An operation first loads the rows that it needs, with one query for each set of them. Then it
decides and writes. A row that has been loaded or written is answered from memory.
"""

from __future__ import annotations

import functools
import json
import zlib
from collections.abc import Iterable
from time import time_ns
from typing import Any

from agentpost.errors import Invalid, NotFound
from agentpost.office.engine.operation import Read
from agentpost.office.engine.rows import (
    AgentRow,
    ChainRow,
    CopyKey,
    DeliveryRow,
    MessageRow,
    ThreadRow,
)
from agentpost.office.engine.snapshot import NEVER, RulesCache, Snapshot
from agentpost.office.values import ids, marks, names
from agentpost.office.values.model import Caller, State
from agentpost.store.interface import EVERYTHING, Mode, Row, Store

_SEEN_STEP = 10_000
"""A last-seen time is rewritten this often at most, so that idling writes next to nothing."""


@functools.lru_cache(maxsize=4096)
def channel_of(agent: str) -> str:
    """Return the doorbell channel of an agent.

    If two share one, they are merely woken for nothing.
    """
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
        snapshot: Snapshot | None = session.memo
        if (
            snapshot is None
            or (now := time_ns() // 1_000_000 + snapshot.clock_offset) >= snapshot.next_timer
        ):
            snapshot = Snapshot(store, session, caller.agent, cache)
            now = snapshot.read_at
        self.session = session
        self.snapshot = snapshot
        self.now: int = now
        self.rules = snapshot.rules
        self.caller = caller
        self.started_as: marks.Kind | None = None
        """Whether the caller's process is a woken turn or a program of this post office."""
        self.location, self.is_distant = store.location, store.is_distant
        self._mode, self._has_made_id = mode, False
        self._used: set[AgentRow] = set()
        self._rung: set[str] = set()
        self._events: list[Row] = []
        self.known_messages: dict[int, MessageRow] = {}
        self.known_copies: dict[CopyKey, DeliveryRow | None] = {}
        self.changed: dict[CopyKey, State] = {}
        """The deliveries whose new state may have consequences, each with the state that it had."""
        self.chains: dict[int, ChainRow] = {}
        """The chains that it has read or saved."""
        self.threads: dict[int, ThreadRow] = {}
        """The threads that it has read or saved."""
        self.keys: dict[tuple[str, str], Row | None] = {}
        """The idempotency keys that it has looked up or stored, by their sender and their text."""
        self._outlines: dict[int, MessageRow | None] = {}
        self._recipients: dict[int, list[str]] = {}
        self._results: dict[Any, list[Row]] = {}

    @property
    def revision(self) -> int:
        """Changes whenever the settings do."""
        return self.snapshot.revision

    @property
    def last_id(self) -> int:
        """The newest id of a message or an event."""
        return self.snapshot.last_id

    @functools.cached_property
    def next_timer(self) -> int | None:
        """When something may next fall due."""
        return None if self.snapshot.next_timer == NEVER else self.snapshot.next_timer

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
            session.memo = self.snapshot
        session.commit(channels)

    def rows(self, query: str, /, **parameters: object) -> list[Row]:
        """Run the query named `file.name`, and return its rows, if any."""
        return self.session.rows(query, parameters)

    def rows_once(self, query: str, /, **parameters: object) -> list[Row]:
        """Run a query on rows that this transaction does not change, and remember its result."""
        question = (query, *parameters.values())
        if question not in self._results:
            self._results[question] = self.session.rows(query, parameters)
        return self._results[question]

    def rows_for(self, query: str, copies: Iterable[CopyKey], /, **parameters: object) -> list[Row]:
        """Run a query on the deliveries in its `{copies.named}`. With none, nothing is asked."""
        pairs = list(dict.fromkeys(copies))
        return self.rows(query, copies=json.dumps(pairs), **parameters) if pairs else []

    def one(self, query: str, /, **parameters: object) -> Row | None:
        """Return the query's first row."""
        found = self.session.rows(query, parameters)
        return found[0] if found else None

    def new_id(self) -> int:
        """Return an id for a message or an event, greater than all before it."""
        snapshot = self.snapshot
        # Only the first of a transaction is random, so that a batch cannot run ahead of the clock.
        snapshot.last_id = id = (
            snapshot.last_id + 1 if self._has_made_id else ids.following(snapshot.last_id, self.now)
        )
        self._has_made_id = True
        return id

    def record(
        self, type: str, agent: str | None, message: int | None = None, detail: str = ""
    ) -> None:
        """Add a line to the history. That of a `sent` message shares its id."""
        id = message if type == "sent" else self.new_id()
        self._events.append((id, self.now, type, agent, message, detail))

    def ring(self, agent: str) -> None:
        """Wake whoever waits under this name, once the transaction has committed."""
        self._rung.add(agent)

    def rung(self) -> list[AgentRow]:
        """Return the agents whose doorbells the commit will ring."""
        return [agent for name in self._rung if (agent := self.find_agent(name))]

    def load_agents(self, given: Iterable[str]) -> None:
        """Read these agents together. One alone is left to be read when it is needed."""
        known = self.snapshot.agents
        missing = {names.fold(name) for name in given if name not in known} - known.keys()
        if len(missing) > 1:
            for row in self.rows("agents.several", names=list(filter(str.isprintable, missing))):
                known.update(dict.fromkeys(row[:2], AgentRow(row)))

    def find_agent(self, name: str) -> AgentRow | None:
        """Return the agent of that name, however it is spelt.

        Changes to it are saved with the commit.
        """
        folded, known = names.fold(name), self.snapshot.agents
        if folded not in known:
            if not (folded.isprintable() and (row := self.one("agents.named", folded=folded))):
                return None
            known.update(dict.fromkeys(row[:2], AgentRow(row)))
        self._used.add(known[folded])
        return known[folded]

    def known_agent(self, name: object) -> AgentRow | None:
        """Return the agent if its name is spelt as it is stored, and it has been read already."""
        if found := self.snapshot.agents.get(name) if type(name) is str else None:
            self._used.add(found)
        return found

    def agent(self, name: str) -> AgentRow:
        """Return the agent of that name.

        An unknown name is refused, so that it cannot swallow mail.
        """
        if isinstance(name, str) and (
            found := self.snapshot.agents.get(name) or self.find_agent(name)
        ):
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
        """Return the stored name of an agent or of postmaster, by which to filter mail."""
        return names.POSTMASTER if names.fold(name) == names.POSTMASTER else self.agent(name).name

    @property
    def me(self) -> AgentRow:
        """The agent that speaks, which counts as having been seen."""
        if self.caller.agent is None:
            raise Invalid(
                "This needs to know which agent speaks.",
                "Say which agent you are.",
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

    def load_messages(self, numbers: Iterable[int]) -> None:
        """Read these messages together, whoever may read them."""
        if missing := set(numbers) - self.known_messages.keys():
            for row in self.rows("messages.several", ids=missing):
                self.known_messages[row[0]] = MessageRow._make(row)

    def find_message(self, number: int, reader: str | None = None) -> MessageRow | None:
        """Return the message, unless it was pruned or is not for `reader`."""
        if (known := self.known_messages.get(number)) and reader in (None, known.sender):
            return known
        row = self.one("messages.get", id=number, reader=reader)
        if row is None:
            return None
        found = self.known_messages[number] = MessageRow._make(row)
        return found

    def load_outlines(self, numbers: Iterable[int]) -> None:
        """Read the outlines of these messages together."""
        known = self._outlines
        missing = {n for n in numbers if n not in known and n not in self.known_messages}
        if len(missing) > 1:
            known.update(dict.fromkeys(missing))
            for row in self.rows("messages.outlines", ids=missing):
                known[row[0]] = MessageRow._make(row)

    def find_outline(self, number: int) -> MessageRow | None:
        """Return a message for the post office's own use. Its content may be left out."""
        if number in self.known_messages:
            return self.known_messages[number]
        if number not in self._outlines:
            row = self.one("messages.outline", id=number)
            self._outlines[number] = MessageRow._make(row) if row else None
        return self._outlines[number]

    def outline(self, number: int) -> MessageRow:
        """Return the outline of a delivery's message, which always exists."""
        return self.find_outline(number) or self.message(number)

    def message(self, id: str | int) -> MessageRow:
        """Return the message with this id or claim, if the caller may read it."""
        number = id if isinstance(id, int) and 0 <= id < ids.END else ids.parse(id)
        if found := self.find_message(number, self.reader):
            return found
        raise NotFound(
            f"There is no message {ids.show(number)} at {self.location}.",
            "Check the id against `agentpost log`.",
            code="unknown_message",
        )

    def load_copies(self, keys: Iterable[CopyKey]) -> None:
        """Read these deliveries together."""
        known, claimed = self.known_copies, self.snapshot.claimed
        missing = {key for key in keys if key not in known and key not in claimed}
        if len(missing) > 1:
            known.update(dict.fromkeys(missing))
            self._keep(self.rows_for("deliveries.named", missing))

    def delivery(self, message: int, agent: str) -> DeliveryRow | None:
        """Return one recipient's copy of a message."""
        key, known = (message, agent), self.known_copies
        if claimed := self.snapshot.claimed.get(key):
            return claimed
        if key not in known:
            row = self.one("deliveries.get", message=message, agent=agent)
            known[key] = DeliveryRow._make(row) if row else None
        return known[key]

    def current(self, copy: DeliveryRow) -> DeliveryRow:
        """Return a delivery as it stands now, after whatever this transaction has done to it."""
        return self.known_copies.get(copy.key) or copy

    def load_all_copies(self, messages: Iterable[int]) -> None:
        """Read every recipient's copy of these messages together."""
        if missing := {number for number in messages if number not in self._recipients}:
            self._recipients.update({number: [] for number in missing})
            for copy in self._keep(self.rows("deliveries.of_several", ids=missing)):
                self._recipients[copy.message].append(copy.agent)

    def copies(self, message: int) -> list[DeliveryRow]:
        """Return every recipient's copy of a message, in the order of their names."""
        self.load_all_copies((message,))
        found = (self.known_copies[message, agent] for agent in self._recipients[message])
        return [copy for copy in found if copy]

    def deliveries(self, query: str, /, **parameters: object) -> list[DeliveryRow]:
        """Return the rows of a query on `deliveries`."""
        rows = self.session.rows(query, parameters)
        # A reader may go through all the mail there is, as an export does.
        return list(map(DeliveryRow._make, rows)) if self._mode == "read" else self._keep(rows)

    def _keep(self, rows: list[Row]) -> list[DeliveryRow]:
        found = list(map(DeliveryRow._make, rows))
        self.known_copies.update((copy.key, copy) for copy in found)
        if self._mode != "read":  # To change a delivery takes its agent.
            self.load_agents(copy.agent for copy in found)
        return found


def retired(agent: AgentRow) -> NotFound:
    """Return the error for speaking as an agent that has left, or to one."""
    return NotFound(
        f'The agent "{agent.name}" has left.',
        f"To bring it back: agentpost join {agent.name}",
        code="unknown_agent",
        values={"name": agent.name, "retired": agent.name},
    )
