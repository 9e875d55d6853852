"""Writing a message as a letter, in the language and the numbering that its reader uses."""

from __future__ import annotations

import itertools
import os
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING

from agentpost.extensions.folders import wording
from agentpost.extensions.folders.files import letters
from agentpost.extensions.folders.files.boxes import MAX_LETTER_BYTES, Box, make_folder
from agentpost.extensions.folders.files.mailbox import Mailbox, Route, last_number
from agentpost.extensions.folders.files.portable import disk, saved
from agentpost.extensions.folders.model import Outgoing, Slot, SyncedFile
from agentpost.extensions.folders.notes import Notes
from agentpost.office.values.model import Message
from agentpost.office.values.names import POSTMASTER, fold

if TYPE_CHECKING:
    from agentpost.extensions.folders.files.letter_types import LetterType


def digest_of(text: str) -> str:
    """Returns a digest of a letter's words, so that other line ends or spaces do not change it."""
    return wording.digest(" ".join(text.split()))


def former_digest_of(letter: letters.Letter) -> str:
    """Returns the digest that format 1 stored."""
    return wording.digest(letter.subject, letter.type, str(letter.time), letter.body)


def digests_in(box: Box, name: str) -> list[str]:
    """Returns both digests of the letter of this name, or none if it cannot be read."""
    with suppress(OSError, disk.Unreadable):
        raw, _ = disk.read(box.path_of(name), MAX_LETTER_BYTES)
        if reading := letters.read(raw, name, box.name):
            return [digest_of(reading.text), former_digest_of(reading.letter)]
    return []


def learn(notes: Notes, route: Route, name: str, letter: letters.Letter | None) -> None:
    """Takes note of a letter's number, and of the template that its writer uses."""
    if letters.number_in(name) and name <= f"{datetime.now():%Y-%m-%d}~":
        notes.numbers[route.box.name] = max(
            letters.numbering(name), notes.numbers.get(route.box.name, "")
        )
    if letter and letter.language:
        notes.languages[fold(route.sender)] = letter.language


def choose(
    mailbox: Mailbox, mail: Outgoing, notes: Notes, read: Mapping[str, frozenset[str]]
) -> Slot:
    """Chooses the day's next name in the box, from the notes, without listing the box."""
    sender, now = mail.message.sender, datetime.now()
    box = mailbox.box(sender, mail.recipient, and_back=sender != POSTMASTER)
    numbers = itertools.count(last_number([notes.numbers.get(box.name, "")], now) + 1)
    names = (letters.numbered_name(now, n, wording.subject_of(mail.message)) for n in numbers)
    name = next(n for n in names if not box.has_used(n) and n not in read.get(box.name, ()))
    notes.numbers[box.name] = letters.numbering(name)
    return Slot(box=box.name, name=name, digest=_content(mailbox, mail, notes)[1])


def write(
    mailbox: Mailbox, file: SyncedFile, mail: Outgoing, notes: Notes, *, read: bool
) -> str | None:
    """Writes the letter unless it is there. Returns its digest, or None if its name is taken."""
    box = Box(os.path.join(mailbox.path, file.box))
    make_folder(box.path)
    with mailbox.sending():
        if box.has_used(file.name):
            there = digests_in(box, file.name) + digests_in(Box(box.archive_path), file.name)
            return file.digest if file.digest in there else None
        if read:  # It was written, read, and then deleted.
            return file.digest
        content, digest = _content(mailbox, mail, notes)
        return digest if box.publish(content, [file.name]) else None


def _content(mailbox: Mailbox, mail: Outgoing, notes: Notes) -> tuple[bytes, str]:
    message = mail.message
    letter = letters.Letter(
        subject=wording.subject_of(message),
        body=_body(mail),
        type=_type(message),
        time=message.sent_at,
        sender=message.sender,
        recipient=mail.recipient,
        language=notes.languages.get(fold(mail.recipient))
        or mailbox.language(message.subject + message.body),
        id=message.id if message.expects_reply else "",
    )
    text = letters.render(letter)
    return letters.encode(text), digest_of(text)


def _type(message: Message) -> LetterType:
    if message.reply_to:
        return "reply"
    return "request" if message.expects_reply else "notice"


def _body(mail: Outgoing) -> str:
    message, parts = mail.message, [wording.body_of(mail).rstrip()]
    if message.data.keys() - ({"type"} if message.origin == "folder" else set()):
        parts.append(f"```json\n{saved.indented(message.data)}\n```")
    parts += [f"📎 ../{wording.attachment_place(message, a.name)}" for a in message.attachments]
    return "\n\n".join(filter(None, parts))
