"""The results of checks, and the function that runs one."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Literal

from agentpost.errors import Error
from agentpost.value import Value

Problems = Iterable[tuple[str, str]]
"""Each problem, with its fix."""


class Finding(Value):
    """Something that is wrong, and what to do about it."""

    problem: str
    cure: str


class Check(Value):
    """One thing that was looked at. `note` says what was seen, or why it was skipped."""

    name: str
    status: Literal["ok", "wrong", "skipped"]
    note: str = ""
    findings: tuple[Finding, ...] = ()


class Report(Value):
    """All the checks of one post office."""

    location: str
    ok: bool
    checks: tuple[Check, ...]


def check(name: str, look: Callable[[], Problems], note: str = "") -> Check:
    """Run a check. An error counts as a problem that it found, so the other checks still run."""
    found = []
    try:
        for problem, cure in look():
            found.append(Finding(problem=problem, cure=cure))
    except Error as error:
        found.append(Finding(problem=error.message, cure=error.hint or "Try again."))
    except OSError as error:
        problem = f"Cannot look at {error.filename}: {error.strerror}."
        found.append(Finding(problem=problem, cure="Check who owns it, and how it is mounted."))
    return Check(name=name, status="wrong" if found else "ok", note=note, findings=tuple(found))


def skipped(name: str, why: str) -> Check:
    """Return the result of a check that cannot be run from here."""
    return Check(name=name, status="skipped", note=why)
