"""The link in an alert: a signed right to deal with one item, for a day.

Nothing is stored for a link. What it shows and does is in link_actions.py.
"""

from __future__ import annotations

import base64
import contextlib
import hmac
import os
import struct
from collections.abc import Iterator

import psutil

from agentpost.alerts import addresses
from agentpost.alerts.addresses import Address
from agentpost.errors import Refused
from agentpost.extensions.alerts.pending import Item, Sort
from agentpost.office.values import ids
from agentpost.value import Value

PATH = "alert"
LIFETIME = 24 * 3600
"""Seconds."""

_SORTS: tuple[Sort, ...] = ("question", "task", "mail", "held", "dead", "approval", "notice")
"""A link holds its sort's position in this, so a new sort goes at the end."""
_FIELDS = struct.Struct(">4sBQQI")
"""The address, the sort, the message, when it stopped, and the expiry. The recipient follows."""
_SIGNATURE = 16
_PUBLIC = "public-url.json"


class Link(Value):
    """What a genuine link says: `person` may deal with `item` until the store's second `until`."""

    person: str
    language: str
    item: Item
    until: int


@contextlib.contextmanager
def published(office: str, public_url: str) -> Iterator[None]:
    """While the block runs, every sender on this machine links to this process's server."""
    file, record = addresses.folder_of(office) / _PUBLIC, (public_url, os.getpid())
    addresses.make_folder(file.parent)
    addresses.write(file, record)
    try:
        yield
    finally:
        if addresses.read(file, tuple[str, int]) == record:
            file.unlink(missing_ok=True)


def public_url(office: str) -> str | None:
    """Return the address to which links lead, if a server with a public URL is running."""
    record = addresses.read(addresses.folder_of(office) / _PUBLIC, tuple[str, int])
    return record[0] if record and psutil.pid_exists(record[1]) else None


def make(address: Address, item: Item, now: int) -> str | None:
    """Make the link for an item, if a server is published. `now` is the store's time."""
    if not (base := public_url(address.office)):
        return None
    fields = _FIELDS.pack(
        bytes.fromhex(address.id),
        _SORTS.index(item.sort),
        ids.parse(item.message),
        item.stopped_at,
        now // 1000 + LIFETIME,
    )
    return f"{base}/{PATH}/{_signed(address, fields + item.recipient.encode())}"


def read(office: str, token: str) -> Link:
    """Decode the end of a link. Raises `Refused` unless it is exactly as it was made."""
    with contextlib.suppress(ValueError, struct.error):
        content = base64.b32decode(token.upper() + "=" * (-len(token) % 8))[:-_SIGNATURE]
        id, sort, message, stopped_at, until = _FIELDS.unpack_from(content)
        address = addresses.load(addresses.folder_of(office) / id.hex())
        if address and hmac.compare_digest(_signed(address, content).encode(), token.encode()):
            item = Item(
                sort=_SORTS[sort],
                message=ids.show(message),
                recipient=content[_FIELDS.size :].decode(),
                stopped_at=stopped_at,
            )
            return Link(person=address.agent, language=address.language, item=item, until=until)
    raise Refused("The link is not genuine.", code="link_altered")


def _signed(address: Address, content: bytes) -> str:
    """Sign it, in letters and digits alone, so that no chat service finds markup in a link."""
    signature = hmac.digest(address.key.encode(), content, "sha256")[:_SIGNATURE]
    return base64.b32encode(content + signature).decode().rstrip("=").lower()
