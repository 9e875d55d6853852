"""The five functions of Cross-Agent Mailbox, on the same files. They need no post office."""

from __future__ import annotations

import os

from agentpost.errors import Invalid
from agentpost.extensions.folders.files import letters, read_status
from agentpost.extensions.folders.files.boxes import Box, plain_name
from agentpost.extensions.folders.files.mailbox import Mailbox
from agentpost.office.values.names import POSTMASTER

__all__ = ["archive_letter", "check_mail", "get_unread_letters", "mark_as_read", "send_letter"]

_Path = str | os.PathLike[str]


def send_letter(to_agent: str, content: str, subject: str = "通信") -> str:
    """Writes `content` as a letter in `~/.shared-mailbox`, and returns the file's name.

    It goes into the only box that leads to `to_agent`, or else the one from `AGENTPOST_AGENT`.
    """
    mailbox = Mailbox()
    routes = [route for route in mailbox.routes_to(to_agent) if route.sender != POSTMASTER]
    if len(routes) == 1:
        box = routes[0].box
    elif sender := os.environ.get("AGENTPOST_AGENT"):
        box = mailbox.box(mailbox.agent(sender), mailbox.agent(to_agent))
    else:
        raise Invalid(
            f'{len(routes)} boxes lead to "{to_agent}", so it is not clear who is writing.',
            "Set AGENTPOST_AGENT to the sender's name.",
            code="no_sender",
        )
    # A blank file is taken for one that is not written yet.
    text = content if content.strip() else f"# {letters.one_line(subject)}\n"
    return mailbox.send_text(box, text, subject)


def check_mail(my_mailbox: str) -> list[str]:
    """Returns the sorted names of the letters in a box of `~/.shared-mailbox`, read or not."""
    return _box(my_mailbox).finished()


def archive_letter(mailbox: str, filename: str) -> None:
    """Moves a letter from a box of `~/.shared-mailbox` to that box's `archive/`."""
    _box(mailbox).archive(filename)


def get_unread_letters(mailbox_dir: _Path, status_file: _Path) -> list[str]:
    """Returns the sorted names of a box's letters that the status file does not list as read."""
    box = Box(os.fspath(mailbox_dir))
    return box.finished(without=read_status.read(os.path.expanduser(status_file)).get(box.name, ()))


def mark_as_read(mailbox_dir: _Path, status_file: _Path, filename: str) -> None:
    """Lists a letter as read in the status file. Any number of processes may do so at once."""
    box = Box(os.fspath(mailbox_dir))
    read_status.mark(os.path.expanduser(status_file), box.name, [plain_name(filename)])


def _box(name: str) -> Box:
    return Box(os.path.join(Mailbox().path, plain_name(name.rstrip("/"))))
