"""The plugin's side of its link to agentpost, which hosts/plugins/link.py describes."""

from __future__ import annotations

import contextlib
import itertools
import json
import subprocess
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

_RESTART_AFTER = 5.0


class LinkError(Exception):
    """What agentpost has refused, in words for the person or the model."""

    def __init__(self, words: str, has_no_address: bool = False) -> None:
        super().__init__(words)
        self.has_no_address = has_no_address


class Link:
    """Starts the other side when it is first needed, and again if it has ended."""

    def __init__(
        self, command: list[str], on_wake: Callable[[str], None], on_restart: Callable[[], object]
    ) -> None:
        self._command, self._on_wake, self._on_restart = command, on_wake, on_restart
        self._child: subprocess.Popen[bytes] | None = None
        self._waiting: dict[int, Future[Any]] = {}
        self._ids = itertools.count(1)
        self._lock = threading.Lock()

    def request(self, call: str, gives_up: Callable[[], bool], **values: object) -> Any:
        """Returns the result of a call, or cancels it once the caller `gives_up`."""
        id, answer = next(self._ids), Future[Any]()
        self._waiting[id] = answer
        self._write({"call": call, "id": id, **values})
        while not gives_up():
            with contextlib.suppress(TimeoutError):
                return answer.result(0.1)
        self._write({"call": "cancel_tool", "id": id})
        raise LinkError("The call to agentpost was given up.")

    def _write(self, line: dict[str, object]) -> None:
        with self._lock:
            try:
                self._child = self._child or self._start()
                assert self._child.stdin
                self._child.stdin.write(json.dumps(line).encode() + b"\n")
                self._child.stdin.flush()
            except OSError as error:
                raise LinkError(f"agentpost cannot be reached: {error}") from None

    def _start(self) -> subprocess.Popen[bytes]:
        # In a session of its own, it outlives a closed window long enough to give the mail back.
        child = subprocess.Popen(
            self._command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        threading.Thread(target=self._read, args=(child,), daemon=True).start()
        return child

    def _read(self, child: subprocess.Popen[bytes]) -> None:
        for line in map(json.loads, child.stdout or ()):
            if "wake" in line:
                self._on_wake(line["text"])
            elif "error" in line:
                error = LinkError(line["error"], line.get("code") == "no_address")
                self._waiting.pop(line["id"]).set_exception(error)
            else:
                self._waiting.pop(line["id"]).set_result(line["result"])
        child.wait()
        with self._lock:
            self._child = None
            while self._waiting:
                error = LinkError("agentpost has stopped. To find out why: agentpost doctor")
                self._waiting.popitem()[1].set_exception(error)
        time.sleep(_RESTART_AFTER)
        self._on_restart()
