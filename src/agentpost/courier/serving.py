"""The courier inside a server."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext

from agentpost.courier.desk import CarryingDesk
from agentpost.office.desk.protocol import Desk


def serving(desk: Desk) -> AbstractContextManager[None]:
    """Carries continuously meanwhile, if the desk is one that can."""
    return desk.carrying() if isinstance(desk, CarryingDesk) else nullcontext()
