"""The tokens of a team at a server. Each host and command has its own, never the operator's."""

from __future__ import annotations

import contextlib
import json
from pathlib import Path

from agentpost.client import address, project
from agentpost.errors import NotFound
from agentpost.hosts import settings
from agentpost.office.agents import tokens
from agentpost.office.desk.protocol import Desk
from agentpost.office.values import names
from agentpost.team.file import Team


def _saved(team: Team) -> dict[str, str]:
    """Return the tokens that `up` has made at the team's server, by case-folded name."""
    return _by_server(team).get(team.url, {})


def token_of(team: Team, name: str) -> str:
    """Return an agent's token, or "" if it has none."""
    return _saved(team).get(names.fold(name), "")


def lacking(team: Team, desk: Desk | None) -> list[str]:
    """Return the served agents that have no token or, with a `desk`, no valid one."""
    if not address.is_remote(team.url):
        return []
    own = {agent.name: token_of(team, agent.name) for agent in team.agents if agent.is_served}
    listed = desk.call(tokens.list_tokens) if desk and any(own.values()) else ()
    good = {token.id for token in listed if not (token.revoked_at or token.off)}
    return [
        n for n, token in own.items() if not token or (desk and tokens.id_of(token) not in good)
    ]


def unneeded(team: Team) -> list[str]:
    """Return the case-folded names that have a token but are no longer served."""
    served = {names.fold(agent.name) for agent in team.agents if agent.is_served}
    return sorted(_saved(team).keys() - served)


def create(team: Team, desk: Desk, name: str) -> None:
    """Create an agent's token, and save it."""
    made = desk.call(tokens.create_token, name, "made by agentpost up")
    _save(team, _saved(team) | {names.fold(name): made.secret})


def revoke(team: Team, desk: Desk, name: str) -> None:
    """Revoke and forget an agent's token."""
    with contextlib.suppress(NotFound):
        desk.call(tokens.revoke_token, tokens.id_of(token_of(team, name)))
    _save(team, {each: token for each, token in _saved(team).items() if each != names.fold(name)})


def _save(team: Team, own: dict[str, str]) -> None:
    settings.write(_file(team), json.dumps(_by_server(team) | {team.url: own}).encode(), 0o600)


def _by_server(team: Team) -> dict[str, dict[str, str]]:
    try:
        return dict(json.loads(_file(team).read_bytes()))
    except (FileNotFoundError, NotADirectoryError, ValueError):  # Then `up` makes new ones.
        return {}


def _file(team: Team) -> Path:
    return Path(project.state_of(team.folder), "tokens.json")
