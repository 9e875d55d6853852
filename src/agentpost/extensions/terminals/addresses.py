"""Opens and closes terminals, and gives each one its address."""

from __future__ import annotations

import itertools
from typing import Literal

from agentpost.errors import Invalid, NotFound, Refused
from agentpost.office.agents import directory, terminals
from agentpost.office.agents.terminals import TerminalRow
from agentpost.office.engine import deliveries
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import AgentRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.usage import recording
from agentpost.office.values import names, validation
from agentpost.value import Value

KEPT_FOR_RESUME = 7 * 86_400_000
"""Milliseconds for which a closed terminal's results wait for its session to be resumed."""
_LONGEST_STEM = 50


class Handle(Value):
    """Names a terminal by its machine, and by a `key` that is unique on that machine."""

    machine: str
    key: str


class Opening(Value):
    """What a host says of a terminal that a person has opened.

    It becomes the named `agent`, if one is given and has no terminal open yet or if it
    `takes_over`. Otherwise it gets an address that begins with `stem`, if that is given.
    """

    handle: Handle
    pid: int
    host: str
    folder: str
    project: str
    stem: str = ""
    agent: str = ""
    takes_over: bool = False
    session: str | None = None
    model: str = ""
    senders: tuple[str, ...] = ()
    wakeable: bool = True


class OpenTerminal(Value):
    """An open terminal. `turn` is the claim of the mail that has started its present turn."""

    address: str
    has_own_address: bool
    session: str | None
    state: Literal["idle", "working"]
    turn: str | None
    senders: tuple[str, ...]
    watcher: str
    folder: str
    model: str
    pid: int
    wakeable: bool


@operation("write", access="agent", creates=True, for_turns=False)
def open_terminal(tx: Transaction, opening: Opening) -> OpenTerminal:
    """Give a terminal its address. Repeating it is harmless.

    A session that is resumed gets its old address back, unless another terminal has had it since.
    """
    _check(opening)
    _close_the_dead(tx)
    present = _with_handle(tx, opening.handle)
    resumed = _resumed(tx, opening)
    if present and not resumed:
        return _describe(tx, _go_on(tx, present, opening))
    if present:
        terminals.close(tx, tx.agent(present.agent), present)
    agent = resumed or _named_agent(tx, opening) or _new_address(tx, opening)
    agent.terminal, agent.handling, agent.seen_at = "idle", None, tx.now
    if agent.is_terminal:
        agent.host, agent.workdir, agent.model = opening.host, opening.folder, opening.model
        tx.record("joined", agent.name)
    row = TerminalRow(
        agent=agent.name,
        machine=opening.handle.machine,
        handle=opening.handle.key,
        pid=opening.pid,
        session=opening.session,
        project=opening.project,
        senders=",".join(opening.senders),
        wakeable=int(opening.wakeable),
        seen_at=tx.now,
    )
    tx.ring(agent.name)
    return _describe(tx, terminals.save(tx, row))


@operation("read", access="agent")
def find_terminal(tx: Transaction, handle: Handle) -> OpenTerminal | None:
    """Return the open terminal with this handle, if the caller may speak for it."""
    found = _with_handle(tx, handle)
    return _describe(tx, found) if found and terminals.is_alive(tx, found) else None


@operation("write", access="agent", for_turns=False)
def note_terminal_session(
    tx: Transaction, handle: Handle, session: str | None = None, cleared: bool = False
) -> None:
    """Say that the session has a new id or a summarized history, or that it was `cleared`."""
    terminal = own(tx, handle)
    if cleared:
        terminal = end_turn(tx, terminal)
    named = validation.text(session, "The session", 500) if session else terminal.session
    terminals.save(tx, terminal._replace(session=named, introduced=""))


@operation("write", access="agent", for_turns=False)
def close_terminal(tx: Transaction, handle: Handle) -> None:
    """Say that the terminal has closed. Repeating it is harmless."""
    if terminal := _with_handle(tx, handle):
        terminals.close(tx, tx.me, end_turn(tx, terminal))


@operation("read", access="agent", for_turns=False)
def sessions_in_terminals(tx: Transaction) -> tuple[str, ...]:
    """Return the hosts' ids of those sessions that people have open in terminals."""
    return tuple(each.session for each in terminals.living(tx) if each.session)


@operation("read", access="agent")
def has_open_business(tx: Transaction) -> bool:
    """Return whether the caller has unfinished mail, or requests that have not ended."""
    return _has_open_business(tx, tx.me)


def own(tx: Transaction, handle: Handle) -> TerminalRow:
    """Return the caller's open terminal, which must be the one with this handle."""
    terminal = _with_handle(tx, handle)
    if terminal is None or terminal.agent != tx.me.name:
        raise NotFound(
            f"The terminal {tx.me.name} has closed.",
            "It gets an address again at its next prompt.",
            code="terminal_closed",
            values={"name": tx.me.name},
        )
    return terminal


def end_turn(tx: Transaction, terminal: TerminalRow) -> TerminalRow:
    """Leave the caller's terminal idle with nothing in hand. The returned row is not saved."""
    if terminal.turn:
        recording.end_turn(tx, terminal.turn)
    tx.me.terminal = "idle"
    tx.ring(terminal.agent)
    return terminals.return_mail(tx, terminal)


def _check(opening: Opening) -> None:
    texts = (*vars(opening.handle).values(), opening.host, opening.stem, opening.session or "")
    for text in texts:
        validation.text(text, "An id of the terminal", 500)
    for folder in (opening.folder, opening.project, ",".join(opening.senders)):
        validation.text(folder, "The terminal's folder or senders", 4096)
    validation.text(opening.model, "The model", 200)
    validation.count(opening.pid, "The process id", 2**31 - 1)


def _with_handle(tx: Transaction, handle: Handle) -> TerminalRow | None:
    machine, key = (validation.text(each, "The handle", 500) for each in vars(handle).values())
    found = terminals.select(tx, "with_handle", machine=machine, handle=key)
    return next((each for each in found if tx.reader in (None, each.agent)), None)


def _close_the_dead(tx: Transaction) -> None:
    """Close the terminals whose hosts were killed, and let go of results that no one came for."""
    for terminal in terminals.select(tx, "open"):
        if not terminals.is_alive(tx, terminal):
            terminals.close(tx, tx.agent(terminal.agent), terminal)
    for terminal in terminals.select(tx, "closed_before", time=tx.now - KEPT_FOR_RESUME):
        if not tx.rows("terminals.open_request", agent=terminal.agent):
            for copy in tx.deliveries("terminals.open_mail", agent=terminal.agent):
                deliveries.collect(tx, copy)
            tx.rows("terminals.remove", agent=terminal.agent)


def _resumed(tx: Transaction, opening: Opening) -> AgentRow | None:
    if not (opening.session and tx.caller.operator) or opening.takes_over:
        return None
    found = terminals.select(tx, "closed_with_session", session=opening.session, host=opening.host)
    agents = (tx.agent(each.agent) for each in found)
    return next((agent for agent in agents if not agent.left_at), None)


def _go_on(tx: Transaction, terminal: TerminalRow, opening: Opening) -> TerminalRow:
    """Keep the address of a terminal that is open. A new session knows nothing of the old one."""
    agent = tx.agent(terminal.agent)
    if agent.is_terminal and opening.model:
        agent.model = opening.model
    if opening.wakeable and not terminal.wakeable:
        terminal = terminals.save(tx, terminal._replace(wakeable=1))
    if opening.session in (None, terminal.session):
        return terminal
    if terminal.session:
        terminal = terminals.return_mail(tx, terminal)._replace(introduced="")
        agent.terminal = "idle"
        tx.ring(agent.name)
    return terminals.save(tx, terminal._replace(session=opening.session))


def _named_agent(tx: Transaction, opening: Opening) -> AgentRow | None:
    if not opening.agent:
        return None
    agent = tx.agent(directory.join(tx, opening.agent, served=True).name)
    if other := terminals.of(tx, agent):
        if not opening.takes_over:
            return None
        terminals.close(tx, agent, other)
    return agent


def _new_address(tx: Transaction, opening: Opening) -> AgentRow:
    if not opening.stem:
        raise Refused(
            "This terminal has no address: it is no named agent's, or that has another one open.",
            f"To give every terminal an address: agentpost connect {opening.host}",
            code="no_address",
        )
    if not tx.caller.operator:
        raise Refused(
            "This terminal has no address, since only an operator's token can add one.",
            "Start it with such a token in AGENTPOST_TOKEN, or connect it with --as NAME.",
            code="no_address",
        )
    stem = _as_name(opening.stem)
    numbers = itertools.count(1)
    while True:
        name = stem if (number := next(numbers)) == 1 else f"{stem}-{number}"
        agent = tx.find_agent(name) or _added(tx, name)
        if agent and _is_free(tx, agent):
            agent.paused_at = agent.interrupted_at = agent.muted_at = None
            return agent


def _is_free(tx: Transaction, agent: AgentRow) -> bool:
    if not agent.is_terminal or agent.left_at or terminals.of(tx, agent):
        return False
    return not _has_open_business(tx, agent)


def _added(tx: Transaction, name: str) -> AgentRow | None:
    """Add an address, unless it only looks like another's."""
    from agentpost.office.agents import lookalikes

    try:
        lookalikes.refuse(tx, name)
    except Invalid:
        return None
    tx.session.put("agents.add", AgentRow.new(names.fold(name), name, tx.now))
    agent = tx.agent(name)
    agent.is_terminal, agent.person = 1, 0
    return agent


def _as_name(text: str) -> str:
    """Return the text's letters and digits, of any language, with hyphens between its words."""
    words = "".join(c if c.isalnum() else " " for c in names.fold(text)).split()
    return directory.joinable("-".join(words)[:_LONGEST_STEM].rstrip("-"))


def _has_open_business(tx: Transaction, agent: AgentRow) -> bool:
    if agent.unread or agent.in_progress:
        return True
    return bool(tx.rows("terminals.open_request", agent=agent.name))


def _describe(tx: Transaction, terminal: TerminalRow) -> OpenTerminal:
    agent = tx.agent(terminal.agent)
    return OpenTerminal(
        address=agent.name,
        has_own_address=bool(agent.is_terminal),
        session=terminal.session,
        state="working" if agent.terminal == "working" else "idle",
        turn=terminal.turn,
        senders=tuple(names.split(terminal.senders)),
        watcher=terminal.watcher,
        folder=agent.workdir,
        model=agent.model,
        pid=terminal.pid,
        wakeable=bool(terminal.wakeable),
    )
