"""Converts a letter to mail for the post office, and recognises renamed and copied letters."""

from __future__ import annotations

import itertools
import os
import re
from contextlib import suppress

from agentpost.extensions.folders import wording
from agentpost.extensions.folders.courier.folder import SyncState
from agentpost.extensions.folders.courier.letter_writing import (
    digest_of,
    digests_in,
    former_digest_of,
)
from agentpost.extensions.folders.files import dates, letters
from agentpost.extensions.folders.files.boxes import Box, name_before_archiving
from agentpost.extensions.folders.files.letter_types import LetterType
from agentpost.extensions.folders.files.mailbox import Route
from agentpost.extensions.folders.files.new_files import FinishedFile
from agentpost.extensions.folders.files.portable import disk
from agentpost.extensions.folders.model import Found, Intent, SyncedFile, milliseconds
from agentpost.value import replace

_INTENTS: dict[LetterType, Intent] = {
    "request": "query",
    "notice": "notify",
    "reply": "reply",
}
# As Syncthing, Dropbox, Nextcloud, Seafile, rclone and others name one side of a conflict.
_CONFLICT = re.compile(
    r"\.sync-conflict-[\w-]*|[ _]?[(（][^()（）]*(?:conflicted copy|SFConflict|冲突)[^()（）]*[)）]"
    r"|\.conflict\d*|_conflict-\d[\d-]*",
    re.IGNORECASE,
)
# As file managers and other sync tools name a copy. Writers use such names too.
_COPY = re.compile(
    r"(?: ?\(\d+\)| (?:- )?(?:copy|副本)(?: \(?\d+\)?)?|-(?:DESKTOP|LAPTOP)-\w+)$", re.I
)
_MAYBE_COPY = re.compile(r" \d$")
_MENTION = re.compile(
    r"[\W_]*(?:subject|主题|主題|regarding|about|关于)[*_]*[:：](.+)|\s*>(.+)", re.I
)
_SIGNATURE = re.compile(r"(?:[-—–]+ ?)?(?:\*\*)?(.{1,40}?)(?:\*\*)?")


def found(route: Route, finished: FinishedFile, place: str, before: SyncedFile | None) -> Found:
    """Returns the letter as unread mail. `before` is the file that was synced under its name."""
    assert finished.reading and finished.status
    reading, status, name = finished.reading, finished.status, finished.name
    letter, original = reading.letter, _original(route.box, finished)
    if original and letter.subject == letters.subject_in(name):
        letter = replace(letter, subject=letters.subject_in(original))
    former, dated = former_digest_of(letter), 0
    with suppress(OverflowError, OSError, ValueError):
        dated = milliseconds(letter.time.timestamp()) if letter.time else 0
    archived = place.count("/") > 1
    first_name = original or (name_before_archiving(name) if archived else name)
    untyped: Intent = "other" if reading.has_type else "unknown"
    return Found(
        box=route.box.name,
        name=name,
        place=place,
        digest=digest_of(reading.text),
        former_digest=former,
        identity=wording.digest(route.box.name, first_name, former),
        sender=route.sender,
        recipient=route.recipient,
        intent=_INTENTS[letter.type] if letter.type else untyped,
        subject=letter.subject,
        body=letter.body or letter.subject,
        said=_unsigned(reading.said, route.sender, letter.sender),
        data={"id": letter.own_id} if _would_lose_id(letter, name) else None,
        own_id=letter.own_id,
        thread=letter.thread,
        in_reply_to=letter.in_reply_to,
        text=f"{name}\n{reading.text}",
        mentions=_mentions(letter, name),
        written_at=status.st_mtime,
        dated=dated,
        changed=milliseconds(status.st_ctime),
        progress="unread",
        copy_of=original,
        conflicts=bool(_CONFLICT.search(name)),
        reuses_name=bool(before and _is_archived(route.box, before)),
    )


def _would_lose_id(letter: letters.Letter, name: str) -> bool:
    """Whether its own id is neither its file's name, nor kept in its body."""
    return letter.own_id != name.removesuffix(".md") and letter.own_id not in letter.body


def parents_first(found: list[Found]) -> list[Found]:
    """Returns the letters in the same order, except that each comes after those that it names."""
    positions: dict[str, int] = {}
    for position, each in enumerate(found):
        for name in (each.own_id, each.name):
            positions.setdefault(wording.label(name), position)
    positions.pop("", None)
    ordered, entered = [], set()
    stack = [(position, False) for position in reversed(range(len(found)))]
    while stack:  # A thread may be longer than Python lets a function recurse.
        position, has_parents = stack.pop()
        if has_parents:
            ordered.append(found[position])
        elif position not in entered:
            entered.add(position)
            stack.append((position, True))
            named = (found[position].in_reply_to, found[position].thread)
            stack += [
                (positions[key], False) for key in map(wording.label, named) if key in positions
            ]
    return ordered


def traced(box: Box, new: list[Found], state: SyncState) -> list[Found]:
    """Fills in the synced file that each new one was renamed or copied from, if any."""
    results, taken = [], set()
    for each, like in zip(new, state.like(new), strict=True):
        gone = (f for f in like if f.name not in taken and _has_left(box, f))
        if not each.conflicts and (moved := min(gone, key=_is_settled, default=None)):
            taken.add(moved.name)
            each = replace(each, renamed_from=moved.name, copy_of="")
        elif ours := next((file for file in like if file.ours), None):
            each = replace(each, copy_of=ours.name)
        results.append(each)
    return results


def _is_settled(file: SyncedFile) -> bool:
    return file.step == "settled"


def _has_left(box: Box, file: SyncedFile) -> bool:
    """Whether a synced file is in neither its box nor the archive, by name and content."""
    if os.path.lexists(os.path.join(box.path, file.name)):
        return False
    archived = disk.look(os.path.join(box.archive_path, file.name))
    return not archived or file.digest not in digests_in(Box(box.archive_path), file.name)


def _original(box: Box, finished: FinishedFile) -> str:
    """Returns the name of the letter that this one is a copy of, by its name, or ""."""
    stem = finished.name.removesuffix(".md")
    if (plain := _CONFLICT.sub("", stem)) != stem:
        return f"{plain}.md"
    if (plain := _COPY.sub("", stem)) not in ("", stem) and box.has_used(f"{plain}.md"):
        original = f"{plain}.md"
    elif (plain := _MAYBE_COPY.sub("", stem)) not in ("", stem):
        status, own = disk.look(box.path_of(f"{plain}.md")), finished.status
        original = f"{plain}.md" if status and own and status.st_mtime == own.st_mtime else ""
    else:
        return ""
    assert finished.reading
    there = (digests_in(folder, original) for folder in (box, Box(box.archive_path)) if original)
    return original if any(digest_of(finished.reading.text) in each for each in there) else ""


def _is_archived(box: Box, file: SyncedFile) -> bool:
    archive, stem = Box(box.archive_path), file.name.removesuffix(".md")
    names = itertools.chain([file.name], (f"{stem} ({n}).md" for n in itertools.count(2)))
    there = list(itertools.takewhile(lambda n: os.path.lexists(archive.path_of(n)), names))
    return any(file.digest in digests_in(archive, name) for name in there[-3:])


def _mentions(letter: letters.Letter, name: str) -> tuple[str, ...]:
    """Returns what else may name a request: opening lines like "Re: Build", and the file name."""
    mentions = []
    for line in letter.body[:4000].split("\n")[:10]:
        if labelled := _MENTION.fullmatch(line):
            mentions.append(labelled[1] or labelled[2])
        elif wording.is_reply(line) and re.match(r"[^:：]{1,20}[:：]", line):
            mentions.append(line)
    in_name = letters.subject_in(name)
    if in_name != letter.subject and wording.is_reply(in_name):
        mentions.append(in_name)
    return tuple(mentions)


def _unsigned(said: str, *names: str) -> str:
    """Drops the template's signature, a name and a time, from a text of one line."""
    lines = [line.strip() for line in said[:400].split("\n") if line.strip(" -*_—")]
    if not 1 < len(lines) <= 3 or len(said) > 400 or not (signed := _SIGNATURE.fullmatch(lines[1])):
        return said
    ours = {wording.gist(name) for name in (*names, "signature", "签名")} - {""}
    named, times = wording.gist(signed[1]) in ours, [line.strip("*_") for line in lines[2:]]
    timed = all(dates.parse(each) or re.fullmatch(r"\d\d?:\d\d", each) for each in times)
    short = lines[1].startswith("**") and len(signed[1].split()) <= 2
    return lines[0] if timed and (named or (times and short)) else said
