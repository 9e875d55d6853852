"""The frame of the command line: help, completion, and what a command may import."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from agentpost.cli import options
from agentpost.cli.commands import COMMANDS, define
from tests.driving import AGENTPOST

HEAVY = {"asyncio", "dataclasses", "filelock", "httpx", "inspect", "mcp", "msgspec", "psycopg"}
HEAVY |= {"hashlib", "logging", "pathlib", "shutil", "socket", "subprocess", "psutil"}


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help_for_each_argument(name):
    parser = options.Parser(prog=name)
    define(name, parser)

    assert parser.description and parser.format_help()
    assert [action.dest for action in parser._actions if not (action.help or action.choices)] == []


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
        done = cli(*words, "--as", "alice", input=b"hi", env={"PYTHONPROFILEIMPORTTIME": "1"})
        ours = done.stderr.partition(" agentpost\n")[2]  # What Python itself loads is not ours.
        return {line.rpartition("|")[2].strip() for line in ours.splitlines()}

    loaded = imports("send", "alice", "hello") | imports("inbox")
    loaded |= imports("send", "alice", "-")
    alice.send("alice", "again")
    loaded |= imports("reply", alice.receive()[0].claim, "hi")

    assert "apsw" in loaded and not loaded & HEAVY


def test_send_and_inbox_load_neither_each_others_code_nor_the_reports(cli, alice):
    def imports(*words):
        done = cli(*words, "--as", "alice", env={"PYTHONPROFILEIMPORTTIME": "1"})
        return set(re.findall(r"agentpost\.(?:office\.)?(\S+)", done.stderr))

    sending, reading = imports("send", "alice", "hello"), imports("inbox")

    assert "mail.sending" in sending - reading and "cli.views" in reading - sending
    assert not sending & {"notices", "agents.activity", "agents.terminals", "limits.allowlist"}
    assert not (sending | reading) & {"reports", "usage", "turns.deferring", "cli.standing"}
    assert not (sending | reading) & {"tasks.endings", "tasks.discussions", "agents.lookalikes"}


def test_the_commands_for_each_message_define_no_type_by_its_name():
    """`typing` compiles such a name, and a process's first compilation takes a millisecond.

    So a module with a NamedTuple does without `from __future__ import annotations`.
    """
    script = """if True:
        import typing
        typing.ForwardRef.__init__ = lambda _, name, *rest, **more: exit(name)
        import agentpost.cli.main, agentpost.cli.reading, agentpost.cli.writing
        import agentpost.client.asking, agentpost.office.desk.local, agentpost.store.sqlite.store
    """

    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)

    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("body", ["-help me", "-hh", "---", "---\ntitle:x\n---", "->x", "-5°C"])
def test_a_text_that_cannot_be_an_option_needs_no_dashes_before_it(cli, alice, body):
    sent = cli.json("send", "alice", body, "--subject", body, "--as", "alice")

    assert (sent["body"], sent["subject"]) == (body, body)


def test_options_may_stand_between_arguments_but_strays_are_refused(cli):
    joined = cli.json("join", "alice", "--group", "team", "bob")

    assert [(each["name"], each["groups"]) for each in joined] == [
        ("alice", ["team"]),
        ("bob", ["team"]),
    ]
    assert json.loads(cli("config", "max_turns", "--json", "7").stdout) == {"max_turns": 7}
    assert "Put quotes" in cli("send", "bob", "two", "words", status=2).stderr
    assert "--urgent" in cli("send", "bob", "hello", "--urgent", status=2).stderr


@pytest.mark.parametrize("words", [("--about", "\udcff"), ("--leave-group", "a/b")])
def test_a_refused_join_creates_no_post_office(cli, url, words):
    cli("join", "alice", *words, status=1)

    assert not os.path.exists(url)


@pytest.mark.parametrize(
    ("line", "status", "said"),
    [
        ('"$@" send alice - 0>/dev/null', 2, "cannot be read"),
        ('"$@" send alice - <&-', 2, "cannot be read"),
        ('"$@" send alice hello 1</dev/null', 1, "sent all the same"),
        ('"$@" inbox --wait soon 2</dev/null', 2, ""),
        ('"$@" log --limit 1 --json 2>&- | grep -c . >&2', 0, "1"),
        ("\"$@\" join bob --url $'\\xff'", 1, "not valid Unicode"),
        ('mkdir gone; cd gone; rmdir ../gone; "$@" agents --url post', 1, "cannot be found"),
    ],
)
def test_broken_streams_and_places_get_a_clear_error(url, alice, tmp_path, line, status, said):
    env = os.environ | {"AGENTPOST_URL": url, "AGENTPOST_AGENT": "alice"}
    shell = ["bash", "-c", line, "bash", *AGENTPOST]

    done = subprocess.run(shell, env=env, cwd=tmp_path, capture_output=True, text=True)

    assert (done.returncode, done.stdout) == (status, "")
    assert said in done.stderr and "Traceback" not in done.stderr


def test_the_process_ends_only_after_its_threads_its_exit_functions_and_its_output():
    script = """if True:
        import atexit, threading
        import agentpost.__main__, agentpost.cli.main

        def command():
            threading.Timer(0.05, print, ["thread"]).start()
            atexit.register(print, "exit function")
            return 3

        agentpost.cli.main.main = command
        agentpost.__main__.run()
    """

    done = subprocess.run([sys.executable, "-E", "-c", script], capture_output=True, text=True)

    assert (done.returncode, done.stdout) == (3, "thread\nexit function\n")
