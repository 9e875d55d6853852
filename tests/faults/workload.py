"""The mail of a run. A message's name decides all about it, so any process can send it again."""

import random
import re
from typing import NamedTuple

SENDER, POOL, FILER = "sender", "pool", "filer"
"""Several processes send as `sender` and read as `pool`. `filer` uses a linked folder only."""

LEASE = 1.0
HELD = 10
"""So many claims are kept open through an upgrade."""

RANKS = {"urgent": 0, "normal": 1, "low": 2}


class Plan(NamedTuple):
    """What is sent under a name. Readers always fail `poison`, so that it has to be reported."""

    body: str
    kind: str
    priority: str
    keyed: bool
    delay: float | None
    expires: float | None
    poison: bool


def plan(name):
    chance = random.Random(name)
    body = f"<{name}> " + "信件 text " * chance.choice([1, 1, 10, 80]) + "end"
    if name.startswith("calm"):
        return Plan(body, "notify", "normal", True, None, None, False)
    return Plan(
        body=body,
        kind=chance.choice(["notify", "notify", "query"]),
        priority=chance.choices([*RANKS], [1, 8, 1])[0],
        keyed=chance.random() < 0.7,
        delay=0.3 if chance.random() < 0.03 else None,
        expires=0.02 if chance.random() < 0.03 else None,
        poison=chance.random() < 0.02,
    )


def answer(claim):
    """An answer names the claim under which it was given."""
    return f"<re:{claim}>"


def name_in(text):
    """The name in a body, or in a whole letter."""
    found = re.search(r"<([^<>\s]+)>", text)
    return found and found[1]
