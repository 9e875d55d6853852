"""Reads the keys of an agent's role from its table in agentpost.toml."""

from __future__ import annotations

import os
import re

from agentpost.errors import Invalid
from agentpost.hosts import role
from agentpost.hosts.role import Role
from agentpost.office.values import units, validation
from agentpost.team.table import Table, at, mistake


def role_of(table: Table) -> Role:
    """Read an agent's role. Its `instructions_file` is not read here."""
    with at(table.key_of("model")):
        model = role.checked_model(table.get("model", str) or "")
    with at(table.key_of("instructions")):
        instructions = role.checked_instructions(table.get("instructions", str) or "")
    return Role(
        model=model,
        instructions=instructions,
        may_edit=table.get("may_edit", bool),
        may_run=_may_run(table),
        env=_env(table),
        timeout=_timeout(table),
        workers=_workers(table),
    )


def instructions_file(table: Table, folder: str) -> str:
    """Return the path of the agent's instructions file, or "". `folder` is the project's."""
    if (path := table.get("instructions_file", str)) is None:
        return ""
    if "instructions" in table.values:
        fault = "An agent has instructions or an instructions_file, not both."
        raise mistake(table.key_of("instructions_file"), fault, "Remove one.")
    return os.path.join(folder, os.path.expanduser(path))


def _may_run(table: Table) -> tuple[str, ...] | None:
    if "may_run" not in table.values:
        return None
    if table.values["may_run"] == role.ANY_COMMAND:
        return (role.ANY_COMMAND,)
    with at(table.key_of("may_run")):
        return role.checked_commands(table.texts("may_run", '["make test", "git commit"]'))


def _env(table: Table) -> dict[str, str]:
    if not isinstance(table.values.get("env", {}), dict):
        hint = 'For example: env = { RUST_LOG = "warn" }'
        raise mistake(table.key_of("env"), "This must be a table of variables.", hint)
    env = table.table("env")
    found: dict[str, str] = {}
    for name in env.values:
        value = env.get(name, str) or ""
        with at(env.key_of(name)):
            found |= role.checked_env({name: value})
    return found


def _timeout(table: Table) -> float | None:
    if "timeout" not in table.values:
        return None
    with at(table.key_of("timeout")):
        if not (seconds := units.seconds(str(table.values["timeout"]))):
            raise Invalid("This cannot be 0.", "Leave it out for the default.")
    return seconds


def _workers(table: Table) -> int | None:
    if (workers := table.values.get("workers")) is None:
        return None
    if isinstance(workers, str) and re.fullmatch("[0-9]{1,9}", workers):  # Rules accept "2" too.
        workers = int(workers)
    with at(table.key_of("workers")):
        return validation.count(workers, "The number of workers")
