"""What is picked out of a long text is what the person is looking for."""

import pytest

from agentpost.server.dashboard.excerpts import error_line, marked


@pytest.mark.parametrize(
    ("text", "sought", "shown"),
    [
        ("Concatenate the cat", "cat", "Concatenate the <mark>cat</mark>"),
        ("Concatenate", "cat", ""),
        ("用cat命令", "CAT 命令", "用<mark>cat</mark><mark>命令</mark>"),
        ("a Café <b>", "cafe", "a <mark>Café</mark> &lt;b&gt;"),
        ("2 in v1.2", "v1.2", "2 in <mark>v1.2</mark>"),
        ("a => b", "=>", "a <mark>=&gt;</mark> b"),
        ("x" * 9000 + " end", "end", "…" + "x" * 39 + " <mark>end</mark>"),
    ],
    ids=range(7),
)
def test_only_what_a_search_finds_is_marked(text, sought, shown):
    assert marked(text, sought) == shown


@pytest.mark.parametrize(
    ("output", "line"),
    [
        (
            'a.js:1\nthrow new Error("no key");\n^\n\nError: no key\n    at main (a.js:1:7) {\n'
            "  code: 'E'\n}\n\nNode.js v20.20.2\n",
            "Error: no key",
        ),
        (
            "throw 'no'\n^\nno\n(Use `node --trace-uncaught ...`)\n\nNode.js v20.20.2",
            "no",
        ),
        ("KeyError: 'a'\n\nDuring handling…\n  File x\nos.OSError: full\n", "os.OSError: full"),
        ("panic: nil map\n\ngoroutine 1 [running]:\nexit status 2", "panic: nil map"),
        ("pushing the image\nregistry: disk full", "registry: disk full"),
        (" \n", ""),
    ],
    ids=range(6),
)
def test_a_failure_is_told_by_the_line_that_names_it(output, line):
    assert error_line(output) == line
