"""Which post office a folder's commands use: that of its agentpost.toml, once `up` has accepted it.

Every command passes through here, so the file is never read. What counts is the copy that `up`
kept, which lies outside the project, where no repository can put one.
"""

from __future__ import annotations

import contextlib
import json
import os
import zlib

from agentpost.client import repository
from agentpost.errors import NotFound, Refused, Unavailable
from agentpost.value import Value

FILE = "agentpost.toml"
RECORD = "accepted.json"


class Accepted(Value):
    """The file of the project in `folder` as `up` last read it, and its post office."""

    folder: str
    url: str
    content: bytes

    def is_current(self) -> bool:
        """Return whether the file is still the same."""
        try:
            with open(os.path.join(self.folder, FILE), "rb") as file:
                return file.read(len(self.content) + 1) == self.content
        except OSError:
            return False

    def to_bytes(self) -> bytes:
        """Return the record that `accepted` reads."""
        return json.dumps({**vars(self), "content": self.content.decode("latin-1")}).encode()


def state_of(folder: str) -> str:
    """Return the private folder that holds a project's record, and its own post office."""
    name = f"{os.path.basename(folder)[:40]}-{zlib.crc32(os.fsencode(folder)):08x}"
    return os.path.join(state_folder(), "teams", name)


def state_folder() -> str:
    """Return the folder for what agentpost knows of this user's projects and servers."""
    root = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    return os.path.join(root, "agentpost")


def _record_of(folder: str) -> str:
    return os.path.join(state_of(folder), RECORD)


def accepted(folder: str) -> Accepted | None:
    """Return what `up` last accepted in `folder`, a real path, if it was ever run there."""
    path = _record_of(folder)
    try:
        with open(path, "rb") as file:
            record = json.load(file)
        if record["folder"] != folder:  # A checksum can be the same for two folders.
            raise ValueError(f"it belongs to {record['folder']}, so rename one of the two")
        content = record["content"].encode("latin-1")
        return Accepted(folder=folder, url=record["url"], content=content)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise Unavailable(
            f"Cannot use {path}: {error}.",
            f"If it is damaged, remove it, and run `agentpost up` in {folder}.",
            code="unreadable_team",
        ) from None


def accepted_teams() -> list[Accepted]:
    """Return what `up` has last accepted in each of this user's projects."""
    teams, found = os.path.join(state_folder(), "teams"), []
    for name in os.listdir(teams) if os.path.isdir(teams) else ():
        with (
            contextlib.suppress(OSError, ValueError, LookupError, TypeError, Unavailable),
            open(os.path.join(teams, name, RECORD), "rb") as file,
        ):
            found.append(accepted(json.load(file)["folder"]))
    return [team for team in found if team]


def nearest(start: str | None = None) -> Accepted | None:
    """Return the team of a folder, by default the working one, if `up` has accepted it."""
    folder = folder_of(start)
    return accepted(folder) if folder else None


def folder_of(start: str | None = None) -> str | None:
    """Find the folder of the nearest project: one with a team, or else with a file for one.

    In a linked work tree with no team of its own, that is the same place in another of the
    repository's trees.
    """
    try:
        start = os.path.realpath(start) if start else os.getcwd()
    except OSError:
        return None
    tree = next((each for each in repository.work_trees(start) if each.is_linked), None)
    others = tree.others() if tree else []
    for folder in repository.upwards(start):
        within = os.path.relpath(folder, tree.folder) if tree else ""
        twins = [os.path.normpath(os.path.join(other, within)) for other in others]
        for each in (folder, *twins):
            if os.path.isfile(_record_of(each)):
                return each
        for each in (*twins[:1], folder) if others and tree and tree.main() else (folder,):
            if os.path.lexists(os.path.join(each, FILE)):
                return each
        if tree and folder == tree.folder:
            others = []
    return None


def post_office(start: str | None = None) -> str | None:
    """Return the URL for commands in a folder, by default the working one, if a project gives one.

    A file that `up` has never accepted is refused. To follow it would let any download redirect
    mail, and the default post office may hold another project's agents under the same names.
    """
    if (folder := folder_of(start)) is None:
        return None
    if found := accepted(folder):
        return found.url
    raise Refused(
        f"The team in {os.path.join(folder, FILE)} is not set up, so no post office was used.",
        f"Read that file, and in {folder} run: agentpost up\n"
        "Or name a post office, with --url or AGENTPOST_URL. The default one is ~/.agentpost",
        code="team_not_set_up",
    )


def to_set_up() -> str:
    """Return the folder whose file `up` reads.

    One further up counts only if `up` has been run there.
    """
    folder = folder_of()
    if folder and os.path.lexists(os.path.join(folder, FILE)):
        if os.path.lexists(FILE) or accepted(folder):
            return folder
        hint = f"There is one in {folder}. Go there, and read it first."
    else:
        hint = "Go to the folder that has it, or write one: agentpost init"
    raise NotFound(f"There is no {FILE} in this folder.", hint, code="no_team_file")
