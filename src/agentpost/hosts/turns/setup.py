"""What all the turns of one waker have in common."""

from __future__ import annotations

import asyncio
from collections import Counter
from dataclasses import dataclass, field

from agentpost.hosts.host import Host
from agentpost.hosts.turns.pool import Pool
from agentpost.hosts.turns.takeover import Takeover
from agentpost.office.desk.protocol import Desk


@dataclass
class Experience:
    """What earlier turns have found out about the host and its provider."""

    #: Whether the provider has refused the last prompt, and until when if it has said so.
    is_refusing: bool = False
    refused_until: float | None = None
    #: How many times in a row each stored session has failed to open.
    failures_to_open: Counter[str] = field(default_factory=Counter)
    #: The model that the post office was last told of.
    model: str = ""


@dataclass(frozen=True)
class Setup:
    """`waker` is the id under which it listens, and `loop` is where waiting for mail goes on."""

    host: Host
    desk: Desk
    pool: Pool
    takeover: Takeover
    experience: Experience
    waker: str
    senders: tuple[str, ...]
    timeout: float | None
    lease: float
    loop: asyncio.AbstractEventLoop
