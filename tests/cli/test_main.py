"""The frame of the command line: help, completion, and what a command may import."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from agentpost.cli import main, options
from agentpost.cli.commands import COMMANDS

DOCS = Path(__file__).parents[2] / "docs"
HEAVY = {"asyncio", "dataclasses", "filelock", "httpx", "inspect", "mcp", "msgspec", "psycopg"}
HEAVY |= {"hashlib", "logging", "pathlib", "shutil", "socket", "subprocess"}


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help_for_each_argument_and_is_in_the_docs(name):
    parser = options.Parser(prog=name)
    main.define(name, parser)

    assert parser.description and parser.format_help()
    assert [action.dest for action in parser._actions if not (action.help or action.choices)] == []
    assert f"`{name}" in (DOCS / "commands.md").read_text(encoding="utf-8")


def test_the_overview_lists_the_commands_and_a_slip_is_corrected(cli):
    overview = cli().stdout

    assert all(f"\n  {name} " in overview for name in COMMANDS)
    assert 'Did you mean "inbox"' in cli("inbx", status=2).stderr
    assert "Options go after the command" in cli("--as", "bob", "inbox", status=2).stderr


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("agentpost inb", "inbox"),
        ("agentpost inbox --wa", "--wait"),
        ("agentpost send re", "reviewer"),
    ],
)
def test_bash_completes_commands_options_and_agents(office, url, typed, offered):
    office.join("reviewer")
    script = """
        eval "$(agentpost completion bash)"
        COMP_LINE=$0 COMP_POINT=${#0}; _python_argcomplete agentpost; echo "${COMPREPLY[@]}"
    """
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"AGENTPOST_URL": url, "PATH": path}

    done = subprocess.run(["bash", "-c", script, typed], env=env, capture_output=True, text=True)

    assert done.stdout.split() == [offered]


def test_the_commands_for_each_message_import_nothing_heavy(cli, alice):
    def imports(*words):
        done = cli(*words, "--as", "alice", env={"PYTHONPROFILEIMPORTTIME": "1"})
        ours = done.stderr.partition(" agentpost\n")[2]  # What Python itself loads is not ours.
        return {line.rpartition("|")[2].strip() for line in ours.splitlines()}

    loaded = imports("send", "alice", "hello") | imports("inbox")
    alice.send("alice", "again")
    loaded |= imports("reply", alice.receive()[0].claim, "hi")

    assert "apsw" in loaded and not loaded & HEAVY
