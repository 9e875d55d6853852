"""Links that sign a browser in to the dashboard, and work for a few minutes."""

from __future__ import annotations

import hashlib
import hmac
import os
import re
import time
from pathlib import Path

from agentpost.client import live_notes, project
from agentpost.office.agents import sealed_tokens
from agentpost.value import Value

LIFETIME = 600
_FORM = re.compile(r"(.+)\.(([0-9]{1,12})-[0-9a-f]{8})")


class Ticket(Value):
    """What a link holds: a token that is `sealed` for a `purpose`, which says when it `expires`."""

    sealed: str
    purpose: str
    expires: int


def link(server: str, token: str) -> str:
    """Return a new link to the server at this URL. A fragment reaches no server's log."""
    stamp = f"{int(time.time()) + LIFETIME}-{os.urandom(4).hex()}"
    sealed = sealed_tokens.seal(token, f"link {stamp}")
    return f"{server.rstrip('/')}/dashboard/#token={sealed}.{stamp}"


def ticket(fragment: str) -> Ticket | None:
    """Return what follows `#token=`, if it has the form of such a link."""
    found = _FORM.fullmatch(fragment)
    return (
        Ticket(sealed=found[1], purpose=f"link {found[2]}", expires=int(found[3]))
        if found
        else None
    )


def short_lived(servers_link: str) -> str:
    """Return a server's own link in a form that expires, and so is of no use in an old log."""
    page, _, secret = servers_link.partition("#token=")
    return f"{page}#token={_until(secret, str(int(time.time()) + LIFETIME))}"


def stands_for(fragment: str, secret: str) -> bool:
    """Return whether this is the secret of a server's link, or its unexpired short form."""
    expires = re.search(r"_([0-9]{1,12})\Z", fragment)
    forms = [secret]
    if expires and int(expires[1]) > time.time():
        forms.append(_until(secret, expires[1]))
    return any(hmac.compare_digest(fragment.encode(errors="replace"), f.encode()) for f in forms)


def _until(secret: str, expires: str) -> str:
    return f"{hmac.digest(secret.encode(), expires.encode(), 'sha256')[:16].hex()}_{expires}"


def servers_of(url: str) -> live_notes.Board:
    """Return the folder in which this user's servers of a post office note their URLs."""
    name = hashlib.sha256(os.fsencode(url)).hexdigest()[:16]
    return live_notes.Board(Path(project.state_folder(), "servers", name))
