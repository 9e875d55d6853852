"""Which post office a folder's commands use: that of its agentpost.toml, once `up` has accepted it.

Every command passes through here, so the file is never parsed. It is only compared with the copy
that `up` kept. The copy lies outside the project, where no repository can put one.
"""

from __future__ import annotations

import json
import os
import zlib

from agentpost.errors import Refused, Unavailable
from agentpost.value import Value

FILE = "agentpost.toml"
RECORD = "accepted.json"


class Accepted(Value):
    """The file of the project in `folder` as `up` last read it, and its post office."""

    folder: str
    url: str
    content: bytes

    def is_current(self) -> bool:
        """Whether the file is still the same."""
        try:
            with open(os.path.join(self.folder, FILE), "rb") as file:
                return file.read(len(self.content) + 1) == self.content
        except OSError:
            return False

    def to_bytes(self) -> bytes:
        """The record that `accepted` reads."""
        return json.dumps({**vars(self), "content": self.content.decode("latin-1")}).encode()


def state_of(folder: str) -> str:
    """The private folder that holds a project's record, and its own post office."""
    name = f"{os.path.basename(folder)[:40]}-{zlib.crc32(os.fsencode(folder)):08x}"
    return os.path.join(_teams(), name)


def _teams() -> str:
    root = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    return os.path.join(root, "agentpost", "teams")


def _record_of(folder: str) -> str:
    return os.path.join(state_of(folder), RECORD)


def accepted(folder: str) -> Accepted | None:
    """What `up` last accepted in `folder`, a real path, if it was ever run there."""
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


def nearest() -> Accepted | None:
    """The accepted project that holds the working folder. Other files are passed over."""
    if not os.path.isdir(_teams()):
        return None
    try:
        folder = os.getcwd()
    except OSError:
        return None
    while True:
        if os.path.isfile(_record_of(folder)) and (found := accepted(folder)):
            return found
        if folder == (folder := os.path.dirname(folder)):
            return None


def post_office() -> str | None:
    """The URL for commands in the working folder, if a project gives one.

    A changed or missing file is refused: following it, or falling back on the default post office,
    would each send mail where its writer does not expect it.
    """
    found = nearest()
    if found is None or found.is_current():
        return found.url if found else None
    before = "its URL" if "://" in found.url else found.url  # A URL may hold a password.
    path = os.path.join(found.folder, FILE)
    fault, cure = "changed", "Read it, and run `agentpost up` again."
    if not os.path.lexists(path):
        fault, cure = (
            "gone",
            f"If this folder has a team no more, remove {_record_of(found.folder)}",
        )
    raise Refused(
        f"{path} has {fault} since `agentpost up` read it, so no post office was used.",
        f"{cure}\nTo use the team's post office as before, set AGENTPOST_URL to {before}",
        code="team_file_changed",
    )
