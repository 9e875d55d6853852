"""What each process tried and what it was told, written so that SIGKILL loses none of it."""

import contextlib
import json
import math
import os
import time
from pathlib import Path
from typing import NamedTuple

import agentpost


class Op(NamedTuple):
    """One call. It took effect, if at all, between `began` and `ended` on the machine's clock.

    `error` is None if it succeeded, else a code; `killed` if its process never saw the end.
    """

    name: str
    args: dict
    began: float
    ended: float = math.inf
    error: str | None = "killed"
    unavailable: bool = False
    result: object = None

    @property
    def ok(self):
        return self.error is None


class Recorder:
    """Writes a line before each call and one after it, to a file of this process's own."""

    def __init__(self, folder):
        path = os.path.join(folder, f"{os.getpid()}-{time.monotonic_ns()}.jsonl")
        self._file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)

    def __call__(self, name, call, /, **args):
        """Record `call()`, and return it as an `Op`. Only agentpost's own errors are caught."""
        begun = {"name": name, "args": args, "began": time.monotonic()}
        self._write(begun)
        try:
            end = {"error": None, "result": call()}
        except agentpost.Error as error:
            end = {"error": error.code, "unavailable": isinstance(error, agentpost.Unavailable)}
        end["ended"] = time.monotonic()
        self._write(end)
        return Op(**begun, **end)

    def _write(self, line):
        os.write(self._file, json.dumps(line).encode() + b"\n")

    def close(self):
        os.close(self._file)


def read(folder):
    """The calls of all processes, in the order in which they began."""
    ops = []
    for path in Path(folder).glob("*.jsonl"):
        for text in path.read_text().splitlines():
            with contextlib.suppress(ValueError):  # The last line may be cut short.
                line = json.loads(text)
                ops.append(Op(**line) if "name" in line else ops.pop()._replace(**line))
    return sorted(ops, key=lambda op: op.began)
