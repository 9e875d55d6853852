"""What a process may do in the post office that has started it.

A woken turn has the rights of its agent's token, less new chains, budgets, turn limits and the
operations of whoever wakes it. A program under `run` keeps its rights, but is no person. A desk
applies this to each call that comes with a mark. It stops mistakes, and is no sandbox.
"""

from __future__ import annotations

from agentpost.errors import Refused
from agentpost.office.agents import directory
from agentpost.office.engine.operation import Operation, operation
from agentpost.office.engine.rows import AgentRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.values import marks, names, validation
from agentpost.office.values.model import AgentInfo, Caller, Draft
from agentpost.value import replace

_ASK_THE_OWNER = "Nothing was changed. Go on without it, or ask the owner."


@operation("read", access="agent")
def mark_for(tx: Transaction, kind: marks.Kind) -> str:
    """The mark for the processes that the caller starts in order to handle its mail."""
    return marks.Mark(kind, tx.me.joined_at, tx.me.folded).text


@operation("read", access="agent")
def refuse_to_turns(tx: Transaction, command: str) -> None:
    """Refuse a woken turn a command that serves or sets up the post office."""
    if tx.started_as == "turn":
        raise _not_for_turns(f"run `agentpost {validation.text(command, 'The command', 40)}`")


@operation("synced", access="agent", creates=True, for_turns=False)
def join_program(tx: Transaction, name: str | None = None) -> AgentInfo:
    """Register the name that a program is going to serve, by default that of the token.

    It must not be plainly a person's: the program's output would pass for that person's answers.
    """
    name = directory.joinable(name) if name else tx.me.name
    agent = tx.find_agent(name)
    is_owner = agent and agent.folded == "me" and agent.name == tx.rules.operator
    if agent and directory.counts_as_person(tx, agent) and (agent.person or is_owner):
        raise Refused(
            f"{agent.name} is a person, and the program would answer in that person's name.",
            f"To be told of mail: agentpost alerts add --as {agent.name} -- COMMAND\n"
            f"If it is not a person: agentpost join {agent.name} --no-person",
            code="is_person",
            values={"name": agent.name},
        )
    return directory.join(tx, name, served=True)


def admit(tx: Transaction, called: Operation, given: str) -> None:
    """Narrow the caller's rights if one of the `given` marks is this post office's."""
    if not (found := _started(tx, given)):
        return
    (kind, agent), caller = found, tx.caller
    tx.started_as = kind
    is_other = caller.agent is not None and names.fold(str(caller.agent)) != agent.folded
    if kind == "turn":
        tx.caller = Caller(agent=agent.name, operator=False, origin=caller.origin)
        if is_other:
            raise _not_for_turns(f"speak as {str(caller.agent)[:80]}, or read that inbox")
        if called.access != "agent" or not called.for_turns:
            raise _not_for_turns(f"use {called.name}")
        return
    # An operator who gives no name acts in place of whomever it concerns, who may be a person.
    name = agent.name if caller.agent is None and called.mode != "read" else caller.agent
    tx.caller = replace(caller, agent=name)
    if is_other and directory.is_person(tx, str(name)):
        raise directory.not_for_programs(f"speak as {name}, or read that inbox")


def note_refusal(tx: Transaction, given: str, refusal: str) -> None:
    """Enter in the history what was tried, for the owner to see."""
    if found := _started(tx, given):
        tx.record("forbidden", found[1].name, None, validation.note(refusal))


def as_allowed(tx: Transaction, draft: Draft) -> Draft:
    """Mark a turn's draft as a model's, and refuse one that would lift the limits on loops."""
    if tx.started_as != "turn":
        return draft
    if draft.new_chain:
        raise _not_for_turns("start a new chain")
    if draft.budget is not None:
        raise _not_for_turns("set a budget")
    if isinstance(draft.max_turns, int) and draft.max_turns > tx.rules.max_turns:
        raise _not_for_turns("raise a turn limit")
    return replace(draft, by_model=True)


def _started(tx: Transaction, given: str) -> tuple[marks.Kind, AgentRow] | None:
    """Find the agent whose work started the caller. A turn's mark is stricter, so it wins."""
    for mark in sorted(marks.read(given), key=lambda each: each.kind != "turn"):
        if (agent := tx.find_agent(mark.agent)) and agent.joined_at == mark.joined_at:
            return mark.kind, agent
    return None


def _not_for_turns(what: str) -> Refused:
    return Refused(f"A woken turn may not {what}.", _ASK_THE_OWNER, code="forbidden")
