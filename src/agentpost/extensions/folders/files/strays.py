"""Things in a mailbox that may be meant as mail, but are not named as letters and boxes are."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

from agentpost.extensions.folders.files import letters
from agentpost.extensions.folders.files.boxes import ARCHIVE
from agentpost.extensions.folders.files.portable import explained

NOT_A_LETTER = "It is not a letter, since it is no file whose name ends in .md. Rename or move it."
NOT_A_BOX = "It is not a box, which is a real folder named like alice-to-bob. Rename or move it."
OUTSIDE_A_BOX = "It is in no box, so it has no recipient. Move it into one."

# The documented `mkdir` line leaves a folder named {archive}, and Windows leaves the other two.
_EXPECTED = {ARCHIVE, f"{{{ARCHIVE}}}", "thumbs.db", "desktop.ini"}
_DRAFT_ENDINGS = (".tmp", ".part", ".swp", ".lock", "~")
_TEXT_ENDINGS = (".md", ".txt", ".markdown")
_LIKE_A_BOX = re.compile(r".(?:[-_ ]to[-_ ]|[-_]2[-_]|->|→).", re.IGNORECASE)
_LIKE_A_LETTER = re.compile(r"\d{4}-\d\d-\d\d.*\.md", re.IGNORECASE)


def in_box(entries: Iterable[str]) -> list[str]:
    """Lists, in order, the entries of a box that are not letters, hidden files or drafts."""
    return sorted(
        name
        for name in entries
        if not letters.is_letter_name(name)
        and not name.startswith(".")
        and name.lower() not in _EXPECTED
        and not name.lower().endswith(_DRAFT_ENDINGS)
    )


def is_meant_as_letter(name: str) -> bool:
    """Whether a stray file is named as a text, and not as a picture or other attachment."""
    return name.lower().endswith(_TEXT_ENDINGS)


def beside_boxes(mailbox: str, boxes: Iterable[str]) -> dict[str, str]:
    """Finds what is beside the boxes and named almost like a box or a letter, with its fault."""
    with explained(mailbox):
        names = set(os.listdir(mailbox)).difference(boxes)
    found = {}
    for name in sorted(name for name in names if not name.startswith(".")):
        if _LIKE_A_BOX.search(name) and os.path.isdir(os.path.join(mailbox, name)):
            found[name] = NOT_A_BOX
        elif _LIKE_A_LETTER.fullmatch(name):
            found[name] = OUTSIDE_A_BOX
    return found
