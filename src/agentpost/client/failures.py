"""What every door needs in order to act on an error: its own hint, and whether to wait."""

from __future__ import annotations

from collections.abc import Mapping

from agentpost.errors import Error


def hint(error: Error, wordings: Mapping[str, str]) -> str:
    """The door's wording for the error's code, if the error has the values that it names."""
    try:
        return wordings[error.code].format_map(error.values)
    except KeyError:
        return error.hint


def needs_restart(error: Error) -> bool:
    """Whether this process can never use the post office again, so that retrying is futile."""
    return error.code in ("newer_store", "replaced_store", "newer_server")
