"""Reads an export from a file or a pipe, and refuses a line that no post office would write."""

from __future__ import annotations

import contextlib
import io
from collections.abc import Callable, Iterable, Iterator
from typing import IO, cast

from agentpost.errors import NotFound
from agentpost.office.admin import configure, export_lines, records
from agentpost.office.desk.protocol import Desk
from agentpost.office.values.settings import Rules, largest_json
from agentpost.office.values.units import say_size
from agentpost.text import encoding_of
from agentpost.value import replace

_LONGEST_LINE = 64 * 2**20


class ExportReader:
    """A line may be longer only if the rules of the export, or of the post office, need that."""

    def __init__(self, desk: Desk) -> None:
        self._desk, self._rules = desk, Rules()

    def check(self, lines: Iterable[str]) -> None:
        """Raise `Invalid` at the first line that is damaged."""
        for _, record in export_lines.numbered(lines):
            if isinstance(record, records.Setting) and isinstance(record.value, int):
                self._allow(record.name, record.value)

    def copy(self, pipe: IO[bytes], file: IO[bytes]) -> None:
        """Copy an export up to its end, or up to its first damaged line."""

        def copied() -> Iterator[str]:
            for line in self.lines(pipe):
                yield line
                file.write(line.encode(errors="surrogatepass"))

        self.check(copied())

    def lines(self, file: IO[bytes], report: Callable[[], None] = lambda: None) -> Iterator[str]:
        """Yield the lines in any Unicode encoding.

        Bad bytes become surrogates, which `check` reports.
        """
        encoding = encoding_of(_opening(file))
        errors = "surrogateescape" if encoding.startswith("utf-8") else "surrogatepass"
        text, number = io.TextIOWrapper(file, encoding, errors), 1
        try:
            # The first line is short, and what is no export may have no line end at all.
            yield text.readline(4096)
            while line := self._line(text, number := number + 1):
                if number % 500 == 0:
                    report()
                yield line
        except UnicodeError:
            raise export_lines.damaged(number, f"It is not valid {encoding.upper()}.") from None
        except MemoryError:
            raise export_lines.damaged(number, "There is not enough memory for it.") from None
        finally:
            if not file.closed:
                text.detach()

    def _line(self, text: IO[str], number: int) -> str:
        line = text.readline(_LONGEST_LINE)
        if len(line) < _LONGEST_LINE or line.endswith("\n"):
            return line
        with contextlib.suppress(NotFound):  # The import will make the post office.
            own = self._desk.call(configure.rules)
            for name in configure.SIZES:
                self._allow(name, getattr(own, name))
        longest = max(largest_json(self._rules), _LONGEST_LINE)
        line += text.readline(longest - _LONGEST_LINE)
        if len(line) < longest or line.endswith("\n"):
            return line
        hint = "If it is a message, first raise max_attachments or max_body with: agentpost config"
        raise export_lines.damaged(number, f"It is longer than {say_size(longest)}.", hint)

    def _allow(self, rule: str, size: int) -> None:
        if rule in configure.SIZES and getattr(self._rules, rule) < size <= configure.LARGEST_SIZE:
            self._rules = replace(self._rules, **{rule: size})


def _opening(file: IO[bytes]) -> bytes:
    """Read the first bytes. They tell the encoding, since an export begins in ASCII."""
    if not file.seekable():
        return cast(io.BufferedReader, file).peek(32)[:32]
    opening = file.read(32)
    file.seek(-len(opening), io.SEEK_CUR)
    return opening
