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
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Burmese, Khmer
    "\u3005-\u3007\u3041-\u30fa\u30fc-\u30ff\u3105-\u312f\uac00-\ud7a3"  # kana, Bopomofo, Hangul
    "\u3400-\u9fff\U00020000-\U0003ffff"  # Chinese characters
    "\u2600-\u27bf\U0001f300-\U0001faff"  # emoji
)
_VOWEL_SIGNS = "\u0900-\u0963\u0966-\u0dff"  # India's scripts, whose marks `\w` leaves out
_PIECE = f"([{_UNSPACED}]+)|((?:[^\\W_{_UNSPACED}]+|[{_VOWEL_SIGNS}]+)+)"
_ASCII_GAPS = bytes(c if chr(c).isalnum() else 32 for c in range(256))
_LONGEST_TERM = 40


def fold(text: str) -> str:
    """The text without letter case, width and accents."""
    if text.isascii():
        return text.lower()
    apart = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f\ufe00-\ufe0f]", "", apart))


def _pieces(folded: str) -> list[tuple[str, str]]:
    """In order, each unspaced run as (run, "") and each word as ("", word)."""
    if folded.isascii():
        return [("", word) for word in folded.encode().translate(_ASCII_GAPS).decode().split()]
    return re.findall(_PIECE, folded)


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
    """What someone typed. Every part of it must be found, and none of it is syntax.

    Words that punctuation joins, as in `v1.2` or `foo_bar`, must follow one another. Apart from
    that, punctuation counts only if there is nothing else.
    """

    def __init__(self, text: str) -> None:
        folded = fold(text)
        self.terms: set[str] = set()
        self._phrases = []
        for part in re.split("[\\s,;、。]", folded):
            if pieces := _pieces(part):
                start, end = " " * bool(pieces[0][1]), " " * bool(pieces[-1][1])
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
