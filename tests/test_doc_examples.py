"""The examples in the user docs run as they are written. They are what a release must keep."""

import contextlib
import itertools
import re
import shlex
import sys
from pathlib import Path

import pytest

from agentpost.cli import commands, options
from tests.namespace import Namespace
from tests.test_docs import PAGES, blocks

SHELL_MARKS = {"&", "&&", "|", "||", ";", "<", ">"}
SUBSTITUTION = re.compile(r"\$\((.*?)\)")
# A worker that the page speaks of, but does not start.
ECHO = "agentpost join main su-er; agentpost run --as su-er -- sed s/^/Re:/ &\n"
SERVER = """
agentpost serve >/dev/null &
until curl -s http://127.0.0.1:7678/health; do sleep 0.1; done
"""
REPLY_BY_LETTER = """
(cd ~; until ls .shared-mailbox/reviewer-to-hermes/*.md; do sleep 0.1; done >/dev/null 2>&1
printf '**Type**: Reply\\n\\n---\\n\\nIt is green.' >.shared-mailbox/hermes-to-reviewer/a.md) &
"""


def shell(page, *numbers):
    """The page's blocks of shell, or those with these numbers, as one script."""
    found = blocks(page, "sh")
    return "".join(found[number] for number in numbers or range(len(found)))


def python(page):
    return "".join(f"python -c {shlex.quote(block)}\n" for block in blocks(page, "python"))


def deferring(page):
    """Serves the page's script that hands its task to qa, and gives it a task."""
    return f"""
agentpost join lead qa
agentpost run --as qa -- echo fine >/dev/null &
agentpost run --as lead -- sh -c {shlex.quote(shell(page, 1))} >/dev/null &
agentpost ask lead "Check it" --kind delegate --as me
"""


EXAMPLES = {
    "README.md": (lambda page: shell(page, -1) + python(page), ["HELLO\n"]),
    "README.zh-CN.md": (lambda page: shell(page, -1) + python(page), ["HELLO\n"]),
    "docs/guarantees.md": (shell, ["4 MiB"]),
    "docs/http.md": (
        lambda page: SERVER + shell(page, 2, 3, 4, 5, 6),
        ['"body": "Is the build green?"', '"body": "Yes."', '"HELLO"'],
    ),
    "docs/linked-folders.md": (lambda page: REPLY_BY_LETTER + shell(page, 0), ["It is green."]),
    "docs/loops.md": (shell, ["In all: 1 turn, 1,200 tokens, $0.0400.", "No mail is held"]),
    "docs/programs.md": (
        lambda page: shell(page, 0) + deferring(page) + python(page),
        ["HELLO\n", "QA says: fine\n", "replied\nYes.\n"],
    ),
    "docs/switching.md": (
        lambda page: ECHO + python(page) + shell(page),
        ["Re:你好", "请汇总本周", '"marked": 1'],
    ),
    "docs/tasks.md": (shell, ["Update the docs", "Version 2 is out."]),
    "docs/team.md": (lambda page: "agentpost join dev\n" + shell(page, 1), ["main is frozen"]),
}
"""For each page, its script and parts of what that prints. The tutorial, the frameworks and the
hosts have tests of their own."""


@pytest.mark.slow
@pytest.mark.parametrize("page", EXAMPLES)
def test_a_pages_examples_run_in_an_empty_home(page, tmp_path):
    script, expected = EXAMPLES[page]
    with contextlib.closing(Namespace(tmp_path, Path(sys.executable).parent)) as machine:
        status = machine.start("sh", "-ec", script(page)).wait()
        printed = machine.log.read_text()

    assert status == 0 and '{"error"' not in printed, printed
    assert all(part in printed for part in expected), printed


def commands_in(page):
    """The words of each `agentpost` command in the page's blocks of shell."""
    for block in blocks(page, "(?:sh|console)"):
        block = block.replace("\\\n", " ")
        lines = "\n".join([SUBSTITUTION.sub("1", block), *SUBSTITUTION.findall(block)])
        for line in re.findall(r"(?m)^(?:\$ )? *agentpost ([a-z].*)", lines):
            words = shlex.shlex(line, posix=True, punctuation_chars=True)
            words.whitespace_split = True
            yield list(itertools.takewhile(lambda word: word not in SHELL_MARKS, words))


def test_every_command_that_a_page_shows_is_understood():
    shown = [command for page in PAGES for command in commands_in(page)]
    assert len(shown) > 100

    for name, *words in shown:
        parser = options.Parser(prog=f"agentpost {name}")
        commands.define(name, parser)
        parser.read(words)  # It raises `Usage` for what it does not understand.
