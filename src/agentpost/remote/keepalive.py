"""Has the system probe a silent connection, so that a long poll notices a peer that vanished."""

from __future__ import annotations

import contextlib
import socket

# macOS has TCP_KEEPALIVE for TCP_KEEPIDLE.
_TIMING = {"TCP_KEEPIDLE": 20, "TCP_KEEPALIVE": 20, "TCP_KEEPINTVL": 5, "TCP_KEEPCNT": 3}

OPTIONS = [(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)] + [
    (socket.IPPROTO_TCP, getattr(socket, name), value)
    for name, value in _TIMING.items()
    if hasattr(socket, name)
]
"""With these, a connection fails about 35 s after its peer has gone."""


def keep_alive(connection: socket.socket) -> None:
    """Set the options. Connections that a listener accepts inherit them."""
    with contextlib.suppress(OSError):
        for option in OPTIONS:
            connection.setsockopt(*option)
