"""Tells the post office that made a link from a backup or other copy of it.

A copy that carried would take mail out of the folder that the original then never sees.
"""

from __future__ import annotations

import os

from agentpost.extensions.folders.model import LinkRow
from agentpost.extensions.folders.notes import Notes


def marks(location: str) -> list[str]:
    """Its path, which a restored backup has too, and its inode, which it keeps when it is moved."""
    if "://" in location:
        return ["a database"]  # One database goes by many URLs.
    return [os.path.realpath(location), f"inode {os.stat(location).st_ino}"]


def is_copy(location: str, link: LinkRow) -> bool:
    """Whether the link was made in another post office than the one at `location`."""
    return set(Notes(link.notes).office).isdisjoint(marks(location))


def marker(link: LinkRow) -> str:
    """The file by which the linked folder is told from an empty one in its place."""
    return os.path.join(link.path, f".agentpost-{link.id:x}.link")
