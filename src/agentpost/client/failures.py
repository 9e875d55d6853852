"""What every interface needs in order to act on an error: its own hint, and whether to wait."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping

from agentpost.errors import Error


def hint(error: Error, wordings: Mapping[str, str]) -> str:
    """Return the interface's own hint for this code, if the error has the values it names."""
    try:
        return wordings[error.code].format_map(error.values)
    except KeyError:
        return error.hint


def needs_restart(error: Error) -> bool:
    """Return whether this process can never use the post office again, so retries are futile."""
    return error.code in ("newer_store", "replaced_store", "newer_server")


@contextlib.contextmanager
def after_sending(id: str) -> Iterator[None]:
    """Make any error in the block say that the mail `id` was sent, so that no one sends it twice.

    The words go into the message, because an interface may replace the hint.
    """
    try:
        yield
    except Error as error:
        if not error.id:
            error.id = id
            error.message += f" The mail was sent all the same, as {id}: do not send it again."
        raise
