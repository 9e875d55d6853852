"""Every example runs as a user would run it, and leaves the user's post office alone."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[2] / "examples"
PRINTS = {
    "shell.sh": ["HELLO, WORLD", "│ SENT WHILE YOU WERE OUT"],
    "asyncio_team.py": [
        "the quick brown fox: 4 words (attempt 1)",
        "jumps over: 2 words (attempt 1)",
        "the lazy dog: 3 words (attempt 2)",
    ],
    "deferred_task.py": [
        *(f"Deferred. Subtasks that it waits for: {number}" for number in (3, 2, 1)),
        "manager: Shipped. Tested the lexer by dev1 and the parser by dev2.",
    ],
    "langgraph_team.py": [
        "writer: Mail is good.",
        "reviewer: Say why.",
        "writer: Mail survives a crash.",
        "reviewer: Approved.",
    ],
}


@pytest.mark.parametrize("name", sorted(path.name for path in EXAMPLES.glob("[a-z]*.[ps][yh]")))
def test_the_example_prints_what_it_promises(name):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        [sys.executable if name.endswith(".py") else "sh", EXAMPLES / name],
        env={"PATH": path, "HOME": os.environ["HOME"]},
        capture_output=True,
        encoding="utf-8",
        timeout=150,
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert [line for line in done.stdout.splitlines() if line in PRINTS[name]] == PRINTS[name]
    assert os.listdir(os.environ["HOME"]) == []
