"""The first screen of each README, typed in with the real Claude Code and Codex."""

import re
import shlex

import pytest

from tests.hosts.model import Call, steps
from tests.test_docs import blocks

pytestmark = [pytest.mark.hosts, pytest.mark.timeout(600)]


@pytest.mark.parametrize("page", ["README.md", "README.zh-CN.md"])
def test_claude_code_consults_codex(sandbox, page):
    (shown,) = blocks(page, "console")
    _, (reviewer, question), (_, opinion), (_, answer) = re.findall(r"→ (\S+)  (.*)", shown)
    consult = Call("ask", {"to": reviewer, "body": question})
    sandbox.model.scripts |= {"claude": steps(consult, answer), "codex": steps(opinion)}

    for command, lines in re.findall(r"^\$ agentpost (.*)\n((?:[^$].*\n)*)", shown, re.MULTILINE):
        if command == "run &":
            sandbox.serve()
            continue
        printed = sandbox.agentpost(*shlex.split(command))
        if lines:
            assert re.sub(r"(?m)^.* sent +\w+ ", "…", printed) == lines

    assert opinion in sandbox.model.requests["claude"][-1].results[0]
