"""How the demo looks in a terminal."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Mapping
from typing import Literal

from agentpost.office.values.model import Message

_COLOURS = {"manager": "35", "pm": "34", "dev": "33", "qa": "36"}
_TONES = {"good": ("32", "↻"), "bad": ("1;31", "✗"), "wait": ("2", " ")}
_LABELS = {"message": "task", "answer": "result"}
_BOLD, _DIM = "1", "2"


class Screen:
    """Hands its lines to `write`. All that it shows is the demo's own text."""

    def __init__(self, write: Callable[[str], None]) -> None:
        self._write, self._began = write, time.monotonic()
        plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
        self._colour = bool(sys.stdout and sys.stdout.isatty() and not plain)

    def open(self, pids: Mapping[str, int]) -> None:
        """Introduce the agents."""
        agents = "   ".join(
            f"{self._name(name)} {self._paint(_DIM, f'pid {pid}')}" for name, pid in pids.items()
        )
        title = self._paint(_BOLD, "Four agents, four processes, one temporary post office")
        self._write(f"\n  {title}\n  {agents}\n")

    def message(self, mail: Message) -> None:
        """Show one message of the thread."""
        to = mail.recipients[0]
        route = f"{self._name(mail.sender)} → {self._name(to)}" + " " * (9 - len(mail.sender + to))
        files = "".join(self._paint(_DIM, f" [{file.name}]") for file in mail.attachments)
        label = self._paint(_DIM, f"{_LABELS.get(mail.purpose, mail.purpose):<8}")
        self._line(f"{route}  {label}  {mail.body}{files}")

    def remark(self, tone: Literal["good", "bad", "wait"], text: str) -> None:
        """Show something that happened between messages."""
        colour, mark = _TONES[tone]
        self._line(self._paint(colour, f"{mark} {text}"))

    def close(self, messages: int) -> None:
        """Say how it ended, and what to try next."""
        verdict = f"✓ The result came back: {messages} messages, one worker killed, nothing lost."
        self._write(
            f"\n  {self._paint('1;32', verdict)}\n\n"
            "  Now your own. Any program can be an agent:\n"
            "    agentpost join me shouter\n"
            "    agentpost run --as shouter -- tr a-z A-Z &\n"
            '    agentpost ask shouter "hello" --as me\n'
            "  Or watch a busy post office in your browser: agentpost demo --serve\n"
        )

    def _line(self, text: str) -> None:
        self._write(f"  {self._paint(_DIM, f'{time.monotonic() - self._began:4.1f}s')}  {text}")

    def _name(self, name: str) -> str:
        return self._paint(_COLOURS.get(name, _BOLD), name)

    def _paint(self, colour: str, text: str) -> str:
        return f"\x1b[{colour}m{text}\x1b[0m" if self._colour else text
