"""Says in one line, with no password, what a failure of PostgreSQL amounts to."""

from __future__ import annotations

import re

import psycopg

from agentpost.errors import Error, Invalid, NotFound, Unavailable

_RESTARTING = ("starting up", "shutting down", "recovery", "not yet accepting", "too many clients")
_REFUSALS = ("authentication", "password", "pg_hba", "does not exist", "permission denied")


def is_lost(error: BaseException) -> bool:
    """Return whether the connection broke, or the server ended the session."""
    if not isinstance(error, psycopg.Error):
        return False
    if error.sqlstate is None:
        return isinstance(error, psycopg.OperationalError | psycopg.DatabaseError)
    return error.sqlstate.startswith(("08", "57P", "25P03", "25P04"))


def is_passing(error: BaseException) -> bool:
    """Return whether another try, on a new connection, may well succeed."""
    return is_lost(error) or isinstance(error, psycopg.errors.LockNotAvailable)


def is_conflict(error: psycopg.Error) -> bool:
    """Return whether the transaction was undone because another wrote to the same rows."""
    return (error.sqlstate or "").startswith("40")


def is_of_schema(error: psycopg.Error) -> bool:
    """Return whether a statement does not fit the tables, as after a drop or an upgrade."""
    return (error.sqlstate or "").startswith(("42", "0A", "3F"))


def is_restarting(error: psycopg.Error) -> bool:
    """Return whether a server that turned a connection away said that it is only for now."""
    return any(words in str(error) for words in _RESTARTING)


def is_refusal(error: psycopg.Error) -> bool:
    """Return whether a server turned a connection away for a reason that waiting will not fix."""
    return any(words in str(error) for words in _REFUSALS)


def cannot_connect(error: psycopg.Error, location: str) -> Unavailable:
    """Return the error for a connection that could not be made."""
    cause = _cause(error)
    if re.search(r"database .* does not exist", cause):
        hint, code = "Check the URL, or have the database made: createdb NAME", "no_database"
    elif is_refusal(error):
        hint, code = "Check the user and password in the URL, or in ~/.pgpass.", "login_failed"
    else:
        hint, code = "Check the URL, and that the server runs.", "unreachable"
    return Unavailable(f"Cannot connect to {location}: {cause}.", hint, code=code)


def no_post_office(location: str) -> NotFound:
    """Return the error for a database without agentpost's schema."""
    return NotFound(
        f"There is no post office at {location}.",
        "Check the address, or AGENTPOST_URL. To start one there: agentpost join NAME",
        code="no_post_office",
    )


def busy(location: str, seconds: float) -> Unavailable:
    """Return the error for a transaction whose turn never came."""
    return Unavailable(
        f"The post office at {location} has been busy for {seconds:.0f} s.",
        "Nothing was changed. Look for a long import, or a lock in pg_stat_activity.",
        code="busy",
    )


def unknown_outcome(location: str) -> Unavailable:
    """Return the error for a commit that may or may not have happened."""
    return Unavailable(
        f"The connection to {location} broke during a commit, and whether that took effect "
        "could not be found out.",
        "Look at `agentpost log` before repeating it. A send with a key is safe to repeat.",
        code="outcome_unknown",
    )


def explain(error: BaseException, location: str) -> BaseException:
    """Turn a failure within an undone transaction into an `Error`. Return any other as it is."""
    if not isinstance(error, psycopg.Error):
        return error
    state, cause = error.sqlstate or "", _cause(error)
    kind: type[Error] = Unavailable
    if is_lost(error):
        fault, hint, code = "lost its connection", "Try again.", "interrupted"
    elif is_conflict(error):
        fault, hint, code = "was written by two at once", "Try again.", "interrupted"
    elif state == "55P03":
        fault, hint, code = "is busy", "Look for a long transaction in pg_stat_activity.", "busy"
    elif state == "53100":
        fault, hint, code = "has a full disk", "Free some space, and try again.", "disk_full"
    elif state in ("25006", "42501"):
        fault, code = "is read-only or not yours", "read_only"
        hint = (
            "Connect to the primary server, as a user who may create or use the schema agentpost."
        )
    elif state.startswith("XX") or state in ("42P01", "42703"):
        fault, hint, code = "is damaged", "Restore a backup.", "damaged_store"
    elif state.startswith(("22", "54")):
        kind, fault, hint, code = Invalid, "cannot take this value", "Correct it.", "invalid"
    elif state in ("26000", "42P05"):
        fault, code = "seems to be behind a transaction pooler", "transaction_pooler"
        hint = "Connect directly, or through PgBouncer, which agentpost can tell from a server."
    else:
        fault, hint, code = "failed", "See the server's log.", "database_error"
    return kind(
        f"The post office at {location} {fault} ({cause}).",
        f"Nothing was changed. {hint}",
        code=code,
    )


def _cause(error: psycopg.Error) -> str:
    first = (error.diag.message_primary or str(error)).strip().partition("\n")[0]
    return first.rpartition("failed: ")[2].removeprefix("FATAL:").strip().rstrip(".")[:300]
