"""The README and the pages say what is so: their examples run, and their links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*.md")])


def blocks(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(f"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def run(*command):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(command, env=os.environ | {"PATH": path}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("page", ["README.md", "README.zh-CN.md"])
def test_the_readmes_examples_run(page):
    (shell,) = [block for block in blocks(page, "sh") if block.startswith("agentpost")]
    (python,) = blocks(page, "python")

    assert "HELLO\n" in run("sh", "-ec", f"trap 'kill $!; wait' EXIT\n{shell}")
    run(sys.executable, "-c", python)
    assert "answer" in run("agentpost", "inbox", "--as", "alice")


@pytest.mark.slow
def test_the_python_pages_examples_run():
    printed = [run(sys.executable, "-c", block) for block in blocks("docs/python.md", "python")]

    assert "".join(printed) == "Yes.\nYes.\n"


@pytest.mark.slow
def test_the_conversation_pages_commands_run():
    printed = run("sh", "-ec", "".join(blocks("docs/conversations.md", "sh")))

    assert "No mail is held" in printed and "manager:*" in printed


@pytest.mark.slow
def test_the_task_pages_commands_run():
    printed = run("sh", "-ec", "".join(blocks("docs/tasks.md", "sh")))

    assert "dev is building it" in printed and "Version 2 is out." in printed


@pytest.mark.parametrize("readme", ["README.md", "README.zh-CN.md"])
def test_the_readme_leads_to_every_page(readme):
    text = (ROOT / readme).read_text(encoding="utf-8")

    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in text] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
