"""A place where programs can run: only loopback, a private home, no inherited environment.

A holder process makes the network namespace and hands back a socket that listens inside it, so
the scripted model runs in the test's own process. Everything else is started inside.
"""

from __future__ import annotations

import contextlib
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import agentpost
from tests.driving import AGENTPOST
from tests.hosts.model import Model

TIMEOUT = 240

_HOLDER = """
import socket, subprocess
subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
test, listener = socket.socket(fileno=0), socket.create_server(("127.0.0.1", 0))
socket.send_fds(test, [b"."], [listener.fileno()])
listener.close()
test.recv(1)
"""


class Namespace:
    """With a scripted `model` and a post office, under the folder `root`. `programs` leads PATH."""

    def __init__(self, root: Path, programs: Path) -> None:
        self.root, self.home, self.folder = root, root / "home", root / "work"
        for folder in (self.home, self.folder, root / "tmp"):
            folder.mkdir(parents=True)
        self._line, theirs = socket.socketpair()
        with theirs:
            holder = subprocess.Popen(
                ["unshare", "--map-root-user", "--net", sys.executable, "-c", _HOLDER],
                stdin=theirs,
                env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"},
            )
        _, (listener,), _, _ = socket.recv_fds(self._line, 1, 1)
        self._started: list[subprocess.Popen] = [holder]
        self._namespace = os.readlink(f"/proc/{holder.pid}/ns/net")
        assert self._namespace != os.readlink("/proc/self/ns/net")
        self.model = Model(socket.socket(fileno=listener))
        self._enter = ["nsenter", f"--target={holder.pid}", "--user", "--net"]
        self._enter.append("--preserve-credentials")
        self.env = {
            "HOME": str(self.home),
            "PATH": f"{programs}:/usr/bin:/bin",
            "TMPDIR": str(root / "tmp"),
            "LANG": "C.UTF-8",
        }
        self.log = self.write(root / "log", "")
        self.url = str(self.home / ".agentpost")
        self.office = agentpost.connect(self.url)

    @staticmethod
    def write(path: Path, text: str) -> Path:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def run(
        self, *command: str, input: str = "", folder: Path | None = None
    ) -> subprocess.CompletedProcess[str]:
        """Runs a command to its end."""
        return subprocess.run(
            [*self._enter, *command],
            env=self.env,
            cwd=folder or self.folder,
            input=input,
            capture_output=True,
            text=True,
            timeout=TIMEOUT,
        )

    def agentpost(self, *words: str, status: int = 0, folder: Path | None = None) -> str:
        """Runs `agentpost`, checks its exit status, and returns all that it printed."""
        done = self.run(*AGENTPOST, *words, folder=folder)
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done.stdout + done.stderr

    def start(self, *command: str) -> subprocess.Popen:
        """Starts a command that runs until it is stopped. What it prints goes to `log`."""
        with self.log.open("a") as log:
            process = subprocess.Popen(
                [*self._enter, *command],
                env=self.env,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self._started.append(process)
        return process

    def serve(self, *words: str) -> subprocess.Popen:
        """Starts `agentpost run`."""
        return self.start(*AGENTPOST, "run", *words)

    def processes(self) -> dict[int, bytes]:
        """The command line of all that lives in the namespace, and so was started here."""
        found = {}
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if os.readlink(entry / "ns/net") == self._namespace:
                    found[int(entry.name)] = (entry / "cmdline").read_bytes()
        return found

    def close(self) -> None:
        """Ends what was started here."""
        while left := self.processes():
            for pid in left:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        for process in self._started:
            process.wait()
        self.office.close()
        self.model.shutdown()
        self.model.server_close()
        self._line.close()
