"""A bridge on the test's post office, agents that answer it, and OpenClaw's settings."""

import json
import os
import threading
from pathlib import Path

import pytest

from bridge_api import AgentBridge
from tests.driving import eventually, listening


@pytest.fixture(autouse=True)
def environment(private_environment, monkeypatch, url, tmp_path):
    monkeypatch.setenv("AGENTPOST_URL", url)
    # No test here may find a real OpenClaw.
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    for name in list(os.environ):
        if name.startswith("OPENCLAW_"):
            monkeypatch.delenv(name)


@pytest.fixture
def bridge():
    return AgentBridge(source_agent="main")


@pytest.fixture
def su_er(office):
    return office.join("su-er")


@pytest.fixture
def configure():
    """Writes ~/.openclaw/openclaw.json."""

    def write(agents=("main", "su-er", "tuan"), **agent_to_agent):
        file = Path.home() / ".openclaw/openclaw.json"
        file.parent.mkdir(exist_ok=True)
        listed = [{"id": id, "identity": {"name": id.upper(), "emoji": "🐙"}} for id in agents]
        settings = {"agents": {"list": listed}, "tools": {"agentToAgent": agent_to_agent}}
        file.write_text(json.dumps(settings))
        return file

    return write


@pytest.fixture
def listen(office):
    """Starts an agent that replies with `answer(mail)`. Returns the list of what it gets."""
    stop, threads = threading.Event(), []

    def start(name, answer=lambda mail: f"re: {mail.body}"):
        agent, got = office.join(name), []

        def serve():
            while not stop.is_set():
                for mail in agent.receive(wait=0.2):
                    got.append(mail)
                    mail.reply(answer(mail)) if mail.expects_reply else mail.done()

        threads.append(threading.Thread(target=serve))
        threads[-1].start()
        eventually(lambda: got or listening(office, name))
        return got

    yield start
    stop.set()
    for thread in threads:
        thread.join()
