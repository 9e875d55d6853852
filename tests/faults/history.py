"""What each process tried and what it was told, written so that SIGKILL loses none of it."""

import contextlib
import itertools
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
        self._numbers = itertools.count()

    def __call__(self, name, call, /, **args):
        """Record `call()`, and return it as an `Op`. Only agentpost's own errors are caught."""
        with contextlib.suppress(agentpost.Error), self.calling(name, **args) as fields:
            fields["result"] = call()
        return Op(**fields)

    @contextlib.contextmanager
    def calling(self, name, /, **args):
        """Record the block as one call, which sets its `result`. Threads may overlap."""
        number, fields = next(self._numbers), {"name": name, "args": args}
        self._write(number, fields, began=time.monotonic())
        try:
            yield fields
        except agentpost.Error as error:
            lost = isinstance(error, agentpost.Unavailable)
            self._write(number, fields, ended=time.monotonic(), error=error.code, unavailable=lost)
            raise
        self._write(number, fields, ended=time.monotonic(), error=None)

    def _write(self, number, fields, **news):
        fields.update(news)
        os.write(self._file, json.dumps([number, fields]).encode() + b"\n")

    def close(self):
        os.close(self._file)


def claims(mail):
    """The result of a `receive`."""
    return [{"id": each.id, "claim": each.claim, "attempt": each.attempt} for each in mail]


def read(folder):
    """The calls of all processes, in the order in which they began."""
    ops = {}
    for path in Path(folder).glob("*.jsonl"):
        for text in path.read_text().splitlines():
            with contextlib.suppress(ValueError):  # The last line may be cut short.
                number, fields = json.loads(text)
                ops[path, number] = Op(**fields)
    return sorted(ops.values(), key=lambda op: op.began)
