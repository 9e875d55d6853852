"""Which agents are connected to a host on this machine.

The records are local files, since they name local programs and folders while the post office may
be anywhere. Each connection has a folder of its own.
"""

from __future__ import annotations

import hashlib
import json
import os
import shutil
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from agentpost.errors import Invalid, Unavailable
from agentpost.hosts.role import Role
from agentpost.hosts.settings import Edit, write
from agentpost.office.values import names

_RECORD = "connection.json"
_VERSION = 1


@dataclass(frozen=True)
class Connection:
    """An agent of the post office at `url`, and how to start the host in which it lives.

    With no `agent`, it gives every terminal of the host an address. Its `url` is then empty, unless
    all of those are to use one post office.
    """

    agent: str
    url: str
    host: str
    program: str
    folder: str
    state: str  # the folder of this record
    profile: str = ""
    token: str = ""
    mail_tools_only: bool = False
    senders: tuple[str, ...] = ()  # who may wake it from outside
    env: dict[str, str] = field(default_factory=dict)
    edits: tuple[Edit, ...] = ()
    approvals: bool = False  # whether what a woken turn may not do is put to the operator
    command: tuple[str, ...] = ()  # as the user gave it, in place of the host's usual one
    approval_timeout: float = 600.0  # the seconds that the operator has for an answer
    # The folders of all records with the same settings of the host, if there are several.
    sharers: tuple[str, ...] = field(default=(), compare=False)
    role: Role = field(default_factory=Role)

    def save(self) -> None:
        """Record the connection, readable by its user alone."""
        Path(self.state).mkdir(mode=0o700, parents=True, exist_ok=True)
        record = {"version": _VERSION} | asdict(self)
        write(Path(self.state, _RECORD), json.dumps(record, indent=2).encode())

    def forget(self) -> None:
        """Remove the record and the sessions."""
        shutil.rmtree(self.state)


def checked_approval_timeout(seconds: float) -> float:
    """Return how long an approval may wait for its answer, as a user has given it."""
    if not 1 <= seconds <= 86400:
        raise Invalid("Give a time from 1s to 24h.")
    return seconds


def _root() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", "agentpost/hosts")


def state_of(url: str, agent: str) -> Path:
    """Return the folder that belongs to `agent` of the post office at `url`."""
    return _root() / hashlib.sha256(os.fsencode(f"{url}\n{names.fold(agent)}")).hexdigest()[:16]


def state_of_terminals(host: str, installation: Path, beside: str = "") -> Path:
    """Return the folder for the terminals of a host's installation, `beside` another record."""
    digest = hashlib.sha256(os.fsencode(installation)).hexdigest()[:12]
    return (Path(beside).parent if beside else _root()) / f"{host}-{digest}"


def load(state: Path) -> Connection | None:
    """Return the connection recorded in the folder `state`, if there is one."""
    try:
        record = json.loads((state / _RECORD).read_bytes())
        if record.pop("version") != _VERSION:
            raise ValueError("a newer agentpost wrote it")
        edits = tuple(Edit(**edit | {"keys": tuple(edit["keys"])}) for edit in record["edits"])
        lists = {name: tuple(record.get(name, ())) for name in ("senders", "command", "sharers")}
        role = Role(**record.get("role", {}))
        if role.may_run is not None:
            role = replace(role, may_run=tuple(role.may_run))
        return Connection(**record | lists | {"edits": edits, "role": role})
    except FileNotFoundError:
        return None
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise Unavailable(
            f"Cannot read the connection in {state}: {error}.",
            "Upgrade agentpost, or remove that folder and connect the agent again.",
            code="unreadable_connection",
        ) from None


def all_connections(root: Path | None = None) -> list[Connection]:
    """Return this user's connections, also those that have no agent."""
    found = (load(record.parent) for record in (root or _root()).glob(f"*/{_RECORD}"))
    return sorted(filter(None, found), key=lambda each: each.agent)


def connections(url: str | None = None) -> list[Connection]:
    """Return this user's connected agents of the post office at `url`, or of any."""
    return [each for each in all_connections() if each.agent and url in (None, each.url)]
