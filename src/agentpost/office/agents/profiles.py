"""What an agent runs in, and with which instructions and rights.

Whoever serves an agent states this, so that people can read it from any machine. The settings that
are in force stay on the machine of the agent's host.
"""

from __future__ import annotations

from agentpost.office.engine.operation import operation
from agentpost.office.engine.transaction import Transaction
from agentpost.office.values import validation
from agentpost.value import Value

COMMAND = "command"
"""The `host` of a program under `run`."""
LONGEST_INSTRUCTIONS = 32_000


class Role(Value):
    """An agent's instructions and rights. Where a right is None, its host's own settings decide.

    With `approvals`, what the agent may not do is put to the operator.
    """

    agent: str
    instructions: str = ""
    may_edit: bool | None = None
    may_run: tuple[str, ...] | None = None
    mail_tools_only: bool = False
    approvals: bool = False


@operation("write", access="agent", for_turns=False)
def set_profile(
    tx: Transaction, host: str = "", model: str = "", workdir: str = "", role: Role | None = None
) -> None:
    """Say what the caller runs in. What is left out is no longer known."""
    agent = tx.me
    agent.host = validation.text(host, "The host", 100)
    agent.workdir = validation.text(workdir, "The folder", 4096)
    set_model(tx, model)
    tx.rows("roles.remove", agent=agent.name)
    if role is None:
        return
    may_run = None
    if role.may_run is not None:
        may_run = validation.text("\n".join(role.may_run), "may_run", LONGEST_INSTRUCTIONS)
    tx.rows(
        "roles.add",
        agent=agent.name,
        instructions=validation.text(role.instructions, "The instructions", LONGEST_INSTRUCTIONS),
        may_edit=None if role.may_edit is None else int(role.may_edit),
        may_run=may_run,
        mail_tools_only=int(role.mail_tools_only),
        approvals=int(role.approvals),
    )


@operation("write", access="agent", for_turns=False)
def set_model(tx: Transaction, model: str) -> None:
    """Say which model the caller's host has proved to use."""
    tx.me.model = validation.text(model, "The model", 200)


@operation("read", access="agent")
def roles(tx: Transaction) -> tuple[Role, ...]:
    """The roles of the connected agents. An agent's token is shown only its own."""
    return tuple(
        Role(
            agent=agent,
            instructions=instructions,
            may_edit=None if may_edit is None else bool(may_edit),
            may_run=None if may_run is None else tuple(may_run.splitlines()),
            mail_tools_only=bool(mail_tools_only),
            approvals=bool(approvals),
        )
        for agent, instructions, may_edit, may_run, mail_tools_only, approvals in tx.rows(
            "roles.visible", reader=tx.reader
        )
    )
