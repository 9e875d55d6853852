"""What a terminal's model is told of who else there is, and of the rules that are pinned."""

from __future__ import annotations

import zlib

from agentpost.extensions.terminals.addresses import Handle, own
from agentpost.office.agents import pins, terminals
from agentpost.office.agents.colleagues import Colleague, as_colleague
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import AgentRow
from agentpost.office.engine.transaction import Transaction
from agentpost.value import Value

MOST_SHOWN = 12
_LONGEST_ABOUT = 100


class OtherTerminal(Value):
    """Another open terminal. One that is `near` is in the same repository or folder."""

    address: str
    host: str
    folder: str
    near: bool


class Introduction(Value):
    """A terminal's address and pins, and some of the others. Its own project's come first."""

    address: str
    terminals: tuple[OtherTerminal, ...]
    members: tuple[Colleague, ...]
    more: bool
    pins: tuple[str, ...]


@operation("write", access="agent", for_turns=False)
def introduce_terminal(tx: Transaction, handle: Handle) -> Introduction | None:
    """Return what the terminal's session should be told, unless it has been told just that.

    While there is no one else and no rule, a new session is told nothing.
    """
    terminal = own(tx, handle)
    others = other_terminals(tx)
    members = [AgentRow(row) for row in tx.rows("terminals.agents", limit=MOST_SHOWN + 1)]
    found = Introduction(
        address=terminal.agent,
        terminals=others[:MOST_SHOWN],
        members=tuple(as_colleague(tx, each, _LONGEST_ABOUT) for each in members[:MOST_SHOWN]),
        more=max(len(others), len(members)) > MOST_SHOWN,
        pins=tuple(each.text for each in pins.pinned_for(tx, terminal.agent)),
    )
    digest = f"{zlib.crc32(repr(found).encode(errors='replace')):08x}"
    is_empty = not (others or members or found.pins)
    if digest == terminal.introduced or (is_empty and not terminal.introduced):
        return None
    terminals.save(tx, terminal._replace(introduced=digest))
    return found


@operation("read", access="agent")
def other_terminals(tx: Transaction) -> tuple[OtherTerminal, ...]:
    """Return the other open terminals: first those in the caller's folder, then its project's."""
    me, everyone = tx.me, terminals.living(tx)
    place = next(((t.machine, t.project) for t in everyone if t.agent == me.name), None)
    tx.load_agents(each.agent for each in everyone)
    found = []
    for terminal in everyone:
        if (agent := tx.agent(terminal.agent)).name != me.name:
            near = place == (terminal.machine, terminal.project) or agent.workdir == me.workdir
            found.append(
                OtherTerminal(address=agent.name, host=agent.host, folder=agent.workdir, near=near)
            )
    return tuple(sorted(found, key=lambda each: (not each.near, each.folder != me.workdir)))
