"""What counts as a word in a search. The index stores these terms, so this is part of the format.

Scripts that are written without spaces have no words that a program could find, so there any run
of characters is found. The index holds each character and each pair, and narrows the search down;
the text itself then decides.
"""

from __future__ import annotations

import re
import unicodedata
from operator import add

_UNSPACED = (
    (0x0E00, 0x0EFF),  # Thai, Lao
    (0x1000, 0x109F),  # Burmese
    (0x1780, 0x17FF),  # Khmer
    (0x2600, 0x27BF),  # emoji
    (0x3005, 0x312F),  # kana, Bopomofo
    (0x3400, 0x9FFF),  # Chinese characters
    (0xAC00, 0xD7A3),  # Hangul
    (0x1F300, 0x1FAFF),  # emoji
    (0x20000, 0x3FFFF),  # rare Chinese characters
)
_OPEN, _CLOSE = "<", ">"
_LONGEST_TERM = 40


class _Classes(dict[int, str]):
    """A table for `str.translate` that keeps letters, brackets unspaced ones, and blanks the rest.

    A regular expression with such wide ranges takes longer to compile than a search to run.
    """

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)[0]
        if category not in "PZ" and any(low <= code <= high for low, high in _UNSPACED):
            character = _OPEN + character + _CLOSE
        elif category not in "LMN":
            character = " "
        if len(self) < 50_000:
            self[code] = character
        return character


_CLASSES = _Classes()


def fold(text: str) -> str:
    """The text without letter case, width and accents."""
    if text.isascii():
        return text.lower()
    apart = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f\ufe00-\ufe0f]", "", apart))


def _pieces(folded: str) -> list[tuple[str, str]]:
    """In order, each unspaced run as (run, "") and each word as ("", word)."""
    marked = folded.translate(_CLASSES).replace(_CLOSE + _OPEN, "")
    pieces = marked.replace(_OPEN, " " + _OPEN).replace(_CLOSE, " ").split()
    return [(piece[1:], "") if piece[0] == _OPEN else ("", piece) for piece in pieces]


def terms(text: str) -> set[str]:
    """What the index holds of a text."""
    found: set[str] = set()
    for run, word in _pieces(fold(text)):
        if word:
            found.add(word[:_LONGEST_TERM])
        else:
            found.update(run, map(add, run, run[1:]))
    return found


class Sought:
    """A search as someone typed it. Every part must be found, and none of it is syntax.

    Words that punctuation joins, as in `v1.2` or `foo_bar`, must follow one another. Apart from
    that, punctuation counts only if there is nothing else.
    """

    def __init__(self, text: str) -> None:
        folded = fold(text)
        self.terms: set[str] = set()
        self._phrases = []
        for part in re.split("[\\s,;、。]", folded):
            if pieces := _pieces(part):
                start = " " if pieces[0][1] else ""
                end = " " if pieces[-1][1] else ""
                self._phrases.append(start + _spaced(pieces) + end)
            for run, word in pieces:
                self.terms.update(
                    map(add, run, run[1:]) if run[1:] else [run or word[:_LONGEST_TERM]]
                )
        self._signs = [] if self._phrases else folded.split()

    def is_in(self, text: str) -> bool:
        """Whether the text has it all."""
        if self._phrases:
            spaced = f" {_spaced(_pieces(fold(text)))} "
            return all(phrase in spaced for phrase in self._phrases)
        folded = fold(text) if self._signs else ""
        return all(signs in folded for signs in self._signs)


def _spaced(pieces: list[tuple[str, str]]) -> str:
    return " ".join([run or word for run, word in pieces])
