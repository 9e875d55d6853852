"""Dates and times as people spell them, in English or Chinese."""

from __future__ import annotations

import re
import unicodedata
from contextlib import suppress
from datetime import datetime

# Hours from UTC. Names that several zones share, such as CST and IST, are left out.
_ZONES = {"UTC": 0, "GMT": 0, "Z": 0, "CET": 1, "CEST": 2, "HKT": 8, "SGT": 8, "JST": 9, "KST": 9}
_ZONES |= {"EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}

# What dateutil does not know, or reads otherwise than people mean it: to it, UTC+8 lies west.
_RESPELLINGS = (
    (r"\(?(?:星期|周|週|礼拜)[一二三四五六日天]\)?", " "),
    (r"(\d{4}) ?年 ?(\d\d?) ?月 ?(\d\d?) ?[日号號]?", r"\1-\2-\3 "),
    (r"(\d) ?[时時点點] ?半", r"\1:30"),
    (r"(\d) ?[时時点點] ?(\d\d?) ?分 ?(\d\d?) ?秒", r"\1:\2:\3"),
    (r"(\d) ?[时時点點] ?(\d\d?) ?分?", r"\1:\2"),
    (r"(\d) ?[时時点點]整?", r"\1:00"),
    (r"(?:上午|早上|凌晨) ?([\d:]+)", r" \1 AM"),
    (r"(?:中午 ?(?=12)|下午|傍晚|晚上(?! ?12)) ?([\d:]+)", r" \1 PM"),
    (r"\(?(?:北京时间|北京時間|BEIJING TIME)\)?(.*)", r"\1 +08:00"),
    (r"\(?(?:UTC|GMT) ?([+-][\d:]+)\)?", r" \1"),
    (r"\((\w+)\)", r" \1 "),
)


def parse(text: str) -> datetime | None:
    """Parses `text` if all of it is a time with a year that can be read in only one way."""
    text = unicodedata.normalize("NFKC", text).upper().strip()
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    if len(text) > 80 or not (year := re.search(r"(?<!\d)\d{4}", text)):
        return None
    from dateutil import parser

    year_first = not any(c.isdigit() for c in text[: year.start()])
    for spelling, plain in _RESPELLINGS:
        text = re.sub(spelling, plain, text)
    # A part that is missing, or a day and month that could be swapped, makes the two differ.
    ways = ((datetime(2000, 1, 1), False), (datetime(2004, 3, 3), not year_first))
    with suppress(ValueError, ArithmeticError, LookupError):
        one, other = (
            parser.parse(text, default=default, dayfirst=dayfirst, tzinfos=_zone)
            for default, dayfirst in ways
        )
        return one if one == other else None
    return None


def _zone(name: str | None, offset: int | None) -> int | None:
    if offset is not None and abs(offset) >= 24 * 3600:
        raise ValueError(offset)
    return _ZONES[name] * 3600 if name and offset is None else offset
