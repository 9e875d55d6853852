"""Shows a body as Markdown, in which nothing runs, loads, or passes for a part of the page."""

from __future__ import annotations

import functools
import html
import re
from collections.abc import Sequence
from typing import Any

from linkify_it import LinkifyIt  # type: ignore[import-untyped]
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markupsafe import Markup

_LONGEST = 60_000
"""Parsing takes time, so a longer body is shown as it is."""

_DEEPEST = 20
_MARKS = re.compile(r"```\w*|\*\*|`|^#{1,6} |^\|[-:| ]+$|^\| | \|$", re.MULTILINE)
_LINK = re.compile(r"!?\[([^][]+)]\(https?://[^ )]*\)")
_TAG = re.compile("<[^>]*>")
_WIDE_PUNCTUATION = re.compile("[，。、；：！？（）【】「」“”]")
_REORDERING = re.compile("[\u202a-\u202e\u2066-\u2069]")


class _Addresses(LinkifyIt):  # type: ignore[misc]
    def test_schema_at(self, text: str, name: str, position: int) -> int:
        # In Chinese no space follows an address, but punctuation does.
        length = super().test_schema_at(text, name, position)
        stop = _WIDE_PUNCTUATION.search(text, position, position + length)
        return int(stop.start() - position if stop else length)


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        # A relative link would lead into the dashboard, under words of the sender's choosing.
        return url.lower().startswith(("https://", "http://", "mailto:"))


class _Renderer(RendererHTML):
    """Each method named after a type of token writes that type."""

    def link_open(self, tokens: Sequence[Token], idx: int, *_: Any) -> str:
        return _link(tokens[idx].attrs["href"])

    def image(self, tokens: Sequence[Token], idx: int, *_: Any) -> str:
        source, before = tokens[idx].attrs["src"], tokens[max(idx - 1, 0)]
        label = Markup('<span class="picture">{}</span>').format(tokens[idx].content or source)
        return str(label) if before.type == "link_open" else f"{_link(source)}{label}</a>"

    def fence(self, tokens: Sequence[Token], idx: int, *_: Any) -> str:
        return preformatted(tokens[idx].content.removesuffix("\n"))

    def code_block(self, tokens: Sequence[Token], idx: int, *_: Any) -> str:
        return self.fence(tokens, idx)

    def heading_open(self, tokens: Sequence[Token], idx: int, *_: Any) -> str:
        return f'<p class="{tokens[idx].tag}">'

    def heading_close(self, *_: Any) -> str:
        return "</p>"

    def table_open(self, *_: Any) -> str:
        return '<table tabindex="0">'

    def td_open(self, tokens: Sequence[Token], idx: int, *_: Any) -> str:
        # The content security policy forbids the `style` in which alignment comes.
        side = str(tokens[idx].attrs.get("style", "left")).rpartition(":")[2]
        return f'<{tokens[idx].tag} class="{side}">'

    th_open = td_open


def _parser(*extras: str) -> MarkdownIt:
    options = {"html": False, "breaks": True, "linkify": True, "maxNesting": _DEEPEST}
    # Links by reference are left as text: one long address, used often, would be megabytes.
    parser = _Parser("commonmark", options, renderer_cls=_Renderer)
    # Only an address with its scheme is a link: setup.py and README.md are files, not sites.
    parser.linkify = _Addresses(options={"fuzzy_link": False, "fuzzy_email": False})
    return parser.enable(["linkify", *extras]).disable("reference")


_WITH_TABLES, _WITHOUT_TABLES = _parser("strikethrough", "table"), _parser("strikethrough")


def render(body: str) -> Markup:
    """The body as HTML."""
    return _render(body) if len(body) <= _LONGEST else _as_it_is(body)


@functools.lru_cache(maxsize=500)
def _render(body: str) -> Markup:
    # Short rows are filled up with cells, so a wide head and many lines would be megabytes too.
    lines = body.splitlines()
    cells = len(lines) * max((line.count("|") for line in lines), default=0)
    parser = _WITH_TABLES if cells <= len(body) else _WITHOUT_TABLES
    tokens = parser.parse(body)
    if any(token.level >= _DEEPEST - 1 for token in tokens):  # The parser has left text out.
        return _as_it_is(body)
    return Markup(parser.renderer.render(tokens, parser.options, {}))


def alters(body: str) -> bool:
    """Whether rendering drops any of its characters, as it does from `__init__.py` or `a*b*c`."""
    text = html.unescape(_TAG.sub("", str(render(body))))
    return text.split() != body.split()


def _as_it_is(body: str) -> Markup:
    return Markup('<pre class="wrapped"><code>{}</code></pre>').format(body)


def preformatted(text: str) -> str:
    """A block of code, which the keyboard can reach in order to scroll it."""
    return str(Markup('<pre tabindex="0"><code>{}</code></pre>').format(text))


def gist(text: str, longest: int = 160) -> str:
    """The opening of a body on one line, without its loudest marks."""
    line = " ".join(_MARKS.sub("", _LINK.sub(r"\1", text[: longest * 4])).split())
    return in_order(line if len(line) <= longest else line[:longest].rstrip() + "…")


def in_order(text: str) -> str:
    """Without the characters that reverse what follows them, as in a disguised file name."""
    return _REORDERING.sub("\ufffd", text)


def _link(target: object) -> str:
    # The title shows where it really leads.
    opening = Markup(
        '<a href="{0}" title="{0}" rel="noopener noreferrer nofollow" target="_blank">'
    )
    return str(opening.format(target))
