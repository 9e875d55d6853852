"""Marks, by which a post office knows the processes that it has started.

A woken turn and a program under `run` get one in their environment, and so does all that they
start. It names the agent and the moment at which that joined, so no other post office takes it for
its own. It is no secret: it only takes rights away.
"""

import contextlib
import os
from collections.abc import Iterator
from typing import Literal, NamedTuple

VARIABLE = "AGENTPOST_STARTED_BY"
SEPARATOR = "~"
"""It stands between two marks, and between a token and the marks that are sent with it."""

Kind = Literal["turn", "program"]
_MOST = 16


class Mark(NamedTuple):
    """The process is, or was started by, a `kind` of work for `agent`."""

    kind: Kind
    joined_at: int
    agent: str

    @property
    def text(self) -> str:
        """The mark as ASCII text, which fits into an HTTP header whatever the agent's name."""
        return f"{self.kind}.{self.joined_at}.{self.agent.encode().hex()}"


def read(text: str) -> Iterator[Mark]:
    """Yield the marks in a text, and skip whatever is not a mark."""
    for each in text.split(SEPARATOR)[:_MOST]:
        with contextlib.suppress(ValueError):
            kind, joined_at, agent = each.split(".")
            name = bytes.fromhex(agent).decode()
            yield Mark("turn" if kind == "turn" else "program", int(joined_at), name)


def joined(*texts: str) -> str:
    """Several marks as one text, or a token with its marks."""
    return SEPARATOR.join(dict.fromkeys(filter(None, texts)))


def of_this_process() -> str:
    """The marks that it has inherited, which may be those of several post offices."""
    return joined(*(mark.text for mark in read(os.environ.get(VARIABLE, ""))))


def is_in_turn() -> bool:
    """Whether a turn of some post office has started this process."""
    return any(mark.kind == "turn" for mark in read(os.environ.get(VARIABLE, "")))
