"""A woken turn takes its mail and its session together, and leaves word of how it went.

A session belongs to one waker at a time, for as long as that has it open. Hosts would let two
processes resume it, and garble its history.
"""

from __future__ import annotations

from typing import Literal

from agentpost.errors import Invalid
from agentpost.extensions.sessions import routing, rows
from agentpost.extensions.sessions.rows import SessionRow
from agentpost.office.agents import activity, presence, terminals
from agentpost.office.engine.operation import operation
from agentpost.office.engine.rows import MessageRow
from agentpost.office.engine.transaction import Transaction
from agentpost.office.mail import claims
from agentpost.office.tasks import endings
from agentpost.office.usage import recording
from agentpost.office.usage.stored import MOST_TOKENS, MOST_USD
from agentpost.office.values import ids, validation
from agentpost.office.values.model import Inbox
from agentpost.value import Value

TurnEnding = Literal["answered", "interrupted", "refused", "abandoned", "unused"]
"""`refused` is an outage that has left the mail in the session's history. After `abandoned`, the
session's threads go on in a new one. After `unused`, its history is as it was."""

_MOST_REFUSED = 20


class HostSession(Value):
    """A session as its last turn has left it. `is_ours` if no one else can have used it since."""

    id: str
    host_id: str | None
    is_ours: bool
    brief: str
    interrupted: bool
    refused: tuple[str, ...]
    tokens: int
    usd: float | None


class TurnStart(Value):
    """The claimed mail and its session. If that `is_busy`, later mail of the thread must wait."""

    inbox: Inbox
    session: HostSession | None = None
    is_busy: bool = False


@operation("write", access="agent", for_turns=False)
def begin_session_turn(
    tx: Transaction,
    connection: str,
    id: str,
    lease: float,
    waker: str,
    busy: tuple[str, ...] = (),
) -> TurnStart:
    """Claim a message for the listener `waker`, unless a person or another turn is in its session.

    `busy` are the sessions in which the waker has a turn. While the agent has a terminal open, all
    of its mail is left to that.
    """
    mail, connection = tx.message(id), rows.short(connection)
    nothing = Inbox(agent=tx.me.name, mail=(), more=0)
    if terminals.of(tx, tx.me):
        return TurnStart(inbox=nothing)
    place = routing.place_of(tx, connection, mail)
    session = place.session or rows.new(tx, connection)
    if session.id in busy or _is_open_elsewhere(tx, session, waker):
        return TurnStart(inbox=nothing, is_busy=True)
    if _is_about_work_called_off(mail):
        for notice in claims.pick(tx, id, lease).mail:
            claims.done(tx, (notice.claim,))
        if place.session:  # Its next turn is told that the work was cancelled.
            rows.save(tx, session._replace(interrupted=1))
        return TurnStart(inbox=nothing)
    inbox = recording.begin_turn(tx, id, lease)
    if not inbox.mail:
        return TurnStart(inbox=inbox)
    if session.claim and session.turn_tokens is not None:  # The last turn's waker was killed.
        recording.end_turn(tx, session.claim, session.turn_tokens, session.turn_usd, seconds=0)
    begun = session._replace(waker=rows.short(waker), claim=inbox.mail[0].claim, interrupted=1)
    rows.save(tx, begun._replace(turn_tokens=None, turn_usd=None))
    rows.bind(tx, mail.thread, session, latest=mail.id)
    if place.thread != mail.thread:
        rows.bind(tx, place.thread, session)
    before = HostSession(
        id=session.id,
        host_id=session.host_id,
        is_ours=session.waker == waker,
        brief=session.brief,
        interrupted=bool(session.interrupted),
        refused=tuple(session.refused.split()),
        tokens=session.tokens,
        usd=session.usd,
    )
    return TurnStart(inbox=inbox, session=before)


@operation("write", access="agent", for_turns=False)
def note_open_session(
    tx: Transaction,
    id: str,
    waker: str,
    host_id: str | None,
    secret: str,
    opener: str = "",
    is_new: bool = False,
) -> None:
    """Say where the turn goes on. `secret` is a digest, and `opener` a command for a person."""
    session = rows.get(tx, id)
    if is_new:
        session = _emptied(session)
    named = rows.short(host_id) if host_id else None
    rows.save(
        tx, session._replace(waker=rows.short(waker), host_id=named, secret=rows.short(secret))
    )
    if opener and session.claim:
        activity.note_session(tx, ids.show(ids.parse(session.claim)), opener)


@operation("write", access="agent", for_turns=False)
def restore_session(tx: Transaction, before: HostSession) -> None:
    """Take back the replacement of a session, which has proved not to be at fault."""
    session = rows.get(tx, before.id)._replace(
        host_id=rows.short(before.host_id or "") or None, tokens=before.tokens, usd=before.usd
    )
    rows.save(tx, session)


@operation("write", access="agent", for_turns=False)
def note_session_usage(tx: Transaction, id: str, tokens: int, usd: float | None = None) -> None:
    """Say what the turn under way has used so far, which counts if it is never ended."""
    rows.save(tx, _with_usage(rows.get(tx, id), tokens, usd))


@operation("write", access="agent", for_turns=False)
def end_session_turn(
    tx: Transaction,
    id: str,
    claim: str,
    ending: TurnEnding,
    brief: str,
    tokens: int | None = None,
    usd: float | None = None,
    seconds: float | None = None,
    started: bool = True,
) -> None:
    """Say how a turn went and what it used. `brief` is what the session has been told."""
    recording.end_turn(tx, claim, tokens, usd, seconds, started)
    session = rows.get(tx, id)
    if session.claim != claim:
        return
    if tokens is not None:
        session = _with_usage(session, tokens, usd)
    mail, refused = ids.show(ids.parse(claim)), session.refused.split()
    if ending == "answered":
        refused = [each for each in refused if each != mail]
    elif ending == "refused" and mail not in refused:
        refused = [*refused, mail][-_MOST_REFUSED:]
    session = session._replace(
        brief=rows.short(brief),
        interrupted=int(ending in ("interrupted", "refused")),
        refused=" ".join(refused),
        turn_tokens=None,
        turn_usd=None,
    )
    rows.save(tx, _emptied(session) if ending == "abandoned" else session)


@operation("write", access="agent", for_turns=False)
def release_session(tx: Transaction, secret: str) -> None:
    """Say that the session with this digest of a secret is closed, so any waker may open it."""
    session = rows.find(tx, "with_secret", secret=rows.short(secret))
    if session and session.agent == tx.me.name:
        rows.save(tx, session._replace(waker=None, secret=None))


def _is_about_work_called_off(mail: MessageRow) -> bool:
    """A turn for the notice that a part was cancelled with its request could do nothing."""
    return mail.purpose == "notice" and mail.message().data.get("code") in endings.FROM_ABOVE


def _is_open_elsewhere(tx: Transaction, session: SessionRow, waker: str) -> bool:
    if session.host_id and any(each.session == session.host_id for each in terminals.living(tx)):
        return True
    if session.waker in (None, waker):
        return False
    return any(each.id == session.waker for each in presence.listeners(tx, session.agent))


def _emptied(session: SessionRow) -> SessionRow:
    return session._replace(host_id=None, brief="", refused="", tokens=0, usd=None)


def _with_usage(session: SessionRow, tokens: int, usd: float | None) -> SessionRow:
    """The figures replace those that were last given for the turn."""
    validation.count(tokens, "The number of tokens", MOST_TOKENS, least=0)
    total = session.usd
    if usd is not None:
        if not 0 <= usd <= MOST_USD:
            raise Invalid(f"The price cannot be {usd}.", f"Give dollars, from 0 to {MOST_USD}.")
        total = (total or 0) + usd - (session.turn_usd or 0)
    all_tokens = session.tokens + tokens - (session.turn_tokens or 0)
    return session._replace(tokens=all_tokens, usd=total, turn_tokens=tokens, turn_usd=usd)
