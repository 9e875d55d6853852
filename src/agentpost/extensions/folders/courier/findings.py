"""The problems with linked folders that `doctor` reports."""

from __future__ import annotations

import os
import shlex

from agentpost.extensions.folders.courier import linking
from agentpost.extensions.folders.model import SKIPPED, Problem
from agentpost.extensions.folders.operations import links
from agentpost.office.desk.local import LocalDesk
from agentpost.office.desk.protocol import Desk


def findings(desk: Desk) -> list[tuple[str, str]]:
    """Returns each problem with its fix."""
    # This read also has the courier look at the folders first.
    if not (isinstance(desk, LocalDesk) and desk.call(links.link_rows)):
        return []
    found = []
    for link in linking.linked(desk):
        path = shlex.quote(link.path)
        if link.is_copy:
            cause = "this post office is a copy of the one that linked it"
            fix = f"If this one has taken its place: agentpost link {path}"
            found.append((f"{link.path} is not carried: {cause}.", fix))
        found += [(f"Not carried: {p.within(link.path)}", _fix_for(p, path)) for p in link.problems]
    return found


def _fix_for(problem: Problem, path: str) -> str:
    if problem.place == os.curdir:
        return (
            f"To carry the folder that is there: agentpost link {path}. "
            f"To give it up: agentpost unlink {path}"
        )
    if problem.place == SKIPPED:
        return "If it is no longer wanted, mark it as read in the folder."
    return "Put that right or move the file away, and then: agentpost sync"
