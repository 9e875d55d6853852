"""Works out the new content of each file, and writes nothing."""

from __future__ import annotations

import copy
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from agentpost.errors import Invalid
from agentpost.hosts.settings import editing, edits
from agentpost.hosts.settings.edits import Edit, Format
from agentpost.hosts.settings.files import Change
from agentpost.text import encoding_of


def read(file: Path, format: Format) -> Any:
    """Return the settings in `file` as plain data. A missing file has none."""
    try:
        return editing.data_of(_Saved(file).text, format)
    except (OSError, ValueError) as error:
        raise _refusal(file, error) from None


def plan(undo: Sequence[Edit], do: Sequence[Edit]) -> tuple[list[Change], list[Edit]]:
    """Return the changes that replace the edits `undo` with the edits `do`, and the new record.

    Every file is read before any is written, so one that cannot be edited stops them all. The
    record is in the order of `do`.
    """
    changes: list[Change] = []
    record: dict[str, Iterator[Edit]] = {}
    for name, format in {edit.file: edit.format for edit in (*undo, *do)}.items():
        file, backup = Path(name), None
        old, new = ([edit for edit in each if edit.file == name] for each in (undo, do))
        try:
            saved = _Saved(file)
            if format == "text":
                content, made = new[0].value.encode() if new else None, new
                if saved.content is not None and saved.text not in [e.value for e in (*old, *new)]:
                    backup = _backup_name(file)
            else:
                content, made = _edited(saved, format, old, new)
        except (OSError, ValueError) as error:
            raise _refusal(file, error, _by_hand(old, new)) from None
        record[name] = iter(made)
        if content != saved.content:
            what = tuple(dict.fromkeys(edit.what for edit in new or old))
            private = any(edit.holds_secret for edit in new)
            changes.append(Change(file, content, what, backup, private))
    return changes, [next(record[edit.file]) for edit in do]


class _Saved:
    """A file's `content`, which is None if it is missing, and its `text` with LF for CRLF."""

    def __init__(self, file: Path) -> None:
        try:
            self.content: bytes | None = file.read_bytes()
        except FileNotFoundError:
            self.content = None
        self._encoding = encoding_of(self.content) if self.content else "utf-8"
        text = (self.content or b"").decode(self._encoding)
        self._line_end = "\r\n" if 0 < text.count("\n") == text.count("\r\n") else "\n"
        self.text = text.replace(self._line_end, "\n")

    def encode(self, text: str) -> bytes:
        """Encode text with this file's encoding and line ends."""
        return text.replace("\n", self._line_end).encode(self._encoding)


def _edited(
    saved: _Saved, format: Format, old: Sequence[Edit], new: Sequence[Edit]
) -> tuple[bytes | None, list[Edit]]:
    if (record := _record_if_in_place(editing.data_of(saved.text, format), old, new)) is not None:
        return saved.content, record
    if saved.encode(saved.text) != (saved.content or b""):
        raise editing.Unsafe("its encoding cannot be written as it is")
    text, record = saved.text, []
    for edit in reversed(old):
        text = editing.undo(text, edit)
    is_ours = not any(edit.file_existed for edit in old) and editing.is_blank(text, format)
    exists = saved.content is not None and not (old and is_ours)
    text = text if exists else ""
    for edit in new:
        text, made = editing.make(text, replace(edit, file_existed=exists))
        record.append(made)
    return saved.encode(text) if exists or new else None, record


def _record_if_in_place(found: Any, old: Sequence[Edit], new: Sequence[Edit]) -> list[Edit] | None:
    """Return the record of the edits `new`, if the file needs no change."""
    settings = copy.deepcopy(found)
    if [(each.keys, each.value) for each in old] == [(each.keys, each.value) for each in new]:
        # To make the same edits again would only move our hooks behind those added since.
        if all(edits.make(settings, edit).previous == edit.value for edit in new):
            return [replace(made, what=edit.what) for made, edit in zip(old, new, strict=True)]
        return None
    for edit in reversed(old):
        edits.undo(settings, edit)
    record = [replace(edits.make(settings, edit), file_existed=True) for edit in new]
    if settings != found:
        return None
    # Only the first of several equal edits has written anything, and knows how to take that back.
    earlier = list(old)
    for place, edit in enumerate(record):
        if same := [each for each in earlier if (each.keys, each.value) == (edit.keys, edit.value)]:
            earlier.remove(same[0])
            record[place] = replace(same[0], what=edit.what)
        elif old:
            record[place] = replace(edit, file_existed=old[0].file_existed)
    return record


def _backup_name(file: Path) -> Path:
    names = (f"{file.name}.before-agentpost{f'-{n}' if n > 1 else ''}" for n in itertools.count(1))
    return next(path for path in map(file.with_name, names) if not path.exists())


def _by_hand(old: Sequence[Edit], new: Sequence[Edit]) -> str:
    """Say how the user can make the edits by hand. No secret is shown."""
    staying = [(edit.keys, edit.value) for edit in new]
    leaving = [edit for edit in old if (edit.keys, edit.value) not in staying]
    parts = []
    for verb, these in (("Take out", leaving), ("Add", new)):
        shown = [edit for edit in these if edit.format != "text"]
        if shown:
            lines = editing.example([_without_secrets(edit) for edit in shown])
            parts.append(f"{verb} these lines, each in its place:\n\n{lines}")
    return "\n".join(parts).rstrip()


def _without_secrets(edit: Edit) -> Edit:
    if not edit.holds_secret:
        return edit
    hidden = {name: f"<the value of {name}>" for name in edit.value["env"]}
    return replace(edit, value=edit.value | {"env": hidden})


def _refusal(file: Path, error: Exception, by_hand: str = "") -> Invalid:
    reason = " ".join(str(error).split()).rstrip(".")
    if isinstance(error, editing.Unsafe | UnicodeEncodeError):
        return Invalid(
            f"Cannot change {file} safely: {reason}.",
            f"Nothing was changed. Edit it yourself, then try again. {by_hand}".rstrip(),
            code="uneditable_settings",
        )
    return Invalid(
        f"Cannot use the settings in {file}: {reason}.",
        f"Nothing was changed. Fix the file, then try again. {by_hand}".rstrip(),
        code="unreadable_settings",
    )
