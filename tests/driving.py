"""Drives a post office from outside: real commands, its clock, and patient waiting."""

import json
import os
import subprocess
import sys
import time

from agentpost.client.address import open_store

OTHER_PYTHON = os.environ.get("AGENTPOST_TEST_PYTHON")
"""To try another installation of agentpost, such as one with older dependencies."""
AGENTPOST = [OTHER_PYTHON or sys.executable, "-m", "agentpost"]


class Command:
    """Runs `agentpost`. Processes from `start` that still run at the end are killed."""

    def __init__(self, url, **env):
        self.env = {"AGENTPOST_URL": url, **env}
        self._started = []

    def __call__(self, *words, status=0, input=None, env=None, **options):
        """Run to the end, and check the exit status (unless it is None)."""
        done = subprocess.run(
            [*AGENTPOST, *words],
            input=input.encode() if isinstance(input, str) else input or b"",
            capture_output=True,
            env=os.environ | self.env | (env or {}),
            timeout=150,
            **options,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert "Traceback" not in done.stderr, done.stderr
        assert status in (None, done.returncode), (done.returncode, done.stdout, done.stderr)
        return done

    def json(self, command, *words, **options):
        """Run with --json, and return the one value that it printed."""
        return json.loads(self(command, "--json", *words, **options).stdout)

    def start(self, *words, env=None, **options):
        """Start in the background, with text pipes unless told otherwise."""
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = subprocess.Popen(
            [*AGENTPOST, *words],
            env=os.environ | self.env | (env or {}),
            **{"text": True, **pipes, **options},
        )
        self._started.append(process)
        return process

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._started:
            process.terminate()
        for process in self._started:
            try:
                process.wait(20)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
            for pipe in filter(None, (process.stdout, process.stderr)):
                pipe.close()


def advance(url, seconds):
    """Move the clock of the store at `url` (a folder or PostgreSQL), for every process."""
    store = open_store(url)
    session = store.begin("write")
    session.rows("office.shift_clock", {"by": round(seconds * 1000)})
    session.commit(())
    store.close()


def eventually(condition, seconds=60):
    """Wait until the condition returns something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return found


def listening(office, name):
    """Whether someone waits for mail under this name."""
    return any(agent.listening for agent in office.agents() if agent.name == name)
