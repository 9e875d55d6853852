"""Tokens: who a caller is when it comes through a server. Shown once, and stored as a digest."""

from __future__ import annotations

import os
import re
from datetime import datetime
from hashlib import sha256

from agentpost.errors import NotFound, Refused
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import AgentRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.values import ids, names, validation
from agentpost.office.values.model import Caller
from agentpost.office.values.units import moment
from agentpost.value import Value, replace

# The id is part of the token, so that one that has leaked can be told in the list.
_FORM = re.compile(r"ap_([a-z2-9]{12})_[0-9a-f]{64}")


class Token(Value):
    """What is known of a token. An `operator`'s may do all, and speak as any agent.

    It is `off` if it came back with a backup, until the operator enables it.
    """

    id: str
    agent: str | None
    operator: bool
    note: str
    created_at: datetime
    revoked_at: datetime | None
    off: bool


class NewToken(Token):
    """A token with its `secret`, which cannot be had again."""

    secret: str


@operation("synced", access="operator")
def create_token(tx: Transaction, agent: str, note: str = "") -> NewToken:
    """A token that speaks as this agent, and reads only its mail."""
    return _create(tx, tx.agent(agent).name, False, note)


@operation("synced", access="operator", creates=True)
def create_operator_token(tx: Transaction, agent: str | None = None, note: str = "") -> NewToken:
    """A token that may do everything. It speaks as `agent` unless a request names another."""
    return _create(tx, None if agent is None else tx.agent(agent).name, True, note)


@operation("read", access="operator")
def list_tokens(tx: Transaction) -> tuple[Token, ...]:
    """Every token, revoked ones too, oldest first."""
    return tuple(
        Token(
            id=id,
            agent=agent,
            operator=bool(operator),
            note=note,
            created_at=moment(created_at),
            revoked_at=moment(revoked_at) if revoked_at else None,
            off=bool(is_off) and not revoked_at,
        )
        for id, agent, operator, note, created_at, revoked_at, is_off in tx.rows("tokens.all")
    )


@operation("synced", access="operator")
def revoke_token(tx: Transaction, which: str) -> tuple[Token, ...]:
    """Revoke the token with this id, or all of this agent's. Repeating it is harmless."""
    chosen = _named(tx, which)
    for token in chosen:
        if token.revoked_at is None:
            tx.rows("tokens.revoke", id=token.id, now=tx.now)
            tx.record("token_revoked", token.agent, None, token.id)
            # Whoever waits with the token looks again, and is turned away.
            for agent in map(AgentRow, tx.rows("agents.all")):
                if token.operator or agent.name == token.agent:
                    tx.ring(agent.name)
    return tuple(replace(t, revoked_at=t.revoked_at or moment(tx.now), off=False) for t in chosen)


@operation("synced", access="operator")
def enable_token(tx: Transaction, which: str | None = None) -> tuple[Token, ...]:
    """Turn on restored tokens: one by its id, an agent's, or all. Returns those that were off."""
    chosen = [
        each for each in (list_tokens(tx) if which is None else _named(tx, which)) if each.off
    ]
    for token in chosen:
        tx.rows("tokens.enable", id=token.id)
    return tuple(replace(token, off=False) for token in chosen)


def _named(tx: Transaction, which: str) -> list[Token]:
    wanted = names.fold(id_of(validation.text(which, "The token's id")))
    chosen = [t for t in list_tokens(tx) if wanted in (t.id, t.agent and names.fold(t.agent))]
    if not chosen:
        raise NotFound(
            f"No token has the id or the agent {wanted[:20]!r}.",
            "`agentpost token list` shows them.",
            code="unknown_token",
        )
    return chosen


def id_of(text: str) -> str:
    """The id of a whole token. Any other text is returned as it is."""
    found = _FORM.fullmatch(text.strip())
    return found[1] if found else text


def digest_of(secret: str | None) -> str:
    """Return the digest under which a token is stored. Raises if the text cannot be a token."""
    if not secret:
        raise unauthorized("This needs a token.")
    if not _FORM.fullmatch(secret):
        raise unauthorized("That is not a whole agentpost token, which starts with ap_.")
    return sha256(secret.encode()).hexdigest()


def holder(tx: Transaction, digest: str) -> Caller:
    """Who holds the token with this digest, unless it is unknown or revoked."""
    if not (row := tx.one("tokens.holder", digest=digest)):
        raise unauthorized("The token is revoked, or belongs to another post office.")
    agent, operator, is_off = row
    if is_off:
        raise Refused(
            "The token is off, because the post office was restored from a backup.",
            "The operator turns it on, on the server's machine: agentpost token enable ID",
            code="unauthorized",
        )
    return Caller(agent=agent, operator=bool(operator), origin="http")


def speaking_as(caller: Caller, agent: str | None) -> Caller:
    """Let a token's holder speak under the name that it asks for. Only an operator has a choice."""
    if agent is None or names.fold(agent) == names.fold(caller.agent or ""):
        return caller
    if caller.operator:
        return replace(caller, agent=agent)
    raise Refused(
        f"The token is {caller.agent}'s, so it cannot speak as {agent[:80]}.",
        "Speak as the token's agent, or use the other's token.",
        code="forbidden",
        values={"token_of": caller.agent or ""},
    )


def unauthorized(fault: str) -> Refused:
    """The error for a caller who is not known."""
    return Refused(
        fault,
        "Set AGENTPOST_TOKEN, or the header Authorization: Bearer TOKEN. "
        "The operator makes one with: agentpost token create NAME",
        code="unauthorized",
    )


def _create(tx: Transaction, agent: str | None, operator: bool, note: str) -> NewToken:
    id, note = ids.new_token() + ids.new_token(), validation.text(note, "The note", 200)
    secret = f"ap_{id}_{os.urandom(32).hex()}"
    row = {"id": id, "agent": agent, "operator": int(operator), "note": note, "now": tx.now}
    tx.rows("tokens.add", digest=digest_of(secret), **row)
    tx.record("token_created", agent, None, id)
    return NewToken(
        id=id,
        agent=agent,
        operator=operator,
        note=note,
        created_at=moment(tx.now),
        revoked_at=None,
        off=False,
        secret=secret,
    )
