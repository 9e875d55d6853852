"""A long-lived child process that speaks JSON lines or JSON-RPC, and never outlives this one."""

from __future__ import annotations

import contextlib
import io
import itertools
import json
import queue
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from typing import IO, Any

from agentpost.errors import excerpt
from agentpost.hosts.program import Outage
from agentpost.worker import launch, process_tree, reaper

Json = dict[str, Any]

_LONGEST_LINE = 2**26
_MOST_JUNK = 2**16
_LOG_KEPT = 4000
_TIME_TO_EXIT = 1.0
_GRACE = 2.0
_IN_A_HURRY = 0.4
"""Seconds that take the place of each of those two while a person waits."""
# What reading a message raises if it lacks a field or has one of another type.
_MALFORMED = (LookupError, TypeError, ValueError, AttributeError, RecursionError)


class JsonLines:
    """A program that takes and gives one JSON object on each line.

    `on_message` is called for each, in order, from one thread, and must not wait. `on_end` is
    called once, last, with the reason: the program has exited, was closed, or has written
    something that is no message. So `on_message` may simply raise at a malformed one. A few log
    lines among the messages are passed over, and `on_log` gets them and those of standard error.
    Once `hurry` is set, `close` gives the program less time.
    """

    def __init__(
        self,
        on_message: Callable[[Json], None],
        on_end: Callable[[str], None],
        on_log: Callable[[str], None] = lambda _: None,
        hurry: threading.Event | None = None,
    ) -> None:
        self._hurry = hurry or threading.Event()
        self._on_message, self._on_end, self._on_log = on_message, on_end, on_log
        self._outgoing: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._process: subprocess.Popen[bytes] | None = None
        self._guard = contextlib.ExitStack()
        self._lock = threading.Lock()
        self._is_closed = False
        #: The end of what it has written besides messages.
        self.log = ""
        #: The last line of its standard output that was no message, in quotes.
        self.junk = ""

    def start(self, command: Sequence[str], folder: str, env: Mapping[str, str]) -> None:
        """Starts the program. Raises `Outage` if it cannot start, or after `close`."""
        with self._lock:
            if self._is_closed:
                raise Outage(f"{command[0]} was closed before it had started.")
            reaper.prepare()
            try:
                process = self._process = launch.start(command, folder, env)
            except OSError as error:
                raise Outage(f"Cannot start {command[0]} in {folder}: {error}.") from None
            self._guard.enter_context(reaper.guarding(process.pid))
        _in_thread(self._write, process.stdin)
        _in_thread(self._read, process, _in_thread(self._read_log, process.stderr))
        _in_thread(self._close_after_exit, process)

    def send(self, message: Mapping[str, Any]) -> None:
        """Writes a message. It never waits or fails, whether or not the program reads."""
        self._outgoing.put(json.dumps(message).encode() + b"\n")

    def close(self) -> None:
        """Closes the program's input, gives it a moment to exit, and ends all that it started."""
        with self._lock:
            was_closed, self._is_closed = self._is_closed, True
            if was_closed or self._process is None:
                return
            with self._guard:
                self._outgoing.put(b"")
                # Noted first, since children that have lost their parent are harder to find.
                sessions = process_tree.sessions_of(self._process.pid)
                is_urgent = self._hurry.is_set()
                # It may still be writing its history.
                with contextlib.suppress(subprocess.TimeoutExpired):
                    self._process.wait(_IN_A_HURRY if is_urgent else _TIME_TO_EXIT)
                process_tree.end(sessions, _IN_A_HURRY if is_urgent else _GRACE)
                self._process.wait()

    def _write(self, stdin: IO[bytes]) -> None:
        with contextlib.suppress(OSError), stdin:
            while rest := memoryview(self._outgoing.get()):
                while rest:
                    rest = rest[stdin.write(rest) :]

    def _read(self, process: subprocess.Popen[bytes], log_reader: threading.Thread) -> None:
        fault = "Its output could not be read."
        try:
            fault = self._read_messages(process.stdout)
            if not fault:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(_TIME_TO_EXIT)
                log_reader.join(0.2)
                status = process.returncode
                fault = "It closed its output." if status is None else f"It exited ({status})."
                if said := " ".join(self.log.split())[-400:]:
                    fault += f" It said: {said}"
        finally:
            self._on_end(fault)
            self.close()

    def _read_messages(self, stdout: Any) -> str:
        """Reads until the output ends, or returns why it cannot be trusted any further."""
        junk = 0
        with io.BufferedReader(stdout) as lines:
            while line := lines.readline(_LONGEST_LINE):
                if line.startswith(b"{"):
                    junk = 0
                    try:
                        self._on_message(json.loads(line))
                    except _MALFORMED as error:
                        why = excerpt(f"{type(error).__name__}: {error}", 120)
                        return f"It wrote {_quoted(line)}, which breaks its protocol ({why})."
                    continue
                junk += len(line)
                if line.strip():
                    self.junk = _quoted(line)
                if junk > _MOST_JUNK:
                    return f"It wrote {_quoted(line)} and much more that is no message."
                self._note(line)
        return ""

    def _read_log(self, stderr: Any) -> None:
        with io.BufferedReader(stderr) as lines:
            while line := lines.readline(_MOST_JUNK):
                self._note(line)

    def _note(self, line: bytes) -> None:
        text = line.decode(errors="replace")
        self.log = (self.log + text)[-_LOG_KEPT:]
        self._on_log(text)

    def _close_after_exit(self, process: subprocess.Popen[bytes]) -> None:
        """What a dead program has left behind would keep its output open."""
        process.wait()
        self.close()


class RpcError(Exception):
    """The error with which a request was answered."""

    def __init__(self, error: Json) -> None:
        super().__init__(str(error["message"]))
        self.code: int = error["code"]
        self.data: Any = error.get("data")


class Ended(Exception):
    """The program ended before it had answered a request. The text is the reason."""


class JsonRpc(JsonLines):
    """A program that speaks JSON-RPC 2.0 on such lines.

    `on_call` gets its notifications and requests as method, parameters and id. The id is None for
    a notification; a request is answered later, by `respond` or `refuse`.
    """

    def __init__(
        self,
        on_call: Callable[[str, Any, Any], None],
        on_end: Callable[[str], None],
        on_log: Callable[[str], None] = lambda _: None,
        hurry: threading.Event | None = None,
    ) -> None:
        super().__init__(self._take, self._end, on_log, hurry)
        self._on_call, self._after_end = on_call, on_end
        self._ids = itertools.count(1)
        self._pending: dict[int, Future[Any]] = {}
        self._pending_lock = threading.Lock()
        self._reason: str | None = None

    def request(self, method: str, params: object) -> Future[Any]:
        """Sends a request. Its future gives the result, or raises `RpcError` or `Ended`.

        The future's callbacks run in order with the calls of `on_call`.
        """
        answer, id = Future[Any](), next(self._ids)
        with self._pending_lock:
            if self._reason is not None:
                answer.set_exception(Ended(self._reason))
                return answer
            self._pending[id] = answer
        self.send({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
        return answer

    def notify(self, method: str, params: object) -> None:
        """Sends a notification."""
        self.send({"jsonrpc": "2.0", "method": method, "params": params})

    def respond(self, id: object, result: object) -> None:
        """Answers one of the program's requests."""
        self.send({"jsonrpc": "2.0", "id": id, "result": result})

    def refuse(self, id: object) -> None:
        """Answers a request whose method we do not offer."""
        error = {"code": -32601, "message": "Method not found"}
        self.send({"jsonrpc": "2.0", "id": id, "error": error})

    def _take(self, message: Json) -> None:
        if "method" in message:
            self._on_call(message["method"], message.get("params"), message.get("id"))
            return
        error = RpcError(message["error"]) if message.get("error") else None
        with self._pending_lock:
            answer = self._pending.pop(message.get("id", 0), None)
        if answer and error:
            answer.set_exception(error)
        elif answer:
            answer.set_result(message.get("result"))

    def _end(self, reason: str) -> None:
        with self._pending_lock:
            self._reason, unanswered, self._pending = reason, self._pending, {}
        self._after_end(reason)
        for answer in unanswered.values():
            answer.set_exception(Ended(reason))


def _in_thread(work: Callable[..., object], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread


def _quoted(line: bytes) -> str:
    return excerpt(line[:400].decode(errors="replace").strip(), 120)
