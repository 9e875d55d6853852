"""Where this machine sends alerts.

An address holds secrets, so it is a private local file, and never in the store. Each has a folder
of its own, which also holds which alerts it has been sent, and how the last try went.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

import msgspec

from agentpost.errors import Unavailable

T = TypeVar("T")
_RECORD = "address.json"


class Address(msgspec.Struct, frozen=True, kw_only=True):
    """An Apprise `url` or a `command`, for an agent of the post office at `office`."""

    id: str
    office: str
    agent: str
    language: str
    service: str
    """What it is called wherever it is shown. Any part of a URL may be a secret."""
    url: str = ""
    command: tuple[str, ...] = ()
    folder: str = ""
    """Where the command runs."""
    token: str = ""
    """It is needed only for a post office behind a server."""
    key: str
    """It signs the links, which therefore stop working when the address is removed."""

    def __repr__(self) -> str:
        return f"{self.service} ({self.id})"

    @property
    def state(self) -> Path:
        """The folder that holds its record and its sender's notes."""
        return folder_of(self.office) / self.id


def folder_of(office: str) -> Path:
    """Return the folder of the addresses for the post office at this resolved URL."""
    root = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state")
    return root / "agentpost/alerts" / hashlib.sha256(os.fsencode(office)).hexdigest()[:16]


def add(
    office: str,
    agent: str,
    *,
    service: str,
    language: str,
    url: str = "",
    command: tuple[str, ...] = (),
    token: str = "",
) -> Address:
    """Record an address. One that the agent has already keeps its id, its links and its past."""
    wanted = (agent, url, command)
    same = next((a for a in listed(office) if (a.agent, a.url, a.command) == wanted), None)
    address = Address(
        id=same.id if same else secrets.token_hex(4),
        key=same.key if same else secrets.token_hex(32),
        office=office,
        agent=agent,
        service=service,
        language=language,
        url=url,
        command=command,
        folder=os.getcwd() if command else "",
        token=token,
    )
    make_folder(folder_of(office))
    make_folder(address.state)
    write(address.state / _RECORD, address)
    return address


def remove(address: Address) -> None:
    """Forget the address. Its sender stops, and its links no longer work."""
    with _using(address.state):
        (address.state / _RECORD).unlink(missing_ok=True)
    shutil.rmtree(address.state, ignore_errors=True)


def folders(office: str) -> list[Path]:
    """List the folders of the post office's addresses."""
    return sorted(record.parent for record in folder_of(office).glob(f"*/{_RECORD}"))


def load(state: Path) -> Address | None:
    """Read the address in this folder, if there is one."""
    return read(state / _RECORD, Address)


def listed(office: str) -> list[Address]:
    """List this user's addresses for the post office."""
    return sorted(filter(None, map(load, folders(office))), key=lambda each: each.agent)


def make_folder(folder: Path) -> None:
    """Make a folder that only this user can enter."""
    with _using(folder):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)


def read(file: Path, kind: type[T]) -> T | None:
    """Read what `write` has put in a file, or return None if there is no such file."""
    with _using(file), contextlib.suppress(FileNotFoundError):
        return msgspec.json.decode(file.read_bytes(), type=kind)
    return None


def write(file: Path, value: object) -> None:
    """Replace a private file in one step."""
    from agentpost.hosts import settings

    with _using(file):
        file.parent.stat()  # A sender must not bring back the folder of a removed address.
        settings.write(file, msgspec.json.encode(value), 0o600)


@contextlib.contextmanager
def _using(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unavailable(
            f"Cannot use {path}: {error.strerror}.",
            "Check who owns it, and that its disk has room.",
            code="alerts_unreadable",
        ) from None
    except (msgspec.DecodeError, UnicodeError):
        raise Unavailable(
            f"{path} is damaged.",
            f"Remove {path.parent}, and add the address again.",
            code="alerts_unreadable",
        ) from None
