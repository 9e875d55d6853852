"""What a model is told of the other members of its post office."""

from __future__ import annotations

from agentpost.office.agents import directory
from agentpost.office.engine.rows import AgentRow
from agentpost.office.engine.transaction import Transaction
from agentpost.value import Value


class Colleague(Value):
    """Another member of the post office, with the start of what it says of itself."""

    name: str
    about: str
    is_person: bool


def as_colleague(tx: Transaction, agent: AgentRow, longest_about: int) -> Colleague:
    """Describe an agent as another's model is told of it."""
    is_person = directory.counts_as_person(tx, agent)
    return Colleague(name=agent.name, about=agent.about[:longest_about], is_person=is_person)
