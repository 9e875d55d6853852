"""Ids: numbers that grow with time in the store, twelve easily copied characters outside it.

A number is 42 bits of milliseconds and 18 random ones, so it orders mail, needs no index of its
own, and does not collide with those of another post office. Its text is scrambled so that
neighbours look nothing alike, and a slip in copying names no other message.
"""

from __future__ import annotations

import os
import time

from agentpost.errors import NotFound, excerpt

_ALPHABET = "23456789abcdefghijkmnpqrstuvwxyz"  # without 0, 1, l and o
_PAIRS = [first + second for first in _ALPHABET for second in _ALPHABET]
_TO_DIGITS = str.maketrans(_ALPHABET, "0123456789abcdefghijklmnopqrstuv")
_RANDOM_BITS = 18
END = 1 << 60
"""This number is greater than every id."""
_MASK = END - 1
_SCRAMBLE = 0x9E3779B97F4A7C15 % END
_UNSCRAMBLE = pow(_SCRAMBLE, -1, END)


def earliest(at: int) -> int:
    """Return the lowest id that can have been made at or after the time `at`."""
    return min(max(at, 0) << _RANDOM_BITS, END)


def following(last: int, now: int) -> int:
    """A fresh id, greater than `last` even if the clock has gone back."""
    # The clock's nanoseconds keep two post offices apart as well as random bits, at no system call.
    start = now << _RANDOM_BITS
    return (last if last > start else start) + 1 + time.perf_counter_ns() % 65521


def show(number: int) -> str:
    """The id as people and models see it."""
    n, pairs = number * _SCRAMBLE & _MASK, _PAIRS
    high, low = n >> 30, n & 0x3FFFFFFF  # Python is quicker with numbers of up to 30 bits.
    return (
        f"{pairs[high >> 20]}{pairs[high >> 10 & 1023]}{pairs[high & 1023]}"
        f"{pairs[low >> 20]}{pairs[low >> 10 & 1023]}{pairs[low & 1023]}"
    )


def parse(text: object) -> int:
    """The number of an id, or of a claim's message."""
    name = text.strip().lower().partition(".")[0] if isinstance(text, str) else ""
    if len(name) != 12 or name.strip(_ALPHABET):
        raise NotFound(
            f"{excerpt(text, 60)} is not a message id.",
            "An id has 12 letters and digits. `agentpost log` shows the latest.",
            code="unknown_message",
        )
    return int(name.translate(_TO_DIGITS), 32) * _UNSCRAMBLE & _MASK


def new_token() -> str:
    """The random suffix that tells one claim on a delivery from the next."""
    n = int.from_bytes(os.urandom(4))
    return _PAIRS[n & 1023] + _PAIRS[n >> 10 & 1023] + _PAIRS[n >> 20 & 1023]


def token_of(claim: str) -> str:
    """The suffix of a claim; empty for a bare id."""
    return claim.strip().lower().partition(".")[2]
