"""Terminals of a host that is connected with no name, driven as its hooks or plugin would."""

import asyncio
import json
import os
import subprocess
import sys
import threading
from dataclasses import replace

import pytest

from agentpost.hosts.catalogue import host_of
from agentpost.hosts.connection import Connection, state_of
from agentpost.hosts.terminals.terminal import Terminal
from agentpost.hosts.terminals.tools import TerminalTools
from agentpost.mcp.sdk import Origin


class Driven(Terminal):
    """A terminal with the steps that its host and its model take."""

    def wake(self):
        """What its model is shown if mail wakes it now, or None."""
        if self.news(0).action != "wake":
            return None
        return self.before_turn(self.wait_for_notice(threading.Event()), by_person=False)

    def call(self, tool, **arguments):
        self.news(0)
        called = TerminalTools(lambda _: self).call_tool(Origin(None), 1, tool, arguments)
        return json.loads(asyncio.run(called)["content"][0]["text"])


@pytest.fixture
def connect(url, tmp_path):
    """Records a connection of Claude Code, by default the one with no name."""

    def connect(agent="", folder=tmp_path / "shop", url=url, **fields):
        folder.mkdir(exist_ok=True)
        made = Connection(agent, url, "claude", "/nowhere/claude", str(folder), "", **fields)
        made = replace(made, state=str(state_of(url, agent)))
        if not agent:
            made = replace(made, state=host_of(made).terminal_settings)
        made.save()
        return host_of(made)

    return connect


@pytest.fixture
def host(connect, created):
    return connect()


@pytest.fixture
def open_terminal(host, tmp_path):
    def open_terminal(key, folder="shop", pid=os.getpid(), **given):  # noqa: B008
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        given.setdefault("session", f"session of {key}")
        return Driven.open(host, key, folder=tmp_path / folder, pid=pid, **given)

    return open_terminal


@pytest.fixture
def me(office, created):
    return office.join("me")


@pytest.fixture
def process():
    """A process that stands for a host, and that a test may kill."""
    with subprocess.Popen([sys.executable, "-S", "-c", "input()"], stdin=subprocess.PIPE) as child:
        yield child
        child.kill()
