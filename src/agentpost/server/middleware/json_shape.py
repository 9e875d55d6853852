"""Refuses JSON that would cost a parser far more than its size, before any interface parses it."""

from __future__ import annotations

import asyncio
from itertools import accumulate

from agentpost.errors import Invalid
from agentpost.office.values import validation
from agentpost.office.values.settings import Rules

_DEEPEST = 100
"""This is well beyond the deepest data that is allowed, inside the deepest request."""
_LARGE = 20_000
# An opening bracket becomes +1, a closing one -1 and a comma 0, so their running sum is the depth.
_STEPS = bytes.maketrans(b"[{]},", b"\x01\x01\xff\xff\x00")
_NO_STRUCTURE = bytes(set(range(256)) - set(b'"[{]},'))
_PIECE = 2**18


async def check(body: bytes, rules: Rules) -> None:
    """Raise `Invalid` if the body is nested too deeply, or holds too many values."""
    if b"\0" in body:  # JSON in UTF-16 or UTF-32 has these, and its brackets cannot be counted.
        raise Invalid("The request is not UTF-8.", "Convert it.", code="invalid_json")
    if len(body) > _LARGE:
        await asyncio.to_thread(_check, body, rules)
    elif len(body) > _DEEPEST:
        _check(body, rules)


def _check(body: bytes, rules: Rules) -> None:
    most = rules.max_body + 100_000  # Each value takes some 60 bytes of memory.
    marks = body.replace(b"\\\\", b"").replace(b'\\"', b"").translate(_STEPS, _NO_STRUCTURE)
    values = depth = in_text = 0
    for start in range(0, len(marks), _PIECE):
        parts = marks[start : start + _PIECE].split(b'"')
        steps = b"".join(parts[in_text::2])  # Every second part is inside a string.
        in_text = (in_text + len(parts) - 1) % 2
        depths = list(accumulate(memoryview(steps).cast("b"), initial=depth))
        values, depth = values + len(steps), depths[-1]
        if max(depths) > _DEEPEST:
            raise validation.too_deep()
        if values > most:
            raise Invalid(
                f"The request holds more than {most:,} commas and brackets outside its texts.",
                "Send fewer messages at once, or attach the data as a file.",
                code="too_large",
            )
