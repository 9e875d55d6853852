"""What one sync of the courier leaves for the next, which may run in another process."""

from __future__ import annotations

import json
from collections.abc import Collection

from agentpost.extensions.folders.files.letters import Language
from agentpost.extensions.folders.model import Problem


class Notes:
    """A link's notes. They save work and repeated reports; `folder_mail` says what was carried.

    A place is a path within the folder.
    """

    def __init__(self, stored: str = "{}") -> None:
        self.office: list[str] = []
        """The `ownership.identities` of the post office that made the link."""
        self.agents: list[str] = []
        """The folder's agents that have been registered."""
        self.seen: dict[str, str] = {}
        """The state of each box, archive or file when it was last scanned."""
        self.waiting: list[str] = []
        """The places of letters that were not finished."""
        self.recent: dict[str, str] = {}
        """The stamps of the newest letters, oldest first. An edit does not show in a listing."""
        self.numbers: dict[str, str] = {}
        """For each box, the latest day and its highest number, as a letter's name begins."""
        self.languages: dict[str, Language] = {}
        """The template in which each agent last wrote."""
        self.marked = False
        """Whether the folder has been given its marker, as those of format 1 had not."""
        self.read_flags: list[str] = []
        """The roles in whose files the records have a `read` flag."""
        self.result_types: dict[str, str] = {}
        """The type of record by which each role expects a task's result, if not `task_done`."""
        self.problems: dict[str, str] = {}
        """The cause that has been reported for each place."""
        vars(self).update(json.loads(stored))
        self._news: list[Problem] = []

    def problem(self, place: str, cause: str, sender: str = "") -> None:
        """Notes a problem, which is reported unless it has been reported before."""
        if self.problems.get(place) != cause:
            self.problems[place] = cause
            self._news.append(_shown(place, cause, sender))

    def solved(self, place: str) -> None:
        """Forgets any problem at this place."""
        self.problems.pop(place, None)

    def only_problems(
        self, prefix: str, causes: dict[str, str], among: Collection[str] = ()
    ) -> None:
        """Makes `causes` the only problems among the places that begin with `prefix`.

        With `among`, only the problems that have one of those causes are replaced.
        """
        for place, cause in list(self.problems.items()):
            is_meant = place.startswith(prefix) and (not among or cause in among)
            if is_meant and place.removeprefix(prefix) not in causes:
                self.solved(place)
        for rest, cause in causes.items():
            self.problem(prefix + rest, cause)

    def news(self) -> tuple[Problem, ...]:
        """Returns the problems that have not been reported yet."""
        return tuple(self._news)

    def standing(self) -> tuple[Problem, ...]:
        """Returns all problems that have not been solved."""
        return tuple(_shown(place, cause) for place, cause in sorted(self.problems.items()))

    def to_json(self) -> str:
        """Returns the notes as they are stored.

        Escapes preserve file names that are not valid text.
        """
        return json.dumps({name: value for name, value in vars(self).items() if name[0] != "_"})


def _shown(place: str, cause: str, sender: str = "") -> Problem:
    """Makes a problem whose text is printable, since it goes to terminals, logs and the store."""
    place, cause = (
        "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text) for text in (place, cause)
    )
    return Problem(place=place, cause=cause, sender=sender)
