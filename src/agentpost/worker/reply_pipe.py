"""Lets a command know that what it prints becomes the reply of the program that `run` started.

The worker names the pipe in the environment, as systemd names the journal in JOURNAL_STREAM. So a
command whose output the program captures or redirects behaves as it does anywhere else.
"""

from __future__ import annotations

import os

_VARIABLE = "AGENTPOST_REPLY_PIPE"


def variables(descriptor: int) -> dict[str, str]:
    """Return the variables for a program whose standard output is this pipe."""
    return {_VARIABLE: _identity(descriptor)}


def is_standard_output() -> bool:
    """Whether this process writes into such a pipe."""
    try:
        return _VARIABLE in os.environ and os.environ[_VARIABLE] == _identity(1)
    except OSError:
        return False


def _identity(descriptor: int) -> str:
    found = os.fstat(descriptor)
    return f"{found.st_dev}:{found.st_ino}"
