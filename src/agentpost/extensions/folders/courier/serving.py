"""The courier inside a server."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext

from agentpost.extensions.folders.courier.hooks import CourierHooks
from agentpost.office.desk.local import LocalDesk
from agentpost.office.desk.protocol import Desk


def serving(desk: Desk) -> AbstractContextManager[None]:
    """Syncs continuously until the block ends, if the desk has direct access to the store."""
    hooks = desk.hooks if isinstance(desk, LocalDesk) else None
    return hooks.carrying() if isinstance(hooks, CourierHooks) else nullcontext()
