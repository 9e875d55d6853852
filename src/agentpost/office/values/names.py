"""Names of agents and groups."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable

from agentpost.errors import Invalid, excerpt

POSTMASTER = "postmaster"
_LONGEST = 64


def fold(name: str) -> str:
    """The form in which two spellings of one name are equal."""
    if name.isascii():
        return name.strip().lower()
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).strip().casefold())


def checked(name: str, what: str = "an agent") -> str:
    """The name as it is stored. It is safe as a file name, in a list and on a command line."""
    if isinstance(name, str):
        clean = unicodedata.normalize("NFKC", name).strip()
        if (
            0 < len(clean) <= _LONGEST
            and (clean[0].isalnum() or clean[0] == "_")
            and all(c.isalnum() or c in "-_." or unicodedata.category(c)[0] == "M" for c in clean)
            and not clean.endswith(".")
            and ".." not in clean
        ):
            return clean
    raise Invalid(
        f"{excerpt(name, 80)} cannot be the name of {what}.",
        f'Use up to {_LONGEST} letters or digits of any language, with "-", "_" or "." inside.',
        code="invalid_name",
    )


def nearest(name: str, known: Iterable[str]) -> list[str]:
    """The known names that `name` may be a slip for."""
    import difflib

    by_fold = {fold(each): each for each in known}
    return [by_fold[each] for each in difflib.get_close_matches(fold(name), by_fold, 3, 0.5)]


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence with the known names that are nearest to `name`; empty if there are none."""
    some = list(dict.fromkeys(known))
    if near := nearest(name, some):
        return "Did you mean " + " or ".join(f'"{each}"' for each in near) + "? "
    more = ", …" if len(some) > 10 else ""
    return f"Known: {', '.join(some[:10])}{more}. " if some else ""


def split(addresses: str) -> list[str]:
    """The names and @groups in a list of them, as people type it in English or Chinese."""
    parts = addresses.replace("，", ",").replace("、", ",").split(",")
    return list(filter(None, map(str.strip, parts)))
