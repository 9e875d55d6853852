"""Agents and groups: joining, listing, and turning addresses into recipients."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence

from agentpost.errors import Invalid, NotFound, Refused
from agentpost.office.agents import presence
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import AgentRow
from agentpost.office.engine.transaction import Transaction, retired
from agentpost.office.values import names, validation
from agentpost.office.values.model import AgentInfo
from agentpost.office.values.units import moment
from agentpost.store.interface import Row

ANYONE = "*"
"""Stands for every sender, or as an address for everyone else."""


@operation("synced", access="agent", creates=True)
def join(
    tx: Transaction,
    name: str,
    about: str | None = None,
    groups: tuple[str, ...] = (),
    leave_groups: tuple[str, ...] = (),
    person: bool | None = None,
    served: bool = False,
) -> AgentInfo:
    """Register an agent, or update one. Only an operator adds agents or changes groups.

    An operator may also say whether it is a `person`. A program or a model that is going to read
    under the name says that it is `served`. The first person becomes the operator if there is none.
    """
    name = joinable(name)
    validation.count(len(groups) + len(leave_groups), "The number of groups", least=0)
    if not tx.caller.operator and (names.fold(name) != tx.me.folded or groups or leave_groups):
        raise Refused(
            "Only an operator can add agents or change groups.",
            "Ask the operator, or use the operator's token.",
            code="forbidden",
        )
    if person is not None and not tx.caller.operator:
        raise Refused(
            "Only an operator can say who is a person.", "Ask the operator.", code="forbidden"
        )
    known = tx.find_agent(name)
    was_person = known is not None and not known.left_at and is_person(tx, known.name)
    if tx.started_as and (person is not None or (served and was_person)):
        raise not_for_programs("change who is a person")
    if known is None:
        from agentpost.office.agents import lookalikes

        lookalikes.refuse(tx, name)
        tx.session.put("agents.add", AgentRow.new(names.fold(name), name, tx.now))
        tx.record("joined", name)
    agent = tx.agent(name)
    if agent.left_at:
        agent.left_at = None
        tx.record("joined", agent.name)
    if agent.terminal == "closed":  # The name becomes an ordinary agent's.
        agent.terminal, agent.is_terminal = None, 0
        tx.rows("terminals.remove", agent=agent.name)
    if about is not None:
        agent.about = description(about)
    if person is not None:
        agent.person = int(person)
    if served:
        note_served(agent)
    if is_person(tx, agent.name) and not (was_person or tx.rules.operator):
        _make_operator(tx, agent.name)
    for group in groups:
        tx.rows("agents.enrol", team=group_name(group), agent=agent.name)
    for group in leave_groups:
        tx.rows("agents.withdraw", team=group_name(group), agent=agent.name)
    return _describe(tx, [agent])[0]


@operation("read", access="agent")
def agents(tx: Transaction) -> tuple[AgentInfo, ...]:
    """List every agent, with what it is for, whether it is listening, and how much mail it has."""
    return _describe(tx, _present(tx, tx.rows("agents.all")))


@operation("read", access="agent")
def roster(tx: Transaction) -> tuple[AgentInfo, ...]:
    """The same, but with only each one's newest job, which is all that a page shows."""
    return _describe(tx, _present(tx, tx.rows("agents.all")), jobs=1)


@operation("read", access="agent")
def agents_named(tx: Transaction, wanted: tuple[str, ...]) -> tuple[AgentInfo, ...]:
    """List only these agents, as `agents` does. A name that is unknown or has left is skipped."""
    validation.count(len(wanted), "The number of agents", validation.MOST_RECIPIENTS, least=0)
    folded = {names.fold(names.checked(name)) for name in wanted}
    found = _present(tx, sorted(tx.rows("agents.several", names=folded)))
    return _describe(tx, [agent for agent in found if not agent.left_at])


@operation("read", access="agent")
def whoami(tx: Transaction) -> AgentInfo:
    """Return the agent that is calling."""
    return _describe(tx, [tx.me])[0]


def joinable(name: str) -> str:
    """The name as it would be registered."""
    name = names.checked(name)
    if names.fold(name) == names.POSTMASTER:
        raise Invalid("The name postmaster is taken.", "Choose another.", code="invalid_name")
    return name


def description(about: str) -> str:
    """What an agent is for, as it would be stored."""
    return validation.text(about, "The description", 1000)


def group_name(group: str) -> str:
    """A group's name as it is stored, with or without its `@`."""
    bare = group.removeprefix("@") if isinstance(group, str) else group
    return names.fold(names.checked(bare, "a group"))


def members(tx: Transaction, group: str) -> list[str]:
    """The names in a group."""
    return [name for (name,) in tx.rows_once("agents.members", team=group_name(group))]


def distinct(addresses: Sequence[str]) -> list[str]:
    """The names and @groups in a list. A group comes once, however many ways it is spelt."""
    parts = validation.addresses(addresses)
    spellings = {"@" + group_name(each) if each[0] == "@" else each: each for each in parts}
    return list(spellings.values())


def resolve(tx: Transaction, addresses: Sequence[str], sender: str) -> list[AgentRow]:
    """The agents behind names, @groups and `*`, each once. The last two leave the sender out."""
    if len(addresses) == 1 and (known := tx.known_agent(addresses[0])) and not known.left_at:
        return [known]  # As most mail is addressed. A name that is known needs no checks.
    found: dict[str, AgentRow] = {}
    parts = distinct(addresses)
    load(tx, parts)
    for part in parts:
        for name in _named_by(tx, part, sender):
            agent = tx.agent(name)
            if agent.left_at:
                raise retired(agent)
            found[agent.name] = agent
        if len(found) > validation.MOST_RECIPIENTS:
            raise validation.too_many_recipients()
    if not found:
        hint = "`agentpost agents` lists them."
        raise Invalid("The message has no recipient.", hint, values={"missing": "to"})
    return list(found.values())


def load(tx: Transaction, addresses: Iterable[str]) -> None:
    """Read the agents behind these names and @groups together."""
    found = []
    for address in addresses:
        if address == ANYONE:
            found += _everyone(tx)
        else:
            found += members(tx, address) if address[0] == "@" else [address]
    tx.load_agents(found)


def is_person(tx: Transaction, name: str) -> bool:
    """Whether a person, and no program or model, reads and writes under this name."""
    agent = tx.find_agent(name)
    return agent is not None and counts_as_person(tx, agent)


def counts_as_person(tx: Transaction, agent: AgentRow) -> bool:
    """The same for a row. Until more is known of them, the operator and `me` are persons."""
    if agent.person is None:
        return agent.folded == "me" or agent.name == tx.rules.operator
    return bool(agent.person)


def note_served(agent: AgentRow) -> None:
    """A program or a model reads under this name, so it is a person only if that has been said."""
    if agent.person is None:
        agent.person = 0


def not_for_programs(what: str) -> Refused:
    """The error for a program that would act in a person's place."""
    return Refused(
        f"A program under `agentpost run` may not {what}: that is for a person.",
        "Nothing was changed. Send the person a question.",
        code="forbidden",
    )


def _make_operator(tx: Transaction, name: str) -> None:
    tx.rows("office.set", name="operator", value=json.dumps(name))
    tx.rows("office.revise")
    tx.record("configured", None, None, f"operator = {name}")


def as_parameter(tx: Transaction, senders: tuple[str, ...]) -> str:
    """Senders as the query `wake_policy.welcome` takes them. One that has not joined is skipped."""
    if ANYONE in senders:
        return ANYONE
    found: list[str] = []
    for sender in distinct(senders):
        if sender.startswith("@"):
            found += members(tx, sender)
        elif agent := tx.find_agent(sender):
            found.append(agent.name)
    return f",{','.join(found)},"


def _named_by(tx: Transaction, address: str, sender: str) -> list[str]:
    if address == ANYONE:
        return [name for name in _everyone(tx) if name != sender]
    return _others_in(tx, address, sender) if address[0] == "@" else [address]


def _everyone(tx: Transaction) -> list[str]:
    return [name for (name,) in tx.rows_once("agents.everyone")]


def _others_in(tx: Transaction, group: str, sender: str) -> list[str]:
    everyone = members(tx, group)
    if others := [name for name in everyone if name != sender]:
        return others
    known = {f"@{team}" for team, _ in tx.rows("agents.memberships")}
    fault = f'"{group}" has no other member.' if everyone else f'No group named "{group}".'
    near = "" if everyone else names.suggest(group, sorted(known))
    raise NotFound(
        fault,
        f"{near}To add one: agentpost join NAME --group {group[1:]}",
        code="unknown_group",
        values={"name": group},
    )


def _present(tx: Transaction, rows: list[Row]) -> list[AgentRow]:
    """Return the agents in these rows, without the terminals whose hosts were killed."""
    everyone = [AgentRow(row) for row in rows]
    if any(agent.has_terminal for agent in everyone):
        from agentpost.office.agents import terminals

        living = {each.agent for each in terminals.living(tx)}
        for agent in everyone:
            if agent.name not in living:
                agent.terminal = None
    return [agent for agent in everyone if agent.has_terminal or not agent.is_terminal]


def _groups(tx: Transaction, agents: list[AgentRow]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for team, agent in tx.rows("agents.groups_of", names=[agent.name for agent in agents]):
        groups.setdefault(agent, []).append(team)
    return groups


def _describe(tx: Transaction, agents: list[AgentRow], jobs: int = 10) -> tuple[AgentInfo, ...]:
    from agentpost.office.agents.activity import Activities

    presence.load(tx, (agent.name for agent in agents))
    groups, activities = _groups(tx, agents), Activities(tx, agents, jobs)
    return tuple(
        AgentInfo(
            name=agent.name,
            about=agent.about,
            groups=tuple(groups.get(agent.name, ())),
            listening=agent.has_terminal or presence.is_listening(tx, agent.name),
            last_seen=moment(agent.seen_at) if agent.seen_at else None,
            unread=agent.unread,
            in_progress=agent.in_progress,
            paused_until=moment(agent.paused_until) if agent.paused_until else None,
            muted=agent.muted_at is not None,
            folder=agent.folder,
            person=counts_as_person(tx, agent),
            paused_since=moment(agent.paused_at) if agent.paused_at else None,
            host=agent.host,
            model=agent.model,
            workdir=agent.workdir,
            terminal=None if agent.terminal == "closed" else agent.terminal,
            is_terminal=bool(agent.is_terminal),
            **activities.of(agent),
        )
        for agent in agents
    )
