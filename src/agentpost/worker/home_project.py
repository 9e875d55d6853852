"""Keeps two projects from serving one name in the default post office, and mixing their mail."""

from __future__ import annotations

import contextlib
import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

from agentpost.client import address, live_notes, repository
from agentpost.errors import Refused
from agentpost.office.values import names


@contextlib.contextmanager
def serving(given_url: str | None, name: str, folder: str) -> Iterator[None]:
    """Tell other workers in which folder this one runs, until the block ends.

    It is refused if a live worker of another project serves the name. That does not apply if the
    post office was named explicitly, since whoever does that means to share it.
    """
    if address.resolve(given_url) != (default := address.resolve(address.DEFAULT)):
        yield
        return

    def refuse_rivals(folders: list[str]) -> None:
        rival = next((each for each in folders if not _one_project(each, folder)), None)
        if rival and not (given_url or os.environ.get("AGENTPOST_URL")):
            raise Refused(
                f"A worker in another project, {rival}, already serves {name}.",
                "Choose another name, or give this project a team file: agentpost init\n"
                f"To share that agent's mail on purpose, add: --url {address.DEFAULT}",
                code="name_in_use",
            )

    notes = Path(default, "workers", hashlib.sha256(names.fold(name).encode()).hexdigest()[:16])
    with live_notes.Board(notes).posting(folder, refuse_rivals):
        yield


def _one_project(one: str, other: str) -> bool:
    """Whether two folders are in one repository or, outside any, one holds the other."""
    home = Path.home().resolve()
    repositories = [
        [tree.shared for tree in repository.work_trees(each) if Path(tree.folder) != home][-1:]
        for each in (one, other)
    ]
    if any(repositories):
        return repositories[0] == repositories[1]
    outer, inner = sorted([Path(one), Path(other)])
    return outer == inner or (inner.is_relative_to(outer) and not home.is_relative_to(outer))
