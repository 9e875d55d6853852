"""Bodies are formatted, and whatever they hold stays text."""

from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentpost.server.dashboard.markdown import gist, render

TAGS = "p br hr em strong s code pre a span blockquote ul ol li table thead tbody tr th td"
ATTRIBUTES = {"href", "title", "rel", "target", "class", "tabindex", "start"}
PIECES = [
    *"[]()<>!\"'`*#|\\ \n",
    *("<script>", "<img src=x onerror=x>", "javascript:x", "JaVa\tScRiPt:x", "&#106;avascript:x"),
    *(
        "data:image/png;base64,AA",
        "http://127.0.0.1/",
        "//host",
        "/dashboard",
        "```",
        "![a](",
        "](",
    ),
    *("\n[a]: ", "[a]", "\n|a|\n|-:|\n", " onclick=x ", "\n1. "),
]


class Elements(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.found = []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.found.append((tag, dict(attributes)))


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_no_body_yields_more_than_text_and_outward_links(body):
    for tag, attributes in Elements(render(body)).found:
        assert tag in TAGS.split() and attributes.keys() <= ATTRIBUTES
        assert tag != "a" or attributes["href"].startswith(("http://", "https://", "mailto:"))


@pytest.mark.parametrize(
    ("body", "part"),
    [
        ("```html\n<b>\n```", "<code>&lt;b&gt;</code>"),
        ("    <b>", "<code>&lt;b&gt;</code>"),
        ("one\ntwo", "one<br />\ntwo"),
        ("# Title", '<p class="h1">Title</p>'),
        ("|a|\n|-:|\n|1|", '<td class="right">1</td>'),
        ("![chart](https://example.org/a.png)", '><span class="picture">chart</span></a>'),
        ("[bank](https://example.org)", 'title="https://example.org"'),
        ("<b>" * 30_000, "<code>&lt;b&gt;"),
    ],
    ids=lambda value: value[:20],
)
def test_markdown_is_shown_as_people_expect(body, part):
    assert part in render(body)


@pytest.mark.parametrize(
    "body",
    [
        "|a" * 200 + "\n" + "|-" * 200 + "\n" + "a\n" * 300 + "end",
        "[a]: http://example.org/" + "y" * 2000 + "\n\n" + "[a] " * 400 + "end",
        ">" * 100 + " end",
        "- " * 30 + "end",
    ],
    ids=["wide table", "references", "quotes", "lists"],
)
def test_a_contrived_body_neither_swells_nor_loses_text(body):
    assert "end" in render(body) and len(render(body)) < 10 * len(body)


def test_a_gist_is_one_short_line_that_reads_forwards():
    assert gist("## Done\n\n**all** `41` pass") == "Done all 41 pass"
    assert gist("| a | b |\n| - | -: |\n| 1 | 2 |") == "a | b 1 | 2"
    assert gist("see [the log](https://example.org).") == "see the log."
    assert gist("x" * 500, 10) == "x" * 10 + "…"
    assert "\u202e" not in gist("report\u202efdp.exe")


def test_a_bare_address_is_a_link_and_a_file_name_is_not():
    shown = render("See https://example.org/a_b_c?d=1, setup.py and ftp://example.org.")
    links = [attributes["href"] for tag, attributes in Elements(shown).found if tag == "a"]
    assert links == ["https://example.org/a_b_c?d=1"]
    assert 'href="https://example.org/a"' in render("请看https://example.org/a，然后告诉我。")
