"""What the READMEs and the page on hosts show, typed in with the real Claude Code and Codex."""

import re
import shlex
import sys
from pathlib import Path

import pytest

from tests.driving import eventually
from tests.hosts.model import Call, Say, steps
from tests.hosts.sandbox import TIMEOUT
from tests.test_docs import blocks

pytestmark = [pytest.mark.hosts, pytest.mark.timeout(600)]


def test_claude_code_consults_codex(sandbox):
    (shown,) = blocks("docs/hosts.md", "console")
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


def team_member(request):
    body = request.mail["body"]
    if body == "Do the impossible":
        return Say("That cannot be done.", ending="FAILED")
    return "We chose SQLite." if "PostgreSQL" in body else f"Finished: {body}"


@pytest.mark.parametrize("page", ["README.md", "README.zh-CN.md"])
def test_a_team_does_a_job_a_discussion_and_a_batch_whose_failure_is_shown(sandbox, page):
    start, work, morning = blocks(page, "sh")[2:5]
    sandbox.model.scripts |= {"claude": team_member, "codex": team_member}
    sandbox.env["PATH"] += f":{Path(sys.executable).parent}"
    sandbox.write(sandbox.folder / "jobs.txt", "Fix the login\nDo the impossible\n")
    up = sandbox.start("sh", "-ec", start)
    eventually(lambda: "Dashboard:" in sandbox.log.read_text() or up.poll(), TIMEOUT)

    asked = sandbox.run("sh", "-ec", work)
    assert asked.returncode == 0, asked.stderr
    assert "Finished:" in asked.stdout and "We chose SQLite." in asked.stdout
    eventually(lambda: "No open tasks" in sandbox.agentpost("tasks"), TIMEOUT)

    read = sandbox.run("sh", "-ec", morning)
    assert read.returncode == 0, read.stderr
    assert "Finished: Fix the login" in read.stdout
    failed = sandbox.agentpost("results", "--failed", "--as", "me")
    assert "That cannot be done." in failed and "Fix the login" not in failed
