"""Deals with a recipient that is not listening: wakes it if it is OpenClaw's, or says how."""

from __future__ import annotations

import contextlib
import functools
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from agentpost.compat.bridge.agent_client import AgentClient
from agentpost.compat.bridge.directory import how_to_start
from agentpost.compat.bridge.errors import BridgeError
from agentpost.compat.bridge.outgoing import log
from agentpost.errors import Error
from agentpost.extensions.bridge.tracked_mail import Posted, is_unattended

_RECHECK = 0.25


class RecipientWatch:
    """Watches whether anyone listens for a message. If not, `advice` says what a person can do."""

    def __init__(
        self, client: AgentClient, posted: Posted, total_wait: float, *, in_openclaw: bool
    ) -> None:
        self._agent = posted.entry.target
        self.advice = self._advice("") if posted.unattended else ""
        if in_openclaw:
            until = time.monotonic() + total_wait
            waker = _waker(os.getpid(), client.url, self._agent)
            waker.submit(self._watch, client, posted.sent.id, until)
        elif posted.unattended:
            log.warning("%s", self.advice)

    def _watch(self, client: AgentClient, message: str, until: float) -> None:
        """Wake the recipient once no one listens. A listener may leave without taking this mail."""
        with contextlib.suppress(BridgeError):
            while (unattended := client.call(is_unattended, message)) is not None:
                if unattended:
                    self.advice = self._advice("")
                    self._wake(client.url, message)
                    return
                if time.monotonic() >= until:
                    return
                time.sleep(_RECHECK)

    def _wake(self, url: str, message: str) -> None:
        """Wake the recipient from a new process, since an exiting program can start no threads."""
        command = [sys.executable, "-P", "-X", "utf8", "-m", __name__, self._agent, message]
        env = os.environ | {"AGENTPOST_URL": url}
        try:
            done = subprocess.run(command, input=b"", capture_output=True, env=env, check=False)
            fault = done.stderr.decode(errors="replace").strip()[-500:] if done.returncode else ""
        except OSError as error:
            fault = f"{error}."
        if fault:
            self.advice = self._advice(f" It could not be woken: {fault}")
            log.warning("%s", self.advice)

    def _advice(self, more: str) -> str:
        fault = f"No one is listening as {self._agent}, so its mail waits."
        return f"{fault}{more} {how_to_start(self._agent)}"


@functools.cache
def _waker(_process: int, _url: str, _agent: str) -> ThreadPoolExecutor:
    """Return the thread that runs an agent's turns in order.

    Python waits for it before it exits.
    """
    return ThreadPoolExecutor(1, "agentpost-waker")


if __name__ == "__main__":
    from agentpost.hosts.waker import wake_once

    try:
        wake_once("openclaw", os.environ["AGENTPOST_URL"], *sys.argv[1:3])
    except Error as error:
        sys.exit(error.message)
    except KeyboardInterrupt:
        pass
