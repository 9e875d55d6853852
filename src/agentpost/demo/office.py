"""A temporary post office, and the processes that use it. None of it outlasts the demo."""

from __future__ import annotations

import contextlib
import os
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

import agentpost
from agentpost.worker import process_tree, reaper

# -P keeps a file in the user's folder from standing in for a module.
PYTHON = (sys.executable, "-P", "-m")


class DemoOffice:
    """A post office in a temporary folder, which starts commands on it. `temporary` makes one."""

    def __init__(self, folder: str, cleanup: contextlib.ExitStack) -> None:
        self.url = os.path.join(folder, "post")
        self.office = cleanup.enter_context(agentpost.connect(self.url))
        self._cleanup, self._log = cleanup, os.path.join(folder, "errors.log")
        self._started: list[subprocess.Popen[bytes]] = []
        # The user's own post office, name and token must run no part.
        self._env = {k: v for k, v in os.environ.items() if not k.startswith("AGENTPOST_")}
        self._env["AGENTPOST_URL"] = self.url

    def start(self, *words: str, **streams: Any) -> subprocess.Popen[bytes]:
        """Start an `agentpost` command."""
        with open(self._log, "ab") as log:
            process = subprocess.Popen(
                [*PYTHON, "agentpost", *words],
                env=self._env,
                start_new_session=True,
                **{"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log, **streams},
            )
        self._started.append(process)
        self._cleanup.enter_context(reaper.guarding(process.pid))
        return process

    def errors(self) -> str:
        """Return the end of what the processes have printed."""
        with open(self._log, encoding="utf-8", errors="replace") as log:
            return log.read()[-2000:].strip()

    def clear(self) -> None:
        """End every process."""
        process_tree.end([process.pid for process in self._started], grace=4)
        for process in self._started:
            process.communicate()


@contextlib.contextmanager
def temporary() -> Iterator[DemoOffice]:
    """Give a folder for a post office, and afterwards end its processes and delete it."""
    with contextlib.ExitStack() as cleanup:
        demo = DemoOffice(cleanup.enter_context(reaper.private_folder("agentpost-demo-")), cleanup)
        try:
            yield demo
        finally:
            demo.clear()
