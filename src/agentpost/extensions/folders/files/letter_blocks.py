"""Parses the top of a letter into blocks of labelled fields, from lines, table rows and YAML."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from agentpost.office.values.names import fold

Name = Literal["from", "to", "time", "type", "subject", "id"]
Kind = Literal["text", "heading", "rule", "table", "yaml", "code"]

_LABELS: dict[Name, str] = {
    "from": "from sender sentby 发件人 發件人 寄件人 发信人 發信人 寄信人 写信人 发送人 "
    "发送者 發送者 寄件者 发送方 发件方 发件 来自 來自",
    "to": "to recipient recipients receiver sentto 收件人 收信人 收件者 接收人 接收者 接收方 "
    "收件方 收件 发给 致",
    "time": "time date datetime dateandtime timestamp sent sentat senton created createdat "
    "datesent timesent 时间 時間 日期 发送时间 發送時間 发信时间 发件时间 写信时间 创建时间 "
    "发送日期 日期时间 时间戳",
    "type": "type kind messagetype msgtype lettertype mailtype 类型 類型 类别 類別 消息类型 "
    "訊息類型 信息类型 信件类型 信件類型 邮件类型 郵件類型",
    "subject": "subject title topic 主题 主題 标题 標題 主旨",
    "id": "id messageid 编号 編號",
}
_NAME_OF = {label: name for name, labels in _LABELS.items() for label in labels.split()}
_COLUMN_TITLES = {"field", "key", "item", "header", "value", "content", "details"}
_COLUMN_TITLES |= {"字段", "项目", "属性", "项", "内容", "值"}

# A header is short. The limits keep the cost of a huge letter that of a small one.
_MOST_LINES, _LONGEST_LINE = 200, 1000

# Without these rules an indented field is no code, and `---` under a field makes no heading of it.
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")
_MARKDOWN.disable(["code", "lheading", "reference", "inline", "text_join"])

_UNSEEN = re.compile(r"\x1b\[[\d;]*m|\u200b")
_TAG = re.compile(r"</?(?:b|strong|br) ?/?>")
_EMPHASIS = re.compile(r"[^\w*<`]*(\*\*|__|<b>|<strong>|\*|`)")
_WITH_COLON = re.compile(r"([^:：|｜]{1,40}?)(?:(?<!\d)[:：]|[:：](?!\d))(.*)")
_WITHOUT_COLON = re.compile(r"(\W*(?:\*\*[^*]+\*\*|【.+?】|\[.+?\]))(?! ?[:：]) ?[-–—=]?(.+)")
_PLAIN_FIELD = re.compile(r"(\w[\w-]*): +(\w(?:[^:]|:(?=\S))*)(?<!\s)")
_BETWEEN_FIELDS = re.compile(r" *([|｜·•;；]|<br ?/?>) *|[,，]?(?: →| ->| /)?\s+|，")


class Field(NamedTuple):
    """A label and its value.

    `name` is None for a label that we do not know. A field is `marked` if it has more markup than a
    colon, such as bold type.
    """

    name: Name | None
    label: str
    value: str
    marked: bool
    source: str


class Block(NamedTuple):
    """Lines of the letter from `start` on, with the fields in them and the `indent` of its text."""

    kind: Kind
    start: int
    lines: Sequence[str]
    fields: Sequence[Field] = ()
    indent: int = 0

    @property
    def end(self) -> int:
        """The number of the line that follows it."""
        return self.start + len(self.lines)

    @property
    def is_known(self) -> bool:
        """Whether it has a label of ours."""
        return any(field.name for field in self.fields)

    @property
    def says_more(self) -> bool:
        """Whether it has words outside its fields, as a YAML comment or a surplus cell is."""
        said = {word for field in self.fields for word in words(f"{field.label} {field.value}")}
        said |= _COLUMN_TITLES if self.kind == "table" else {"yaml", "yml", "text"}
        return not said.issuperset(words("\n".join(self.lines)[self.indent :]))


def words(text: str) -> list[str]:
    """Returns the words of a text, in lower case and without its markup."""
    return re.findall(r"[^\W_]+", fold(_TAG.sub(" ", _UNSEEN.sub("", text))))


def front_matter(lines: Sequence[str], at: int) -> Block | None:
    """Returns the YAML mapping between two `---`, if one begins at this line."""
    top = [line.rstrip() for line in lines[at : at + _MOST_LINES]]
    end = next((n for n, line in enumerate(top) if n and line in ("---", "...")), None)
    if end and top[0] == "---" and (fields := _yaml_fields("\n".join(top[1:end]))):
        return Block("yaml", at, lines[at : at + end + 1], fields)
    return None


def blocks(lines: Sequence[str], at: int, most: int = _MOST_LINES) -> Iterator[Block]:
    """Yields the blocks in up to `most` lines from this one on. Only blank lines are left out."""
    top = lines[at : at + most]
    # The parser must count lines as we do, and take every kind of space for one.
    plain = [re.sub(r"\s", " ", _UNSEEN.sub("", line[:_LONGEST_LINE])) for line in top]
    found = {block.start: block for block in _parsed(_MARKDOWN.parse("\n".join(plain)), plain)}
    n = 0
    while n < len(top):
        block = found.get(n) or Block("text", n, top[n : n + 1])
        source = top[n : block.end]
        if any(len(line) > _LONGEST_LINE for line in source):
            block = block._replace(kind="text", fields=())
        if top[n].strip():
            yield block._replace(start=at + n, lines=source)
        n = block.end


def _parsed(tokens: list[Token], lines: list[str]) -> Iterator[Block]:
    for n, token in enumerate(tokens):
        start, end = token.map or (0, 0)
        if token.type == "hr":
            yield Block("rule", start, lines[start:end])
        elif token.type == "fence":
            fields = (
                _yaml_fields(token.content) if token.info in ("", "yaml", "yml", "text") else []
            )
            yield Block("yaml" if fields else "code", start, lines[start:end], fields)
        elif token.type == "table_open":
            yield from _table(tokens[n:], lines)
        elif token.type in ("paragraph_open", "heading_open"):
            kind: Kind = "text" if token.type == "paragraph_open" else "heading"
            for at, text in enumerate(map(str.strip, tokens[n + 1].content.split("\n")), start):
                if re.fullmatch(r"[—–]-?|[—–─━=]{2,}", text):
                    yield Block("rule", at, [lines[at]])
                else:
                    indent = max(lines[at].find(text), 0) if kind == "text" else 0
                    yield Block(kind, at, [lines[at]], _line_fields(text), indent)


def _table(tokens: list[Token], lines: list[str]) -> Iterator[Block]:
    """Yields a table's blocks.

    Its labels are in the first column, or over a single row of values.
    """
    rows: dict[int, list[str]] = {}
    for token in tokens:
        if token.type == "table_close":
            break
        if token.type == "tr_open" and token.map:
            cells = rows[token.map[0]] = []
        elif token.type == "inline":
            cells.append(token.content)
    (first, titles), *others = rows.items()
    if sum(bool(_name(cell)) for cell in titles) > 1 and not any(_name(c[0]) for _, c in others):
        pairs = zip(titles, others[0][1], strict=True) if len(others) == 1 else ()
        yield Block("table", first, lines[first : max(rows) + 1], [_cells(*p) for p in pairs])
        return
    for at, cells in rows.items():
        source = lines[at : at + (2 if at == first else 1)]
        if "|" not in source[0]:  # A table takes in the lines that follow it without a gap.
            yield Block("text", at, source, _line_fields(source[0].strip()))
        else:
            yield Block("table", at, source, _row(cells))


def _row(cells: list[str]) -> list[Field]:
    if _COLUMN_TITLES.issuperset(words(" ".join(cells))):
        return []
    if (field := _field(cells[0])) and field.value:
        return [each for cell in cells for each in _line_fields(cell)]
    return [_cells(*pair) for pair in zip(cells[::2], cells[1::2], strict=False) if any(pair)]


def _cells(label: str, value: str) -> Field:
    return Field(_name(label), label, value, True, f"{label.rstrip(':：')}: {value}")


def _line_fields(text: str) -> list[Field]:
    """Returns the fields of one line, which may hold several."""
    text = text.removesuffix("\\").removesuffix("<br>").strip()
    if text.startswith("|"):  # A table whose writer left out the row of dashes.
        return _row([cell.strip() for cell in text.strip("|").split("|")])
    if not (current := _field(text)):
        return []
    fields, start = [], 0
    for gap in _BETWEEN_FIELDS.finditer(text):
        following = _field(text[gap.end() :]) if gap.start() > start else None
        if not following or following.marked != current.marked:
            continue
        # Within free text, a space and a word with a colon are just more of that text.
        free_text = current.name in (None, "subject")
        clear = gap[1] or following.marked or (following.name and not free_text)
        if clear and (ended := _field(text[start : gap.start()])) and words(ended.value):
            fields.append(ended)
            current, start = following, gap.end()
    return [*fields, current]


def _field(text: str) -> Field | None:
    match = _WITHOUT_COLON.fullmatch(text)
    if match and (name := _name(match[1])) and not re.search("[:：]", match[1]):
        return Field(name, match[1], match[2].strip(), True, text)
    if not (match := _WITH_COLON.fullmatch(text)) or not 0 < len(words(match[1])) <= 4:
        return None
    label, value = match[1], match[2].strip()
    if emphasis := _EMPHASIS.match(label):
        closing = emphasis[1].replace("<", "</")
        if closing not in label[emphasis.end() :]:  # It ends after the colon, or after the value.
            early = value.startswith(closing)
            value = value.removeprefix(closing) if early else value.removesuffix(closing)
    return Field(_name(label), label, value.strip(), bool(emphasis), text)


def _name(label: str) -> Name | None:
    """Returns the field that a label names, ignoring emoji, markup and a translation beside it."""
    parts = words(label)
    names = {_NAME_OF.get(word) for word in parts}
    return _NAME_OF.get("".join(parts)) or (names.pop() if len(names) == 1 else None)


def _yaml_fields(text: str) -> list[Field]:
    """Returns a YAML mapping's fields.

    It builds no objects, so `no` stays a word and aliases are free.
    """
    if ":" not in text or len(text) > 16 * _LONGEST_LINE:
        return []
    # The parser would take most of the time that a letter needs, and finds no more in such lines.
    if all(plain := [_PLAIN_FIELD.fullmatch(line) for line in text.strip("\n").split("\n")]):
        return [Field(_name(m[1]), m[1], " ".join(m[2].split()), True, m[0]) for m in plain if m]
    from ruamel.yaml import YAML, MappingNode, ScalarNode
    from ruamel.yaml.error import YAMLError

    try:
        root = YAML(typ="base", pure=True).compose(text)
    except (YAMLError, RecursionError, ValueError, OverflowError, AssertionError):
        return []
    pairs = root.value if isinstance(root, MappingNode) else []
    starts = [key.start_mark.index for key, _ in pairs]
    fields = []
    for (key, node), start, end in zip(pairs, starts, [*starts[1:], len(text)], strict=False):
        source = text[start:end].rstrip()
        label, _, value = source.partition(":")
        # To YAML, the end of `subject: Fix #12` is a comment. To its writer it is not.
        if isinstance(node, ScalarNode) and (node.style or "\n" in value):
            value = node.value
        name = _name(label) if isinstance(key, ScalarNode) else None
        fields.append(Field(name, label, " ".join(value.split()), True, source))
    return fields
