"""Separates a letter's header from its text. Whatever is not understood stays in the body."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from agentpost.extensions.folders.files import dates, letter_blocks
from agentpost.extensions.folders.files.letter_blocks import Block, Field, Name, words
from agentpost.extensions.folders.files.letter_types import LetterType, type_named

_TITLE = re.compile(r"(#{1,6})(?:\s+|(?=📬)|$)(📬\ufe0f?)?(.*)")
_LABELLED = re.compile(r"^(?:subject: |主题：)(?=\S)", re.IGNORECASE)
_PLAIN_TITLE = re.compile(r"(?:📬\ufe0f?)?\s*\*\*([^*]+)\*\*|📬\ufe0f?(.+)")
_ID = re.compile(r"[2-9a-km-np-z]{12}")
_REMARK = re.compile(r"[(（\[【,，;；:：—–→#]| - |(?<![a-z])-|\b(?:to|re|for)\b", re.IGNORECASE)
_URGENT = re.compile(r"^\W*(?:urgent|important)\b\W*", re.IGNORECASE)
_FORWARDED = re.compile(r"forward|fwd|original|wrote|转发|轉發|原文|原信|[:：]\W*$", re.IGNORECASE)
_MOST_NOTES = 5
_FIRST_LINES = (16, 48)
# These labels are read in a header, but are too rare and too vague to make one of prose.
_THREAD_LABELS = {"thread", "threadid", "conversationid", "线程", "会话", "会话编号"}
_REPLY_LABELS = {"inreplyto", "replyto", "replyingto", "inresponseto", "回复编号", "原信编号"}


class _Header(NamedTuple):
    """The blocks of a header, and whether a rule closes it."""

    blocks: list[Block]
    closed: bool = False

    @property
    def fields(self) -> list[Field]:
        return [field for block in self.blocks for field in block.fields if field.name]


def read(text: str, box: str) -> tuple[Values, str, str]:
    """Returns the header's values, the part of it that is not understood, and the text below it."""
    lines = text.split("\n")
    at = _skip_blank(lines, 0)
    found: list[Block] = []
    if front := letter_blocks.front_matter(lines, at):
        found, at = [front], _skip_blank(lines, front.end)
    title, after_title, is_sure = _title(lines, at)
    header = _header(_top_blocks(lines, after_title), titled=after_title > at)
    if _is_header(header, box):
        found, at = found + header.blocks, header.blocks[-1].end
        is_sure = True
    elif front and not (front.is_known or any(map(_is_reference, front.fields))):
        found, at, title, is_sure = [], front.start, "", False
    elif is_sure:
        at = after_title
    fields = [field for block in found for field in block.fields if field.name]
    values = Values(fields, title if is_sure else "", box)
    values.read_references(found)
    said = "\n".join(lines[_skip_blank(lines, at) :]).rstrip()
    kept = "\n".join(line for block in found for line in _kept(block, values.understood))
    return values, kept, said


def _is_reference(field: Field) -> bool:
    return "".join(words(field.label)) in _THREAD_LABELS | _REPLY_LABELS


def _skip_blank(lines: list[str], at: int) -> int:
    while at < len(lines) and not lines[at].strip():
        at += 1
    return at


def _title(lines: list[str], at: int) -> tuple[str, int, bool]:
    """Returns the title at this line, where it ends, and whether it counts without a header."""
    line, under = (*(each.strip() for each in lines[at : at + 2]), "", "")[:2]
    heading = _TITLE.fullmatch(line)
    if heading and (heading[1] == "#" or heading[2]):
        title = heading[3].strip()
        return title if heading[2] else _LABELLED.sub("", title), at + 1, True
    if line and not any(block.is_known for block in letter_blocks.blocks([line], 0)):
        if heading:
            return heading[3].strip(), at + 1, False
        if plain := _PLAIN_TITLE.fullmatch(line):
            return (plain[1] or plain[2]).removeprefix("📬").strip(), at + 1, False
        if re.fullmatch("={3,}", under):
            return line.removeprefix("📬").strip(), at + 2, False
    return "", at, False


def _top_blocks(lines: list[str], at: int) -> list[Block]:
    """Returns as many blocks as a header can span.

    Parsing is slow, so it tries a few lines first.
    """
    for most in _FIRST_LINES:
        found = _joined(letter_blocks.blocks(lines, at, most))
        if at + most >= len(lines):
            return found
        if _reaches_past_header(found[:-1]):  # The last one may have been cut short.
            return found[:-1]
    return _joined(letter_blocks.blocks(lines, at))


def _joined(blocks: Iterator[Block]) -> list[Block]:
    return list(_without_items(_with_values_below(list(blocks))))


def _reaches_past_header(blocks: list[Block]) -> bool:
    """Whether they hold the rule below a header, or more paragraphs than one can have around it."""
    has_begun, paragraphs, end = False, 0, 0
    for block in blocks:
        if has_begun and block.kind == "rule":
            return True
        if block.is_known and not has_begun:
            has_begun, paragraphs = True, 0
        if not (block.fields or block.indent) and (block.start > end or not has_begun):
            paragraphs += 1
        if paragraphs > _MOST_NOTES:
            return True
        end = block.end
    return False


def _header(blocks: list[Block], *, titled: bool) -> _Header:
    """Returns the blocks that may be a header: notes, then fields with their items, then a rule."""
    first = next((n for n, block in enumerate(blocks) if block.is_known), None)
    if first is None or sum(not (b.fields or b.indent) for b in blocks[:first]) > _MOST_NOTES:
        return _Header([])
    run, sure, closed = blocks[: first + 1], first + 1, False
    style = next(field.marked for field in blocks[first].fields if field.name)
    indent, tight = blocks[first].indent, False
    resumed = _last_field(blocks, first)
    for n, block in enumerate(blocks[first + 1 :], first + 1):
        gap, nested = block.start > run[-1].end, block.indent > indent + 1
        if block.kind == "rule":
            closed = all(b.fields or b.indent > indent + 1 for b in run[sure:])
            run, sure = [*run, block], len(run) + 1 if closed else sure
            break
        # After a gap, only a field in the header's own style continues it, or a field's list.
        in_style = block.kind == "text" and block.fields and block.fields[0].marked == style
        awaited = nested and not any(field.value for field in run[-1].fields)
        if n <= resumed:
            run, sure = [*run, block], len(run) + 1
            continue
        if gap and not (in_style or awaited or (block.kind == "heading" and block.is_known)):
            break
        run.append(block)
        names = {field.name for field in block.fields} - {None}
        joins = not gap and sure == len(run) - 1
        tight = tight or (joins and bool(names))
        # Where fields follow each other closely, one after a gap may well open the text.
        if (
            (joins and (block.fields or nested))
            or "type" in names
            or (names and not (tight and gap))
        ):
            sure = len(run)
    introduced = not all(_is_note(block, titled and (closed or style)) for block in run[:first])
    quotes = first and _is_quoted(blocks[first]) and not run[first - 1].fields
    return _Header([] if introduced or quotes else run[:sure], closed)


def _last_field(blocks: list[Block], first: int) -> int:
    """Returns the last block of a header whose type comes after other text, and above a rule.

    The header of a letter that is passed on would repeat a field, or be introduced.
    """
    rule = next((n for n in range(first, len(blocks)) if blocks[n].kind == "rule"), first)
    between = blocks[first:rule]
    names = [field.name for block in between for field in block.fields if field.name]
    prose = [block for block in between if not (block.fields or block.indent)]
    introduced = any(_FORWARDED.search(block.lines[0][-200:]) for block in prose)
    if introduced or len(prose) > _MOST_NOTES or names.count("from") > 1:
        return first
    typed = (n for n in range(first, rule) if any(f.name == "type" for f in blocks[n].fields))
    last = next(typed, first)
    marked = last > first and all(field.marked for field in blocks[last].fields)
    return last if marked and all(block.fields for block in blocks[last:rule]) else first


def _with_values_below(blocks: list[Block]) -> list[Block]:
    """Joins a type or a time to its label, where it stands on the line below."""
    joined: list[Block] = []
    for block in blocks:
        above = joined[-1] if joined else block
        field, value = above.fields[-1] if above.fields else None, block.lines[0].strip(" -*")
        awaits = field and field.name in ("type", "time") and not field.value
        below = above.kind == block.kind == "text" and above.end == block.start
        if field and awaits and below and not block.fields:
            field = field._replace(value=value, source=f"{field.source} {value}")
            fields, lines = [*above.fields[:-1], field], [*above.lines, *block.lines]
            joined[-1] = above._replace(fields=fields, lines=lines)
        else:
            joined.append(block)
    return joined


def _without_items(blocks: list[Block]) -> Iterator[Block]:
    """Treats an item under a field, such as `- type: int`, as part of that field's value."""
    indent = None
    for block in blocks:
        if indent is not None and block.indent > indent + 1:
            block = block if any(f.marked for f in block.fields) else block._replace(fields=())
        elif block.fields:
            indent = block.indent
        yield block


def _is_note(block: Block, may_be_prose: bool) -> bool:
    """Whether a header may follow this block. It may not if the block introduces a quotation."""
    line = block.lines[0].strip()
    if block.kind in ("rule", "table") or (block.fields and block.fields[0].marked):
        return True
    set_apart = block.kind == "heading" or block.indent or line.startswith(("*", "_", "<!--"))
    return bool(set_apart or block.fields or may_be_prose) and not _FORWARDED.search(line[-200:])


def _is_quoted(block: Block) -> bool:
    return block.lines[0].lstrip().startswith(">")


def _is_header(header: _Header, box: str) -> bool:
    """Whether these blocks are a header, and not prose.

    A line such as "Time: we have none." is prose, and so is "From: Paris" over "To: Rome".
    """
    fields = header.fields
    values = Values(fields, "", box)
    names = {field.name for field in values.understood}
    if not fields:
        return False
    sender, recipient = ("".join(words(values.first(end))) for end in ("from", "to"))
    writer, _, reader = ("".join(words(part)) for part in box.partition("-to-"))
    if _is_quoted(header.blocks[0]) and sender and sender == reader != writer:
        return False  # A reply that begins by quoting what it answers.
    if any(block.kind == "yaml" for block in header.blocks):  # It may be a sample of code.
        return len(names) > 1 and "from" in names
    addressed = (sender and sender == writer) or (recipient and recipient == reader)
    last = header.blocks[-2] if header.closed else header.blocks[-1]
    if last.kind == "table":  # It may be a table of data.
        ends = {"from", "time"} <= names or ({"from", "to"} <= names and header.closed)
        return len(fields) > 1 and bool(values.type or addressed or ends)
    marked = {field.name for field in fields if field.marked}
    if names & {"type", "subject"} or "type" in marked or "from" in marked & names:
        return True
    typed = len(words(values.first("type"))) == 1 and (header.closed or "from" in names)
    shown = marked or header.closed or addressed or {"from", "time"} <= names
    return bool(typed or (len(fields) > 1 and shown and (names or (marked and header.closed))))


def _kept(block: Block, understood: Sequence[Field]) -> Sequence[str]:
    """Returns the lines of a header's block that go to the top of the body."""
    if block.kind == "rule":
        return []
    if block.says_more:
        return [line.rstrip() for line in block.lines]
    # By identity, since the same field may be given twice.
    left = [field for field in block.fields if not any(field is each for each in understood)]
    if block.kind == "text" and len(left) == len(block.fields) < 2:
        return [line.rstrip() for line in block.lines]
    return [field.source for field in left]


class Values:
    """What the known fields say. Of one that is given twice, the first that is clear counts."""

    def __init__(self, fields: list[Field], title: str, box: str) -> None:
        self._fields = fields
        self.understood = [field for field in fields if not field.value]
        """The fields that were fully understood, and so need not be kept in the body."""
        self.subject = title or self.first("subject")
        self.understood += [f for f in self._named("subject") if f.value == self.subject]
        self.understood += [
            field
            for end in ("from", "to")
            for field in self._named(end)[:1]
            if _is_one_name(field.value, box)
        ]
        self.id = self._id()
        self.type = self._type()
        self.time = self._time()
        self.own_id = self.thread = self.in_reply_to = ""

    def read_references(self, header: Sequence[Block]) -> None:
        """Reads the id that its writer gave the letter, and the thread and letter that it names.

        An id outside front matter may be that of an order or a ticket, so the body keeps it too.
        """
        for block in header:
            for field in block.fields:
                label, value = "".join(words(field.label)), _bare(field.value)
                if field.name == "id" and value != self.id and not self.own_id:
                    self.own_id = value
                    if block.kind != "yaml":
                        continue
                elif label in _THREAD_LABELS and not self.thread:
                    self.thread = value
                elif label in _REPLY_LABELS and not self.in_reply_to:
                    self.in_reply_to = value
                else:
                    continue
                self.understood.append(field)

    @property
    def language(self) -> Literal["zh", "en"] | None:
        """The language of the labels, if there are any."""
        english = all("".join(words(field.label)).isascii() for field in self._fields)
        return None if not self._fields else "en" if english else "zh"

    def first(self, name: Name) -> str:
        """Returns a field's first value as it is written, or "" if it has none."""
        return next((field.value for field in self._named(name)), "")

    def _named(self, name: str) -> list[Field]:
        return [field for field in self._fields if field.name == name and field.value]

    def _id(self) -> str:
        for field in self._named("id"):
            if _ID.fullmatch(id := _bare(field.value)):
                self.understood.append(field)
                return id
        return ""

    def _type(self) -> LetterType | None:
        for field in self._named("type"):
            if type := type_named(field.value):
                self.understood.append(field)
                return type
            # Not "Reply needed", nor the template's own list of the three.
            lead = _REMARK.split(_URGENT.sub("", field.value).lstrip("([（【 "), maxsplit=1)[0]
            if (type := type_named(lead)) and not all(map(type_named, words(field.value))):
                return type
        return None

    def _time(self) -> datetime | None:
        fields = self._named("time")[:4]
        # A date and a time of day may have a line each, in either order.
        pairs = [(a, b) for a in fields for b in fields if a is not b and ":" not in a.value]
        for parts in [*pairs, *([field] for field in fields)]:
            if time := dates.parse(" ".join(_bare(field.value) for field in parts)):
                self.understood += parts
                return time
        before_remarks = (re.split("[(（#]", _bare(field.value))[0] for field in fields)
        return next(filter(None, map(dates.parse, before_remarks)), None)


def _bare(value: str) -> str:
    return value.strip("*_`\"' ")


def _is_one_name(value: str, box: str) -> bool:
    """Whether it names one agent and says no more, as "hermes" and "Agent B" do."""
    if "".join(words(value)) in ("".join(words(end)) for end in box.split("-to-")):
        return True
    parts = [part for part in _bare(value).split() if words(part)]
    if len(parts) > 3 or re.search(r"[,，、;；/&+(（\[<→和与及]", value):
        return False
    return len(parts) == 1 or all(part[0].isupper() or part.isdigit() for part in parts)
